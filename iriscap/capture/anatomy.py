"""The pupil and the iris near a point, and the evidence that they are those of an eye."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import WHITE, Point
from iriscap.errors import Reason, Retry
from iriscap.iris import locate_near
from iriscap.kernel import helper, kernel
from iriscap.optics import IRIS_DIAMETER_MM, PUPIL_DIAMETERS_MM
from iriscap.values import Circle, Grey, Span

Directions: TypeAlias = NDArray[np.complex128]
Ratios: TypeAlias = NDArray[np.float64]

LIKELY_IRIS: Span = (0.82, 1.2)
POSSIBLE_IRIS: Span = (0.5, 1.75)
"""Times the radius expected."""
WIDEST_PUPIL = 0.8
"""In iris radii. Any wider, and the two circles are the two sides of one blurred edge."""
NEAR = 0.9
"""In iris radii. A point further out lies on a lid, and the eye is not its own."""
CLEAR_PUPIL, CLEAR_LIMBUS = 0.2, 0.07
# The least contrast of any eye, and of one that the glints and the cascade do not both vouch for.
_LEAST_PUPIL = (0.12, 0.3)
_LEAST_LIMBUS = (0.02, 0.05)
_LEAST_LIDS = (0.06, 0.12)

_AROUND = np.exp(2j * np.pi * np.arange(32) / 32)
# Lids leave the limbus clear on both sides, from just above the horizontal to well below it.
_RIGHT = np.exp(1j * np.radians(range(-10, 50, 4)))
_LEFT = -_RIGHT.conj()
_ROLLS = np.exp(1j * np.radians([0, -25, 25]))
"""Those sides tilt with the head."""
_JUST = np.array([0.04, 0.07, 0.1, 0.13])
"""Steps to either side of an edge, as shares of its radius."""
_IN_PUPIL, _IN_IRIS = np.array([0.3, 0.55, 0.75]), 1.3 + _JUST
"""Rings that lie safely within the pupil, and safely outside it, in pupil radii."""


@dataclass(frozen=True)
class EyeCircles:
    """Contrasts are shares of the brighter side's grey level."""

    pupil: Circle
    iris: Circle
    pupil_contrast: float
    limbus_contrasts: tuple[float, float]
    """On the right and on the left. A circle of the wrong size can follow the limbus on one side only."""
    lid_contrast: float
    """How much the grey level varies around the iris. A drawn target has no lids."""

    @property
    def clear(self) -> bool:
        return self.pupil_contrast >= CLEAR_PUPIL and min(self.limbus_contrasts) >= CLEAR_LIMBUS


def find_circles(image: Grey, near: Point, iris_radius: float) -> EyeCircles:
    """The clearest iris of any size, with a second look among the likely sizes if that is in doubt.

    A search among likely sizes alone would find a circle that agrees with the glints, whatever they were.
    """
    found: list[EyeCircles] = []
    for span in (POSSIBLE_IRIS, LIKELY_IRIS):
        least, most = (iris_radius * factor for factor in span)
        pupils = (
            least * PUPIL_DIAMETERS_MM[0] / IRIS_DIAMETER_MM,
            most * PUPIL_DIAMETERS_MM[1] / IRIS_DIAMETER_MM,
        )
        try:
            pupil, iris = locate_near(image, *near, pupils, (least, most))
        except Retry:
            continue
        if (
            math.dist(near, (iris.x, iris.y)) > NEAR * iris.radius
            or pupil.radius > WIDEST_PUPIL * iris.radius
        ):
            continue
        found.append(weighed(image, pupil, iris))
        if found[-1].clear and LIKELY_IRIS[0] < iris.radius / iris_radius < LIKELY_IRIS[1]:
            break
    if not found:
        raise Retry(Reason.NO_EYE, "pupils", 0, 1)
    return max(found, key=lambda each: (each.clear, min(each.limbus_contrasts)))


def check_anatomy(found: EyeCircles, *, doubtful: bool) -> None:
    for metric, value, least in (
        ("pupil contrast", found.pupil_contrast, _LEAST_PUPIL[doubtful]),
        ("limbus contrast", sum(found.limbus_contrasts) / 2, _LEAST_LIMBUS[doubtful]),
        ("lid contrast", found.lid_contrast, _LEAST_LIDS[doubtful]),
    ):
        if value < least:
            raise Retry(Reason.NO_EYE, metric, value, least)


def pupil_seen(image: Grey, pupil: Circle) -> float:
    """The share of a pupil's disc that is really black, and not lid or lash. Glints are left out."""
    inside = np.sort(_samples(image, *_placed(pupil), _AROUND, _IN_PUPIL), axis=None)
    inside = inside[: max(int(np.searchsorted(inside, WHITE)), 1)]
    black, iris = (
        int(inside[len(inside) // 10]),
        float(np.median(_samples(image, *_placed(pupil), _AROUND, _IN_IRIS))),
    )
    return float(np.mean(inside <= black + (iris - black) / 3))


def weighed(image: Grey, pupil: Circle, iris: Circle) -> EyeCircles:
    def step(circle: Circle, directions: Directions, depths: Ratios) -> float:
        inside, outside = _either_side(image, *_placed(circle), directions, depths)
        return 1 - float(sorted((inside / outside).tolist())[-1 - len(directions) // 2])

    ring = sorted(_either_side(image, *_placed(iris), _AROUND, _JUST)[1].tolist())
    # The pupil is set against the near half of the iris, so that one edge cannot serve as both boundaries.
    depths = _JUST * min(2, (iris.radius / pupil.radius - 1) / (2 * _JUST[-1]))
    limbus = (-math.inf, -math.inf)
    for roll in _ROLLS:
        if min(limbus) < CLEAR_LIMBUS:
            limbus = max(limbus, (step(iris, _RIGHT * roll, _JUST), step(iris, _LEFT * roll, _JUST)), key=sum)
    return EyeCircles(pupil, iris, step(pupil, _AROUND, depths), limbus, 1 - ring[2] / ring[-3])


def _placed(circle: Circle) -> tuple[complex, float]:
    return complex(circle.x + 0.5, circle.y + 0.5), float(circle.radius)


@kernel
def _samples(image: Grey, centre: complex, radius: float, directions: Directions, radii: Ratios) -> Grey:
    """For each direction, the grey levels at some multiples of the radius."""
    samples = np.empty((len(directions), len(radii)), np.uint8)
    for ray in range(len(directions)):
        for stop in range(len(radii)):
            samples[ray, stop] = _pixel(image, centre + directions[ray] * (radius * radii[stop]))
    return samples


@kernel
def _either_side(
    image: Grey, centre: complex, radius: float, directions: Directions, depths: Ratios
) -> tuple[Ratios, Ratios]:
    """For each direction, the summed grey levels at some depths inside a circle, and outside it."""
    inside, outside = np.ones(len(directions)), np.ones(len(directions))
    for ray in range(len(directions)):
        for depth in depths:
            inside[ray] += _pixel(image, centre + directions[ray] * (radius * (1 - depth)))
            outside[ray] += _pixel(image, centre + directions[ray] * (radius * (1 + depth)))
    return inside, outside


@helper
def _pixel(image: Grey, at: complex) -> int:
    rows, columns = image.shape
    return int(image[min(max(int(at.imag), 0), rows - 1), min(max(int(at.real), 0), columns - 1)])
