"""Meshes, point clouds and depth images, in whatever unit they come."""

from dataclasses import dataclass, field
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.images import is_encoded, opened_image
from iriscap.formats.suffixes import SCANS

Points: TypeAlias = NDArray[np.float64]
"""A row of x, y and z for each."""

MAX_POINTS = 10_000_000
_MAX_BYTES = 500 * 10**6
_LEAST_POINTS = 300
_STARTS = {b"ply": ".ply", b"glTF": ".glb", b"OFF": ".off", b"solid": ".stl", b"\x93NUMPY": ".npy"}


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Points = field(repr=False)
    faces: NDArray[np.intp] = field(default_factory=lambda: np.empty((0, 3), np.intp), repr=False)
    """Triangles. A point cloud has none."""


@dataclass(frozen=True, eq=False)
class DepthImage:
    depths: NDArray[np.float64] = field(repr=False)
    """NaN where nothing was measured."""


def read_scan(source: Any) -> Mesh | DepthImage:
    """A file, an array of points or of depths, a Pillow image, or a mesh that has `vertices`."""
    if hasattr(source, "vertices"):
        return _mesh(source.vertices, getattr(source, "faces", ()))
    if not is_encoded(source):
        return _from_array(source)
    with opened_image(source) as file:
        if len(content := file.read(_MAX_BYTES + 1)) > _MAX_BYTES:
            raise BadInput(f"the scan is past the limit of {_MAX_BYTES // 10**6} MB")
        named = Path(source).suffix.lower() if isinstance(source, str | PathLike) else ""
        suffix = next((kind for start, kind in _STARTS.items() if content.startswith(start)), named)
        if suffix not in SCANS | {".npy"}:
            return _from_array(pixels.decode_values(BytesIO(content)))
        try:
            return _parse(BytesIO(content), suffix)
        except BadInput:
            raise
        except Exception as error:  # The readers raise many kinds.
            raise BadInput(f"the {suffix[1:].upper()} file is damaged or cut off ({error})") from error


def _parse(file: IO[bytes], suffix: str) -> Mesh | DepthImage:
    import trimesh

    if suffix == ".npy":
        return _from_array(np.load(file, allow_pickle=False))
    if suffix == ".xyz":
        return _mesh(np.loadtxt((line.replace(b",", b" ") for line in file), usecols=(0, 1, 2), ndmin=2), ())
    # From memory, so that no file that the scan names, such as a texture, is opened.
    parts = trimesh.load_scene(file, suffix[1:], process=False, skip_materials=True).dump()
    solids = [part for part in parts if isinstance(part, trimesh.Trimesh | trimesh.PointCloud)]
    starts = np.cumsum([0, *(len(part.vertices) for part in solids)])
    faces = [
        part.faces + start for part, start in zip(solids, starts, strict=False) if hasattr(part, "faces")
    ]
    return _mesh(np.vstack([np.empty((0, 3)), *(each.vertices for each in solids)]), np.vstack(faces or [()]))


def _from_array(source: Any) -> Mesh | DepthImage:
    try:
        array = np.asarray(source)
    except ValueError as error:
        raise BadInput("the scan's rows are not all of one length") from error
    if array.dtype.kind in "iuf" and array.ndim == 2 and array.shape[1] in (3, 6):  # Normals may follow.
        return _mesh(array[:, :3], ())
    if array.dtype.kind == "f" and array.ndim == 3 and array.shape[2] == 3:  # A point for each pixel.
        return _mesh(array.reshape(-1, 3), ())
    if array.dtype.kind not in "iuf" or array.ndim != 2:
        raise BadInput("a scan must be a mesh, rows of x, y and z, or a depth image with one channel")
    pixels.check_size(*array.shape[::-1])
    depths = np.where(np.isfinite(array) & (array != 0), array, np.nan).astype(np.float64)
    _require_enough(int(np.isfinite(depths).sum()))
    return DepthImage(depths)


def _mesh(vertices: Any, faces: Any) -> Mesh:
    points, triangles = np.asarray(vertices, np.float64), np.asarray(faces, np.intp).reshape(-1, 3)
    if max(len(points), len(triangles) // 2) > MAX_POINTS:
        raise BadInput(f"the scan is past the limit of {MAX_POINTS:,} points")
    if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(points):
        raise BadInput("the mesh has a face without its vertices")
    # Depth cameras put what they did not measure at the origin.
    measured = np.asarray(np.isfinite(points).all(axis=1) & points.any(axis=1))
    _require_enough(int(measured.sum()))
    return Mesh(points[measured], (np.cumsum(measured) - 1)[triangles[measured[triangles].all(axis=1)]])


def _require_enough(count: int) -> None:
    if count < _LEAST_POINTS:
        raise BadInput(f"the scan has {count} points, and an ear needs {_LEAST_POINTS} at least")
