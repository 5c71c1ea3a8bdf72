"""Find the ear in a scan of any pose: of an ear alone, of a side of the head, or of a whole head.

Each place where the surface folds is looked at from both sides, and searched for the model of an ear. The
best sightings are then fitted in three dimensions, and judged by how much of the model's folding they show.
The constants were chosen on the odd-numbered heads of the HUTUBS set, with tools/measure_shapes.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from iriscap.formats.scans import Points
from iriscap.traits.ear.shape import icp, model, search
from iriscap.traits.ear.shape.search import Sighting
from iriscap.traits.ear.shape.surface import Values, bends, moved, nearest, planes, skin, thinned
from iriscap.traits.ear.shape.views import facing, heights, oriented, outward, smoothed

_SPACING_MM, _COARSE_MM = 1.5, 4.0
_FOLD_NEIGHBOURS, _PLANE_NEIGHBOURS = 70, 400
"""Of coarse points. Those within about 15 mm show whether a place folds, and within 40 which way it faces."""
_LEAST_FOLD_MM = 1.0
_PLACES, _PLACES_APART_MM = 16, 32.0
_VIEW_MM = 65.0
_VIEW_CELLS, _BORDER_CELLS = 49, 12
_SIGHTINGS_A_VIEW, _FITTED = 24, 60
_TILTS = Rotation.from_rotvec(25 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]), True)
"""In a thorough search. Hair and gaps tilt the plane that is fitted to a place."""
_NORMAL_NEIGHBOURS, _BEND_NEIGHBOURS = 14, 28
_FULL_BEND = 0.09
"""Per millimetre. A sharper fold counts for little more."""
_REACHES_MM = np.array([6, 5, 4, 3, 3, 2], np.float64)
_STIFFNESS = 15.0
_DEPTH_MM, _OUTWARD_CELL_MM = 20, 2.0
_NEAR_MM = 1.5
_SIGHTING_MERIT, _POINT_MERIT = 0.2, 0.0002
"""Under hair the folds alone may favour a wrong pose. These settle a close choice."""


@dataclass(frozen=True, eq=False)
class _View:
    pose: icp.Pose
    near: NDArray[np.intp]
    """Which points it takes in."""


def locate(points: Points, thorough: bool = False) -> list[Sighting]:
    """Ears among points in millimetres, best first. Each pose is the fit of the model, which may stretch.

    A whole ear fits by about 0.5, one that is half hidden by 0.2, and a nose or a mouth by 0.1 at most.
    """
    points, found = skin(points, _SPACING_MM), []
    tilts = _TILTS.as_matrix()[: None if thorough else 1]
    for view in _views(points, tilts):
        picture = heights(moved(points[view.near], view.pose), search.CELL_MM, (_VIEW_CELLS, _VIEW_CELLS))
        found += [(each, view) for each in search.sightings(picture, _SIGHTINGS_A_VIEW, _BORDER_CELLS)]
    found = sorted(found, key=lambda each: -each[0].fit)[: _FITTED * len(tilts)]
    if not found:
        return []
    seen = _seen(points, {view for _, view in found})
    ranked = []
    for sighting, view in found:
        pose, fit, agreeing = _fitted(*seen[view], sighting.pose)
        merit = fit + _SIGHTING_MERIT * sighting.fit + _POINT_MERIT * agreeing
        ranked.append((merit, Sighting(fit, pose @ view.pose)))
    return [each for _, each in sorted(ranked, key=lambda each: -each[0])]


def _seen(points: Points, views: set[_View]) -> dict[_View, tuple[icp.Oriented, Values]]:
    """The points that show in each view, in its frame, and how much folding each stands for."""
    used = np.unique(np.concatenate([view.near for view in views]))
    points = points[used]
    normals = planes(points[nearest(points, points, _NORMAL_NEIGHBOURS)[1]])[1]
    curvature, areas = bends(points, normals, _BEND_NEIGHBOURS)
    folding, seen = np.tanh(curvature / _FULL_BEND) * areas, {}
    for view in views:
        own = np.searchsorted(used, view.near)
        local, turned = moved(points[own], view.pose), normals[own] @ view.pose[:3, :3].T
        signs = outward(local, turned, _OUTWARD_CELL_MM)
        surface = np.hstack([local, turned * signs[:, None]]).astype(np.float32)
        seen[view] = surface[signs != 0], (folding[own] * signs)[signs != 0]
    return seen


def _fitted(surface: icp.Oriented, folding: Values, pose: icp.Pose) -> tuple[icp.Pose, float, float]:
    """The pose, the fit, and how many points lie on the model."""

    def on_the_ear(margin_mm: float) -> NDArray[np.intp]:
        local = moved(surface[:, :3], pose)
        return np.flatnonzero((model.outside(local, margin_mm) < 1) & (np.abs(local[:, 2]) < _DEPTH_MM))

    typical, voxels, typical_folding = _model()
    for _ in range(2):
        pose = icp.align(surface[on_the_ear(2)[::3]], typical, voxels, pose, _REACHES_MM, _STIFFNESS)
    used = on_the_ear(1)
    along, across, cosines, closest = icp.gaps(surface[used], typical, voxels, pose)
    agreement = np.exp(-(along**2 + across**2 / 4) / (2 * _NEAR_MM**2)) * cosines.clip(min=0) ** 4
    fit = (agreement * folding[used] * typical_folding[closest.astype(np.intp)]).sum()
    return pose, float(fit), float(agreement.sum())


def _views(points: Points, tilts: NDArray[np.float64]) -> Iterator[_View]:
    """Of the most folded places first."""
    if not len(points):
        return
    coarse = thinned(points, _COARSE_MM)
    places = thinned(coarse, 2 * _COARSE_MM)
    thickness = planes(coarse[nearest(coarse, places, _FOLD_NEIGHBOURS)[1]])[2]
    folding = thickness[nearest(places, places, 12)[1]].mean(axis=1)
    for _ in range(_PLACES):
        if folding.max() < _LEAST_FOLD_MM:
            return
        place = places[folding.argmax()]
        folding[np.linalg.norm(places - place, axis=1) < _PLACES_APART_MM] = 0
        normal = planes(coarse[nearest(coarse, place[None], _PLANE_NEIGHBOURS)[1]])[1][0]
        near = np.flatnonzero(((points - place) ** 2).sum(axis=1) < _VIEW_MM**2)
        for side, tilt in product((1, -1), tilts):
            turn = tilt @ facing(side * normal)
            pose = np.vstack([np.column_stack([turn, -turn @ place]), (0, 0, 0, 1)])
            yield _View(pose, near)


@cache
def _model() -> tuple[icp.Oriented, icp.Voxels, Values]:
    """Its folding is scaled so that a perfect copy would fit by 1."""
    surface = oriented(smoothed(model.height_map(), 0.7), 1)
    points, normals = np.split(surface.astype(np.float64), 2, axis=1)
    curvature, areas = bends(points, normals, round(_BEND_NEIGHBOURS * _SPACING_MM**2))
    folding = np.tanh(curvature / _FULL_BEND)
    return (
        surface,
        icp.closest_points(surface),
        folding / (folding**2 * areas)[model.outside(points, 1) < 1].sum(),
    )
