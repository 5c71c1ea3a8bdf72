"""Patterns that are not the iris's own, as far as pictures show them before any comparison.

Two strangers who share a pattern look alike. Stripes along the rows or the columns can be taken out, and are.
A ring that does not look like an iris is refused, and so is a camera that marks the same pixels of every
picture. Whatever is too faint for that is discounted by each comparison (match/evidence.py).
"""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import median_low

import cv2
import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.iris.detail import IRIS, DetailMap
from iriscap.iris.fixed import Flags, Ints, Samples, ranked
from iriscap.iris.gabor import Code
from iriscap.kernel import kernel
from iriscap.values import Eye, Grey

_LINES = 64  # that are sampled across the stripes, to see whether there are any
_STRIPED = 18  # per cent of those lines, by which brighter outvotes darker or the reverse; chance gives 9

_MOST_BLOCKINESS = 32  # per cent: clean eyes stay under 27, and blocks that make strangers match start at 35
_NEAR_LINES = 3  # each way
_LEAST_CONTRAST = 100  # Real irises have over 250. A smooth disc, whose shading anyone's could match, has 35.
# An iris has most contrast near the pupil. No clean eye reaches either limit, and a lens must pass both.
_MOST_OUTER_CONTRAST = 1300
_MOST_CONTRAST_RATIO = 2.0

MOST_FIXED_PATTERN = 2.0
"""As the deviation of white noise, in grey levels. From here on, blurred strangers begin to look alike."""
LEAST_MOVE = 0.1
"""In iris radii: so far that the eye's own detail no longer lines up between two pictures."""
_CELLS_TO_RADIUS = 24  # a cell is then half of a wave that the code reads
_TILE = 12  # cells
PLAINER_TILES = 1 / 3
"""The quantile to read where the skin may have stayed put. A camera's pattern is in those tiles too."""


def check_texture(detail: DetailMap, code: Code) -> None:
    """Raise `Retry` if the ring's texture is plainly not that of an iris."""
    iris = detail.zones == IRIS
    blockiness = min(_blockiness(detail.grey, iris), _blockiness(detail.grey.T.copy(), iris.T.copy()))
    if blockiness > _MOST_BLOCKINESS:
        raise Retry(Reason.PIXELATED, "blockiness of the iris", blockiness, _MOST_BLOCKINESS)
    if (contrast := max(code.inner_contrast, code.outer_contrast)) < _LEAST_CONTRAST:
        raise Retry(Reason.LOW_CONTRAST, "contrast of the iris's texture", contrast, _LEAST_CONTRAST)
    most = max(_MOST_OUTER_CONTRAST, _MOST_CONTRAST_RATIO * code.inner_contrast)
    if code.inner_contrast and code.outer_contrast > most:
        raise Retry(Reason.OVERLAID, "contrast of the outer iris", code.outer_contrast, most)


