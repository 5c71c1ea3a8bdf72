"""From a file or an array to the ear in it, though neither its unit nor its camera may be known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from iriscap.formats.scans import DepthImage, Mesh, Points, read_scan
from iriscap.traits.ear.shape.cutout import Ear, Side, cut_out, side_of
from iriscap.traits.ear.shape.locate import locate
from iriscap.traits.ear.shape.scale import guessed_clouds
from iriscap.traits.ear.shape.search import Sighting
from iriscap.traits.ear.shape.surface import moved, sampled
from iriscap.traits.ear.shape.views import points_of
from iriscap.traits.photos import not_found

_FITS, _FITS_UNSCALED = (0.11, 0.18), (0.16, 0.25)
"""The least fit of an ear, and one after which the search ends."""
_LEAST_THOROUGH_FIT = 0.13
"""A longer search also finds a better fit in a nose."""
_UNITS_MM = (1.0, 1000.0, 10.0, 25.4, 0.1, 0.001)
"""The usual units, the commonest first."""
_EXTENTS_MM = (40, 1000)
"""From a small ear alone to a head with its shoulders."""
_ROOMS_MM = (1000, 6000)
"""A depth camera's cloud takes in the wall behind the head."""
_CAMERA_DISTANCES_MM, _RELIEFS_MM = (100, 1500), (1, 1000)
_OTHER_EAR, _EARS_APART_MM = 0.4, 70
"""A head's other ear has this share of the best fit. Unless a side is asked for, the left is taken."""
_SAMPLES_A_MM2 = 1.5
_LEAST_POINTS = 400


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a scan. See the method's options."""

    unit_mm: float | None = None
    pixel_mm: float | None = None
    focal_px: float | None = None
    side: Side | None = None


def find_ear(source: Any, hints: Hints = Hints()) -> Ear:
    scan = read_scan(source)
    readings: Iterator[Mesh]
    if isinstance(scan, DepthImage) and not (hints.pixel_mm or hints.focal_px):
        readings, measured, (least, sure) = map(Mesh, guessed_clouds(scan)), False, _FITS_UNSCALED
    else:
        readings, measured, (least, sure) = _in_millimetres(scan, hints), True, _FITS
    best, mesh, sightings = 0.0, None, []
    for candidate in readings:
        found = locate(sampled(candidate, _SAMPLES_A_MM2))
        if found and found[0].fit > best:
            best, mesh, sightings = found[0].fit, candidate, found
        if best >= sure:
            break
    if mesh is not None and measured and best < sure:  # Without a scale, it would find ears in anything.
        found = locate(sampled(mesh, _SAMPLES_A_MM2), thorough=True)
        if found[0].fit >= _LEAST_THOROUGH_FIT:
            best, sightings = found[0].fit, found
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


def _in_millimetres(scan: Mesh | DepthImage, hints: Hints) -> Iterator[Mesh]:
    """The scan by each unit that it may have, the likeliest first."""
    for unit in [hints.unit_mm] if hints.unit_mm else _likely_units(scan, hints):
        if isinstance(scan, Mesh):
            yield Mesh(unit * scan.vertices, scan.faces)
        else:
            yield Mesh(_unprojected(unit * scan.depths, hints))


def _likely_units(scan: Mesh | DepthImage, hints: Hints) -> list[float]:
    def giving(length: float, span_mm: tuple[int, int]) -> list[float]:
        return [unit for unit in _UNITS_MM if span_mm[0] <= unit * length < span_mm[1]]

    if isinstance(scan, DepthImage):
        nearest, middle = np.nanpercentile(scan.depths, (1, 50))
        return (
            giving(nearest, _CAMERA_DISTANCES_MM) if hints.focal_px else giving(middle - nearest, _RELIEFS_MM)
        )
    low, high = np.percentile(scan.vertices[:: len(scan.vertices) // 10**5 + 1], (1, 99), axis=0)
    extent = (high - low).max()
    return giving(extent, _EXTENTS_MM) + ([] if len(scan.faces) else giving(extent, _ROOMS_MM))


def _unprojected(depths: Points, hints: Hints) -> Points:
    """Rows run down, and depths away from the camera."""
    points = points_of(depths.astype(np.float32), 1)
    points[:, :2] *= hints.pixel_mm or points[:, 2:] / (hints.focal_px or 1)
    return points
