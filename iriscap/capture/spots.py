"""Connected patches of bright pixels."""

from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from iriscap.capture.frames import Pixel
from iriscap.kernel import kernel
from iriscap.values import Grey

_MOST_SPOTS = 48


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
    count = _label(np.array(image, np.uint8), threshold, table)
    spots = [
        Spot(peak, (peak_x, peak_y), x / weight, y / weight, width, height, area)
        for peak, peak_x, peak_y, weight, x, y, width, height, area in table[:count].tolist()
    ]
    return sorted(spots, reverse=True)


@kernel
def _label(image: Grey, threshold: int, table: NDArray[np.int64]) -> int:
    """Flood each patch, wiping it out, and note it in the table. A full table keeps the brightest."""
    rows, columns = image.shape
    pixels = image.ravel()
    queue = np.empty(len(pixels), np.int32)
    count = 0
    for seed in range(len(pixels)):
        if pixels[seed] < threshold:
            continue
        peak = peak_x = peak_y = weight = sum_x = sum_y = right = bottom = area = 0
        left, top = columns, rows
        queue[0], waiting = seed * 256 + pixels[seed], 1
        pixels[seed] = 0
        while waiting:
            waiting, area = waiting - 1, area + 1
            at, value = divmod(queue[waiting], 256)
            y, x = divmod(at, columns)
            if value > peak:
                peak, peak_x, peak_y = value, x, y
            above = value - threshold + 1
            weight, sum_x, sum_y = weight + above, sum_x + above * x, sum_y + above * y
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
            for row in range(max(y - 1, 0), min(y + 2, rows)):
                for near in range(row * columns + max(x - 1, 0), row * columns + min(x + 2, columns)):
                    if pixels[near] >= threshold:
                        queue[waiting] = near * 256 + pixels[near]
                        pixels[near] = 0
                        waiting += 1
        slot = count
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
