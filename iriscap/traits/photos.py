"""Photographs in, and upright cut-outs of a fixed size."""

from os import PathLike
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.images import is_encoded, opened_image
from iriscap.values import Grey, ImageSource

Floats: TypeAlias = NDArray[np.float32]
Photo: TypeAlias = NDArray[np.uint8]
"""Grey, or RGB in a third axis."""

_LEAST_SIDE = 24
_LEAST_CONTRAST = 1.5
_GREATEST_ASPECT = 6


def read_photo(source: ImageSource, height: int) -> Photo:
    """Any image, in colour if it has any, brought down to at most `height` rows."""
    if not is_encoded(source):
        return _usable(pixels.from_memory(source, colour=True), height)
    with opened_image(source) as file:
        return _usable(pixels.decode(file, colour=True), height)


def not_found(source: object, reason: str) -> BadInput:
    return BadInput(f"{source}: {reason}" if isinstance(source, str | PathLike) else reason)


def grey_of(photo: Photo) -> Grey:
    return photo if photo.ndim == 2 else cast(Grey, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))


def resized(image: Photo, size: tuple[int, int]) -> Photo:
    return cast(Photo, cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def blurred(image: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))


def cut_out(grey: Grey, centre: complex, step: complex, size: tuple[int, int]) -> Grey:
    """Points are x + iy. `step` is one pixel to the right in the cut-out, so it gives scale and tilt."""
    origin = centre - step * complex(size[0] - 1, size[1] - 1) / 2
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.35 * abs(step))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Grey, cv2.warpAffine(smooth, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _usable(photo: Photo, height: int) -> Photo:
    rows, columns = photo.shape[:2]
    if min(rows, columns) < _LEAST_SIDE or max(rows, columns) > _GREATEST_ASPECT * min(rows, columns):
        raise BadInput(f"an image of {columns} x {rows} is too small or too narrow for an ear or a face")
    if rows > height:
        photo = resized(photo, (round(columns * height / rows), height))
    if cv2.meanStdDev(grey_of(photo))[1].item() < _LEAST_CONTRAST:
        raise BadInput("the image is blank")
    return photo
