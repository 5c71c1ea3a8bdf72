"""Shaded pictures of solids, with labels. It needs no display and no graphics card."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from build123d import Part
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from hw.dimensions import Vector

Pixel = tuple[int, int]

_SIZE_PX = np.array([2000, 1200])
"""Twice the picture's, which smooths its edges."""
_MARGINS_PX = np.array([100, 170])
_LAMP = np.array([-0.35, 0.6, 0.72])
_LABEL_COLOUR = "#bf3989"
_CREASE_COSINE, _STEP_MM = 0.9, 2


@dataclass(frozen=True)
class Shown:
    part: Part
    colour: str
    label: str = ""


def render(scene: Sequence[Shown], seen_from: Vector, path: Path) -> None:
    towards = np.array(seen_from) / np.linalg.norm(seen_from)
    right = np.cross([0, 1, 0], towards) / np.hypot(towards[0], towards[2])
    meshes = [
        _triangles(each.part) @ np.array([right, np.cross(towards, right), towards]).T for each in scene
    ]
    depth, normals, owners = _rasterise(meshes)

    colours = np.array([*(to_rgb(each.colour) for each in scene), (1, 1, 1)])
    picture = colours[owners] * np.where(owners < 0, 1, 0.55 + 0.45 * np.abs(normals @ _LAMP))[..., None]
    for axis in (0, 1):
        creased = np.sum(normals * np.roll(normals, 1, axis), -1) < _CREASE_COSINE
        stepped = np.abs(depth - np.roll(depth, 1, axis)) > _STEP_MM
        picture[(owners != np.roll(owners, 1, axis)) | ((creased | stepped) & (owners >= 0))] = 0.1

    figure = Figure(tuple(_SIZE_PX / 200))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture, origin="lower")
    axes.set_axis_off()
    _label(axes, [(_spot_in(owners == index), each.label) for index, each in enumerate(scene) if each.label])
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


def _triangles(part: Part) -> np.ndarray:
    corners, faces = part.tessellate(0.05, 0.25)
    return np.array([[tuple(corners[index]) for index in face] for face in faces])


def _rasterise(meshes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel, the nearest surface's depth, its normal, and its mesh or -1."""
    flat = np.concatenate(meshes)[..., :2].reshape(-1, 2)
    scale = np.min((_SIZE_PX - 2 * _MARGINS_PX) / np.ptp(flat, axis=0))
    offset = _SIZE_PX / 2 - scale * (flat.min(0) + flat.max(0)) / 2
    depth = np.full(_SIZE_PX[::-1], -1e6)
    normals, owners = np.zeros((*depth.shape, 3)), np.full(depth.shape, -1)
    for owner, mesh in enumerate(meshes):
        for triangle in mesh:
            normal = np.cross(triangle[1] - triangle[0], triangle[2] - triangle[0])
            if normal[2] < 1e-6:  # It faces away.
                continue
            corners = triangle[:, :2] * scale + offset
            (left, bottom), (right, top) = corners.min(0).astype(int), corners.max(0).astype(int) + 2
            window = np.s_[bottom:top, left:right]
            y, x = np.ogrid[window]
            weights = [a * x + b * y + c for a, b, c in np.linalg.inv(np.vstack([corners.T, np.ones(3)]))]
            here = np.tensordot(triangle[:, 2], weights, 1)
            nearer = (np.min(weights, axis=0) >= -1e-9) & (here > depth[window])
            depth[window][nearer], owners[window][nearer] = here[nearer], owner
            normals[window][nearer] = normal / np.linalg.norm(normal)
    return depth, normals, owners


def _spot_in(mask: np.ndarray) -> Pixel:
    """The pixel that lies deepest inside the mask."""
    y, x = np.unravel_index(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3).argmax(), mask.shape)
    return int(x), int(y)


def _label(axes: Axes, targets: list[tuple[Pixel, str]]) -> None:
    """The upper half of the parts are named along the top, and the others along the bottom."""
    rising, half = sorted(targets, key=lambda target: target[0][1]), len(targets) // 2
    line = {"arrowstyle": "-", "color": _LABEL_COLOUR, "shrinkB": 0}
    for height, row in ((0.04, rising[:half]), (0.95, rising[half:])):
        for place, (spot, text) in enumerate(sorted(row), 1):
            at = (place / (len(row) + 1), height)
            axes.annotate(text, spot, at, textcoords="axes fraction", ha="center", size=13, arrowprops=line)
            axes.plot(*spot, "o", color=_LABEL_COLOUR, markersize=4)
