"""How many strangers match when the same pattern lies over all their eyes.

    python -m tools.measure_patterns [--only WORD] FOLDER...

Each FOLDER has a folder of images for each eye, of which the first 100 are used. For each pattern and
strength, every pair of first images is compared. Then half of the eyes enrol from three images, and the rest
try to get in.
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from iriscap import Circle, Error, Register, Retry, compare, encode
from iriscap.formats.images import read_image
from iriscap.iris import find_eye
from iriscap.match import threshold
from iriscap.sim import Room
from iriscap.values import Grey

EYES, SHOTS = 100, 3
SIDE = 256
"""Of a pattern that covers the cornea."""

Shot: TypeAlias = tuple[Grey, Circle]
Spoil: TypeAlias = Callable[[Grey, Circle, float], np.ndarray]

_Y, _X = (np.indices((SIDE, SIDE)) - (SIDE - 1) / 2) / (SIDE / 2)
_REACH = np.hypot(_X, _Y)


@lru_cache(maxsize=8)
def grain(shape: tuple[int, ...], sigma_px: float) -> np.ndarray:
    noise = np.random.default_rng(77).standard_normal(shape, np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), sigma_px)
    return np.asarray(smooth / smooth.std())


@lru_cache(maxsize=8)
def ripple(shape: tuple[int, ...], length_px: float, degrees: float) -> np.ndarray:
    y, x = np.indices(shape, np.float32)
    along = x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))
    return np.asarray(np.sin(math.tau * along / length_px))


@lru_cache(maxsize=2)
def lettering(shape: tuple[int, ...]) -> np.ndarray:
    page = np.zeros(shape, np.uint8)
    for y in range(20, shape[0] + 20, 27):
        cv2.putText(page, "not for release " * 6, (-3 * y % 90 - 90, y), 1, 1.7, (255,), 2, cv2.LINE_AA)
    return page / np.float32(255)


def on_cornea(pattern: np.ndarray, image: Grey, iris: Circle, turn_deg: float = 0) -> np.ndarray:
    place = np.asarray(cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), turn_deg, 2 * iris.radius / SIDE), float)
    place[:, 2] += (iris.x - SIDE / 2, iris.y - SIDE / 2)
    return cv2.warpAffine(np.asarray(pattern * (_REACH < 1), np.float32), place, image.shape[::-1])


def lens(dots: np.ndarray, clear: float, turn_deg: float = 0) -> Spoil:
    """Each lens sits turned by up to `turn_deg`."""

    def spoil(image: Grey, iris: Circle, ink: float) -> np.ndarray:
        turn = np.random.default_rng(int(image.sum())).uniform(-turn_deg, turn_deg)
        return np.asarray(image * (1 - ink * on_cornea(dots * (clear < _REACH), image, iris, turn)))

    return spoil


def mirrored(scene: np.ndarray) -> Spoil:
    soft = cv2.GaussianBlur(scene.astype(np.float32), (0, 0), 1.2)
    return lambda image, iris, levels: image + levels * on_cornea(soft, image, iris)


def blocks(image: Grey, _: Circle, side: float) -> np.ndarray:
    small = cv2.resize(image, None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[::-1], interpolation=cv2.INTER_NEAREST)


def jpeg(image: Grey, _: Circle, quality: float) -> np.ndarray:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


_ANGLES = ((np.arctan2(_Y, _X) / math.tau + 0.5) * 639).astype(int)
_SPOKES = grain((640, 40), 2.5)[_ANGLES, (np.minimum(_REACH, 1) * 39).astype(int)] > 0
_INKS = (0.05, 0.1, 0.2, 0.4, 0.7)
_LEVELS = (8, 15, 30, 60, 120)

PATTERNS: dict[str, tuple[Spoil, Sequence[float]]] = {
    "mottled lens": (lens(grain((SIDE, SIDE), 2.8) > 0.3, 0.55), _INKS),
    "mottled lens, turned": (lens(grain((SIDE, SIDE), 2) > 0, 0.55, 20), _INKS),
    "spoked lens, narrow middle": (lens(_SPOKES, 0.48), _INKS),
    "mirrored room": (mirrored(Room(1).picture()), _LEVELS),
    "mirrored leaves": (mirrored(grain((SIDE, SIDE), 3.5) > 0), _LEVELS),
    "dirt": (lambda image, _, share: image * (1 + share * grain(image.shape, 2.5)), (0.02, 0.04, 0.08, 0.2)),
    "speckle": (lambda image, _, levels: image + levels * grain(image.shape, 0.1), (3, 6, 12, 25)),
    "ripple": (lambda image, _, levels: image + levels * ripple(image.shape, 11, 35), (1, 2, 4, 8)),
    "watermark": (lambda image, _, levels: image + levels * lettering(image.shape), (8, 15, 30, 60)),
    "blocks": (blocks, (3, 5, 8, 12)),
    "JPEG": (jpeg, (20, 10, 5, 2)),
}
"""Each with its strengths: a share of the light, grey levels, pixels, or JPEG's quality."""


class Pairs(NamedTuple):
    refused: int
    """Images."""
    alike: int
    """Pairs that would match if all agreement counted."""
    matched: int


def spoilt(shot: Shot, spoil: Spoil, strength: float) -> Grey:
    return np.asarray(np.rint(spoil(*shot, strength)).clip(0, 255), np.uint8)


def count_pairs(images: Sequence[Grey]) -> Pairs:
    templates = []
    for image in images:
        with suppress(Retry):
            templates.append(encode(image))
    matches = [compare(*pair) for pair in combinations(templates, 2)]
    alike = sum(each.apparent_distance < threshold() for each in matches)
    return Pairs(len(images) - len(templates), alike, sum(map(bool, matches)))


def count_admitted(members: Sequence[Sequence[Grey]], strangers: Sequence[Grey]) -> tuple[int, int]:
    """How many enrol, and how many strangers are then taken for one of them."""
    admitted = 0
    with tempfile.TemporaryDirectory() as folder, Register.open(folder) as register:
        for number, images in enumerate(members):
            with suppress(Error):
                register.enrol(f"member-{number}", images)
        for image in strangers:
            register.unlock()
            with suppress(Retry):
                admitted += bool(register.identify(image))
        return len(register.people()), admitted


def read_eyes(folder: Path) -> list[list[Shot]]:
    eyes = []
    for eye in sorted(folder.iterdir())[:EYES]:
        with suppress(Retry):
            images = map(read_image, sorted(eye.iterdir())[:SHOTS])
            eyes.append([(image, find_eye(image).iris) for image in images])
    return eyes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", default="", help="the patterns with this in their names")
    args = parser.parse_args()
    sets = [read_eyes(folder) for folder in args.folders]
    print(
        "| Pattern | Pairs | Images refused | Pairs alike | Pairs matched | Enrolled | Strangers admitted |"
    )
    for name, (spoil, strengths) in PATTERNS.items():
        if args.only not in name:
            continue
        totals = np.zeros(6, int)
        for eyes in sets:
            half = len(eyes) // 2
            for strength in strengths:
                members = [[spoilt(shot, spoil, strength) for shot in shots] for shots in eyes[:half]]
                strangers = [spoilt(shots[0], spoil, strength) for shots in eyes[half:]]
                pairs = count_pairs([images[0] for images in members] + strangers)
                totals += (math.comb(len(eyes), 2), *pairs, *count_admitted(members, strangers))
        print(f"| {name} | " + " | ".join(f"{total:,}" for total in totals) + " |", flush=True)


if __name__ == "__main__":
    main()
