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


def whole_photo(source: ImageSource) -> Photo:
    """Any image, in colour if it has any."""
    if not is_encoded(source):
        return pixels.from_memory(source, colour=True)
    with opened_image(source) as file:
        return pixels.decode(file, colour=True)


def read_photo(source: ImageSource, height: int, least_side: int = _LEAST_SIDE) -> Photo:
    """An image that could show an ear or a face, brought down to at most `height` rows."""
    photo = whole_photo(source)
    rows, columns = photo.shape[:2]
    if min(rows, columns) < least_side or max(rows, columns) > _GREATEST_ASPECT * min(rows, columns):
        reason = f"an image of {columns} x {rows} is too small or too narrow for an ear or a face"
        raise not_found(source, reason)
    if rows > height:
        photo = resized(photo, (round(columns * height / rows), height))
    if cv2.meanStdDev(grey_of(photo))[1].item() < _LEAST_CONTRAST:
        raise not_found(source, "the image is blank")
    return photo


def not_found(source: object, reason: str) -> BadInput:
    return BadInput(f"{source}: {reason}" if isinstance(source, str | PathLike) else reason)


def grey_of(photo: Photo) -> Grey:
    return photo if photo.ndim == 2 else cast(Grey, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))


def resized(image: Photo, size: tuple[int, int]) -> Photo:
    return cast(Photo, cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def blurred(image: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))


def oval(rows: int, columns: int, reach: float) -> Floats:
    """Weights that fade to 0 at the edge of an oval. With a `reach` of 1 it touches the sides."""
    radius = np.hypot(np.linspace(-1, 1, rows)[:, None], np.linspace(-1, 1, columns))
    weights: Floats = np.clip(3 * (reach - radius) + 0.3, 0, 1).astype(np.float32)
    return weights


def cut_out(grey: Grey, centre: complex, step: complex, size: tuple[int, int]) -> Grey:
    """Points are x + iy. `step` is one pixel to the right in the cut-out, so it gives scale and tilt."""
    origin = centre - step * complex(size[0] - 1, size[1] - 1) / 2
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.35 * abs(step))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Grey, cv2.warpAffine(smooth, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def warped(photo: Photo, matrix: NDArray[np.float64], size: tuple[int, int]) -> Photo:
    """`matrix` leads from the result's pixels to the photograph's. It may shrink it by any amount."""
    fine = max(round(float(np.linalg.norm(matrix[:, :2], axis=0).max())), 1)
    steps = matrix[:, :2] / fine
    matrix = np.c_[steps, matrix[:, 2] - steps.sum(axis=1) * (fine - 1) / 2]
    flags = (cv2.INTER_CUBIC if fine == 1 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(photo, matrix, (size[0] * fine, size[1] * fine), None, flags, cv2.BORDER_REPLICATE)
    return resized(cast(Photo, large), size)
