"""A subject's reflectance at the camera's scale. Drawn once, it serves every frame of a visit.

Points are complex numbers, x + iy, so that one product both scales and rolls them.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.sim.lens import defocused, pixels_around
from iriscap.sim.reflections import on_rim
from iriscap.sim.subject import EyeShape, Layer, Look, Point, Subject
from iriscap.values import Grey

DETAIL_REACH_MM = 30
RIM_WIDTH_MM = 1.6
RIM = 45
_COARSE = 4


@dataclass(frozen=True)
class Placement:
    """Where a subject's plane falls on an image."""

    origin: complex
    scale: complex
    """Pixels per millimetre, turned by the roll."""

    def __call__(self, point_mm: Point) -> complex:
        return self.origin + self.scale * complex(*point_mm)

    def window(self, eye: EyeShape, reach_mm: Point, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns of an image that lie around an eye."""
        reach = reach_mm[0] * abs(self.scale), reach_mm[1] * abs(self.scale)
        return pixels_around(self((eye.iris.x, eye.iris.y)), reach, shape)


@lru_cache(maxsize=3)  # Enough for the lids of a blink.
def paint(
    subject: Subject,
    look: Look,
    place: Placement,
    shape: tuple[int, int],
    blur_px: float,
    sigma_px: float,
    glasses: bool,
) -> Grey:
    """`blur_px` is the diameter of the blur circle, and `sigma_px` the blur that is left without it."""
    # The backdrop is smooth, so it can be turned at a quarter of the size.
    coarse = Placement((place.origin + 0.5 + 0.5j) / _COARSE - (0.5 + 0.5j), place.scale / _COARSE)
    backdrop = subject.backdrop()
    small = cv2.warpAffine(
        backdrop.image, _matrix(backdrop, coarse), (shape[1] // _COARSE + 1, shape[0] // _COARSE + 1)
    )
    canvas = np.asarray(cv2.resize(small, None, fx=_COARSE, fy=_COARSE), np.uint8)
    for eye in subject.eyes(look):
        rows, columns = place.window(eye, (DETAIL_REACH_MM, DETAIL_REACH_MM), canvas.shape)
        if canvas[rows, columns].size == 0:
            continue
        window = canvas[rows, columns].copy()
        local = Placement(place.origin - complex(columns.start, rows.start), place.scale)
        layer = subject.detail(eye, look)
        cv2.warpAffine(
            layer.image, _matrix(layer, local), window.shape[::-1], window, borderMode=cv2.BORDER_TRANSPARENT
        )
        if glasses:
            _draw_rim(window, eye, local)
        canvas[rows, columns] = defocused(window, blur_px, sigma_px)
    return canvas


def _draw_rim(image: Grey, eye: EyeShape, place: Placement) -> None:
    points = [place(on_rim(eye, angle)) for angle in np.linspace(0, math.tau, 48, endpoint=False)]
    outline = np.array([(round(point.real), round(point.imag)) for point in points], np.int32)
    cv2.polylines(image, [outline], True, (RIM,), max(round(RIM_WIDTH_MM * abs(place.scale)), 1))


def _matrix(layer: Layer, place: Placement) -> NDArray[np.float64]:
    step, corner = place.scale / layer.pixels_per_mm, place(layer.corner_mm)
    return np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
