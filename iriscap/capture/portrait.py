"""The best picture of one eye that a burst can give."""

from collections.abc import Sequence

import numpy as np

from iriscap.capture.frames import DARK, FIRST, LAST, LEFT, RIGHT, WHITE, Frames, Pixel, Point, around, cut
from iriscap.capture.light import clipped_share
from iriscap.capture.registration import Shift
from iriscap.kernel import kernel
from iriscap.values import Grey

REACH = (2.0, 1.6)
"""Across and down, in iris radii: room for a larger iris than expected, off the glints, and its margin."""
GLARE_THAT_MATTERS = 0.002


def portrait(
    frames: Frames, shifts: Sequence[Shift], centre: Point, iris_radius: float, *, less_ambient: bool
) -> tuple[Grey, Pixel]:
    """The mean of one LED's two frames, aligned with the second frame, and where its top left pixel lies."""
    right, left = (
        clipped_share(around(frames[index], shifts[index].of(centre), round(iris_radius))[::2])
        for index in (RIGHT, LEFT)
    )
    lit = (LEFT, LAST) if left < right - GLARE_THAT_MATTERS else (RIGHT, FIRST)
    (x, x_end), (y, y_end) = (
        (max(round(at - reach * iris_radius), 0), min(round(at + reach * iris_radius), size))
        for at, reach, size in zip(centre, REACH, frames.right.shape[::-1], strict=True)
    )

    def aligned(index: int) -> Grey:
        left, top = x + round(shifts[index].x), y + round(shifts[index].y)
        return cut(frames[index], left, top, x_end - x, y_end - y).copy()

    image, other = map(aligned, lit)
    dark = aligned(DARK) if less_ambient else np.zeros(image.shape, np.uint8)
    _blend(image.ravel(), other.ravel(), dark.ravel())
    return image, (x, y)


@kernel
def _blend(image: Grey, other: Grey, dark: Grey) -> None:
    for i in range(len(image)):
        both = np.int16(image[i] + other[i])
        mean = np.int16(both + (both >> 1 & 1)) >> 1  # Halves go to the even level, which keeps the average.
        lit = max(np.int16(mean - dark[i]), np.int16(0))
        # A clipped pixel stays white, so that the encoder still masks it.
        image[i] = 255 if max(image[i], other[i]) >= WHITE else lit
