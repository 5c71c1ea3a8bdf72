"""Is it an eye? OpenCV's Haar cascade for eyes, run in integers on the few windows that a candidate allows.

OpenCV's own detector gives only a yes or a no, and says no to one real near-infrared eye in twelve. How
many stages the best window passes is a finer measure.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2.data
import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import Point
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

SURE = 19
"""Of the cascade's 24 stages. Nearly every real eye passes them all."""
PLAUSIBLE = 10
"""An eye with its surroundings hidden may get no further than this, and then needs other evidence."""

_SIDE = 20
"""Of the cascade's window, in its own pixels."""
_ONE = 1 << 16
_SAMPLE_MM = 0.25
"""The frame is sampled this finely, and a window's pixel is the sum of a few samples each way."""
_FIRST_SAMPLES, _SAMPLES = 132, 168
# Each window's pixel size in samples, and its offset from the candidate in half pixels: likeliest first.
_WINDOWS = np.array(
    sorted(
        ((size, x, y) for size in (4, 5, 6, 7) for x in range(-2, 3) for y in range(-4, 3)),
        key=lambda window: abs(window[0] - 5.5) + abs(window[1]) + abs(window[2] + 1),
    ),
    np.int32,
)


class _Cascade(NamedTuple):
    stages: NDArray[np.int32]
    """One past each stage's last stump, and the votes that it asks for."""
    stumps: NDArray[np.int32]
    """A threshold, the votes below and above it, and three rectangles: four corners and a weight each."""


def stages_passed(frame: Grey, centre: Point, pixels_per_mm: float) -> int:
    """How far into the cascade the best window around a point gets, up to `SURE` stages."""
    stages, stumps = _cascade()
    return _deepest(
        frame, float(centre[0]), float(centre[1]), _SAMPLE_MM * pixels_per_mm, _WINDOWS, stages[:SURE], stumps
    )


@cache
def _cascade() -> _Cascade:
    root = ElementTree.parse(Path(cv2.data.haarcascades) / "haarcascade_eye.xml")

    def numbers(text: str | None) -> list[float]:
        return [float(word) for word in (text or "").split()]

    features = [[numbers(box.text) for box in boxes] for boxes in root.iterfind("cascade/features/_/rects")]
    stages, stumps = [], []
    for stage in root.iterfind("cascade/stages/_"):
        for stump in stage.iterfind("weakClassifiers/_"):
            *_, feature, threshold = numbers(stump.findtext("internalNodes"))
            row = [value * _ONE for value in (threshold, *numbers(stump.findtext("leafValues")))]
            for x, y, width, height, weight in [*features[int(feature)], [0.0] * 5][:3]:
                row += [down * (_SIDE + 1) + across for down in (y, y + height) for across in (x, x + width)]
                row.append(weight)
            stumps.append(row)
        stages.append((len(stumps), numbers(stage.findtext("stageThreshold"))[0] * _ONE - 8))
    return _Cascade(np.rint(stages).astype(np.int32), np.rint(stumps).astype(np.int32))


@helper
def _spread(window: NDArray[np.int32]) -> int:
    """The standard deviation inside a window's border, times its area: the cascade's unit of contrast."""
    total = squares = 0
    for y in range(1, _SIDE - 1):
        for at in range(y * (_SIDE + 1) + 1, y * (_SIDE + 1) + _SIDE - 1):
            value = window[at] - window[at + 1] - window[at + _SIDE + 1] + window[at + _SIDE + 2]
            total, squares = total + value, squares + value * value
    return int(math.sqrt((_SIDE - 2) ** 2 * squares - total * total))  # Exact: the square is below 2 ** 52.


@helper
def _depth(window: NDArray[np.int32], stages: NDArray[np.int32], stumps: NDArray[np.int32]) -> int:
    spread = _spread(window)
    start = 0
    for stage in range(len(stages)):
        votes = 0
        for index in range(start, stages[stage, 0]):
            stump, response = stumps[index], 0
            for at in range(3, 18, 5):
                # Unsigned indices spare numba its test for negative ones.
                a, b = window[np.uint32(stump[at])], window[np.uint32(stump[at + 1])]
                c, d = window[np.uint32(stump[at + 2])], window[np.uint32(stump[at + 3])]
                response += (a - b - c + d) * stump[at + 4]
            votes += stump[1 + (response * _ONE >= stump[0] * spread)]
        if votes < stages[stage, 1] or spread == 0:
            return stage
        start = stages[stage, 0]
    return len(stages)


@helper
def _integral(frame: Grey, x: float, y: float, pitch: float, side: int) -> NDArray[np.int32]:
    """The running sums of a square of samples round a point."""
    columns, integral = np.empty(side, np.uint32), np.zeros((side + 1, side + 1), np.int32)
    for i in range(side):
        columns[i] = min(max(x + (i - (side - 1) / 2) * pitch + 0.5, 0), frame.shape[1] - 1)
    for row in range(side):
        line = frame[int(min(max(y + (row - (side - 1) / 2) * pitch + 0.5, 0), frame.shape[0] - 1))]
        above, here, running = integral[row, 1:], integral[row + 1, 1:], 0
        for i in range(side):
            running += line[columns[i]]
            here[i] = above[i] + running
    return integral


@kernel
def _deepest(
    frame: Grey,
    x: float,
    y: float,
    pitch: float,
    windows: NDArray[np.int32],
    stages: NDArray[np.int32],
    stumps: NDArray[np.int32],
) -> int:
    integral, window = np.empty((0, 0), np.int32), np.empty((_SIDE + 1) ** 2, np.int32)
    deepest = side = 0
    for size, across, down in windows:
        # An eye seldom needs more than the first windows, and they need two thirds of the samples.
        if size * (_SIDE + max(abs(across), abs(down))) > side:
            side = _SAMPLES if side else _FIRST_SAMPLES
            integral = _integral(frame, x, y, pitch, side)
        left, top = (side + (across - _SIDE) * size) // 2, (side + (down - _SIDE) * size) // 2
        for row in range(_SIDE + 1):
            line = integral[top + row * size]
            for column in range(_SIDE + 1):
                window[row * (_SIDE + 1) + column] = line[np.uint32(left + column * size)]
        deepest = max(deepest, _depth(window, stages, stumps))
        if deepest == len(stages):
            break
    return deepest
