"""Where the model of an ear might lie in a picture of heights: at any roll and size, and of either side."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter

from iriscap.traits.ear.shape import model
from iriscap.traits.ear.shape.icp import Pose
from iriscap.traits.ear.shape.views import points_of, smoothed
from iriscap.traits.photos import Floats, blurred

CELL_MM = 2.5

_SIDE = 33
"""Of the square in which the model is turned, in cells."""
_MIRRORS, _SIZES, _ROLLS = (1, -1), (0.88, 1.04, 1.22), np.radians(np.arange(0, 360, 12))
_FINE_MM, _BROAD_MM, _SLOPE_MM = 1.4, 3.5, 8.0
"""An ear's folds lie between the first two widths."""
_GAP_MM, _GAP_DEPTH = 4.0, 3.0
"""What a scanner missed is mostly a hollow. It is put this many times as deep as a typical fold."""
_EVENING_MM, _FLOOR_MM, _FLOOR = 4.0, 16.0, 0.3
_MARGIN_MM = 4
"""Around the ear, where the drop from its rim to the head shows."""
_LEAST_POWER = 0.5
"""A picture counts as having at least this share of the model's power, so that a scrap cannot fit well."""
_LEVEL_CELLS = 4


@dataclass(frozen=True)
class Sighting:
    fit: float
    pose: Pose
    """Into the model's frame, as four rows. It scales, and mirrors a right ear."""


def sightings(height_map: Floats, count: int, border: int = 0) -> list[Sighting]:
    """The best peaks of correlation. Cells are of `CELL_MM`, and no ear has its middle in the border."""
    templates, weights, poses = _templates()
    inner = tuple(slice(border, side - border) for side in height_map.shape)
    level = smoothed(height_map, _LEVEL_CELLS)[inner]
    windows = sliding_window_view(np.pad(_relief(height_map, CELL_MM), _SIDE // 2), (_SIDE, _SIDE))[inner]
    seen, expected = windows[np.isfinite(level)].reshape(-1, _SIDE**2), (templates**2 * weights).sum(axis=1)
    powers = np.maximum(seen**2 @ weights.T, _LEAST_POWER * expected)
    fits = np.zeros((*level.shape, *poses.shape[:3]), np.float32)
    fits[np.isfinite(level)] = (seen @ (templates * weights).T / np.sqrt(powers * expected)).reshape(
        -1, *poses.shape[:3]
    )
    best = fits.max(axis=3)
    peaks = np.argwhere(
        (best > 0) & (best == maximum_filter(best, (3, 3, 1, 3), mode=["nearest"] * 3 + ["wrap"]))
    )
    found = []
    for row, column, side, roll in peaks[np.argsort(-best[tuple(peaks.T)])[:count]]:
        pose = poses[side, fits[row, column, side, :, roll].argmax(), roll].copy()
        y, x = CELL_MM * ((row, column) - (np.array(level.shape) - 1) / 2)
        pose[:3, 3] -= pose[:3, :3] @ (x, y, level[row, column])
        found.append(Sighting(float(best[row, column, side, roll]), pose))
    return found


def _relief(height_map: Floats, cell: float) -> Floats:
    """The folds, evened out so that the unit of height does not matter."""
    typical = np.abs(_folds(height_map, cell))[np.isfinite(height_map)]
    hollows = smoothed(height_map, _GAP_MM / cell) - _GAP_DEPTH * float(typical.sum() / max(typical.size, 1))
    folds = _folds(np.where(np.isfinite(height_map), height_map, hollows), cell)
    power = blurred(folds**2, _EVENING_MM / cell) + _FLOOR * blurred(folds**2, _FLOOR_MM / cell)
    evened: Floats = (folds / np.sqrt(power + 1e-12)).astype(np.float32)
    return evened


def _folds(height_map: Floats, cell: float) -> Floats:
    """Beside a gap, smoothing takes its heights from one side, so a slope would pass for a fold."""

    def band(values: Floats) -> Floats:
        return smoothed(values, _FINE_MM / cell) - smoothed(values, _BROAD_MM / cell)

    folds = band(height_map)
    for place, slope in zip(
        np.indices(height_map.shape, np.float32), np.array(np.gradient(height_map)), strict=True
    ):
        folds -= np.nan_to_num(smoothed(slope, _SLOPE_MM / cell)) * band(place + 0 * height_map)
    return np.nan_to_num(folds)


@cache
def _templates() -> tuple[Floats, Floats, Pose]:
    """The model's relief and where that counts, a row for each pose, and the poses by side, size and roll."""
    height_map, middle = model.height_map(), (np.array(model.SHAPE[::-1]) - 1) / 2
    inside = model.outside(points_of(height_map, 1), _MARGIN_MM).reshape(model.SHAPE) < 1
    layers = _relief(height_map, 1), inside.astype(np.float32)
    level = smoothed(height_map, _LEVEL_CELLS * CELL_MM)[model.SHAPE[0] // 2, model.SHAPE[1] // 2]
    poses, pictures = [], []
    for mirror, size, roll in product(_MIRRORS, _SIZES, _ROLLS):
        cos, sin = np.cos(roll) / size, np.sin(roll) / size
        pose = np.array(
            [[mirror * cos, -sin, 0, 0], [mirror * sin, cos, 0, 0], [0, 0, 1 / size, level], [0, 0, 0, 1]]
        )
        linear = pose[:2, :2] * CELL_MM
        matrix = np.column_stack([linear, middle - linear.sum(axis=1) * (_SIDE // 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pictures.append(
            [cv2.warpAffine(each, matrix, (_SIDE, _SIDE), flags=flags).ravel() for each in layers]
        )
        poses.append(pose)
    templates, weights = np.array(pictures, np.float32).transpose(1, 0, 2)
    return templates, weights, np.reshape(poses, (len(_MIRRORS), len(_SIZES), len(_ROLLS), 4, 4))
