"""How much of an iris's pattern is white noise.

A chequer answers alike to white noise at every size. With squares of one pixel it sees hardly anything else,
since no lens is so sharp. With squares of the size that the code reads, it sees the iris too.
"""

import numpy as np

from iriscap.iris.cells import Rims, place
from iriscap.iris.fixed import PIXEL
from iriscap.kernel import helper, kernel
from iriscap.template import CELL_BITS, MASK, SECTORS, TRACKS, Words
from iriscap.values import Grey

_SQUARES_TO_RADIUS = 24
_SIGNS = np.array([1, -1, -1, 1])  # of the upper squares: blind to a colour sensor's harmless grid
_DEVIATION = 44  # hundredths of a pixel's deviation, for each grey level of the mean response: root(pi / 16)
# One image cannot tell a fixed speckle from noise that changes, and a small iris is largely noise from any
# camera. So this much always passes: the noise's deviation in grey levels, times the iris's radius in pixels.
_ORDINARY_NOISE = 265


@kernel
def noise_share(image: Grey, words: Words, rims: Rims, radius: int) -> int:
    """The noise's amplitude as per cent of all that the code reads, or 0 if the noise is ordinary."""
    noise = _chequer(image, words, rims, 1, 4)
    if noise * radius <= 100 * PIXEL * _ORDINARY_NOISE:
        return 0
    side = max((radius // _SQUARES_TO_RADIUS + PIXEL // 2) // PIXEL, 2)
    return 100 * noise // max(_chequer(image, words, rims, side, 8), 1)


@helper
def _chequer(image: Grey, words: Words, rims: Rims, side: int, stride: int) -> int:
    """In hundredths of a grey level: the white noise that would answer alike, at every `stride`th cell."""
    total = count = 0
    for track in range(2, TRACKS - 1):  # clear of both boundaries
        for sector in range(track % stride, SECTORS, stride):
            across, down = place(rims, sector, track)
            left, top = across // PIXEL + 1 - 2 * side, down // PIXEL + 1 - side
            inside = 0 <= left <= image.shape[1] - 4 * side and 0 <= top <= image.shape[0] - 2 * side
            if inside and words[MASK, sector] >> np.uint64(CELL_BITS * track) & np.uint64(1):
                response = 0
                for y in range(top, top + side):
                    for square in range(4):
                        for x in range(left + square * side, left + (square + 1) * side):
                            response += _SIGNS[square] * (
                                np.int64(image[y, x]) - np.int64(image[y + side, x])
                            )
                total, count = total + abs(response), count + 1
    return _DEVIATION * total // (side * max(count, 1))
