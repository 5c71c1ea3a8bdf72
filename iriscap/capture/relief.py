"""Relief: the two LEDs shade a face differently, and paper alike.

On a matt surface, the logarithm of the ratio of the two LEDs' light is the surface's sideways slope times
the angle between the LEDs, whatever is printed there. Paper bends but does not stretch, so it always holds
straight lines, and along them its slope stays the same. Around a living eye there is no such direction: the
eyeball bulges from its socket, between the nose, the brow and the cheek.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.capture.blocks import CLIPPED, OUTSIDE, block_means
from iriscap.capture.frames import DARK, FIRST, LAST, LEFT, RIGHT, Frames
from iriscap.capture.registration import Shift
from iriscap.errors import Reason, Retry
from iriscap.gamma import TONE_CURVES, ToneCurve
from iriscap.kernel import helper, kernel
from iriscap.optics import IRIS_RADIUS_MM
from iriscap.values import Circle

Grid: TypeAlias = NDArray[np.float64]
"""Values at points around an eye, 2.5 mm apart. NaN stands where nothing can be measured."""

LEAST_RELIEF = 0.05
"""Over ten times a typical print, and about half of the flattest real face tried (Extended Yale B)."""
LEAST_READ_OTHERWISE = 0.04
"""The wrong tone curve, or no correction for movement, changes a face's relief by less than half."""
ABOVE_NOISE = 3
"""How many times its noise the relief must be. On paper that is all noise, the two are about equal."""
FEWEST_COMPARISONS = 16
"""In every direction. An eye that is wholly in view gives about 100."""

_BLOCK_MM = 1.25
"""Frames are summed in square blocks. Each point of the grid is a weighted mean of 4 x 4 of them."""
_GRID_SHAPE = (15, 21)
"""Rows and columns: from the brow to the cheek, and from the side of the nose to the temple."""
_STEP = 4
"""How many points apart two slopes are compared."""
_CONTACT_LENS_MM = 8.5
"""Points this near the iris's centre are left out, because a contact lens on a print could shade them."""
_LEAST_LIGHT = 4
"""The grey levels that each LED must add to black at a point."""
_LEFT_BY_MOVEMENT = 0.1
"""Chosen on pictures of real faces that were twisted between the frames."""
_MUCH_LOST = 0.08
"""Of the grid: enough to be named as the obstacle."""
_OUTLIER = 3
"""Times the median detail. Past it a point, such as a sparkle, pulls no harder on a fit (Huber's weights)."""
_HALVINGS = 16
"""They find a median to well within the noise."""
_TINY = 1e-9
_DOWNWARDS, _SIDEWAYS = 1.0, 3.0
_DIRECTIONS, _TURNS = np.arange(8) / 2, (1 / 8, 1 / 16, 1 / 32)
"""Where the search for the flattest direction starts, and its steps from the best so far."""

_DOWN, _ACROSS = np.indices(_GRID_SHAPE) - np.array(_GRID_SHAPE)[:, None, None] // 2
_UNDER_LENS = np.hypot(_ACROSS, _DOWN) * 2 * _BLOCK_MM < _CONTACT_LENS_MM
_AFFINE = np.array([np.ones(_GRID_SHAPE), _ACROSS, _DOWN])
# Matrices that take a column, and a row, of blocks to the grid's points.
_MEAN, _DERIVATIVE = (
    [
        np.array([np.pad(taps, (2 * at, 2 * (points - 1 - at))) for at in range(points)])
        for points in _GRID_SHAPE
    ]
    for taps in ((1 / 8, 3 / 8, 3 / 8, 1 / 8), (-1.0, -1.0, 1.0, 1.0))
)


@dataclass(frozen=True, eq=False)
class Relief:
    """The shape of the face around one eye."""

    slopes: Grid = field(repr=False)
    """How far the surface turns to the right LED, plus a plane that comes from the LEDs' beams."""
    strength: float
    """How much the change in slope over 10 mm varies, in the direction in which it varies least."""
    noise: float
    """How much of that the sensor, flicker and movement could explain."""
    comparisons: int
    """On how many pairs of points it rests, in the direction that has fewest."""
    obstacle: Reason
    """Why there are too few, if there are: clipped skin, something dark over it, or the edge of the frame."""
    read_otherwise: float
    """The least strength by another tone curve, or with no correction for movement.

    The wrong curve or a wrong correction turns a print's picture into relief. A face has it by every reading.
    """


