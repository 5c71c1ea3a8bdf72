"""Local surface patches, after Chen and Bhanu: patches that look alike give the pose, and ICP finishes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from iriscap.formats.scans import Points
from iriscap.traits.ear.shape import icp, matching, model
from iriscap.traits.ear.shape.cutout import Ear
from iriscap.traits.ear.shape.matching import Shape
from iriscap.traits.ear.shape.surface import Values, nearest
from iriscap.traits.photos import Floats

_CURVE_NEIGHBOURS, _PEAK_NEIGHBOURS, _PATCH_NEIGHBOURS = 30, 10, 130
"""Points about a millimetre apart, so within about 3, 2 and 6 mm."""
_LEAST_CURVATURE = 0.04
"""Per millimetre. On a flatter place the shape index is noise."""
_MOST_PATCHES = 120
_LEAST_COSINE = 0.3
"""Between the normals of a patch's middle and of its other points."""
_INDEX_BINS, _COSINE_BINS = 8, 6
_KIND_EDGES = (5 / 16, 11 / 16)
"""Of the shape index: concave, saddle and convex."""
_FURTHEST_MM = 12.0
"""Both ears lie roughly in the model's frame, so a patch further off is another part of the ear."""
_CONSISTENT_MM = 2.0
_LEAST_GROUP = 4


@dataclass(frozen=True, eq=False)
class Patches:
    shape: Shape
    centroids: Points
    kinds: NDArray[np.intp]
    histograms: Floats
    """Roots of shares, so that a product of two is their Bhattacharyya coefficient."""


def shape_index(points: Points, normals: Points) -> tuple[Values, Values]:
    """From 0 for a cup, by 0.5 for a saddle, to 1 for a cap; and how strongly each place is curved."""
    near = nearest(points, points, _CURVE_NEIGHBOURS)[1]
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    tangents = np.stack([across, np.cross(normals, across)], axis=2)
    steps, turns = (points[near] - points[:, None]) @ tangents, normals[near] @ tangents
    transposed = steps.transpose(0, 2, 1)
    bending = np.linalg.solve(transposed @ steps + 1e-6 * np.eye(2), transposed @ turns)
    least, most = np.linalg.eigvalsh(bending + bending.transpose(0, 2, 1)).T / 2
    return 0.5 + np.arctan2(most + least, most - least) / np.pi, np.hypot(most, least) / np.sqrt(2)


def describe(ear: Ear) -> Patches:
    """A patch lies around each place where the shape index is greatest or least."""
    points, normals = np.split(ear.surface.astype(np.float64), 2, axis=1)
    index, curvature = shape_index(points, normals)
    around = index[nearest(points, points, _PEAK_NEIGHBOURS)[1]]
    peaks = (index == around.max(axis=1)) | (index == around.min(axis=1))
    peaks = np.flatnonzero(peaks & (curvature > _LEAST_CURVATURE) & (model.outside(points / ear.size) < 1.1))
    peaks = peaks[np.argsort(-normals[peaks, 2])[:_MOST_PATCHES]]  # Those that face out are seen best.

    near = nearest(points, points[peaks], _PATCH_NEIGHBOURS)[1]
    cosines = np.einsum("pnc,pc->pn", normals[near], normals[peaks])
    shares = (cosines > _LEAST_COSINE) / (cosines > _LEAST_COSINE).sum(axis=1, keepdims=True)
    tilts = np.arccos(cosines.clip(_LEAST_COSINE, 1)) / np.arccos(_LEAST_COSINE)
    histograms = np.einsum(
        "pn,pni,pnj->pij", shares, _bins(index[near], _INDEX_BINS), _bins(tilts, _COSINE_BINS), optimize=True
    )
    return Patches(
        matching.describe(ear),
        np.einsum("pn,pnc->pc", shares, points[near]),
        np.digitize(index[peaks], _KIND_EDGES),
        np.sqrt(histograms).reshape(len(peaks), _INDEX_BINS * _COSINE_BINS).astype(np.float32),
    )


def compare(probes: Sequence[Patches], references: Sequence[Patches]) -> Floats:
    def measure(probe: Patches, reference: Patches) -> float:
        return matching.distance(probe.shape, reference.shape, pose_between(probe, reference))

    return matching.each_pair(measure, probes, references)


def pose_between(probe: Patches, reference: Patches) -> icp.Pose:
    """From the largest group of pairs of patches that lie as far from each other in both ears."""
    ours, pose = matching.scale_between(probe.shape, reference.shape) * probe.centroids, np.eye(4)
    allowed = (probe.kinds[:, None] == reference.kinds) & (cdist(ours, reference.centroids) < _FURTHEST_MM)
    if (paired := allowed.any(axis=1)).sum() < _LEAST_GROUP:
        return pose
    likeness = allowed * (probe.histograms @ reference.histograms.T)
    ours, theirs = ours[paired], reference.centroids[likeness[paired].argmax(axis=1)]
    consistent = np.abs(cdist(ours, ours) - cdist(theirs, theirs)) < _CONSISTENT_MM
    group = consistent[consistent.sum(axis=1).argmax()]
    group = group & (consistent[:, group].mean(axis=1) > 0.5)
    if group.sum() >= _LEAST_GROUP:
        ours, theirs = ours[group], theirs[group]
        left, _, right = np.linalg.svd((theirs - theirs.mean(axis=0)).T @ (ours - ours.mean(axis=0)))
        pose[:3, :3] = left * (1, 1, np.linalg.det(left @ right)) @ right
        pose[:3, 3] = theirs.mean(axis=0) - pose[:3, :3] @ ours.mean(axis=0)
    return pose


def _bins(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Each value from 0 to 1, shared between its two nearest bins."""
    return np.asarray((1 - np.abs(values[..., None] * (count - 1) - np.arange(count))).clip(min=0))
