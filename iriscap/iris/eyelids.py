"""The eyelids, as the two parabolas along which a Hough transform gathers the most evidence.

Brightness is on the log scale. The constants were chosen on the CASIA and MMU sets.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iriscap.iris.circles import strongest
from iriscap.iris.fixed import LOG, PIXEL, Disc, Flags, Ints, Samples, logarithms, median, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.kernel import kernel

# The search runs in a box scaled to the iris, whose cell is the unit of length here. Lids are nearly level,
# so every other column is enough. The box is held column by column.
_RADIUS = 48
_HALF_WIDTH = 60
_HALF_HEIGHT = 64
_XS = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1, 2)
_YS = np.arange(-_HALF_HEIGHT, _HALF_HEIGHT + 1)
_COLUMNS = np.arange(len(_XS), dtype=np.int32)
_ROWS = ratios(0, 1, len(_YS))
_RIM = 3  # cells each side of a circle whose edge is its own, not a lid's
_TILT_UNIT, _BEND_UNIT = 32, 2048
_MOST_TILT, _MOST_BEND = 12, 24
_SAG = 2 + _MOST_TILT * _HALF_WIDTH // _TILT_UNIT + _MOST_BEND * _HALF_WIDTH**2 // _BEND_UNIT

_SMOOTHING = 5  # columns that are averaged
_BLIND = 6  # cells at each end of a column, too near it for a step to be measured

_EDGE_CAP = 90  # the most that a step counts
_EDGE_ON_LIMBUS = 20  # stands in for the step where a lid's edge cannot be told from the limbus
_MOST_ODD = 150  # the most that a cell counts for being unlike iris
_CELLS_TO_A_STEP = 40  # so many odd cells under a lid weigh as much as a step at its edge
# No lid can be covering a limbus or a pupil that shows.
_LIMBUS_FLOOR, _FAINT_LIMBUS, _LIMBUS_CAP, _LIMBUS_WEIGHT = -60, 30, 120, 300
_PUPIL_DEPTH, _PUPIL_WEIGHT = (
    400,
    100,
)  # how much darker than the iris a pupil is, and what a cell of it counts
_SHAPE_COST = 3  # for the square of a tilt, or of an unusual bend

_FROM_CENTRE = _XS[:, None] ** 2 + _YS**2
_SCLERA, _LIMBUS, _IRIS = range(3)
_ZONES = np.digitize(-_FROM_CENTRE, [-((_RADIUS + _RIM) ** 2), -((_RADIUS - _RIM) ** 2)]).astype(np.int32)


def _across_limbus() -> Ints:
    """The column and row of each cell on the limbus, and of the cells just inside and outside it."""
    columns, rows = np.nonzero(abs(_FROM_CENTRE - _RADIUS**2) < _RADIUS)
    cells = []
    for radius in (_RADIUS, _RADIUS - _RIM, _RADIUS + _RIM):
        x, y = ((at * radius + _RADIUS // 2) // _RADIUS for at in (_XS[columns], _YS[rows]))
        cells += [(_HALF_WIDTH + x + 1) // 2, _HALF_HEIGHT + y]
    return np.stack(cells, 1).astype(np.int32)


_ACROSS_LIMBUS = _across_limbus()


class _Cues(NamedTuple):
    """How a lid shows itself to someone walking from it towards the pupil. Weights are in sixteenths."""

    brightening: int  # the weight of a step up in brightness, such as the end of the lashes' shadow
    darkening: int  # the weight of a step down, from skin to iris
    shadow: int  # cells before a step up at which the lid itself ends
    too_bright: int  # the weight of skin as a sign that a cell is no longer iris
    too_dark: int  # and of lashes
    tolerance: int  # how odd a cell may look before that counts
    usual_bend: int


_UPPER = _Cues(
    brightening=28, darkening=12, shadow=3, too_bright=13, too_dark=10, tolerance=110, usual_bend=11
)
_LOWER = _Cues(brightening=10, darkening=16, shadow=0, too_bright=5, too_dark=2, tolerance=60, usual_bend=8)


@dataclass(frozen=True)
class Lid:
    """A parabola round an iris, in 1/48 of its radius: y = height + tilt x / 32 + bend x^2 / 2048."""

    iris: Disc
    height: int
    tilt: int
    bend: int

    def y_at(self, x: Ints) -> Ints:
        return _parabola(np.ascontiguousarray(x, np.int32), *self.iris, self.height, self.tilt, self.bend)


@dataclass(frozen=True)
class Lids:
    upper: Lid
    lower: Lid

    def between(self, x: Ints, y: Ints) -> Flags:
        return (y > self.upper.y_at(x)) & (y < self.lower.y_at(x))

    def opening(self, x: Ints, shape: tuple[int, ...]) -> Ints:
        """The top and the bottom of what shows in some columns of an image. Beside it, nothing does."""
        return _within(x, self.upper.y_at(x), self.lower.y_at(x), *shape)


def find_lids(pyramid: Pyramid, pupil: Disc, iris: Disc, ring: Samples) -> Lids:
    """The lids round two circles. `ring` holds samples of the iris between them."""
    tops, bottoms = _columns(*iris)
    box = logarithms(pyramid.along(tops, bottoms, _ROWS, iris.radius // _RADIUS), 0)
    smooth = _without_lashes(box)
    x, y, radius = (v * _RADIUS // iris.radius for v in (pupil.x - iris.x, pupil.y - iris.y, pupil.radius))
    level = int(LOG[median(ring)])

    def find(way: int, cues: _Cues) -> Lid:
        # The lower lid is an upper one upside down. An upper lid may hide three quarters of the pupil.
        evidence = _weigh(box, smooth, way, x, way * y, radius, level, cues)
        lowest = min(max(_HALF_HEIGHT + way * y + way * radius // 2, 1), len(_YS))
        height, tilt, bend = _best_parabola(evidence, lowest, cues.usual_bend)
        return Lid(iris, way * (height - _HALF_HEIGHT), way * tilt, way * bend)

    return Lids(find(1, _UPPER), find(-1, _LOWER))


@kernel
def _parabola(xs: Ints, x: int, y: int, radius: int, height: int, tilt: int, bend: int) -> Ints:
    fine = 16  # parts of a cell
    unit = _BEND_UNIT * fine * fine
    scale = (_RADIUS * fine << 24) // radius
    ys = np.empty_like(xs)
    for i in range(len(xs)):
        across = (xs[i] - x) * scale >> 24
        down = height * unit + across * (tilt * (unit // (_TILT_UNIT * fine)) + bend * across)
        ys[i] = y + down * radius // (_RADIUS * unit)
    return ys


@kernel
def _within(xs: Ints, tops: Ints, bottoms: Ints, height: int, width: int) -> Ints:
    opening = np.empty((2, len(xs)), np.int32)
    for i, x in enumerate(xs):
        opening[0, i] = max(tops[i], 0)
        opening[1, i] = min(bottoms[i], (height - 1) * PIXEL) * (0 <= x <= (width - 1) * PIXEL)
    return opening


@kernel
def _columns(x: int, y: int, radius: int) -> Ints:
    """The tops and the bottoms of the box's columns."""
    ends = np.empty((2, len(_XS), 2), np.int32)
    for end, way in enumerate((-1, 1)):
        for column, across in enumerate(_XS):
            ends[end, column, 0] = x + across * radius // _RADIUS
            ends[end, column, 1] = y + way * _HALF_HEIGHT * radius // _RADIUS
    return ends


