"""The rubber sheet: the ring between pupil and limbus, laid out as a strip of spokes."""

from dataclasses import dataclass

import numpy as np

from iriscap.iris.fixed import PIXEL, TURN, UNIT_BITS, Ints, Samples, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries
from iriscap.kernel import kernel

DEPTH = 48
"""Samples on each spoke, from the pupil outwards."""

_FROM_NOON = np.arange(TURN) - TURN // 4
_STOPS = ratios(0.5 / DEPTH, 1 - 0.5 / DEPTH, DEPTH)


@dataclass(frozen=True, eq=False)
class Strip:
    """A row for each spoke, clockwise from 12 o'clock."""

    samples: Samples
    headroom: Samples
    """How far below the upper lid each sample lies, in per cent of the iris radius; -1 where it is hidden."""


def unwrap(pyramid: Pyramid, boundaries: Boundaries) -> Strip:
    inner, outer = (edge.points(TURN).take(_FROM_NOON, 0) for edge in (boundaries.pupil, boundaries.limbus))
    radius = boundaries.limbus.disc.radius
    height, width = pyramid.level(0).shape
    columns = np.arange(width + 1, dtype=np.int32) * PIXEL
    top = np.maximum(boundaries.lids.upper.y_at(columns), 0)
    bottom = np.minimum(boundaries.lids.lower.y_at(columns), (height - 1) * PIXEL)
    bottom[-1] = 0  # stands for all that is outside the image
    headroom = np.empty((TURN, DEPTH), np.int16)
    _measure_headroom(inner, outer, top, bottom, (100 << 24) // radius, headroom)
    return Strip(pyramid.along(inner, outer, _STOPS, radius // 80), headroom)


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
