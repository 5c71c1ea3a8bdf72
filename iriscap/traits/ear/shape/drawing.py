"""A picture of the ear that was found: lit, from two sides, and coloured by its shape index."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from iriscap.formats.scans import Points
from iriscap.traits.charts import pixels_of
from iriscap.traits.ear.shape import patches
from iriscap.traits.ear.shape.cutout import SPACING_MM, Ear
from iriscap.traits.ear.shape.surface import nearest
from iriscap.traits.ear.shape.views import points_of

_CELL_MM, _SHAPE = 0.25, (380, 250)
_LIGHT = np.array([-0.45, 0.45, 0.77])
_BLEND, _FRONT_MM = 16, 2.5
"""A pixel is a blend of so many points, of those that lie this near to the front."""


def draw(ear: Ear) -> NDArray[np.uint8]:
    points, normals = np.split(ear.surface.astype(np.float64), 2, axis=1)
    figure = Figure((10, 5.2), dpi=100, layout="constrained")
    side, turned, coloured = figure.subplots(1, 3, sharey=True)
    half_height, half_width = _CELL_MM * np.array(_SHAPE) / 2
    frame = {"origin": "lower", "extent": (-half_width, half_width, -half_height, half_height)}
    for axes, turn_deg in ((side, 0), (turned, 40)):
        turn = Rotation.from_euler("y", turn_deg, degrees=True)
        lit = _painted(turn.apply(points), turn.apply(normals) @ _LIGHT)
        axes.imshow(lit, cmap="gray", vmin=-0.3, vmax=1.15, **frame)
    index = _painted(points, patches.shape_index(points, normals)[0])
    bar = figure.colorbar(coloured.imshow(index, cmap="RdYlBu_r", vmin=0, vmax=1, **frame), shrink=0.6)
    bar.set_ticks((0, 0.25, 0.5, 0.75, 1), labels=("cup", "rut", "saddle", "ridge", "cap"))
    coloured.scatter(*patches.describe(ear).centroids.T[:2], s=5, color="black")
    unit = "mm" if ear.measured else "mm, if the ear is of a typical size"
    side.set(title="Left ear" if ear.side == "left" else "Right ear, mirrored", xlabel=unit)
    turned.set(title="From 40° further forward")
    coloured.set(title="Shape index, and patches")
    return pixels_of(figure)


def _painted(points: Points, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values of the nearest surface at each pixel, or NaN."""
    flat = points * (1, 1, 0)
    distances, near = nearest(flat, points_of(np.zeros(_SHAPE), _CELL_MM), _BLEND)
    front = np.where(distances < SPACING_MM, points[near, 2], -np.inf).max(axis=1, keepdims=True)
    weights = np.exp(-((distances / (0.7 * SPACING_MM)) ** 2)) * (points[near, 2] > front - _FRONT_MM) + 1e-12
    blend = (weights * values[near]).sum(axis=1) / weights.sum(axis=1)
    return np.where(np.isfinite(front[:, 0]), blend, np.nan).reshape(_SHAPE)
