"""The mean light in square blocks of a frame, from which relief is measured."""

import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import WHITE
from iriscap.kernel import kernel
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

    Looking up each pixel's light cannot be vectorised, so a block is averaged in grey levels. The curve's
    bend within a block errs alike under both LEDs, and so drops out of their ratio.
    """
    start, stop = max(-(left // side), 0), min((frame.shape[1] - left) // side, means.shape[2])
    width, per_pixel = max(stop - start, 0) * side, 1 / (side * _ROWS_READ)
    sums, whites = np.empty(width, np.uint16), np.empty(width, np.uint8)
    for row in range(max(-(top // side), 0), min((len(frame) - top) // side, means.shape[1])):
        sums[:], whites[:] = 0, 0
        for step in range(_ROWS_READ):
            line = frame[top + row * side + step * side // _ROWS_READ, left + start * side :]
            for x in range(width):
                sums[x] += line[x]
                whites[x] += line[x] >= WHITE
        for column in range(stop - start):
            total = white = np.uint32(0)
            for x in range(np.uint64(column * side), np.uint64(column * side + side)):
                total, white = np.uint32(total + sums[x]), np.uint32(white + whites[x])
            level = total * per_pixel
            below = min(int(level), lights.shape[1] - 2)
            for curve in range(len(lights)):
                light = lights[curve, below] + (level - below) * (
                    lights[curve, below + 1] - lights[curve, below]
                )
                in_glare = white * per_pixel * lights[curve, -1] > _MOST_CLIPPED * light
                means[curve, row, start + column] = CLIPPED if in_glare else light
