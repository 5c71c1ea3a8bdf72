"""A surface as it is seen from one side: a picture of its heights, with NaN in the gaps.

The picture is centred on the z axis, and its rows run up the y axis.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.formats.scans import Points
from iriscap.traits.ear.shape.surface import Values
from iriscap.traits.photos import Floats, blurred

_STEEPEST = 3.0
_LEAST_WEIGHT = 0.25
_AROUND = [(0, 0, 1), *((np.cos(way), np.sin(way), 0.8) for way in np.radians(np.arange(0, 360, 60)))]
_FIELD_MM = 140
_FAR = -1e6


def facing(direction: Points) -> Points:
    """A rotation whose rows are the axes of a view with z along the direction."""
    z = direction / np.linalg.norm(direction)
    x = np.cross((0, 1, 0) if abs(z[1]) < 0.9 else (1, 0, 0), z)
    x = x / np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])


def heights(points: Points, cell: float, shape: tuple[int, int]) -> Floats:
    """The greatest z in each cell."""
    cells, inside = _cells(points, cell, shape)
    top = np.full(shape[0] * shape[1], -np.inf)
    np.maximum.at(top, cells[inside], points[inside, 2])
    return np.where(np.isfinite(top), top, np.nan).reshape(shape).astype(np.float32)


def points_of(height_map: NDArray[np.floating], cell: float) -> Points:
    rows, columns = np.nonzero(np.isfinite(height_map))
    middle = (np.array(height_map.shape) - 1) / 2
    return np.column_stack(
        [(columns - middle[1]) * cell, (rows - middle[0]) * cell, height_map[rows, columns]]
    )


def oriented(height_map: Floats, cell: float) -> Floats:
    """Its points with their normals, but for those on a cliff, where there is no surface."""
    up, across = np.array(np.gradient(height_map, cell))
    gentle = (np.hypot(across, up) < _STEEPEST) & np.isfinite(height_map)
    normals = np.column_stack([-across[gentle], -up[gentle], np.ones(gentle.sum())])
    points = points_of(np.where(gentle, height_map, np.nan), cell)
    return np.hstack([points, normals / np.linalg.norm(normals, axis=1, keepdims=True)]).astype(np.float32)


def smoothed(height_map: Floats, sigma: float) -> Floats:
    """Gaps are left out of the mean, and small ones are filled."""
    known = np.isfinite(height_map)
    weights = blurred(known.astype(np.float32), sigma)
    means = blurred(np.where(known, height_map, np.float32(0)), sigma) / weights.clip(min=_LEAST_WEIGHT)
    return np.where(weights > _LEAST_WEIGHT, means, np.float32(np.nan))


def outward(points: Points, normals: Points, cell: float) -> Values:
    """1 for a normal that faces the sides from which its point is seen, -1 if it faces away, 0 if hidden.

    A cloud has no inside, and a mesh may be wound either way, so only the view can tell.
    """
    votes, shape = np.zeros(len(points)), (round(_FIELD_MM / cell),) * 2
    for view in map(facing, np.array(_AROUND)):
        turned = points @ view.T
        cells, inside = _cells(turned, cell, shape)
        # Closing fills the pits where a hidden surface shows between the points of a nearer one.
        top = cv2.morphologyEx(
            np.nan_to_num(heights(turned, cell, shape), nan=_FAR), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)
        )
        votes += (inside & (turned[:, 2] > top.take(cells, mode="clip") - cell)) * (normals @ view[2])
    return np.sign(votes)


def _cells(points: Points, cell: float, shape: tuple[int, int]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each point's flat index, and whether it lies in the picture."""
    columns, rows = (
        np.floor(points[:, axis] / cell + shape[1 - axis] / 2).astype(np.intp) for axis in (0, 1)
    )
    return rows * shape[1] + columns, (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
