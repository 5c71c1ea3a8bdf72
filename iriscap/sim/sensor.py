"""Light to grey levels: a linear sensor with read noise and shot noise, behind a lens that blurs."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel
from iriscap.sim.subject import Floats, Point
from iriscap.values import Grey

BLACK = 4
LENS_SIGMA_PX = 0.5
_NOISE_POOL = 1 << 16
_SUPERSAMPLING = 4


@dataclass(frozen=True)
class Lighting:
    """The light of the right and the left LED, where 1 is their light on the axis at the same distance."""

    rows: Floats
    """By LED, row and column. It has every column of the image, but only every `step`th row."""
    step: int
    corner: tuple[int, int] = (0, 0)
    """The column and the row at which the frame's top left pixel lies."""

    def at(self, pixel: complex) -> list[float]:
        """Each LED's light at a pixel of the frame, or at the nearest that is known."""
        wanted = (pixel.imag + self.corner[1]) / self.step, pixel.real + self.corner[0]
        row, column = np.clip(np.rint(wanted).astype(int), 0, np.subtract(self.rows.shape[1:], 1))
        return list(self.rows[:, row, column].tolist())


def expose(
    frame: Grey,
    by_row: Floats,
    leds: Lighting,
    ambient: Floats,
    noise: float,
    rng: np.random.Generator,
) -> None:
    """Turn reflectance into grey levels, in place.

    `by_row` is the strength of the right LED, the left LED and ambient light in each row.
    `ambient` is how the last varies by column.
    """
    starts = rng.integers(_NOISE_POOL, size=len(frame))
    _expose(
        frame,
        by_row,
        leds.rows,
        leds.step,
        *leds.corner,
        ambient,
        _noise(frame.shape[1]),
        starts,
        np.float32(noise),
    )


def smear_kernel(shift: complex, smear: complex) -> Floats:
    """A filter that moves a picture by under a pixel and drags it along a line."""
    reach = math.ceil(abs(smear) / 2 + 0.5)
    path = -shift + smear * (np.arange(4 * reach) + 0.5 - 2 * reach) / (4 * reach)
    taps = np.arange(-reach, reach + 1)
    down, across = (np.maximum(1 - np.abs(taps - axis[:, None]), 0) for axis in (path.imag, path.real))
    return np.asarray(down.T @ across / len(path), np.float32)


def add_spot(frame: Grey, centre: complex, diameter: float, smear: complex, flux: float) -> None:
    """Add a disc of light, dragged along a line, whose grey levels sum to `flux` before they clip."""
    reach = math.ceil(0.65 * diameter + abs(smear) / 2) + 3
    left, top = round(centre.real) - reach, round(centre.imag) - reach
    size = 2 * reach + 1
    rows, columns = pixels_around(centre, (reach, reach), frame.shape)
    if frame[rows, columns].size == 0:
        return
    fine = np.zeros((size * _SUPERSAMPLING,) * 2, np.uint8)
    middle = (centre - complex(left, top) + 0.5 + 0.5j) * _SUPERSAMPLING - (0.5 + 0.5j)
    start, end = (16 * (middle + side * smear * _SUPERSAMPLING / 2) for side in (-1, 1))
    ends = (round(start.real), round(start.imag)), (round(end.real), round(end.imag))
    cv2.line(fine, *ends, (255,), max(round(diameter * _SUPERSAMPLING), 1), cv2.LINE_AA, shift=4)
    coarse = cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32)
    spot = cv2.GaussianBlur(coarse, (0, 0), LENS_SIGMA_PX + diameter / 25)
    visible = spot[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    frame[rows, columns] = np.minimum(frame[rows, columns] + visible * (flux / spot.sum()) + 0.5, 255)


def add_picture(
    frame: Grey,
    picture: Floats,
    centre: complex,
    width: float,
    blur: float,
    smear: complex,
    noise: float,
    rng: np.random.Generator,
) -> None:
    """Add a square picture of grey levels, blurred by a circle and dragged along a line, with its noise."""
    reach = math.ceil(width / 2 + blur + abs(smear)) + 2
    rows, columns = pixels_around(centre, (reach, reach), frame.shape)
    window = frame[rows, columns]
    if window.size == 0:
        return
    zoom = width / len(picture)
    corner = centre - complex(columns.start, rows.start) - (width - zoom) / 2 * (1 + 1j)
    light = cv2.warpAffine(
        picture, np.array([[zoom, 0, corner.real], [0, zoom, corner.imag]]), window.shape[::-1]
    )
    light = cv2.GaussianBlur(light, (0, 0), math.hypot(LENS_SIGMA_PX, blur / 4))
    light = np.asarray(cv2.filter2D(light, -1, smear_kernel(0, smear)), np.float32)
    # The window has the noise of its own level already. This makes up the variance of the sum.
    spread = noise / 256 * np.sqrt(np.abs(light) * (256 + 2.0 * window + light))
    window[:] = np.clip(window + light + spread * rng.standard_normal(light.shape) + 0.5, 0, 255)


def pixels_around(centre: complex, reach: Point, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of an image that lie within reach of a point, across and down."""
    rows, columns = (
        slice(*(min(max(round(at) + end, 0), size) for end in (-round(by), round(by) + 1)))
        for at, by, size in zip((centre.imag, centre.real), reach[::-1], shape, strict=True)
    )
    return rows, columns


@cache
def _noise(width: int) -> Floats:
    """Fresh noise would cost more than the rest of a frame, so each row takes a random run of this pool."""
    return np.random.default_rng(0).standard_normal(_NOISE_POOL + width, np.float32)


@kernel
def _expose(
    frame: Grey,
    by_row: Floats,
    leds: Floats,
    step: int,
    left: int,
    top: int,
    ambient: Floats,
    pool: Floats,
    starts: NDArray[np.int64],
    noise: np.float32,
) -> None:
    light = np.empty(frame.shape[1], np.float32)
    for y in range(frame.shape[0]):
        row, grains = frame[y], pool[starts[y] :]
        above, past = divmod(top + y, step)
        for x in range(len(row)):
            light[x] = by_row[2, y] * ambient[x]
        for led in range(2):
            if by_row[led, y] > 0:
                upper, lower = leds[led, above, left:], leds[led, above + 1, left:]
                of_lower = np.float32(by_row[led, y] * past / step)
                of_upper = by_row[led, y] - of_lower
                for x in range(len(row)):
                    light[x] += of_upper * upper[x] + of_lower * lower[x]
        for x in range(len(row)):
            level = np.float32(row[x]) * light[x]
            spread = noise * (np.float32(0.5) + level * np.float32(1 / 256))
            row[x] = min(max(np.int32(level + spread * grains[x] + np.float32(BLACK + 0.5)), 0), 255)
