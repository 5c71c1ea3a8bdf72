"""Points on a surface: sampling and cleaning them, and their normals and curvature, in millimetres."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from iriscap.formats.scans import Mesh, Points

Values: TypeAlias = NDArray[np.float64]
"""One for each point."""

_MOST_SAMPLES = 10**6
_SKIN_NEIGHBOURS = 14
_HAIR_ROUGHNESS, _HAIR_MM = 1.2, 0.3
"""Hair is this many times as rough as most of a scan, and this much more."""
_ROUGHEST_MM = 1.2
"""Past this it is no surface, whatever the rest is like."""
_HAIR_SPARSENESS = 1.6
_HAIR_SHARE = 0.5
"""Of a point's neighbours. One rough point may be a sharp fold."""


def sampled(mesh: Mesh, density: float) -> Points:
    """A cloud's points, or about so many to a unit of a mesh's area, however large its triangles are."""
    if not len(mesh.faces):
        return mesh.vertices
    first, second, third = mesh.vertices[mesh.faces.T]
    areas = np.cumsum(np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2)
    if not (count := int(min(areas[-1] * density, _MOST_SAMPLES))):
        return mesh.vertices
    which = np.searchsorted(areas, (np.arange(count) + 0.5) * areas[-1] / count)
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), count).T[..., None]
    return np.asarray(shares[0] * first[which] + shares[1] * second[which] + shares[2] * third[which])


def thinned(points: Points, cell: float) -> Points:
    """The mean of the points in each cube of this side."""
    # A stray point a kilometre away must not overflow the key.
    cubes = np.floor((points - points[len(points) // 2]) / cell).clip(-(2**19), 2**19).astype(np.int64)
    _, which, counts = np.unique(cubes @ (2**42, 2**21, 1), return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(which, each) / counts for each in points.T])


def nearest(points: Points, places: Points, count: int) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each place, a row of distances to its nearest points, and a row of their indices."""
    tree = cKDTree(points, balanced_tree=False)
    distances, indices = tree.query(places, range(1, min(count, len(points)) + 1))
    return distances, indices


def planes(groups: Points) -> tuple[Points, Points, Values]:
    """For each row of points: their centre, their normal of either sign, and their thickness."""
    centres = groups.mean(axis=1)
    offsets = groups - centres[:, None]
    spreads, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets / groups.shape[1])
    return centres, axes[..., 0], np.sqrt(spreads[:, 0].clip(min=0))


def skin(points: Points, cell: float) -> Points:
    """Thinned, and without hair and stray points, which are rougher or sparser than most of a scan."""
    points = thinned(points, cell)
    distances, near = nearest(points, points, _SKIN_NEIGHBOURS)
    roughness = planes(points[near])[2]
    rough = roughness > min(_HAIR_ROUGHNESS * np.median(roughness) + _HAIR_MM, _ROUGHEST_MM)
    sparse = distances[:, -1] > _HAIR_SPARSENESS * np.median(distances[:, -1])
    return np.asarray(points[~sparse & ((rough | sparse)[near].mean(axis=1) < _HAIR_SHARE)])


def bends(points: Points, normals: Points, neighbours: int) -> tuple[Values, Values]:
    """Each point's mean curvature, positive where it bulges along its normal, and its share of the area."""
    distances, near = nearest(points, points, neighbours)
    squares = (distances**2).mean(axis=1) + 1e-9
    sag = ((points - points[near].mean(axis=1)) * normals).sum(axis=1)
    return 2 * sag / squares, 2 * np.pi * squares / near.shape[1]


def moved(points: NDArray[np.floating], pose: NDArray[np.float64]) -> Points:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])
