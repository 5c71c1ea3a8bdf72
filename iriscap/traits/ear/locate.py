"""Find the ear where edges run as its nested rims do, and cut it out upright.

The constants were chosen on the odd-numbered subjects of the ear sets, with tools/measure_traits.py.
"""

import cmath
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel
from iriscap.traits.photos import Floats, Photo, cut_out, grey_of, not_found, read_photo, resized
from iriscap.values import Grey, ImageSource

SIZE = (45, 80)
"""The papers' normalised ear, in pixels."""
FRAME, STRIP = (64, 96), (48, 96)
_LENGTH_PX, _MARGIN_PX = 66, 12
"""The ear in its frame. The margin lets the matcher mend a poor alignment."""
_STRIP_ASPECT = 2.3
_WORKING_HEIGHT_PX = 204
_LEAST_FIT = 0.36
_CELLS = 24
"""The ear's length in cells, at the level of the pyramid that finds it."""
_PAD = 14
_STEP = 1.14
"""From one length that is tried to the next."""
_LARGEST, _SMALLEST = 1.1, 0.2
"""The ear's length as a share of the image's height."""
_LEAST_PIXELS = 72
_TILTS = np.radians([-36, -24, -12, 0, 12, 24, 36])
_BREADTH = 0.53
_RIMS = ((1.0, -60, 200, 26), (0.82, -60, 170, 18), (0.6, 40, 200, 10))
"""The helix's two edges and the antihelix: size, first and last degree clockwise from the top, and points."""
_SIZE_PRIOR = 0.3
"""An ear's own folds look like smaller ears."""
_REDNESS_START, _REDNESS_SPAN = 0.03, 0.08
"""Over this range of (red - green) / (red + green), a pixel comes to count wholly as skin."""
_LEAST_SKIN = 0.15
"""With a mean weight below this, a picture's colours are taken to say nothing."""
_FOLD_WEIGHT, _EAR_CELLS, _SURROUND_CELLS = 1.3, (11, 21), (21, 31)
"""How much it adds to a fit that a box of the ear's size has more folds than the box around it."""


@dataclass(frozen=True)
class Place:
    x: float
    y: float
    length: float
    tilt: float
    """Radians, clockwise."""
    fit: float
    """How closely the edges follow the rims."""


def find_ear(source: ImageSource) -> Grey:
    """The ear in a `FRAME`. An image too narrow to show an ear's outline is taken whole, as a `STRIP`."""
    photo = read_photo(source, _WORKING_HEIGHT_PX)
    if photo.shape[0] >= _STRIP_ASPECT * photo.shape[1]:
        return resized(grey_of(photo), STRIP)
    place = locate(photo)
    if place.fit < _LEAST_FIT:
        raise not_found(source, f"no ear was found (fit: {place.fit:.2f}, limit {_LEAST_FIT})")
    step = cmath.rect(place.length / _LENGTH_PX, place.tilt)
    return cut_out(grey_of(photo), complex(place.x, place.y), step, FRAME)


def normalised(ear: Grey) -> Grey:
    """A cut-out at `SIZE`, without its margin."""
    inner = slice(_MARGIN_PX, -_MARGIN_PX)
    return resized(ear if ear.shape[::-1] == STRIP else ear[inner, inner], SIZE)


def locate(photo: Photo) -> Place:
    grey, skin = np.sqrt(grey_of(photo), dtype=np.float32), _skin(photo)
    lengths = [_LARGEST * len(grey)]
    while lengths[-1] / _STEP >= max(_SMALLEST * len(grey), _LEAST_PIXELS):
        lengths.append(lengths[-1] / _STEP)
    places = [_best_of_length(grey, skin, length) for length in lengths]
    return max(places, key=lambda place: place.fit * place.length**_SIZE_PRIOR)


def _skin(photo: Photo) -> Floats | None:
    """How much each pixel's edges count: skin of any shade is redder than it is green. None if none is."""
    if photo.ndim == 2:
        return None
    red, green, _ = cv2.split(cv2.blur(photo, (3, 3)).astype(np.float32))
    skin = np.clip(((red - green) / (red + green + 40) - _REDNESS_START) / _REDNESS_SPAN, 0.1, 1)
    widened = np.asarray(cv2.dilate(skin, np.ones((5, 5), np.uint8)), np.float32)
    return widened if skin.mean() > _LEAST_SKIN else None


