"""Straight stripes at any angle: how much of a code they make, and whether they run across the whole image.

An iris has no straight grain, so once its code is laid back on the image, the spectrum is an even ring.
A regular ripple adds a peak to it, and irregular stripes add a ridge through its centre.
"""

from typing import TypeAlias

import cv2
import numpy as np

from iriscap.iris.fixed import COS, PIXEL, SIN, TURN, UNIT, UNIT_BITS, Disc, Ints, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.iris.spectrum import HALF, ROW_OF, SIDE, STEP, spectrum
from iriscap.iris.unwrap import DEPTH
from iriscap.kernel import helper, kernel, popcount
from iriscap.template import CELL_BITS, LONG, MASK, SECTORS, SHORT, TRACKS, Words

Rims: TypeAlias = tuple[Ints, Ints]
"""A point on the pupil's outline for each sector, and one on the limbus, both clockwise from 3 o'clock."""

_DEPTHS = ratios(1.5 / DEPTH, 1 - 3.5 / DEPTH, TRACKS)  # of the tracks' centres
_REAL_BITS = 0b0101  # of a cell: set where the iris is brighter than around

# Waves across the iris. Fewer are its own broad shading, and the filters hardly see more.
_WAVES = np.arange(6, 48)
_DIRECTIONS = np.arange(-TURN // 4, TURN // 4, 2)
_ACROSS, _DOWN = ((np.outer(wave[_DIRECTIONS], _WAVES) + UNIT // 2) // UNIT for wave in (COS, SIN))
_RAYS = (ROW_OF[_DOWN] * SIDE + _ACROSS).astype(np.uint16)

_STOPS = ratios(0, 1, SIDE)
_CENTRED = np.arange(-HALF, HALF)
_FINE = _CENTRED[:, None] ** 2 + np.arange(HALF) ** 2 >= 7**2  # waves that are no part of the eye's shape


@kernel
def ripple_in_code(words: Words, rims: Rims, radius: int) -> tuple[int, int]:
    """The power of the highest peak and of the highest ridge, as per cent of the median direction's.

    Blur raises every direction alike, and the distance allows for that.
    """
    parts = spectrum(_laid_out(words, rims, (HALF << 16) // radius)).ravel()
    totals, peak = np.empty(len(_RAYS), np.int64), 0
    for ray in range(len(_RAYS)):
        total = 0
        for step in range(len(_WAVES)):
            at = _RAYS[ray, step]
            power = parts[at] ** 2 + parts[at + HALF] ** 2
            peak, total = max(peak, power), total + power
        totals[ray] = total
    ridge = median = 1
    for each in range(len(totals)):
        total, below = int(totals[each]), 0
        for ray in range(len(totals)):  # Counting is vectorised, and sorting is not.
            below += totals[ray] < total
        ridge, median = max(ridge, total), max(median, total * (2 * below <= len(totals)))
    return 100 * peak // median, 100 * ridge // median


@helper
def _laid_out(words: Words, rims: Rims, scale: int) -> Ints:
    """A plane as wide as the iris, on which each usable cell is bright or dark."""
    plane = np.zeros((SIDE, SIDE), np.int32)
    spots, values = np.empty(TRACKS, np.uint16), np.empty(TRACKS, np.int32)
    for sector in range(SECTORS):
        long, short, mask = words[LONG, sector], words[SHORT, sector], words[MASK, sector]
        for track in range(TRACKS):
            bits = np.uint64(_REAL_BITS << CELL_BITS * track)
            values[track] = (mask & bits != 0) * (popcount(long & bits) + popcount(short & bits) - 2) * STEP
            # Where the iris lies makes no difference to the power, so the plane simply wraps round.
            x, y = _place(rims, sector, track)
            spots[track] = (x * scale >> 16) % SIDE * SIDE + (y * scale >> 16) % SIDE
        for track in range(TRACKS):  # Apart, so that the loop above is vectorised.
            plane[spots[track] // SIDE, spots[track] % SIDE] += values[track]
    return plane


@helper
def _place(rims: Rims, sector: int, track: int) -> tuple[int, int]:
    """Where in its image a cell was read."""
    (inner, outer), ray = rims, (sector - SECTORS // 4) % SECTORS
    x = inner[ray, 0] + ((outer[ray, 0] - inner[ray, 0]) * _DEPTHS[track] >> UNIT_BITS)
    y = inner[ray, 1] + ((outer[ray, 1] - inner[ray, 1]) * _DEPTHS[track] >> UNIT_BITS)
    return x, y


def ripple_in_image(pyramid: Pyramid, iris: Disc) -> int:
    """The highest peak of the eye's spectrum over its surroundings. Skin and pupil show it best."""
    reach = iris.radius * 3 // 2
    (top, bottom), (left, right) = (
        (max(at - reach, 0), min(at + reach, (size - 1) * PIXEL))
        for at, size in zip((iris.y, iris.x), pyramid.level(0).shape, strict=True)
    )
    ys = top + (bottom - top) * np.arange(SIDE) // (SIDE - 1)
    starts, ends = (np.column_stack([np.full(SIDE, x), ys]).astype(np.int32) for x in (left, right))
    grey = pyramid.along(starts, ends, _STOPS, iris.radius // 48).astype(np.int32)
    # Only the sign of the detail counts, or lashes and glints would drown the ripple.
    parts = spectrum(np.sign(grey * 7**2 - _sums(grey, 7)) * STEP)[ROW_OF[_CENTRED]].astype(np.int64)
    power = _sums(((parts[:, :HALF] ** 2 + parts[:, HALF:] ** 2) >> 8).astype(np.int32), 2)
    peaks = power.astype(np.int64) * (17**2 - 5**2) // (_sums(power, 17) - _sums(power, 5) + 1)
    return int(peaks[_FINE].max())


def _sums(values: Ints, side: int) -> Ints:
    return np.asarray(cv2.boxFilter(values, cv2.CV_32S, (side, side), normalize=False), np.int32)
