"""The five frames of a burst, checked once so that no kernel meets a bad array, and windows on them."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.formats.pixels import check_array
from iriscap.kernel import kernel
from iriscap.optics import Rig
from iriscap.values import BURST_LIGHTS, Burst, Grey

Pixel: TypeAlias = tuple[int, int]
"""A column and a row."""
Point: TypeAlias = tuple[float, float]

WHITE = 250
"""From here up a pixel counts as clipped."""


class Frames(NamedTuple):
    first: Grey
    right: Grey
    """Every position is given in this frame's pixels."""
    dark: Grey
    left: Grey
    last: Grey


FIRST, RIGHT, DARK, LEFT, LAST = range(5)


def check_frames(frames: Burst | Iterable[Grey], rig: Rig) -> Frames:
    if not isinstance(rig, Rig):
        raise BadInput(f"rig must be a Rig, such as Rig.preset('park2008'), not {type(rig).__name__}")
    if isinstance(frames, Burst):
        frames = frames.frames
    if not isinstance(frames, Iterable) or isinstance(frames, str):
        raise BadInput(f"frames must be five images, not {type(frames).__name__}")
    given = list(frames)
    if len(given) != len(BURST_LIGHTS):
        raise BadInput(f"frames must be five images, lit right, right, off, left, left, not {len(given)}")
    for index, frame in enumerate(given):
        try:
            given[index] = check_array(frame)
        except BadInput as error:
            raise BadInput(f"frames[{index}]: {error}") from None
        if frame.shape != (rig.height, rig.width):
            size = f"{frame.shape[1]} x {frame.shape[0]}"
            raise BadInput(
                f"frames[{index}] is {size}, but the rig {rig.name} takes {rig.width} x {rig.height}"
            )
    return Frames(*given)


def cut(frame: Grey, left: int, top: int, width: int, height: int) -> Grey:
    """A view of part of a frame, or where that runs over the edge, a copy in which the edge is repeated."""
    rows, columns = frame.shape
    if left >= 0 and top >= 0 and left + width <= columns and top + height <= rows:
        return frame[top : top + height, left : left + width]
    left, top = min(max(left, 1 - width), columns - 1), min(max(top, 1 - height), rows - 1)
    inside = frame[max(top, 0) : top + height, max(left, 0) : left + width]
    beyond = max(-top, 0), max(top + height - rows, 0), max(-left, 0), max(left + width - columns, 0)
    return np.asarray(cv2.copyMakeBorder(inside, *beyond, cv2.BORDER_REPLICATE), np.uint8)


def around(frame: Grey, centre: Point, reach: int) -> Grey:
    """The square whose middle pixel is the one nearest to `centre`."""
    return cut(frame, round(centre[0]) - reach, round(centre[1]) - reach, 2 * reach + 1, 2 * reach + 1)


def band_sample(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top : bottom : max((bottom - top) // 12, 1)].copy()


def mean(image: Grey) -> float:
    return _tally(image.ravel())[0] / image.size


def clipped_share(image: Grey) -> float:
    return _tally(image.ravel())[1] / image.size


def quantile(image: Grey, share: float) -> int:
    return int(np.sort(image, axis=None, kind="stable")[int(image.size * share)])


@kernel
def _tally(pixels: Grey) -> tuple[int, int]:
    """The sum of the grey levels, and how many are clipped. There is room for 16 megapixels."""
    total = clipped = np.uint32(0)
    for i in range(len(pixels)):
        total, clipped = np.uint32(total + pixels[i]), np.uint32(clipped + (pixels[i] >= WHITE))
    return int(total), int(clipped)
