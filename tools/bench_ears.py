"""Time the ear methods at their usual size and at ten times that: `python -m tools.bench_ears`.

The inputs are made up, and the times are processor time.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from iriscap import ear
from iriscap.traits.ear import EAR
from tests.traits import heard, sculpted

HEAD = Path(__file__).parents[1] / "tests/traits/fixtures/head.jpg"
ITS_EAR = (168, 78, 218, 134)


def timed(label: str, job: Callable[[], object]) -> None:
    start = time.process_time()
    job()
    print(f"{label}: {1000 * (time.process_time() - start):,.1f} ms", flush=True)


def main() -> None:
    scan, head, sound = sculpted.ear(0), sculpted.head(0, 1), heard.response(0)
    depths = np.pad(sculpted.heights(0), ((18, 18), (30, 30)), "edge")
    sources = {
        "ear of 10,000 triangles": scan.export(file_type="ply"),
        "ear of 160,000 triangles": scan.subdivide().subdivide().export(file_type="ply"),
        "head of 100,000 points": np.asarray(head.sample(10**5)),
        "head of 1,000,000 points": np.asarray(head.sample(10**6)),
        "depths of 240 x 240": depths.repeat(2, 0).repeat(2, 1),
        "depths of 720 x 720": depths.repeat(6, 0).repeat(6, 1),
    }
    close_up, large = (Image.open(HEAD).resize(size, box=ITS_EAR) for size in ((480, 640), (1520, 2020)))
    usual = {"icp": scan, "surface-patch": scan, "acoustic": sound}
    for method in sorted(set(EAR.installed()) - {"best", "acoustic-lda", "gabor-svm", "pca"}):
        template = ear.encode(source := usual.get(method, close_up), method)
        ear.distances([template], [template])
        timed(f"{method}, encode", partial(ear.encode, source, method))
        if source is close_up:
            timed(f"{method}, encode ten times the pixels", partial(ear.encode, large, method))
        for count in (100, 1000):
            timed(f"{method}, 1 x {count}", partial(ear.distances, [template], [template] * count))
    if "learned" in EAR.installed():
        for size in ((640, 480), (2020, 1520)):
            timed(f"detect, {size}", partial(ear.detect, Image.open(HEAD).resize(size)))
    for label, source in sources.items():
        timed(f"icp, {label}", partial(ear.encode, source, "icp"))
    for seconds in (2, 20):
        probe = np.pad(
            np.convolve(ear.probe_sound().samples[:, 0], sound.samples[:, 0]), (0, (seconds - 2) * 48_000)
        )
        timed(f"acoustic, a recording of {seconds} s", partial(ear.encode, ear.Sound(probe, 48_000)))


if __name__ == "__main__":
    main()
