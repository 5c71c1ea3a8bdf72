"""From a file or an array to the ear in it, though neither its unit nor its camera may be known."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np

from iriscap.formats.scans import DepthImage, Mesh, Points, read_scan
from iriscap.traits.ear.shape import model, search
from iriscap.traits.ear.shape.cutout import Ear, Side, cut_out, side_of
from iriscap.traits.ear.shape.locate import locate
from iriscap.traits.ear.shape.search import Sighting
from iriscap.traits.ear.shape.surface import moved, sampled
from iriscap.traits.ear.shape.views import facing, heights, points_of, smoothed
from iriscap.traits.photos import Floats, not_found

_FITS, _FITS_UNSCALED = (0.11, 0.18), (0.16, 0.25)
"""The least fit of an ear, and one after which no other unit or scale is tried."""
_UNITS_MM = (1.0, 1000.0, 10.0, 25.4, 0.1, 0.001)
"""The usual units, the commonest first."""
_EXTENTS_MM = (40, 1000)
"""From a small ear alone to a head with its shoulders."""
_CAMERA_DISTANCES_MM = (100, 1500)
_OTHER_EAR, _EARS_APART_MM = 0.4, 70
"""A head's other ear has this share of the best fit. Unless a side is asked for, the left is taken."""
_SAMPLES_A_MM2 = 1.5
_LEAST_POINTS = 400
_PICTURES_MM = 60 * 1.5 ** np.arange(6)
"""What the shorter side of a depth image of unknown scale may cover. The search tries the sizes between."""
_COARSEST_MM = 2.0
_CHANCE = 0.1
"""A wider picture has more places that fit by chance."""
_GUESSES = 4


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a scan. See the method's options."""

    unit_mm: float | None = None
    pixel_mm: float | None = None
    focal_px: float | None = None
    side: Side | None = None


def find_ear(source: Any, hints: Hints = Hints()) -> Ear:
    scan = read_scan(source)
    if isinstance(scan, DepthImage) and not (hints.pixel_mm or hints.focal_px):
        readings, measured, (least, sure) = _unscaled(scan), False, _FITS_UNSCALED
    else:
        readings, measured, (least, sure) = _scaled(scan, hints), True, _FITS
    best, mesh, sightings = 0.0, None, []
    for candidate, found in readings:
        if found and found[0].fit > best:
            best, mesh, sightings = found[0].fit, candidate, found
        if best >= sure:
            break
    if mesh is None or best < least:
        raise not_found(source, f"no ear was found in the scan (fit: {best:.2f}, limit {least})")
    ears = _by_side([each for each in sightings if each.fit >= max(least, _OTHER_EAR * best)])
    if hints.side and hints.side not in ears:
        raise not_found(source, f"the scan shows no {hints.side} ear")
    ear = cut_out(mesh, ears[hints.side or min(ears)], measured)
    if len(ear.surface) < _LEAST_POINTS:
        raise not_found(
            source, f"the scan has {len(ear.surface)} points on the ear, and needs {_LEAST_POINTS}"
        )
    return ear


def _by_side(sightings: list[Sighting]) -> dict[Side, Sighting]:
    """The best, and a head's other ear. A sighting near the best is only a second reading of it."""
    middle = np.linalg.inv(sightings[0].pose)[None, :3, 3]
    elsewhere = [each for each in sightings if np.linalg.norm(moved(middle, each.pose)) > _EARS_APART_MM]
    return {side_of(each): each for each in (*elsewhere[:1], sightings[0])}


def _scaled(scan: Mesh | DepthImage, hints: Hints) -> Iterator[tuple[Mesh, list[Sighting]]]:
    """The scan in millimetres, and the ears in it, for each unit that is likely."""
    for unit in (
        (hints.unit_mm,) if hints.unit_mm else filter(lambda each: _is_likely(scan, hints, each), _UNITS_MM)
    ):
        mesh = (
            Mesh(unit * scan.vertices, scan.faces)
            if isinstance(scan, Mesh)
            else _cloud(_unprojected(unit * scan.depths, hints))
        )
        yield mesh, locate(sampled(mesh, _SAMPLES_A_MM2))


def _is_likely(scan: Mesh | DepthImage, hints: Hints, unit_mm: float) -> bool:
    if isinstance(scan, Mesh):
        low, high = np.percentile(scan.vertices[:: len(scan.vertices) // 10**5 + 1], (1, 99), axis=0)
        return bool(_EXTENTS_MM[0] < unit_mm * (high - low).max() < _EXTENTS_MM[1])
    nearest, middle = unit_mm * np.nanpercentile(scan.depths, (1, 50))
    if hints.focal_px:
        return bool(_CAMERA_DISTANCES_MM[0] < nearest < _CAMERA_DISTANCES_MM[1])
    return bool(1 < middle - nearest < _EXTENTS_MM[1])


def _unprojected(depths: Points, hints: Hints) -> Points:
    """Rows run down, and depths away from the camera."""
    points = points_of(depths.astype(np.float32), 1)
    points[:, :2] *= hints.pixel_mm or points[:, 2:] / (hints.focal_px or 1)
    return points


def _unscaled(image: DepthImage) -> Iterator[tuple[Mesh, list[Sighting]]]:
    """Only the model can give the scale, and say whether great values are near or far."""
    upright = image.depths[::-1].astype(np.float32)
    guesses = []
    for span_mm, sign in product(_PICTURES_MM, (-1, 1)):
        if (pixel_mm := span_mm / min(upright.shape)) > _COARSEST_MM:
            break
        picture = sign * _resampled(upright, pixel_mm / search.CELL_MM)
        guesses += [
            (each.fit - _CHANCE * np.log(span_mm), each, pixel_mm, sign)
            for each in search.sightings(picture, 1)
        ]
    for _, sighting, pixel_mm, sign in sorted(guesses, key=lambda each: -each[0])[:_GUESSES]:
        points = moved(points_of(sign * upright, pixel_mm), sighting.pose)
        points = _levelled(points[model.outside(points, 30) < 1])
        points[:, 0] *= np.sign(np.linalg.det(sighting.pose))  # A right ear stays one.
        yield _cloud(points), locate(points)


def _resampled(height_map: Floats, factor: float) -> Floats:
    known = np.isfinite(height_map)
    sums, weights = (
        cv2.resize(each, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        for each in (np.nan_to_num(height_map), known.astype(np.float32))
    )
    return np.where(weights > 0.3, sums / weights.clip(min=0.3), np.nan).astype(np.float32)


def _levelled(points: Points) -> Points:
    """With heights of any unit and slope made like the model's."""
    seen, expected = smoothed(heights(points, 1, model.SHAPE), 1).ravel(), points_of(model.height_map(), 1)
    used = np.isfinite(seen) & (model.outside(expected, -3) < 1)
    plane = np.column_stack([expected[used, :2], np.ones(used.sum())])
    both = np.column_stack([seen[used], expected[used, 2]])
    slopes = np.linalg.lstsq(plane, both, rcond=None)[0]
    spreads = np.median(np.abs(both - plane @ slopes), axis=0) if used.any() else np.ones(2)
    points = points * (1, 1, gain := spreads[1] / max(spreads[0], 1e-12))
    (across, up, lift) = slopes[:, 1] - gain * slopes[:, 0]
    return np.asarray((points + np.array([0, 0, lift])) @ facing(np.array([across, up, 1])).T)


def _cloud(points: Points) -> Mesh:
    return Mesh(points, np.empty((0, 3), np.intp))
