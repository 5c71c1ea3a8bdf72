"""Prints what this machine makes of the images and bursts in a file, for comparison with another machine."""

import json
import platform
import sys
from io import BytesIO

import numpy as np

import iriscap
from iriscap import match
from iriscap.capture import blocks, composite, correlation
from iriscap.capture import candidates as glint_candidates
from iriscap.formats.pixels import decode
from iriscap.iris import candidates, eyelids, gabor, morphology
from iriscap.match import hamming, screening

inputs = dict(np.load(sys.argv[1]))
inputs["stored sample"] = decode(BytesIO(inputs["stored sample"].tobytes()))
eyes, templates = [], []
for name, pixels in inputs.items():
    found = (
        [pixels] if pixels.ndim == 2 else iriscap.find_eyes(list(pixels), iriscap.Rig.preset(name.split()[0]))
    )
    eyes += [repr((eye.origin, eye.pupil, eye.iris, eye.glints)) for eye in found if pixels.ndim == 3]
    templates += map(iriscap.encode, found)

gallery = iriscap.Gallery()
for number, template in enumerate(templates[1:]):
    gallery.add(str(number), template)
computed = {
    "machine": platform.machine(),
    "stored pixels": inputs["stored sample"].tobytes().hex(),
    "eyes": eyes,
    "templates": [template.to_bytes().hex() for template in templates],
    "distances": iriscap.distances(templates, templates).tolist(),
    "identified": repr(gallery.identify(templates[0])),
}
if platform.machine() == "aarch64":
    match.warm()
    kernels = (
        hamming._tally,
        screening._screen,
        gabor._respond,
        candidates._score_rims,
        eyelids._best_parabola,
    )
    kernels += (morphology._extremes, glint_candidates._reduce, correlation._correlate)
    kernels += (composite._blend, blocks.block_means)
    computed["assembly"] = {kernel.__name__: "".join(kernel.inspect_asm().values()) for kernel in kernels}
print(json.dumps(computed))
