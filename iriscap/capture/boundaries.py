"""The pupil and the iris near a point, and the evidence that they are those of an eye."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import WHITE, Point
from iriscap.errors import Reason, Retry
from iriscap.iris import locate_near
from iriscap.kernel import kernel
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
_JUST = np.array([0.04, 0.07, 0.1, 0.13])


@dataclass(frozen=True)
class Boundaries:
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


def find_boundaries(image: Grey, near: Point, iris_radius: float) -> Boundaries:
    """The clearest iris of any size, with a second look among the likely sizes if that is in doubt.

    A search among likely sizes alone would find a circle that agrees with the glints, whatever they were.
    """
    found: list[Boundaries] = []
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
        found.append(_weighed(image, pupil, iris))
        if found[-1].clear and LIKELY_IRIS[0] < iris.radius / iris_radius < LIKELY_IRIS[1]:
            break
    if not found:
        raise Retry(Reason.NO_EYE, "pupils", 0, 1)
    return max(found, key=lambda each: (each.clear, min(each.limbus_contrasts)))


def check_anatomy(found: Boundaries, *, doubtful: bool) -> None:
    for metric, value, least in (
        ("pupil contrast", found.pupil_contrast, _LEAST_PUPIL[doubtful]),
        ("limbus contrast", sum(found.limbus_contrasts) / 2, _LEAST_LIMBUS[doubtful]),
        ("lid contrast", found.lid_contrast, _LEAST_LIDS[doubtful]),
    ):
        if value < least:
            raise Retry(Reason.NO_EYE, metric, value, least)


def pupil_seen(image: Grey, pupil: Circle) -> float:
    """The share of a pupil's disc that is really black, and not lid or lash. Glints are left out."""
    inside = np.sort(_samples(image, pupil, _AROUND, np.array([0.3, 0.55, 0.75])), axis=None)
    inside = inside[: max(int(np.searchsorted(inside, WHITE)), 1)]
    black, iris = (
        int(inside[len(inside) // 10]),
        float(np.median(_samples(image, pupil, _AROUND, 1.3 + _JUST))),
    )
    return float(np.mean(inside <= black + (iris - black) / 3))


def _weighed(image: Grey, pupil: Circle, iris: Circle) -> Boundaries:
    def step(circle: Circle, directions: Directions, depths: Ratios) -> float:
        inside, outside = (_sums(image, circle, directions, 1 + side * depths) for side in (-1, 1))
        return 1 - float(np.sort(inside / outside)[-1 - len(directions) // 2])

    ring = sorted(_sums(image, iris, _AROUND, 1 + _JUST).tolist())
    # The pupil is set against the near half of the iris, so that one edge cannot serve as both boundaries.
    depths = _JUST * min(2, (iris.radius / pupil.radius - 1) / (2 * _JUST[-1]))
    limbus = step(iris, _RIGHT, _JUST), step(iris, _LEFT, _JUST)
    return Boundaries(pupil, iris, step(pupil, _AROUND, depths), limbus, 1 - ring[2] / ring[-3])


def _sums(image: Grey, circle: Circle, directions: Directions, radii: Ratios) -> NDArray[np.int64]:
    return np.asarray(np.add.reduce(_samples(image, circle, directions, radii), 1, np.int64, initial=1))


def _samples(image: Grey, circle: Circle, directions: Directions, radii: Ratios) -> Grey:
    """For each direction, the grey levels at some multiples of the radius."""
    return _nearest(image, complex(circle.x + 0.5, circle.y + 0.5), directions, circle.radius * radii)


@kernel
def _nearest(image: Grey, centre: complex, directions: Directions, distances: Ratios) -> Grey:
    rows, columns = image.shape
    samples = np.empty((len(directions), len(distances)), np.uint8)
    for ray in range(len(directions)):
        for stop in range(len(distances)):
            at = centre + directions[ray] * distances[stop]
            samples[ray, stop] = image[
                min(max(int(at.imag), 0), rows - 1), min(max(int(at.real), 0), columns - 1)
            ]
    return samples
