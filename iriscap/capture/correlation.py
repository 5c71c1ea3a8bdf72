"""How alike two small images are at each of some shifts, whatever their gain and offset."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import Pixel, Point
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

Scores: TypeAlias = NDArray[np.float64]

LARGEST_SIDE = 176
"""Of a square with as many pixels as an image may have, for a sum of their squares to fit in 31 bits."""

_ONE = 1 << 20


def correlations(fixed: Grey, moving: Grey, counted: Grey, margin: int, shift: Pixel, reach: int) -> Scores:
    """The squared correlation of the counted pixels of `fixed` with `moving`, within `reach` of a shift.

    No pixel of the margin may be counted, and no shift may be longer than the margin is wide.
    """
    return _correlate(fixed, moving, counted, margin, *shift, reach)


def inside(shape: tuple[int, ...], margin: int) -> Grey:
    mask = np.zeros(shape, np.uint8)
    mask[margin:-margin, margin:-margin] = 255
    return mask


def vertex(scores: Scores) -> Point:
    """How far from the middle of three by three scores their peak lies, by a parabola each way."""
    x, y = (
        min(max((after - before) / (2 * max(2 * peak - before - after, 1 / _ONE)), -0.5), 0.5)
        for before, peak, after in (scores[1].tolist(), scores[:, 1].tolist())
    )
    return x, y


@helper
def _sums(pixels: Grey, weights: Grey, fixed: Grey) -> tuple[int, int, int]:
    total, squares, products = np.int32(0), np.int32(0), np.int32(0)
    for i in range(len(weights)):
        value = np.int32(pixels[i] & weights[i])
        total = np.int32(total + value)
        squares = np.int32(squares + value * value)
        products = np.int32(products + value * np.int32(fixed[i]))
    return int(total), int(squares), int(products)


@kernel
def _correlate(fixed: Grey, moving: Grey, counted: Grey, margin: int, x: int, y: int, reach: int) -> Scores:
    """Both are read as one long row, with the margins masked out, so that the inner loop is vectorised."""
    side = fixed.shape[1]
    start = margin * (side + 1)
    weights = counted.ravel()[start : fixed.size - start]
    template, pixels = fixed.ravel()[start:], moving.ravel()
    count = max(_sums(weights, weights, weights)[0] // 255, 1)
    own_total, own_squares, _ = _sums(template, weights, template)
    own_spread = own_squares - own_total * own_total // count + 1
    scores = np.empty((2 * reach + 1, 2 * reach + 1))
    for down in range(len(scores)):
        for across in range(len(scores)):
            offset = (y + down - reach) * side + x + across - reach
            total, squares, products = _sums(pixels[start + offset :], weights, template)
            spread = squares - total * total // count + 1
            shared = max(products - total * own_total // count, 0)
            scores[down, across] = min(shared * shared // spread * _ONE // own_spread, _ONE) / _ONE
    return scores
