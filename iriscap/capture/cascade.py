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
_ONE = 1 << 16
_SAMPLE_MM = 0.25
_SAMPLES = 192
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


def stages_passed(frame: Grey, centre: Point, pixels_per_mm: float, enough: int = SURE) -> int:
    """How far into the cascade the best window around a point gets, up to `enough` stages."""
    steps = (np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) * _SAMPLE_MM * pixels_per_mm
    columns, rows = (
        np.minimum(np.maximum(at + steps + 0.5, 0), size - 1).astype(np.uint32)
        for at, size in zip(centre, frame.shape[::-1], strict=True)
    )
    cascade = _cascade()
    return _deepest(frame, rows, columns, _WINDOWS, cascade.stages[:enough], cascade.stumps)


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
                box = (
                    window[stump[at]] - window[stump[at + 1]] - window[stump[at + 2]] + window[stump[at + 3]]
                )
                response += box * stump[at + 4]
            votes += stump[1] if response * _ONE < stump[0] * spread else stump[2]
        if votes < stages[stage, 1] or spread == 0:
            return stage
        start = stages[stage, 0]
    return len(stages)


@kernel
def _deepest(
    frame: Grey,
    rows: NDArray[np.uint32],
    columns: NDArray[np.uint32],
    windows: NDArray[np.int32],
    stages: NDArray[np.int32],
    stumps: NDArray[np.int32],
) -> int:
    integral = np.zeros((_SAMPLES + 1, _SAMPLES + 1), np.int32)
    for y in range(_SAMPLES):
        line, running = frame[rows[y]], 0
        for x in range(_SAMPLES):
            running += line[columns[x]]
            integral[y + 1, x + 1] = integral[y, x + 1] + running
    window = np.empty((_SIDE + 1) ** 2, np.int32)
    deepest = 0
    for index in range(len(windows)):
        size = windows[index, 0]
        left = (_SAMPLES + (windows[index, 1] - _SIDE) * size) // 2
        top = (_SAMPLES + (windows[index, 2] - _SIDE) * size) // 2
        for y in range(_SIDE + 1):
            for x in range(_SIDE + 1):
                window[y * (_SIDE + 1) + x] = integral[top + y * size, left + x * size]
        deepest = max(deepest, _depth(window, stages, stumps))
        if deepest == len(stages):
            break
    return deepest