def check_relief(relief: Relief) -> None:
    """Raises `Retry` unless the relief could be measured, and is a face's."""
    if relief.comparisons < FEWEST_COMPARISONS:
        metric = "places around the eye where relief can be measured"
        raise Retry(relief.obstacle, metric, relief.comparisons, FEWEST_COMPARISONS)
    if not relief.strength >= LEAST_RELIEF:
        # Clipping may have hidden the very slopes that would have shown a face.
        reason = Reason.TOO_BRIGHT if relief.obstacle is Reason.TOO_BRIGHT else Reason.NOT_LIVE
        raise Retry(reason, "relief around the eye", relief.strength, LEAST_RELIEF)
    if not relief.strength >= ABOVE_NOISE * relief.noise:
        metric = "relief around the eye, against movement and noise"
        raise Retry(Reason.HOLD_STILL, metric, relief.strength, ABOVE_NOISE * relief.noise)
    if not relief.read_otherwise >= LEAST_READ_OTHERWISE:
        metric = "relief by its flattest reading"
        raise Retry(Reason.NOT_LIVE, metric, relief.read_otherwise, LEAST_READ_OTHERWISE)


def measure_relief(
    frames: Frames, shifts: Sequence[Shift], iris: Circle, led_angle: float, tone: ToneCurve
) -> Relief:
    """`shifts` lead from the second frame to each, and `led_angle` is between the LEDs, in radians."""
    # Everything is worked out for each tone curve at once, along the first axis. The rig's own comes first.
    curves = [tone, *(other for other in TONE_CURVES.values() if other is not tone)]
    blocks = _blocks(frames, shifts, iris, curves)
    levels = _MEAN[0] @ blocks @ _MEAN[1].T
    lit = levels[[FIRST, RIGHT, LEFT, LAST]] - levels[DARK]
    worst = blocks[:, 0].min(axis=0)
    spoiled = _MEAN[0] @ (blocks.min(axis=(0, 1)) < 0) @ _MEAN[1].T > 0
    dim = lit[:, 0].min(axis=0) < tone.light_table[_LEAST_LIGHT]
    lit = np.where(spoiled | dim | _UNDER_LENS, np.nan, np.maximum(lit, _TINY))
    first, right, left, last = np.log(lit) / (2 * led_angle)
    seen = first + right - left - last
    # Two frames under one LED differ only by noise, flicker and movement.
    drift = first - right + left - last

    # Registration follows the pupil alone. If a print turns or tilts, its picture's gradients show as slopes.
    gradients = [_MEAN[0] @ blocks[RIGHT] @ _DERIVATIVE[1].T, _DERIVATIVE[0] @ blocks[RIGHT] @ _MEAN[1].T]
    movements = ((gradients / lit[RIGHT])[:, None] * _AFFINE[:, None]).reshape(-1, *seen.shape)
    grids = np.concatenate([movements, [drift, seen, (right + left) / 2]]).swapaxes(0, 1).copy()
    details = [_laplacians(each) for each in grids]
    # The slopes lose what follows the movements or the drift, and the drift what follows the movements.
    slopes = [_less_fit(each[:-1], detail[:-1]) for each, detail in zip(grids, details, strict=True)]
    drift = _less_fit(grids[0, :-2], details[0][:-2])

    (strength, comparisons), *others = map(_flattest_direction, [*slopes, seen[0]])
    unsteady = (_spread(drift, _DOWNWARDS)[0] + _spread(drift, _SIDEWAYS)[0]) / 2
    # The fit is linear, so what it leaves grows with the square of the difference between the frames.
    difference, picture = np.abs(details[0][-2:]).sum(axis=1).tolist()
    uncorrected = _LEFT_BY_MOVEMENT * difference**2 / max(picture * details[0].shape[1], _TINY)
    if np.count_nonzero(worst == CLIPPED) > _MUCH_LOST * worst.size:
        obstacle = Reason.TOO_BRIGHT
    elif np.count_nonzero(dim & ~spoiled) > _MUCH_LOST * dim.size:
        obstacle = Reason.EYE_COVERED
    else:
        obstacle = Reason.OFF_CENTRE
    return Relief(slopes[0], strength, max(unsteady, uncorrected), comparisons, obstacle, min(others)[0])


def _blocks(
    frames: Frames, shifts: Sequence[Shift], iris: Circle, curves: list[ToneCurve]
) -> NDArray[np.float64]:
    """The mean light of each block around the eye, by frame, curve, row and column."""
    side = max(round(_BLOCK_MM * iris.radius / IRIS_RADIUS_MM), 1)
    rows, columns = (2 * points + 2 for points in _GRID_SHAPE)
    lights = np.array([curve.light_table for curve in curves], float)
    blocks = np.full((len(frames), len(curves), rows, columns), float(OUTSIDE))
    for frame, shift, means in zip(frames, shifts, blocks, strict=True):
        x, y = shift.of((iris.x, iris.y))
        block_means(frame, round(x - columns * side / 2), round(y - rows * side / 2), side, lights, means)
    return blocks


