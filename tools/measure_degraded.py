"""Poor pictures of real eyes: `python -m tools.measure_degraded SET...`.

The first image of each eye is its reference, and each later one is spoiled in the next way of the list. For
each way it counts the probes that match their own eye, the pairs of strangers that match, and the matches
that the shortlist of a gallery of 20,000 misses.
"""

import contextlib
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from iriscap import Circle, Gallery, Retry, Template, distances, encode
from iriscap.evaluate.layouts import find_samples
from iriscap.formats.images import read_image
from iriscap.iris import find_eye
from iriscap.match import threshold
from iriscap.template import CODES
from tools.measure_accuracy import each

IRIS_MM = 12
SENSOR_NOISE = 2  # grey levels, added after the optics have done their harm
GALLERY_SIZE = 20_000
LOWER_RING = np.s_[50:206]  # sectors
CHANCE = np.random.default_rng(0)


def noisy(image: MatLike, levels: float = SENSOR_NOISE) -> MatLike:
    return image + CHANCE.normal(0, levels, image.shape)


def defocused(mm: float, image: MatLike, iris: Circle) -> MatLike:
    radius = mm * iris.radius / IRIS_MM
    offsets = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    disc = np.clip(radius - np.hypot(*np.meshgrid(offsets, offsets)) + 0.5, 0, 1)
    return noisy(cv2.filter2D(image, cv2.CV_32F, disc / disc.sum()))


def scaled(image: MatLike, across: float, down: float) -> MatLike:
    return cv2.resize(image, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)


def rolled(degrees: float, image: MatLike, iris: Circle) -> MatLike:
    turn = cv2.getRotationMatrix2D((iris.x, iris.y), degrees * CHANCE.choice((-1, 1)), 1)
    return cv2.warpAffine(image, turn, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


WAYS: dict[str, Callable[[MatLike, Circle], MatLike]] = {
    **{f"Blur circle of {mm} mm": partial(defocused, mm) for mm in (0.75, 1, 1.5)},
    "Smear of 1 mm": lambda image, iris: noisy(cv2.blur(image, (round(2 * iris.radius / IRIS_MM), 1))),
    "Iris 50 px across": lambda image, iris: noisy(scaled(image, *[25 / iris.radius] * 2)),
    "Roll of 45 degrees": partial(rolled, 45),
    "Roll of 30 degrees, and 0.75 mm of blur": lambda image, iris: defocused(
        0.75, rolled(30, image, iris), iris
    ),
    "Gaze 40 degrees aside": lambda image, _: scaled(image, math.cos(math.radians(40)), 1),
    "Cut at half the radius": lambda image, iris: image[:, : round(iris.x + iris.radius / 2)],
    "A third of the light, and noise": lambda image, _: noisy(image * np.float32(0.35), 6),
}

Probes = list[tuple[str, Template | None]]


def spoil(folders: list[Path]) -> tuple[dict[str, Template], dict[str, Probes]]:
    """The reference of each eye, and the probes of each way with their eyes. A refused one is None."""
    references: dict[str, Template] = {}
    probes: dict[str, Probes] = defaultdict(list)
    ways = cycle(WAYS)
    for folder in folders:
        for sample in each(find_samples(folder)):
            eye, image, template = f"{folder}/{sample.identity}", read_image(sample.path), None
            if eye not in references:
                references[eye] = encode(image)
                continue
            way = next(ways)
            with contextlib.suppress(Retry):
                spoilt = WAYS[way](image, find_eye(image).iris)
                template = encode(np.rint(spoilt).clip(0, 255).astype(np.uint8))
            probes[way].append((eye, template))
    return references, probes


def crowd_round(references: dict[str, Template]) -> Gallery:
    """The others have the lids of real eyes, and real codes that are moved too far round to match."""
    gallery = Gallery()
    for name, template in references.items():
        gallery.add(name, template)
    for _, template in zip(range(GALLERY_SIZE - len(references)), cycle(references.values())):
        words = template.words.copy()
        for code in CODES:
            words[code, LOWER_RING] = np.roll(words[code, LOWER_RING], CHANCE.integers(50, 106))
        gallery.add("other", Template(words, template.measures))
    return gallery


def main(folders: list[Path]) -> None:
    references, probes = spoil(folders)
    gallery, names = crowd_round(references), np.array(list(references))
    for way, tried in probes.items():
        eyes = np.array([eye for eye, template in tried if template])
        templates = [template for _, template in tried if template]
        own, apart = eyes[:, None] == names, distances(templates, references.values())
        alike = distances(templates, templates)[np.triu(eyes[:, None] != eyes)]
        strangers = np.concatenate([apart[~own], alike])
        findable = np.flatnonzero(apart[own] < threshold(comparisons=GALLERY_SIZE))
        missed = sum(gallery.identify(templates[probe]) is None for probe in findable)
        print(
            f"{way}: {np.sum(apart[own] < threshold()) / len(tried):.1%} of {len(tried)} match, "
            f"as do {np.sum(strangers < threshold())} of {len(strangers):,} pairs of strangers; "
            f"the shortlist misses {missed} of {len(findable)}",
            flush=True,
        )


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]] or sys.exit(__doc__))