@kernel
def _without_lashes(box: Samples) -> Ints:
    """Closed by three columns, which wipes out single lashes, and then averaged along the rows."""
    wide, closed, smooth = np.empty_like(box), np.empty_like(box), np.zeros(box.shape, np.int32)
    last = len(box) - 1
    for column in range(len(box)):
        before, here, after = box[max(column - 1, 0)], box[column], box[min(column + 1, last)]
        for row in range(len(here)):
            wide[column, row] = max(before[row], here[row], after[row])
    for column in range(len(box)):
        before, here, after = wide[max(column - 1, 0)], wide[column], wide[min(column + 1, last)]
        for row in range(len(here)):
            closed[column, row] = min(before[row], here[row], after[row])
    for column, total in enumerate(smooth):
        for near in range(column - _SMOOTHING // 2, column + _SMOOTHING // 2 + 1):
            mirrored = closed[last - abs(last - abs(near))]
            for row in range(len(total)):
                total[row] += mirrored[row]
        for row in range(len(total)):
            total[row] = np.uint32(total[row]) // np.uint32(_SMOOTHING)
    return smooth


@kernel
def _weigh(
    box: Samples, smooth: Ints, way: int, pupil_x: int, pupil_y: int, pupil: int, level: int, cues: _Cues
) -> Ints:
    """The case for the lid ending at each cell, with room above and below to sag.

    It is the step in brightness there, and how unlike iris all that the lid would cover looks.
    """
    box, smooth = box[:, ::way].copy(), smooth[:, ::way].copy()
    evidence = np.zeros((len(_XS), len(_YS) + 2 * _SAG), np.int32)
    oddness = np.zeros(box.shape, np.int32)
    for column, row, inner_column, inner_row, outer_column, outer_row in _ACROSS_LIMBUS:
        rise = box[outer_column, outer_row] - box[inner_column, inner_row]
        oddness[column, row] = -(
            (min(max(rise, _LIMBUS_FLOOR), _LIMBUS_CAP) - _FAINT_LIMBUS) * _LIMBUS_WEIGHT // 32
        )
    weights, ups = np.empty(len(_YS), np.int32), np.empty(len(_YS), np.int32)
    for column in range(len(_XS)):
        cells, odd, case = smooth[column], oddness[column], evidence[column, _SAG:]
        for row in range(_BLIND, len(_YS) - _BLIND):
            zone, excess = _ZONES[column, row], np.int32(box[column, row] - level)
            from_pupil = np.int32((_XS[column] - pupil_x) ** 2 + (row - _HALF_HEIGHT - pupil_y) ** 2)
            in_iris = (zone == _IRIS) & (from_pupil > (pupil + _RIM) ** 2)
            in_pupil = (zone == _IRIS) & (from_pupil <= (pupil - 2) ** 2)
            unlike = min(
                int(np.int32(max(excess * cues.too_bright, -excess * cues.too_dark))) // 16, _MOST_ODD
            )
            odd[row] += in_iris * (unlike - cues.tolerance) - _PUPIL_WEIGHT * (
                in_pupil & (excess < -_PUPIL_DEPTH)
            )
            # The sclera shows lids well, but also veins and the corners of the eye.
            weights[row] = 2 * (in_iris | in_pupil) + (zone == _SCLERA)
            case[row] = _EDGE_ON_LIMBUS * (zone == _LIMBUS)
        for row in range(_BLIND, len(_YS) - _BLIND):
            # Only what is sharper than the shading round it counts as a step.
            step = int(np.int32(cells[row + 1] + cells[row + 2] - cells[row - 1] - cells[row - 2])) // 2
            shading = int(np.int32(cells[row + _BLIND] - cells[row - _BLIND])) // 4
            up = min(max(step - max(shading, 0), 0), _EDGE_CAP)
            down = min(max(-step - max(-shading, 0), 0), _EDGE_CAP)
            ups[row] = np.int32(up * weights[row] * cues.brightening) // 32
            case[row] += np.int32(down * weights[row] * cues.darkening) // 32
        covered = 0
        for row in range(_BLIND, len(_YS) - _BLIND):
            covered += odd[row]
            case[row] += covered // _CELLS_TO_A_STEP
            case[row - cues.shadow] += ups[row]
        case[len(_YS) - _BLIND :] += covered // _CELLS_TO_A_STEP
    return evidence


@kernel
def _best_parabola(evidence: Ints, lowest: int, usual_bend: int) -> tuple[int, int, int]:
    """The height, tilt and bend with the most evidence: on a coarse grid, then ever finer round the best."""
    starts, total = np.empty(len(_XS), np.int32), np.empty(lowest, np.int32)
    most, height, tilt, bend = -(1 << 40), 0, 0, _MOST_BEND // 2
    for stride, reach in ((4, 3), (2, 1), (1, 1)):
        tilts = range(
            max(tilt - stride * reach, -_MOST_TILT), min(tilt + stride * reach, _MOST_TILT) + 1, stride
        )
        bends = range(max(bend - stride * reach, 0), min(bend + stride * reach, _MOST_BEND) + 1, stride)
        for t in tilts:
            for b in bends:
                for column in range(len(_XS)):
                    x = _XS[column]
                    sag = ((t * _BEND_UNIT // _TILT_UNIT + b * x) * x + _BEND_UNIT // 2) // _BEND_UNIT
                    starts[column] = _SAG + sag
                score, h = strongest(evidence, _COLUMNS, starts, total)
                score -= _SHAPE_COST * ((b - usual_bend) ** 2 + t * t)
                if score > most:
                    most, height, tilt, bend = score, h, t, b
    return height, tilt, bend