@kernel
def _laplacians(grids: NDArray[np.float64]) -> NDArray[np.float64]:
    """The fine detail of each grid, as one row, at the points where it can be measured."""
    detail, count = np.empty((len(grids), grids[0].size)), 0
    for y in range(1, grids.shape[1] - 1):
        for x in range(1, grids.shape[2] - 1):
            for at in range(len(grids)):
                around = grids[at, y + 1, x] + grids[at, y - 1, x] + grids[at, y, x + 1] + grids[at, y, x - 1]
                detail[at, count] = around - 4 * grids[at, y, x]
            count += not math.isnan(detail[-1, count])
    return detail[:, :count]


def _less_fit(grids: NDArray[np.float64], detail: NDArray[np.float64]) -> Grid:
    """The last grid, less a fit of the others to its detail, which leaves its shape alone."""
    products = (detail[:-1] * _huber_weights(np.abs(detail[-1]))) @ detail.T
    _, amounts = cv2.solve(products[:, :-1] + _TINY * np.eye(len(products)), products[:, -1])
    return np.asarray(grids[-1] - (amounts.T @ grids[:-1].reshape(len(amounts), -1)).reshape(_GRID_SHAPE))


@kernel
def _huber_weights(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    limit = _OUTLIER * _middle(sizes) + _TINY if len(sizes) else _TINY
    return limit / np.maximum(sizes, limit)


@kernel
def _flattest_direction(grid: Grid) -> tuple[float, int]:
    """The least spread in any direction, and the fewest comparisons.

    A tight bend is flat only within a few degrees of its axis, so its contour lines join the first guesses.
    """
    best, fewest = _along_contours(grid), grid.size
    least = _spread(grid, best)[0]
    for direction in _DIRECTIONS:
        spread, comparisons = _spread(grid, direction)
        fewest = min(fewest, comparisons)
        if spread < least:
            least, best = spread, direction
    for turn in _TURNS:
        for direction in (best - turn, best + turn):
            spread, _ = _spread(grid, direction)
            if spread < least:
                least, best = spread, direction
    return least, fewest


@helper
def _along_contours(grid: Grid) -> float:
    """The direction at right angles to the principal axis of the gradients, as `_spread` counts it."""
    total, squares, count = 0j, 0j, 0
    for y in range(1, len(grid) - 1):
        for x in range(1, grid.shape[1] - 1):
            gradient = complex(grid[y, x + 1] - grid[y, x - 1], grid[y + 1, x] - grid[y - 1, x])
            if not cmath.isnan(gradient):
                total, squares, count = total + gradient, squares + gradient * gradient, count + 1
    slant = math.tan(cmath.phase(squares - total * total / max(count, 1)) / 2)
    return _DOWNWARDS - slant if abs(slant) <= 1 else _SIDEWAYS + 1 / slant


@kernel
def _spread(grid: Grid, direction: float) -> tuple[float, int]:
    """The median absolute deviation of the changes over 10 mm along a direction, and how many there are.

    Directions are counted in eighths of a turn along the sides of a square: 1 is down, and 3 is across.
    """
    direction %= 4
    lines, slant = (grid, direction - 1) if direction < 2 else (grid.T.copy(), 3 - direction)
    aside = math.floor(slant * _STEP)
    part = slant * _STEP - aside
    further = aside + (part > 0)
    changes, count = np.empty(grid.size, np.float32), 0
    for y in range(len(lines) - _STEP):
        for x in range(max(-aside, 0), lines.shape[1] - max(further, 0)):
            there = (1 - part) * lines[y + _STEP, x + aside] + part * lines[y + _STEP, x + further]
            changes[count] = there - lines[y, x]
            count += not math.isnan(changes[count])
    if count == 0:
        return 0.0, 0
    deviations = np.abs(changes[:count] - np.float32(_middle(changes[:count])))
    return _middle(deviations) / math.hypot(1, slant), count


@helper
def _middle(values: NDArray[np.floating[Any]]) -> float:
    """The median, or the lower of two. Counting is vectorised, and compiles far faster than a sort."""
    low, high = values.min(), values.max()
    for _ in range(_HALVINGS):
        guess, below = np.float32(low + high) / np.float32(2), np.int32(0)
        for i in range(len(values)):
            below = np.int32(below + (values[i] <= guess))
        low, high = (low, guess) if 2 * below >= len(values) else (guess, high)
    return float(high)
