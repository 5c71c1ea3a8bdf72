"""Patterns that strangers can share: a printed contact lens, a mirrored room, and a camera's own marks.

Each has a `pattern` number. The same number gives the same pattern, whoever the visitor is.
"""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from iriscap.gamma import ToneCurve
from iriscap.optics import EYE_LEVEL
from iriscap.sim.arguments import check_ranges, check_seed
from iriscap.sim.face import as_grey
from iriscap.sim.shading import height_mm
from iriscap.sim.subject import EyeShape, Floats, Highlight, Layer, Look, Subject, View
from iriscap.values import Grey

PATTERN_PX = 256
"""The side of the square picture that covers one cornea."""
PRINT_DIAMETER_MM = 12.0
INKED_SHARE = 0.38
CLEAN = 128
"""What a clean window lets through, in a picture of dirt."""


@dataclass(frozen=True)
class PrintedLenses:
    """A living subject, such as a `Person` or a `Photo`, who wears a printed contact lens on each eye."""

    person: Subject
    _: KW_ONLY
    pattern: int = 0
    """The model of lens."""
    ink: float = 0.4
    """The share of the light that the ink takes away, from 0 to 1."""
    clear_mm: float = 6.5
    """The diameter of the unprinted middle."""
    dot_mm: float = 0.13
    """The grain of the print: the standard deviation of the blur that shapes its dots."""
    turn_deg: float = 0.0
    """How far the lenses are turned on the eyes, clockwise in the image."""

    def __post_init__(self) -> None:
        check_seed(self.pattern)
        check_ranges(self, ink=(0, 1), clear_mm=(0, 12), dot_mm=(0.02, 2), turn_deg=(-360, 360))

    @property
    def glow(self) -> float:
        return self.person.glow

    def eyes(self, look: Look) -> list[EyeShape]:
        return self.person.eyes(look)

    def backdrop(self) -> Layer:
        return self.person.backdrop()

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        return height_mm(self.person, x, y)

    def highlights(self, view: View) -> list[Highlight]:
        return self.person.highlights(view)

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        layer = self.person.detail(eye, look)
        if look.openness == 0:
            return layer
        middle = (PATTERN_PX - 1) / 2
        px_per_mm = PATTERN_PX / PRINT_DIAMETER_MM
        grain = _mottle((PATTERN_PX, PATTERN_PX), self.dot_mm * px_per_mm, self.pattern)
        reach_mm = _from_middle_px() / px_per_mm
        dots = (grain > np.quantile(grain, 1 - INKED_SHARE)) & (reach_mm > self.clear_mm / 2)
        inked = (dots & (reach_mm < PRINT_DIAMETER_MM / 2)) * np.float32(self.ink)
        turn = cv2.getRotationMatrix2D((middle, middle), -self.turn_deg, layer.pixels_per_mm / px_per_mm)
        place = np.asarray(turn, np.float64)
        place[:, 2] += np.subtract((eye.iris.x, eye.iris.y), layer.corner_mm) * layer.pixels_per_mm - middle
        shade = cv2.warpAffine(inked, place, layer.image.shape[::-1])
        return replace(layer, image=as_grey(layer.image * (1 - shade)))


@dataclass(frozen=True)
class Room:
    """Windows and lamps mirrored in the cornea. Ambient light shows them, so they are in every frame."""

    levels: float = 30.0
    """The grey levels that the brightest of them adds to black, at the nominal exposure."""
    pattern: int = 0

    def __post_init__(self) -> None:
        check_seed(self.pattern)
        check_ranges(self, levels=(0, 1000))

    def picture(self) -> Floats:
        """The grey levels that it adds for a linear camera, on a square as wide as the cornea."""
        return _windows(self.pattern) * np.float32(self.levels)

    def light(self, tone: ToneCurve, width_px: float) -> Floats:
        """The light that it adds, in the middle of a square that has room for its blur."""
        reach, zoom = math.ceil(0.75 * width_px), width_px / PATTERN_PX
        corner = reach - (width_px - zoom) / 2
        place = np.array([[zoom, 0, corner], [0, zoom, corner]])
        brightest = tone.to_light(self.levels) * max(self.levels / 255, 1)
        return np.asarray(
            cv2.warpAffine(_windows(self.pattern), place, (2 * reach + 1,) * 2) * brightest, np.float32
        )


@dataclass(frozen=True)
class Dirt:
    """A dirty window: it scales the light by a pattern that stays put in the frame."""

    strength: float = 0.05
    """The standard deviation of the scaling."""
    grain_px: float = 3.0
    """The standard deviation of the blur that shapes it."""
    pattern: int = 0

    def __post_init__(self) -> None:
        check_seed(self.pattern)
        check_ranges(self, strength=(0, 0.5), grain_px=(0.1, 100))

    def soil(self, frame: Grey) -> None:
        """Scale a frame in place."""
        cv2.multiply(frame, _transmission(self, frame.shape), frame, scale=1 / CLEAN)


@dataclass(frozen=True)
class Speckle:
    """A sensor's fixed noise: each pixel is off by its own amount, lit or not."""

    levels: float = 10.0
    """The standard deviation in grey levels, where the picture is as bright as an iris."""
    pattern: int = 0

    def __post_init__(self) -> None:
        check_seed(self.pattern)
        check_ranges(self, levels=(0, 100))

    def light(self, tone: ToneCurve, shape: tuple[int, ...]) -> Floats:
        """The light by which each pixel is off."""
        return _offsets(self.pattern, shape) * np.float32(self.levels / tone.slope(EYE_LEVEL))


def _mottle(shape: tuple[int, ...], sigma_px: float, pattern: int) -> Floats:
    """Smooth noise with a standard deviation of 1."""
    noise = np.random.default_rng([pattern, 30]).standard_normal(shape, np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), sigma_px)
    return np.asarray(smooth / smooth.std(), np.float32)


def _from_middle_px() -> Floats:
    return np.asarray(np.hypot(*(np.indices((PATTERN_PX, PATTERN_PX)) - (PATTERN_PX - 1) / 2)), np.float32)


@lru_cache(maxsize=4)
def _windows(pattern: int) -> Floats:
    rng = np.random.default_rng([pattern, 31])
    room = np.zeros((PATTERN_PX, PATTERN_PX), np.float32)
    for x, y, width, height in (
        rng.uniform((0, 0, 0.03, 0.03), (1, 1, 0.25, 0.25), (40, 4)) * PATTERN_PX
    ).astype(int):
        room[y : y + height, x : x + width] = rng.random()
    return room * (_from_middle_px() < PATTERN_PX / 2)


@lru_cache(maxsize=2)
def _transmission(dirt: Dirt, shape: tuple[int, ...]) -> Grey:
    return as_grey(CLEAN * np.maximum(1 + dirt.strength * _mottle(shape, dirt.grain_px, dirt.pattern), 0))


@lru_cache(maxsize=2)
def _offsets(pattern: int, shape: tuple[int, ...]) -> Floats:
    return np.random.default_rng([pattern, 32]).standard_normal(shape, np.float32)
