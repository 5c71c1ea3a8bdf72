"""The part of the self-test that measures what the camera adds to every picture, which makes strangers match.

It reads cells rather than pixels, so unlike the check at enrolment it also finds a coarse pattern.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np
from numpy.typing import NDArray

from iriscap.device.acquisition import Capture, Imager
from iriscap.device.checks import Check, Verdict
from iriscap.iris.speckle import shared_detail
from iriscap.optics import IRIS_DIAMETER_MM, Rig
from iriscap.values import Circle, Grey

MOST_PATTERN = 2.0
"""As the deviation of white noise, in grey levels. From here on, blurred strangers begin to match."""
IRIS_GREY = 100
MOVES = (0.1, 4)
"""In iris radii: so far that the face's own detail no longer lines up, yet not as far as the other eye."""
LOOKS = 8
DAYLIGHT = 20
"""A dark frame any brighter shows the scene."""

_NAME = "fixed pattern"
_CELLS_TO_IRIS = 48  # a cell is then half of a wave that the code reads
_FEWEST_CELLS = 16  # each way

Cells = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class _View:
    """The little that is kept of a burst: its band, in cells."""

    dark: Cells
    lit: Cells
    iris: Circle | None

    @staticmethod
    def of(capture: Capture, side: int, rig: Rig) -> "_View":
        frames, eyes = capture.findings.frames, capture.findings.eyes
        dark, lit = (_cells(frame[_rows(rig, side)], side) for frame in (frames.dark, frames.right))
        return _View(dark, lit, eyes[0].iris if eyes else None)


def fixed_pattern(imager: Imager, unattended: bool) -> Check:
    """A pattern in the pixels' gain shows only in the light, and only behind a face that has moved."""
    rig = imager.config.rig
    side = max(round(rig.pixels_per_mm(rig.ideal_distance_mm) * IRIS_DIAMETER_MM / _CELLS_TO_IRIS), 2)
    if min(rig.height, rig.width) < _FEWEST_CELLS * side:
        return Check(_NAME, Verdict.SKIP, "the frame is too small to tell")
    views = [_View.of(imager.capture(), side, rig) for _ in range(2 if unattended else LOOKS)]
    moved = [] if unattended else [pair for pair in combinations(views, 2) if _has_moved(*pair)]
    level = side * median(shared_detail(a.dark, b.dark, 1) for a, b in moved or [(views[0], views[-1])])
    measured = f"{level:.1f} grey levels in the dark"
    if moved:
        lit = side * IRIS_GREY * median(_shared_gain(*pair, side) for pair in moved)
        level, measured = max(level, lit), f"{measured} and {lit:.1f} on an iris"
    elif level > MOST_PATTERN and views[0].dark.mean() > DAYLIGHT:
        return Check(_NAME, Verdict.SKIP, f"{measured}, but that may be a still scene in daylight")
    return Check.of(
        _NAME,
        level <= MOST_PATTERN,
        f"{measured}, limit {MOST_PATTERN:g}",
        "strangers may match: lower camera.gain, check the camera's supply and cable, or replace the camera",
    )


def _has_moved(first: _View, later: _View) -> bool:
    a, b = first.iris, later.iris
    return bool(a and b and MOVES[0] <= math.dist((a.x, a.y), (b.x, b.y)) / a.radius <= MOVES[1])


def _rows(rig: Rig, side: int) -> slice:
    """The band, or if that is too thin to measure, all that an iris in it can reach."""
    top, bottom = rig.band
    return slice(top, bottom) if bottom - top >= _FEWEST_CELLS * side else slice(*rig.lit_rows)


def _cells(image: Grey, side: int) -> Cells:
    height, width = (size // side for size in image.shape)
    blocks = image[: height * side, : width * side].reshape(height, side, width, side)
    return np.asarray(blocks.mean((1, 3), np.float32))


def _shared_gain(first: _View, later: _View, side: int) -> float:
    """As a share of the brightness, on the face round an eye."""
    assert first.iris is not None
    left, right = (max(int(first.iris.x + reach * first.iris.radius), 0) // side for reach in (-3, 3))
    return shared_detail(np.log1p(first.lit[:, left:right]), np.log1p(later.lit[:, left:right]), 1)
