"""Speckle that a camera adds to every picture, which makes strangers match.

One image cannot tell it from harmless noise. Two can: it is the fine detail that stays on the same pixels.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple
from itertools import combinations
from statistics import median_low

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.errors import Reason, Retry
from iriscap.values import Eye

_MOST = 1.5  # as the deviation of white noise, in grey levels: clean pairs stay under 1.2
_TILE = 24
_BAYER = 2  # pixels: a colour sensor's grid repeats so often, and is harmless
_SAME_PLACE = 0.03  # iris radii


def check_speckle(eyes: Sequence[Eye]) -> None:
    """Raises `Retry` if most pairs have too much in common where they lie on the same part of the sensor."""
    levels = [level for pair in combinations(eyes, 2) if (level := _level(*pair)) is not None]
    if levels and median_low(levels) > _MOST:
        raise Retry(
            Reason.INTERFERENCE, "grey levels of speckle on the same pixels", median_low(levels), _MOST
        )


def _level(first: Eye, second: Eye) -> float | None:
    left, top = np.maximum(first.origin, second.origin)
    right, bottom = np.minimum(*(np.add(eye.origin, eye.image.shape[::-1]) for eye in (first, second)))
    if min(right - left, bottom - top) < 2 * _TILE or _may_be_one_picture(first, second):
        return None
    one, other = (
        eye.image[top - eye.origin[1] :, left - eye.origin[0] :][: bottom - top, : right - left]
        for eye in (first, second)
    )
    return shared_detail(one.astype(np.float32), other.astype(np.float32), _BAYER)


def shared_detail(one: NDArray[np.float32], other: NDArray[np.float32], step: int) -> float:
    """The deviation of what both hold between places `step` apart, in the median tile.

    It is blind to stripes along the rows or the columns, which the encoder takes out.
    """
    a, b = (each[step:] - each[:-step] for each in (one, other))
    a, b = (each[:, step:] - each[:, :-step] for each in (a, b))
    tiles = np.asarray(cv2.blur(a * b, (_TILE, _TILE)))[:: _TILE // 4, :: _TILE // 4]
    return math.sqrt(max(float(np.median(tiles)), 0)) / 2


def _may_be_one_picture(first: Eye, second: Eye) -> bool:
    """Two copies of a picture share all its noise."""
    one, other = (np.array([astuple(eye.pupil), astuple(eye.iris)]) for eye in (first, second))
    return bool(np.abs(one - other).max() < _SAME_PLACE * first.iris.radius)