def _best_of_length(grey: Floats, skin: Floats | None, length: float) -> Place:
    height, width = grey.shape
    columns, rows = (max(round(side * _CELLS / length), 2) for side in (width, height))

    def pooled(plane: NDArray[Any]) -> Floats:
        return np.asarray(cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)

    size = (2 * columns, 2 * rows)
    small = cv2.resize(cv2.GaussianBlur(grey, (0, 0), length / _CELLS / 4), size)
    weight = 1 if skin is None else cv2.resize(skin, size)
    dx, dy = (np.asarray(cv2.Sobel(small, -1, *order), np.float32) for order in ((1, 0), (0, 1)))
    power = dx * dx + dy * dy
    scale = weight / (cv2.blur(power, (3, 3)) + 0.15 * cv2.blur(power, (41, 41)) + 0.01)
    flow = np.zeros((3, rows + 2 * _PAD, columns + 2 * _PAD), np.float32)
    flow[:2, _PAD:-_PAD, _PAD:-_PAD] = pooled((dx * dx - dy * dy) * scale), pooled(2 * dx * dy * scale)
    # An ear has more folds than the cheek and neck around it, which a jaw or a hairline has not.
    folds = pooled(weight * np.abs(cv2.Laplacian(cv2.GaussianBlur(small, (3, 3), 0), -1)))
    folds /= folds + 2 * folds.mean() + 1e-6
    around = cv2.blur(folds, _SURROUND_CELLS, borderType=cv2.BORDER_REPLICATE)
    flow[2, :rows, :columns] = _FOLD_WEIGHT * (cv2.blur(folds, _EAR_CELLS) - around)
    fit, model, row, column = _search(flow, *_models())
    x, y = (column + 0.5) * width / columns - 0.5, (row + 0.5) * height / rows - 0.5
    return Place(x, y, length, float(_TILTS[model // 2]), fit)


@cache
def _models() -> tuple[NDArray[np.int64], Floats]:
    """For each tilt and side, points on the rims and the doubled angle of the edge expected at each."""
    curves = [(size, np.radians(np.linspace(first, last, count))) for size, first, last, count in _RIMS]

    def egg(size: float, angle: NDArray[np.float64]) -> NDArray[np.complex128]:
        return np.asarray(size * (_BREADTH * np.sin(angle) * (1 + 0.2 * np.cos(angle)) - 1j * np.cos(angle)))

    points = np.concatenate([egg(size, angle) for size, angle in curves]) * _CELLS / 2
    along = np.concatenate([egg(size, angle + 0.01) - egg(size, angle - 0.01) for size, angle in curves])
    normals = -((along / abs(along)) ** 2) / len(points)
    turns = np.exp(1j * _TILTS)[:, None, None]
    points = (np.stack([points, -points.conj()]) * turns).reshape(-1, len(points))
    normals = (np.stack([normals, normals.conj()]) * turns**2).reshape(points.shape)
    offsets = np.rint(np.stack([points.imag, points.real], -1)).astype(np.int64) + _PAD
    return offsets, np.stack([normals.real, normals.imag], -1).astype(np.float32)


@kernel
def _search(flow: Floats, offsets: NDArray[np.int64], normals: Floats) -> tuple[float, int, int, int]:
    rows, stride = flow.shape[1] - 2 * _PAD, flow.shape[2]
    cosines, sines, folds = flow[0].ravel(), flow[1].ravel(), flow[2].ravel()
    fits = np.empty(rows * stride - 2 * _PAD, np.float32)
    best = (-1.0, 0, 0, 0)
    for model in range(len(offsets)):
        for cell in range(len(fits)):
            fits[cell] = folds[cell]
        for point in range(offsets.shape[1]):
            start = offsets[model, point, 0] * stride + offsets[model, point, 1]
            cosine, sine = cosines[start:], sines[start:]
            a, b = normals[model, point, 0], normals[model, point, 1]
            for cell in range(len(fits)):
                fits[cell] += a * cosine[cell] + b * sine[cell]
        for cell in range(len(fits)):
            if fits[cell] > best[0] and cell % stride < stride - 2 * _PAD:
                best = (float(fits[cell]), model, cell // stride, cell % stride)
    return best
