"""The darkest and the brightest pixel of each square: erosion, dilation and opening.

A square that swallows a glint is some 40 pixels wide. OpenCV's time grows with that side, and here it grows
with its logarithm. The results are the same: sides are made odd, and nothing outside the image counts.
"""

import numpy as np
from cv2.typing import MatLike

from iriscap.kernel import kernel
from iriscap.values import Grey


def eroded(image: MatLike, side: int) -> Grey:
    return _extremes(np.ascontiguousarray(image), side // 2, 0)


def dilated(image: MatLike, side: int) -> Grey:
    return _extremes(np.ascontiguousarray(image), side // 2, 255)


def opened(image: MatLike, side: int) -> Grey:
    """The image without its bright things that are narrower than the square."""
    return dilated(eroded(image, side), side)


@kernel
def _extremes(image: Grey, reach: int, flip: int) -> Grey:
    """The minimum within `reach` of each pixel; or with all bits flipped before and after, the maximum.

    Each pass doubles the run that a pixel stands for. The image is read as one long row, with white
    between its lines, so that the passes are vectorised.
    """
    rows, columns = image.shape
    stride, side = columns + reach, 2 * reach + 1
    runs = np.full((rows + 2 * reach) * stride + reach, 255, np.uint8)
    longer = np.empty_like(runs)
    for y in range(rows):
        line, padded = image[y], runs[(y + reach) * stride + reach :]
        for x in range(columns):
            padded[x] = line[x] ^ flip
    for step in (stride, 1):
        covered = 1
        while covered < side:
            added = min(covered, side - covered)
            covered, further = covered + added, runs[added * step :]
            for i in range(len(further)):
                longer[i] = min(runs[i], further[i])
            runs, longer = longer[: len(further)], runs
    result = np.empty_like(image)
    for y in range(rows):
        line, padded = result[y], runs[y * stride :]
        for x in range(columns):
            line[x] = padded[x] ^ flip
    return result
