"""The rubber sheet: the ring between pupil and limbus, laid out as a strip of spokes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriscap.iris.fixed import GREY, PIXEL, TURN, UNIT_BITS, Ints, Samples, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries
from iriscap.kernel import kernel
from iriscap.values import Grey

DEPTH = 48
"""Samples on each spoke, from the pupil outwards."""

_TEAR_LINE = 24  # The dark line along a lower lid takes this part of the radius, and strangers share it.
_FROM_NOON = np.arange(TURN) - TURN // 4
_STOPS = ratios(0.5 / DEPTH, 1 - 0.5 / DEPTH, DEPTH)


@dataclass(frozen=True, eq=False)
class Strip:
    """A row for each spoke, clockwise from 12 o'clock."""

    samples: Samples
    headroom: Samples
    """How far below the upper lid each sample lies, in per cent of the iris radius; -1 where it is hidden."""


def unwrap(pyramid: Pyramid, boundaries: Boundaries) -> Strip:
    inner, outer = _spokes(boundaries)
    radius = boundaries.limbus.disc.radius
    shape = pyramid.level(0).shape
    # The last column stands for all that is outside the image.
    top, bottom = boundaries.lids.opening(np.arange(0, (shape[1] + 1) * PIXEL, PIXEL, dtype=np.int32), shape)
    bottom -= radius // _TEAR_LINE
    headroom = np.empty((TURN, DEPTH), np.int16)
    _measure_headroom(inner, outer, top, bottom, (100 << 24) // radius, headroom)
    return Strip(pyramid.along(inner, outer, _STOPS, radius // 80), headroom)


def masked(strip: Strip, boundaries: Boundaries, mask: Grey) -> Strip:
    """The strip hidden wherever a mask over the eye's image is dark, and nowhere else within that image."""
    bordered = Pyramid(np.pad(mask, 1))  # Sampling repeats the border, so what lies beyond is dark too.
    inner, outer = (ends + PIXEL for ends in _spokes(boundaries))
    visible = bordered.along(inner, outer, _STOPS, PIXEL) > 127 * GREY
    return Strip(strip.samples, np.where(visible, np.int16(0), np.int16(-1)))


def wrapped(
    usable: Grey, boundaries: Boundaries, origin: tuple[int, int], shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    """The pixels of an image that the usable samples of a strip come from."""
    # So many points on so many spokes that none is half a pixel from the next.
    radius = boundaries.limbus.disc.radius // PIXEL + 1
    turns = np.arange(0, TURN, TURN / (16 * radius))
    depths = np.arange(0.5, 2 * radius)[:, None, None] / (2 * radius)
    inner, outer = (
        np.stack([np.interp(turns, np.arange(TURN), axis, period=TURN) for axis in ends.T], 1)
        for ends in _spokes(boundaries)
    )
    used = usable.T[np.ix_((depths.ravel() * DEPTH).astype(int), np.rint(turns).astype(int) % TURN)] > 0
    x, y = (np.rint((inner + (outer - inner) * depths)[used] / PIXEL).astype(int) + origin).T
    mask = np.zeros(shape, np.bool_)
    mask[y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)] = True
    return mask


def _spokes(boundaries: Boundaries) -> tuple[Ints, Ints]:
    angles = boundaries.spokes.take(_FROM_NOON)
    inner, outer = (edge.points(TURN).take(angles, 0) for edge in (boundaries.pupil, boundaries.limbus))
    return inner, outer


@kernel
def _measure_headroom(
    inner: Ints, outer: Ints, top: Ints, bottom: Ints, scale: int, headroom: Samples
) -> None:
    """Looking the lids up is kept apart from the arithmetic, which can then be vectorised."""
    columns, ys = np.empty(headroom.size, np.uint32), np.empty(headroom.size, np.int32)
    for spoke in range(len(inner)):
        x, y = inner[spoke, 0] + PIXEL // 2, inner[spoke, 1]
        dx, dy = np.int32(outer[spoke, 0] - inner[spoke, 0]), np.int32(outer[spoke, 1] - y)
        column, row = columns[spoke * DEPTH :], ys[spoke * DEPTH :]
        for i in range(len(_STOPS)):
            column[i] = min(np.uint32((x + (dx * _STOPS[i] >> UNIT_BITS)) // PIXEL), np.uint32(len(top) - 1))
            row[i] = y + (dy * _STOPS[i] >> UNIT_BITS)
    tops, bottoms = np.empty_like(ys), np.empty_like(ys)
    for i in range(len(ys)):
        tops[i], bottoms[i] = top[columns[i]], bottom[columns[i]]
    flat = headroom.ravel()
    for i in range(len(ys)):
        room = np.int32(ys[i] - tops[i]) * np.int32(scale) >> 24
        flat[i] = room if (tops[i] < ys[i]) & (ys[i] < bottoms[i]) else -1
