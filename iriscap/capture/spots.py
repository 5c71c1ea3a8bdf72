"""Connected patches of bright pixels."""

from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from iriscap.capture.frames import Pixel
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

_MOST_SPOTS = 48
_STRETCH = 256


class Spot(NamedTuple):
    contrast: int
    peak: Pixel
    x: float
    y: float
    width: int
    height: int
    area: int


def find_spots(image: MatLike, threshold: int) -> list[Spot]:
    """The connected patches at or above a threshold, the brightest first."""
    table = np.empty((_MOST_SPOTS, 9), np.int64)
    bordered = np.asarray(cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT), np.uint8)
    count = _label(bordered, max(threshold, 1), table)
    spots = [
        Spot(peak, (peak_x, peak_y), x / weight, y / weight, width, height, area)
        for peak, peak_x, peak_y, weight, x, y, width, height, area in table[:count].tolist()
    ]
    return sorted(spots, reverse=True)


@helper
def _next_bright(pixels: Grey, at: int, threshold: int) -> int:
    """Most of an image is dark, and the maximum of a stretch is vectorised where a search is not."""
    while at < len(pixels):
        stretch, brightest = pixels[at : at + _STRETCH], np.uint8(0)
        for i in range(len(stretch)):
            brightest = max(brightest, stretch[i])
        if brightest >= threshold:
            while pixels[at] < threshold:
                at += 1
            return at
        at += _STRETCH
    return at


@kernel
def _label(image: Grey, threshold: int, table: NDArray[np.int64]) -> int:
    """Flood each patch, wiping it out, and note it in the table. A full table keeps the brightest.

    The image has a black border one pixel wide, which positions do not count.
    """
    rows, columns = image.shape
    pixels = image.ravel()
    queue = np.empty((len(pixels), 3), np.int32)
    count = 0
    seed = _next_bright(pixels, 0, threshold)
    while seed < len(pixels):
        peak = peak_x = peak_y = weight = sum_x = sum_y = right = bottom = area = 0
        left, top = columns, rows
        queue[0, 0], queue[0, 1], queue[0, 2] = seed % columns - 1, seed // columns - 1, pixels[seed]
        pixels[seed], waiting = 0, 1
        while waiting:
            waiting, area = waiting - 1, area + 1
            x, y, value = queue[waiting, 0], queue[waiting, 1], queue[waiting, 2]
            if value > peak:
                peak, peak_x, peak_y = value, x, y
            above = value - threshold + 1
            weight, sum_x, sum_y = weight + above, sum_x + above * x, sum_y + above * y
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
            for down in range(3):
                for across in range(3):
                    near = np.uint64((y + down) * columns + x + across)
                    if pixels[near] >= threshold:
                        queue[waiting, 0], queue[waiting, 1] = x + across - 1, y + down - 1
                        queue[waiting, 2], pixels[near] = pixels[near], 0
                        waiting += 1
        seed, slot = _next_bright(pixels, seed, threshold), count
        if count == len(table):
            slot = 0
            for other in range(count):
                slot = other if table[other, 0] < table[slot, 0] else slot
            if table[slot, 0] >= peak:
                continue
        count = max(count, slot + 1)
        entry = (peak, peak_x, peak_y, weight, sum_x, sum_y, right - left + 1, bottom - top + 1, area)
        for field in range(len(entry)):
            table[slot, field] = entry[field]
    return count
