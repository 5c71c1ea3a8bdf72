"""Laying one detail map on another, unstretched, to see how much they have in common."""

import math

import numpy as np

from iriscap.kernel import helper, kernel, popcount
from iriscap.template import BRIGHT, DARK, MAP_PUPIL_MARGIN, MAP_RADIUS, MAP_SIDE, SECTORS, Words

_HALF = MAP_SIDE // 2
_ROW = MAP_SIDE // 64  # words
_FIRST, _LAST = _ROW * (_HALF - MAP_RADIUS), _ROW * (_HALF + MAP_RADIUS)  # the words that hold the iris
_FEW_POINTS = 80  # added to every count, so that a sliver of pupil cannot seem to share much

_UNIT = 4096
_COS = np.array([round(_UNIT * math.cos(math.tau * sector / SECTORS)) for sector in range(SECTORS)])
_SIN = np.roll(_COS, SECTORS // 4)
_SQUARES = np.sum(np.mgrid[-_HALF:_HALF, -_HALF:_HALF] ** 2, 0)
_DISCS = np.array(
    [np.packbits(r * r > _SQUARES, bitorder="little").view("<u8") for r in range(MAP_RADIUS + 1)]
)


@kernel
def shared_detail(
    a: Words, b: Words, pupil: int, sizes: tuple[int, int], roll: int, reach: int
) -> tuple[float, float]:
    """The correlation of two maps in a's pupil and in its iris, each at the best offset within `reach`.

    First b is turned back by `roll` sectors, and scaled by the ratio of the two `sizes`.
    """
    turned = _turned(b, _COS[roll] * sizes[0] // sizes[1], _SIN[roll] * sizes[0] // sizes[1])
    moved, disc = np.zeros_like(turned), _DISCS[min(max(pupil, 0), MAP_RADIUS), _FIRST:_LAST]
    seen, marked = (a[BRIGHT] | a[DARK])[_FIRST:_LAST], (a[BRIGHT] ^ a[DARK])[_FIRST:_LAST]
    bright = a[BRIGHT, _FIRST:_LAST]
    in_pupil = in_iris = 0.0
    for dx in range(-reach, reach + 1):
        _move_across(turned, dx, moved)
        for dy in range(-reach, reach + 1):
            other_bright, other_dark = moved[0, _FIRST + _ROW * dy :], moved[1, _FIRST + _ROW * dy :]
            lead = points = pupil_lead = pupil_points = 0
            for k in range(_LAST - _FIRST):
                both = seen[k] & (other_bright[k] | other_dark[k])
                marks = marked[k] & (other_bright[k] ^ other_dark[k])
                differing = marks & (bright[k] ^ other_bright[k])
                lead += popcount(marks) - 2 * popcount(differing)
                points += popcount(both)
                pupil_lead += popcount(marks & disc[k]) - 2 * popcount(differing & disc[k])
                pupil_points += popcount(both & disc[k])
            in_pupil = max(in_pupil, pupil_lead / (pupil_points + _FEW_POINTS))
            in_iris = max(in_iris, (lead - pupil_lead) / (points - pupil_points + _FEW_POINTS))
    return in_pupil, in_iris


@helper
def hidden_by_glints(words: Words, pupil: int) -> int:
    """How many points a map lacks in the clearer half of its pupil. A lid or a glint hides only one half."""
    disc, halves = _DISCS[min(max(pupil - MAP_PUPIL_MARGIN, 0), MAP_RADIUS)], np.zeros(2, np.int64)
    for k in range(_FIRST, _LAST):
        halves[k // (_ROW * _HALF)] += popcount(disc[k] & ~(words[BRIGHT, k] | words[DARK, k]))
    return int(halves.min())


@helper
def _turned(words: Words, cos: int, sin: int) -> Words:
    turned = np.zeros((2, words.shape[1]), np.uint64)
    for k in range(turned.shape[1]):
        y, bright, dark = k // _ROW - _HALF, np.uint64(0), np.uint64(0)
        for bit in range(64):
            x = k % _ROW * 64 + bit - _HALF
            # The map's rim is empty, so it stands for all that lies beyond it.
            column = min(max(_HALF + (x * cos - y * sin + _UNIT // 2) // _UNIT, 0), MAP_SIDE - 1)
            row = min(max(_HALF + (x * sin + y * cos + _UNIT // 2) // _UNIT, 0), MAP_SIDE - 1)
            word, place = np.uint64(_ROW * row + column // 64), np.uint64(column % 64)
            bright |= (words[BRIGHT, word] >> place & np.uint64(1)) << np.uint64(bit)
            dark |= (words[DARK, word] >> place & np.uint64(1)) << np.uint64(bit)
        turned[0, k], turned[1, k] = bright, dark
    return turned


@helper
def _move_across(bitmaps: Words, dx: int, moved: Words) -> None:
    """As one long row of bits: what runs over a row's end lands in the empty rim."""
    ahead, by = (0, np.uint64(dx)) if dx >= 0 else (1, np.uint64(64 + dx))
    for plane in range(2):
        for k in range(1, bitmaps.shape[1] - 1):
            carried = bitmaps[plane, k + ahead - 1] >> np.uint64(1) >> (np.uint64(63) - by)
            moved[plane, k] = bitmaps[plane, k + ahead] << by | carried
