"""Two ears laid on each other, and how far apart their surfaces then are.

The constants were chosen on the odd-numbered heads of the HUTUBS set, with tools/measure_shapes.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from iriscap.traits.ear.shape import icp, model
from iriscap.traits.ear.shape.cutout import Ear
from iriscap.traits.ear.shape.surface import bends
from iriscap.traits.photos import Floats

_OVAL = 1.18
"""What is compared, where 1 is the model's oval."""
_ALIGNED_POINTS, _COMPARED_POINTS = 400, 1500
_REACHES_MM = np.array([5, 4, 3, 2, 2, 1.5, 1.5, 1, 1, 1], np.float64)
_STIFFNESS, _UNMEASURED_STIFFNESS = 6.0, 0.3
"""A person's two ears differ a little in their proportions. A scan without a scale may differ more."""
_BEND_NEIGHBOURS, _FULL_BEND = 30, 0.15
_UNSEEN_MM = 1.5
"""A point that is this far to the side of its closest one lies in a gap of the other scan."""
_MOST_TILT, _MOST_GAP_MM, _COST_A_MM = 0.5, 2.0, 0.1
"""Past the first two, a point is simply wrong, as where hair covers it."""
_DOUBT_POINTS, _DOUBT = 30, 0.7
"""So many wrong points are added, so that a small overlap cannot look good by chance."""


@dataclass(frozen=True, eq=False)
class Shape:
    """An ear that is ready for comparison."""

    surface: icp.Oriented
    voxels: icp.Voxels
    folding: Floats
    """For each point, from 0 where it is flat to 1."""
    compared: icp.Oriented
    """An even sample of the points in the oval."""
    compared_folding: Floats
    size: float
    measured: bool


def describe(ear: Ear) -> Shape:
    points, normals = np.split(ear.surface.astype(np.float64), 2, axis=1)
    folding = np.abs(np.tanh(bends(points, normals, _BEND_NEIGHBOURS)[0] / _FULL_BEND)).astype(np.float32)
    inside = np.flatnonzero(model.outside(points / ear.size) < _OVAL)
    chosen = np.random.default_rng(0).permutation(inside)[:_COMPARED_POINTS]
    voxels = icp.closest_points(ear.surface)
    return Shape(ear.surface, voxels, folding, ear.surface[chosen], folding[chosen], ear.size, ear.measured)


def compare(probes: Sequence[Shape], references: Sequence[Shape]) -> Floats:
    """Both ears lie in the model's frame, which is near enough to start from."""
    return each_pair(lambda probe, reference: distance(probe, reference, np.eye(4)), probes, references)


def each_pair(
    measure: Callable[..., float], probes: Sequence[object], references: Sequence[object]
) -> Floats:
    return np.array([[measure(probe, each) for each in references] for probe in probes], np.float32)


def scale_between(probe: Shape, reference: Shape) -> float:
    """Size tells people apart only if both scans give it."""
    return 1.0 if probe.measured and reference.measured else reference.size / probe.size


def distance(probe: Shape, reference: Shape, start: icp.Pose) -> float:
    """`start` is a rigid pose of the probe, after `scale_between`."""
    scale = scale_between(probe, reference)
    moving = probe.compared[:_ALIGNED_POINTS] * np.array([scale, scale, scale, 1, 1, 1], np.float32)
    reaches, stiffness = _REACHES_MM, _STIFFNESS
    if not (probe.measured and reference.measured):
        reaches, stiffness = reaches.repeat(3), _UNMEASURED_STIFFNESS
    pose = icp.align(moving, reference.surface, reference.voxels, start, reaches, stiffness)
    pose[:3, :3] *= scale
    return (_mismatch(probe, reference, pose) + _mismatch(reference, probe, np.linalg.inv(pose))) / 2


def _mismatch(ours: Shape, theirs: Shape, pose: icp.Pose) -> float:
    """The mean tilt and gap between the surfaces. Smooth ears all fit, so it is set against the folding."""
    along, across, cosines, closest = icp.gaps(ours.compared, theirs.surface, theirs.voxels, pose)
    costs = np.sqrt((1 - cosines).clip(0, _MOST_TILT)) + _COST_A_MM * np.abs(along).clip(max=_MOST_GAP_MM)
    seen = across < _UNSEEN_MM
    mean = (costs[seen].sum() + _DOUBT_POINTS * _DOUBT) / (seen.sum() + _DOUBT_POINTS)
    folding = (ours.compared_folding + theirs.folding[closest.astype(np.intp)]).mean()
    return float(mean / np.sqrt(folding + 1e-6))
