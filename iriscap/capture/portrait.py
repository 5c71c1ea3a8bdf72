"""The best picture of one eye that a burst can give."""

from collections.abc import Sequence

import cv2
import numpy as np

from iriscap.capture.frames import DARK, FIRST, LAST, LEFT, RIGHT, WHITE, Frames, Pixel, Point, around, cut
from iriscap.capture.light import clipped_share
from iriscap.capture.registration import Shift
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
    one, other, dark = (
        cut(frames[index], x + round(shifts[index].x), y + round(shifts[index].y), x_end - x, y_end - y)
        for index in (*lit, DARK)
    )
    image = cv2.addWeighted(one, 0.5, other, 0.5, 0)
    if less_ambient:
        cv2.subtract(image, dark, image)
    # A clipped pixel stays white, so that the encoder still masks it.
    clipped = cv2.max(one, other)
    cv2.threshold(clipped, WHITE - 1, 255, cv2.THRESH_BINARY, clipped)
    return np.asarray(cv2.max(image, clipped, image), np.uint8), (x, y)