@kernel
def _blockiness(grey: Samples, iris: Flags) -> int:
    """How unevenly the edges in the iris fall among the columns, in per cent. A grid puts them in a few."""
    edges, counts = np.zeros((2, grey.shape[1] - 1), np.int32)
    for row in range(len(grey)):
        for column in range(len(edges)):
            counted = iris[row, column] & iris[row, column + 1]
            edges[column] += counted * abs(grey[row, column + 1] - grey[row, column])
            counts[column] += counted
    uneven = 0
    for column in range(len(edges)):
        near = slice(max(column - _NEAR_LINES, 0), column + _NEAR_LINES + 1)
        uneven += abs(edges[column] - edges[near].sum() * counts[column] // max(counts[near].sum(), 1))
    return int(100 * uneven // max(edges.sum(), 1))


def check_speckle(eyes: Sequence[Eye]) -> None:
    """Raise `Retry` if eyes from one camera show the same speckle, dirt or ripple on the same pixels.

    One picture cannot tell that from harmless noise, so it takes two in which the eye has moved.
    """
    if (level := pattern_behind(eyes, PLAINER_TILES) or 0) > MOST_FIXED_PATTERN:
        raise Retry(
            Reason.INTERFERENCE, "grey levels of speckle on the same pixels", level, MOST_FIXED_PATTERN
        )


def pattern_behind(eyes: Sequence[Eye], quantile: float = 0.5) -> float | None:
    """The camera's fixed pattern in most pairs of these eyes, or None if no pair can show it."""
    levels = [
        level for pair in combinations(eyes, 2) if (level := _on_same_pixels(*pair, quantile)) is not None
    ]
    return median_low(levels) if levels else None


def _on_same_pixels(first: Eye, second: Eye, quantile: float) -> float | None:
    a, b = first.iris, second.iris
    left, top = np.maximum(first.origin, second.origin)
    right, bottom = np.minimum(*(np.add(eye.origin, eye.image.shape[::-1]) for eye in (first, second)))
    if (
        min(right - left, bottom - top) < a.radius
        or math.dist((a.x, a.y), (b.x, b.y)) < LEAST_MOVE * a.radius
    ):
        return None
    one, other = (
        eye.image[top - eye.origin[1] :, left - eye.origin[0] :][: bottom - top, : right - left]
        for eye in (first, second)
    )
    return fixed_pattern(one, other, a.radius, quantile)


def fixed_pattern(one: Grey, other: Grey, iris_radius: float, quantile: float = 0.5) -> float:
    """The detail that two pictures share on the same pixels, among the waves that the code reads.

    It is given as the deviation of white noise that would do as much harm. It is blind to stripes along the
    rows or the columns, and to a colour sensor's grid. `quantile` chooses among the tiles of the picture.
    """
    step = max(round(iris_radius / _CELLS_TO_RADIUS), 2)
    side = step + step % 2  # even, since a colour sensor's grid repeats every two pixels
    cells = (cv2.boxFilter(each, cv2.CV_32F, (side, side))[::step, ::step] for each in (one, other))
    a, b = (np.diff(np.diff(each, axis=0), axis=1) for each in cells)
    tiles = np.asarray(cv2.blur(a * b, (_TILE, _TILE)))[:: _TILE // 3, :: _TILE // 3]
    return side * math.sqrt(max(float(np.quantile(tiles, quantile)), 0)) / 2


def without_stripes(image: Grey, iris_radius: int) -> Grey:
    """The image itself, unless flickering light, a noisy supply or the sensor has striped it."""
    reach = iris_radius // 7 + 1  # each way: longer than any wave that the code responds to
    height, width = image.shape
    if _is_striped(image, height, width, width, 1, reach):
        image = _flattened(image, reach)
    if _is_striped(image, width, 1, height, width, reach):
        image = _flattened(image.T.copy(), reach).T.copy()
    return image


@kernel
def _is_striped(image: Grey, rows: int, row_step: int, length: int, step: int, reach: int) -> bool:
    """Whether most rows are brighter or darker than their neighbours all along. Steps choose the direction.

    Three quarters of the image must agree: lids and brows run along the rows too, and lashes hide stripes.
    """
    pixels, spacing = image.ravel(), max(length // _LINES, 1)
    count, quarter = -(-length // spacing), (rows - 2 * reach) // 4
    if quarter < 1:
        return False
    # The samples of each row are put side by side, so that the votes are vectorised.
    samples, around = np.empty((quarter + 2 * reach, count), np.uint8), np.empty(count, np.int32)
    plain = 0
    for part in range(3, -1, -1):
        for row in range(len(samples)):
            start = (part * quarter + row) * row_step
            for line in range(count):
                samples[row, line] = pixels[np.uint64(start + line * spacing * step)]
        around[:] = 0
        for row in range(2 * reach):
            for line in range(count):
                around[line] += samples[row, line]
        striped = 0
        for row in range(quarter):
            above, here, below = samples[row], samples[row + reach], samples[row + 2 * reach]
            votes = np.int32(0)
            for line in range(count):
                total, own = np.int32(around[line] + below[line]), np.int32(here[line] * (2 * reach + 1))
                votes = np.int32(votes + (own > total) - (own < total))
                around[line] = total - above[line]
            striped += 100 * abs(int(votes)) > _STRIPED * count
        plain += 2 * striped <= quarter
        if plain > 1:
            return False
    return True


def _flattened(image: Grey, reach: int) -> Grey:
    """Each row less its median difference from the rows round it."""
    window = 2 * reach + 1
    sums = np.asarray(cv2.boxFilter(image, cv2.CV_32S, (1, window), normalize=False), np.int32)
    return _less_offsets(image, sums, window)


@kernel
def _less_offsets(image: Grey, sums: Ints, window: int) -> Grey:
    flat, detail = np.empty_like(image), np.empty(image.shape[1], np.int32)
    for y, line in enumerate(image):
        for x in range(len(line)):
            detail[x] = line[x] * window - sums[y, x]
        offset = np.int32((ranked(detail, len(detail) // 2) + window // 2) // window)
        for x in range(len(line)):
            flat[y, x] = min(max(np.int32(line[x] - offset), np.int32(0)), np.int32(255))
    return flat
