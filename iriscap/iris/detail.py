"""The detail map: the fine detail of pupil and iris as the camera saw it, not unwrapped.

Whatever lies over the eye or the camera (a printed lens, a mirrored room, dirt, a watermark) keeps its shape
whatever the pupil does, and most such things mark the pupil too. So the maps of two templates tell a
comparison how much they owe to one (match/evidence.py).
"""

from dataclasses import dataclass

import numpy as np

from iriscap.iris.fixed import GREY, Flags, Ints, Samples, median, sizes_where
from iriscap.iris.morphology import dilated
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries
from iriscap.kernel import kernel
from iriscap.template import MAP_PUPIL_MARGIN, MAP_RADIUS, MAP_SIDE, Words
from iriscap.values import Grey

HIDDEN, PUPIL, IRIS = range(3)

_POINTS = np.arange(-MAP_RADIUS, MAP_RADIUS, dtype=np.int32)
_RIM = MAP_SIDE // 2 - MAP_RADIUS  # empty points all round
_NEARBY = 7  # points: detail is measured against the mean of this square, as wide as the long code's wave
# Points given up along each boundary, whose edge every eye has.
_LIMBUS_MARGIN, _LID_MARGIN = 5, 2
_GLINT = 80 * GREY  # above the iris's grey: a mirrored room is fainter, or else the code masks it too
_WHITE = 250 * GREY
_HALO = _NEARBY + 2
_FAINT = 7  # tenths of the iris's median detail: anything less could not have marked the code
_FINE = 16  # parts of a point


@dataclass(frozen=True, eq=False)
class DetailMap:
    """The square that holds an iris, at one size for every eye."""

    grey: Samples
    detail: Samples
    """How much brighter each point is than those nearby."""
    zones: Grey
    """HIDDEN, PUPIL or IRIS."""
    pupil: int
    """Its radius, in points."""

    def bitmaps(self) -> Words:
        """A template's BRIGHT and DARK rows."""
        planes = _planes(self.detail, self.zones, _median_of_iris(self.detail, self.zones) * _FAINT // 10)
        return np.packbits(planes, bitorder="little").view("<u8").reshape(2, -1)


def map_detail(pyramid: Pyramid, boundaries: Boundaries) -> DetailMap:
    iris, pupil = boundaries.limbus.disc, boundaries.pupil.disc
    step = iris.radius // MAP_RADIUS
    grey, zones = pyramid.square(iris.x, iris.y, len(_POINTS), step), _zones(pyramid, boundaries, step)
    glints = (grey > min(_median_of_iris(grey, zones) + _GLINT, _WHITE)).view(np.uint8)
    zones *= dilated(glints, _HALO) == 0
    return DetailMap(grey, _against_nearby(grey), zones, min(pupil.radius // step, MAP_RADIUS))


def _median_of_iris(values: Samples, zones: Grey) -> int:
    """Of their sizes."""
    return median(sizes_where(values, zones == IRIS, 0, len(zones), 3, 3))


def _zones(pyramid: Pyramid, boundaries: Boundaries, step: int) -> Grey:
    iris, pupil, lids = boundaries.limbus.disc, boundaries.pupil.disc, boundaries.lids
    tops, bottoms = lids.opening(iris.x + _POINTS * step, pyramid.level(0).shape)
    x, y, radius = (length * _FINE // step for length in (pupil.x - iris.x, pupil.y - iris.y, pupil.radius))
    return _draw_zones(x, y, radius, (tops - iris.y) // step, (bottoms - iris.y) // step)


@kernel
def _draw_zones(pupil_x: int, pupil_y: int, pupil_radius: int, tops: Ints, bottoms: Ints) -> Grey:
    """From the iris's centre: the pupil in parts of a point, and the lids of each column in points."""
    zones = np.empty((len(_POINTS), len(_POINTS)), np.uint8)
    within, beyond = max(pupil_radius - _FINE * MAP_PUPIL_MARGIN, 0), pupil_radius + _FINE * MAP_PUPIL_MARGIN
    for row, y in enumerate(_POINTS):
        for column, x in enumerate(_POINTS):
            from_pupil = (_FINE * x - pupil_x) ** 2 + (_FINE * y - pupil_y) ** 2
            iris = (from_pupil > beyond**2) & (x * x + y * y < (MAP_RADIUS - _LIMBUS_MARGIN) ** 2)
            clear = (tops[column] + _LID_MARGIN < y) & (y < bottoms[column] - _LID_MARGIN)
            zones[row, column] = clear * (PUPIL * (from_pupil < within**2) + IRIS * iris)
    return zones


@kernel
def _against_nearby(grey: Samples) -> Samples:
    """Each point less the mean of the square round it. The rim, where no iris is, stays at 0."""
    detail, reach = np.zeros_like(grey), _NEARBY // 2
    columns = np.empty(len(grey), np.int32)
    for row in range(reach, len(grey) - reach):
        columns[:] = 0
        for line in grey[row - reach : row + reach + 1]:
            for x in range(len(columns)):
                columns[x] += line[x]
        own, difference = grey[row, reach:], detail[row, reach:]
        for x in range(len(grey) - 2 * reach):
            total = 0
            for k in range(_NEARBY):
                total += columns[x + k]
            difference[x] = own[x] - np.uint32(total) // np.uint32(_NEARBY**2)
    return detail


@kernel
def _planes(detail: Samples, zones: Grey, faint: int) -> Flags:
    planes = np.zeros((2, MAP_SIDE, MAP_SIDE), np.bool_)
    for row in range(len(zones)):
        bright, dark = planes[0, _RIM + row, _RIM:], planes[1, _RIM + row, _RIM:]
        for column in range(len(zones)):
            seen = zones[row, column] != HIDDEN
            bright[column] = seen & (detail[row, column] >= -faint)
            dark[column] = seen & (detail[row, column] <= faint)
    return planes
