"""Boundaries and a mask that the caller has found, which take the place of ours."""

from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriscap.errors import BadInput
from iriscap.formats.images import read_image
from iriscap.iris.fixed import PIXEL, TURN, Disc
from iriscap.iris.segment import Contour
from iriscap.values import Circle, Eye, Grey, ImageSource

Outline: TypeAlias = Circle | ArrayLike
"""A `Circle`, its (x, y, radius), or the (x, y) of five or more points round a boundary, in any order."""
Mask: TypeAlias = ImageSource | NDArray[np.bool_]
"""An image of the source's size, which is true or bright on the iris."""

_FEWEST_POINTS = 5
_FARTHEST_PX = 2**20  # Fixed point has room for little more.


def circle_of(outline: Outline) -> Circle:
    """The outline itself, or the circle that fits its points best."""
    points = _numbers(outline)
    if points.ndim == 1:
        x, y, radius = points
    else:
        terms = np.column_stack([2 * points, np.ones(len(points))])
        x, y, _ = np.linalg.lstsq(terms, (points**2).sum(axis=1), rcond=None)[0]
        radius = np.hypot(*(points - (x, y)).T).mean()
    return Circle(float(x), float(y), float(radius))


def contour_of(outline: Outline, origin: tuple[int, int]) -> Contour:
    """In the pixels of a crop that begins at `origin`."""
    circle, points = circle_of(outline), _numbers(outline)
    radii = np.full(TURN, circle.radius)
    if points.ndim == 2:
        x, y = (points - (circle.x, circle.y)).T
        radii = np.interp(np.arange(TURN), np.arctan2(y, x) / (2 * np.pi) * TURN, np.hypot(x, y), period=TURN)
    ripples = np.rint((radii - circle.radius) * PIXEL).astype(np.int32)
    return Contour(Disc.of(circle.moved(-origin[0], -origin[1])), ripples)


def mask_of(mask: Mask, eye: Eye, shape: tuple[int, ...]) -> Grey:
    """Over the eye's crop: 255 on the iris and 0 elsewhere, whether the caller's has 1 or 255 there."""
    if isinstance(mask, np.ndarray) and mask.dtype.kind in "bi":
        mask = (mask > 0).astype(np.uint8)
    levels = read_image(cast(ImageSource, mask))
    if levels.shape != shape:
        raise BadInput(f"a mask of shape {levels.shape} does not cover an image of shape {shape}")
    (left, top), (height, width) = eye.origin, eye.image.shape
    crop = levels[top : top + height, left : left + width]
    return np.where(crop > levels.max() // 2, np.uint8(255), np.uint8(0))


def _numbers(outline: Outline) -> NDArray[np.float64]:
    try:
        numbers = np.array(
            (outline.x, outline.y, outline.radius) if isinstance(outline, Circle) else outline, float
        )
    except (TypeError, ValueError):
        numbers = np.empty(0)
    shaped = numbers.shape == (3,) or (numbers.shape[1:] == (2,) and len(numbers) >= _FEWEST_POINTS)
    if not (shaped and (abs(numbers) < _FARTHEST_PX).all()):
        raise BadInput(
            f"a boundary is a Circle, or five or more (x, y) points, in pixels: not {outline!r:.80}"
        )
    return numbers
