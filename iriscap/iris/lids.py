"""The eyelids, as the two parabolas along which a Hough transform gathers the most evidence."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from iriscap.iris.circles import lower_iris
from iriscap.iris.fixed import LOG, Disc, Flags, Ints, Samples, median, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.kernel import helper, kernel

# The search runs in a box scaled to the iris, whose cell is the unit of length here. Lids are nearly level,
# so every other column is enough. The box is held column by column.
_RADIUS = 48
_HALF_WIDTH = 60
_HALF_HEIGHT = 64
_XS = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1, 2)
_YS = np.arange(-_HALF_HEIGHT, _HALF_HEIGHT + 1)
_ROWS = ratios(0, 1, len(_YS))
_RIM = 3  # cells each side of a circle whose edge is its own, not a lid's
_TILT_UNIT, _BEND_UNIT = 32, 2048
_MOST_TILT, _MOST_BEND = 12, 24
_SAG = 2 + _MOST_TILT * _HALF_WIDTH // _TILT_UNIT + _MOST_BEND * _HALF_WIDTH**2 // _BEND_UNIT

_LASH = np.ones((3, 1), np.uint8)  # closing by this many columns wipes out single lashes
_SMOOTHING = 5
_EDGE_CAP = 90


class _Cues(NamedTuple):
    """How a lid shows itself to someone walking from it towards the pupil. Weights are in sixteenths."""

    brightening: int
    """The weight of a step up in brightness, such as the end of the lashes' shadow."""
    darkening: int
    """The weight of a step down, from skin to iris."""
    shadow: int
    """How many cells before a step up the lid itself ends."""
    too_bright: int
    too_dark: int
    """The weights of skin and of lashes as signs that a cell is no longer iris."""
    tolerance: int
    """How odd a cell may look before that counts."""
    limbus: int
    """The weight of a visible limbus, which no lid can be covering."""
    usual_bend: int
    inset: int
    """Cells given up to the film of tears along the lid."""


_UPPER = _Cues(28, 12, 3, 13, 10, 110, 300, 11, 0)
_LOWER = _Cues(10, 16, 0, 5, 2, 60, 300, 8, 1)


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


def find_lids(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Lids:
    ends = np.empty((2, len(_XS), 2), np.int32)
    ends[..., 0] = iris.x + _XS * iris.radius // _RADIUS
    ends[..., 1] = iris.y + _YS[[0, -1], None] * iris.radius // _RADIUS
    box = LOG.take(pyramid.along(ends[0], ends[1], _ROWS, iris.radius // _RADIUS))
    closed = cv2.morphologyEx(box, cv2.MORPH_CLOSE, _LASH)
    smooth = (
        np.asarray(cv2.boxFilter(closed, cv2.CV_32S, (1, _SMOOTHING), normalize=False), np.int32)
        // _SMOOTHING
    )
    x, y, radius = (v * _RADIUS // iris.radius for v in (pupil.x - iris.x, pupil.y - iris.y, pupil.radius))
    level = int(LOG[median(lower_iris(pyramid, pupil, iris))])

    def find(way: int, cues: _Cues) -> Lid:
        # The lower lid is an upper one upside down. An upper lid may hide three quarters of the pupil.
        evidence = _weigh(box[:, ::way].copy(), smooth[:, ::way].copy(), x, way * y, radius, level, cues)
        lowest = min(max(_HALF_HEIGHT + way * y + way * radius // 2, 1), len(_YS))
        height, tilt, bend = _best_parabola(evidence, lowest, cues.usual_bend)
        return Lid(iris, way * (height - _HALF_HEIGHT + cues.inset), way * tilt, way * bend)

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
def _weigh(
    box: Samples, smooth: Ints, pupil_x: int, pupil_y: int, pupil: int, level: int, cues: _Cues
) -> Ints:
    """The case for the lid ending at each cell, with room above and below to sag.

    It is the step in brightness there, and how unlike iris all that the lid would cover looks.
    """
    evidence = np.zeros((len(_XS), len(_YS) + 2 * _SAG), np.int32)
    for column in range(len(evidence)):
        x, cells = _XS[column], smooth[column]
        covered = 0
        for row in range(6, len(_YS) - 6):
            y = _YS[row]
            from_centre, from_pupil = x * x + y * y, (x - pupil_x) ** 2 + (y - pupil_y) ** 2
            excess = box[column, row] - level
            weight = 2
            if from_centre > (_RADIUS + _RIM) ** 2:
                weight = 1  # the sclera shows lids well, but also veins and the corners of the eye
            elif from_centre > (_RADIUS - _RIM) ** 2:
                weight = 0
                evidence[column, _SAG + row] += 20
                if abs(from_centre - _RADIUS**2) < _RADIUS:
                    rise = _cell(box, x, y, _RADIUS + _RIM) - _cell(box, x, y, _RADIUS - _RIM)
                    covered -= (min(max(rise, -60), 120) - 30) * cues.limbus // 32
            elif from_pupil > (pupil + _RIM) ** 2:
                covered += (
                    min(max(excess * cues.too_bright, -excess * cues.too_dark) // 16, 150) - cues.tolerance
                )
            elif from_pupil > (pupil - 2) ** 2:
                weight = 0
            elif excess < -400:
                covered -= 100
            # Only what is sharper than the shading round it counts as a step.
            step = (cells[row + 1] + cells[row + 2] - cells[row - 1] - cells[row - 2]) // 2
            shading = (cells[row + 6] - cells[row - 6]) // 4
            up = min(max(step - max(shading, 0), 0), _EDGE_CAP)
            down = min(max(-step - max(-shading, 0), 0), _EDGE_CAP)
            evidence[column, _SAG + row - cues.shadow] += up * weight * cues.brightening // 32
            evidence[column, _SAG + row] += down * weight * cues.darkening // 32 + covered // 40
        evidence[column, _SAG + len(_YS) - 6 :] += covered // 40
    return evidence


@helper
def _cell(box: Samples, x: int, y: int, radius: int) -> int:
    """The cell at the given distance from the centre, in the direction of a cell on the limbus."""
    half = _RADIUS // 2
    return int(
        box[
            (_HALF_WIDTH + (x * radius + half) // _RADIUS + 1) // 2,
            _HALF_HEIGHT + (y * radius + half) // _RADIUS,
        ]
    )


@kernel
def _best_parabola(evidence: Ints, lowest: int, usual_bend: int) -> tuple[int, int, int]:
    """The height, tilt and bend with the most evidence: on a coarse grid, then ever finer round the best."""
    total = np.empty(lowest, np.int32)
    most, height, tilt, bend = -(1 << 40), 0, 0, _MOST_BEND // 2
    for stride, reach in ((4, 3), (2, 1), (1, 1)):
        tilts = range(
            max(tilt - stride * reach, -_MOST_TILT), min(tilt + stride * reach, _MOST_TILT) + 1, stride
        )
        bends = range(max(bend - stride * reach, 0), min(bend + stride * reach, _MOST_BEND) + 1, stride)
        for t in tilts:
            for b in bends:
                total[:] = -3 * ((b - usual_bend) ** 2 + t * t)
                for column in range(len(evidence)):
                    x = _XS[column]
                    sag = ((t * _BEND_UNIT // _TILT_UNIT + b * x) * x + _BEND_UNIT // 2) // _BEND_UNIT
                    crossing = evidence[column, _SAG + sag :]
                    for h in range(lowest):
                        total[h] += crossing[h]
                for h in range(lowest):
                    if total[h] > most:
                        most, height, tilt, bend = total[h], h, t, b
    return height, tilt, bend
