"""The mean light in square blocks of a frame, from which relief is measured."""

import math

import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import WHITE
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

CLIPPED, OUTSIDE = -1, -2
"""What stands for the mean of a block that has none."""

_ROWS_READ = 10
"""Of each block, evenly spaced."""
_MOST_CLIPPED = 0.05
"""Of a block's light. Any more, and it lies in glare. A few white pixels can outshine much dim skin."""


@kernel
def block_means(
    frame: Grey, left: int, top: int, side: int, lights: NDArray[np.float64], means: NDArray[np.float64]
) -> None:
    """Fill in `means[curve, row, column]` by `lights[curve, grey]`, for blocks that lie whole in the frame.

    Looking up each pixel's light cannot be vectorised. So a block's grey levels are summed, and two levels
    with the same mean and spread stand in for them all.
    """
    start, stop = max(-(left // side), 0), min((frame.shape[1] - left) // side, means.shape[2])
    width, per_pixel = max(stop - start, 0) * side, 1 / (side * _ROWS_READ)
    sums, squares, whites = np.empty(width, np.uint16), np.empty(width, np.uint32), np.empty(width, np.uint8)
    for row in range(max(-(top // side), 0), min((len(frame) - top) // side, means.shape[1])):
        sums[:], squares[:], whites[:] = 0, 0, 0
        for step in range(_ROWS_READ):
            line = frame[top + row * side + step * side // _ROWS_READ, left + start * side :]
            for x in range(width):
                sums[x] += line[x]
                squares[x] += np.uint16(line[x] * line[x])
                whites[x] += line[x] >= WHITE
        for column in range(stop - start):
            total = power = white = np.uint32(0)
            for x in range(np.uint64(column * side), np.uint64(column * side + side)):
                total, power = np.uint32(total + sums[x]), np.uint32(power + squares[x])
                white = np.uint32(white + whites[x])
            level = total * per_pixel
            spread = min(math.sqrt(max(power * per_pixel - level * level, 0)), level, 255 - level)
            for curve in range(len(lights)):
                light = (
                    _between(lights, curve, level - spread) + _between(lights, curve, level + spread)
                ) / 2
                in_glare = white * per_pixel * lights[curve, -1] > _MOST_CLIPPED * light
                means[curve, row, start + column] = CLIPPED if in_glare else light


@helper
def _between(lights: NDArray[np.float64], curve: int, level: float) -> float:
    below = min(int(level), lights.shape[1] - 2)
    return float(lights[curve, below] + (level - below) * (lights[curve, below + 1] - lights[curve, below]))
