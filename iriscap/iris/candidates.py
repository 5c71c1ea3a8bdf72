"""Where a pupil might be: dark discs of any size, from a coarse circular-edge search of the whole image."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iriscap.iris.fixed import COS, GREY, LOG, PIXEL, SIN, TURN, UNIT, Disc, Ints, Samples
from iriscap.iris.morphology import opened
from iriscap.iris.sampling import Pyramid
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

# Lengths are in a level's pixels, and edges in 16 units of the log scale. Chosen on the CASIA sets.
_RADII = (4, 5, 6, 7)  # an octave, so the levels of the pyramid cover every size between them
_REACH = _RADII[-1] + 1
_DIRECTIONS = 16
_EDGE_FLOOR, _EDGE_CAP = -7, 40  # capped, a whole faint rim beats one strong edge
_EDGE_WEIGHT = 10  # against the darkness just inside the rim
_GLINT = 3  # bright spots narrower than this are wiped first
_APART = 3  # nearer discs are the same one
_PER_LEVEL, _KEPT = 3, 6  # discs taken from each level, and from all of them

_LOG_GREY = (LOG[::GREY] // 16).astype(np.uint8)


def _ring(radius: int) -> list[tuple[int, int]]:
    angles = range(0, TURN, TURN // _DIRECTIONS)
    return [(round(radius * COS[a] / UNIT) + _REACH, round(radius * SIN[a] / UNIT) + _REACH) for a in angles]


_INSIDE = np.array([_ring(radius - 1) for radius in _RADII], np.int32)
_OUTSIDE = np.array([_ring(radius + 1) for radius in _RADII], np.int32)


def dark_discs(pyramid: Pyramid, least: int = 0, greatest: float = np.inf) -> Iterator[Disc]:
    """The most pupil-like discs with a radius near the given range, best first.

    The finest level costs three times all the others and few pupils are so small, so it comes last and is
    searched only if the caller is still asking.
    """
    deepest = (min(pyramid.level(0).shape) // (2 * _RADII[-1])).bit_length()
    for levels in (range(2, deepest), range(1, min(2, deepest))):
        found = [
            peak
            for halvings in levels
            if least < _REACH * PIXEL << halvings and (_RADII[0] - 1) * PIXEL << halvings < greatest
            for peak in _best_of_level(opened(pyramid.level(halvings), _GLINT), halvings)
        ]
        yield from (Disc(*disc) for _, *disc in sorted(found, reverse=True)[:_KEPT])


@kernel
def _best_of_level(level: Grey, halvings: int) -> list[tuple[int, int, int, int]]:
    """The score, x, y and radius of the best few discs that lie apart."""
    scores = _score_rims(_padded_logarithms(level), _INSIDE, _OUTSIDE)
    best = []
    for _ in range(_PER_LEVEL):
        packed, x, y = take_peak(scores, level.shape[0], level.shape[1], _APART, -(1 << 15))
        score, size = divmod(packed, len(_RADII))
        x, y = ((2 * x + 1 << halvings) - 1) * PIXEL // 2, ((2 * y + 1 << halvings) - 1) * PIXEL // 2
        best.append((score, x, y, _RADII[size] * PIXEL << halvings))
    return best


@helper
def _padded_logarithms(level: Grey) -> Grey:
    """With its border repeated as far as a rim can reach."""
    height, width = level.shape
    padded = np.empty((height + 2 * _REACH, width + 2 * _REACH), np.uint8)
    for y, row in enumerate(padded):
        line, middle = level[min(max(y - _REACH, 0), height - 1)], row[_REACH:]
        for x in range(width):
            middle[x] = _LOG_GREY[line[x]]
        row[:_REACH], middle[width:] = middle[0], middle[width - 1]
    return padded


@kernel
def _score_rims(padded: Grey, inside: Ints, outside: Ints) -> Samples:
    """For each centre, the score of its best radius, with that radius's index in the low bits.

    The image is read as one long row, a stretch at a time, so that the inner loop is vectorised.
    """
    scores, stride = np.empty(padded.shape, np.int16), padded.shape[1]
    pixels, best = padded.ravel(), scores.ravel()
    centres = len(pixels) - 2 * _REACH * (stride + 1)
    total = np.empty(2048, np.int16)
    for start in range(0, centres, len(total)):
        length = min(len(total), centres - start)
        winner = best[start:]
        for size in range(len(_RADII)):
            total[:] = 0
            for way in range(_DIRECTIONS):
                inner = pixels[start + inside[size, way, 1] * stride + inside[size, way, 0] :]
                outer = pixels[start + outside[size, way, 1] * stride + outside[size, way, 0] :]
                for i in range(length):
                    step = np.int16(np.int16(outer[i]) - np.int16(inner[i]))
                    edge = min(max(step, np.int16(_EDGE_FLOOR)), np.int16(_EDGE_CAP))
                    total[i] += _EDGE_WEIGHT * edge - np.int16(inner[i])
            for i in range(length):
                score = np.int16(total[i] * len(_RADII) + size)
                winner[i] = max(winner[i], score) if size else score
    return scores


@kernel
def take_peak(scores: NDArray[Any], rows: int, columns: int, reach: int, lowest: int) -> tuple[int, int, int]:
    """The highest score in the first rows and columns, and its x and y. All within reach becomes `lowest`."""
    best, x, y = lowest - 1, 0, 0
    for row in range(rows):
        line = scores[row]
        most = line[0]
        for column in range(columns):
            most = max(most, line[column])
        if most > best:
            best, y = int(np.int64(most)), row
    while scores[y, x] != best:
        x += 1
    scores[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = lowest
    return best, x, y
