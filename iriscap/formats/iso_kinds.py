"""An eye, cut to each kind of image that an ISO/IEC 19794-6 record holds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.formats.iso import VGA, IrisImage, Kind, Side
from iriscap.values import Circle, Eye, Grey

_SIDE_MARGIN = 0.6  # In iris radii.
_TOP_MARGIN = 0.2
_LID_GREY = 128
_SCLERA_GREY = 200
_SEAM_PX = 7


def cut(eye: Eye, kind: Kind, side: Side = Side.UNKNOWN, lids: NDArray[np.bool_] | None = None) -> IrisImage:
    """`lids` marks the pixels of `eye.image` that the masked kind paints over as eyelid.

    The uncropped and the VGA kind need the whole image, which an eye from `iris.find_eye` has.
    """
    if kind in (Kind.UNCROPPED, Kind.VGA):
        if eye.frame is None and eye.origin != (0, 0):
            raise BadInput(f"this eye is only a crop, so it cannot be {kind.name}: use Kind.CROPPED")
        image, iris = eye.image if eye.frame is None else eye.frame, eye.iris
    else:
        image, iris = eye.image, eye.iris.moved(-eye.origin[0], -eye.origin[1])
    if kind == Kind.UNCROPPED:
        return IrisImage(image, side, kind, iris)
    if kind == Kind.CROPPED_AND_MASKED:
        image = _masked(image, iris, lids)
    tight = (round(2 * iris.radius * (1 + _SIDE_MARGIN)), round(2 * iris.radius * (1 + _TOP_MARGIN)))
    width, height = VGA if kind == Kind.VGA else tight
    if tight[0] > width or tight[1] > height:
        raise BadInput(f"an iris {2 * iris.radius:.0f} px across does not fit a VGA image with its margins")
    left, top = round(iris.x) - width // 2, round(iris.y) - height // 2
    if kind == Kind.VGA:  # Its iris need not be in the middle, so it shows all that it can of the image.
        left, top = _within(left, image.shape[1] - width), _within(top, image.shape[0] - height)
    # Beyond the image the nearest pixel is repeated, which adds no edge to mistake for an iris.
    rows = np.arange(top, top + height).clip(0, image.shape[0] - 1)
    columns = np.arange(left, left + width).clip(0, image.shape[1] - 1)
    return IrisImage(image[np.ix_(rows, columns)], side, kind, iris.moved(-left, -top))


def _within(start: int, slack: int) -> int:
    return sorted((0, start, slack))[1]


def _masked(image: Grey, iris: Circle, lids: NDArray[np.bool_] | None) -> Grey:
    rows, columns = np.indices(image.shape)
    # The seam lies outside the iris, so that smoothing it leaves the texture alone.
    covered = np.hypot(columns - iris.x, rows - iris.y) > iris.radius + _SEAM_PX // 2
    painted = np.where(covered, np.uint8(_SCLERA_GREY), image)
    if lids is not None:
        if lids.shape != image.shape:
            raise BadInput(f"lids of shape {lids.shape} do not cover an eye of shape {image.shape}")
        painted[lids] = _LID_GREY
        covered |= lids
    window = (_SEAM_PX, _SEAM_PX)
    seam = cv2.dilate(covered.astype(np.uint8), np.ones(window, np.uint8))
    return np.where(seam, cv2.GaussianBlur(painted, window, 0), painted).astype(np.uint8)
