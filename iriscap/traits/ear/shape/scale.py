"""A depth image that says nothing of its scale. Only the model of an ear can give one."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.formats.scans import DepthImage, Points
from iriscap.traits.ear.shape import model, search
from iriscap.traits.ear.shape.surface import moved
from iriscap.traits.ear.shape.views import facing, heights, points_of, smoothed
from iriscap.traits.photos import Floats

_PICTURES_MM = ((60, 90, 135), (200, 300, 450))
"""What the shorter side of the image may cover. The wide ones take ten times as long, so they come last."""
_COARSEST_MM = 2.0
_CHANCE = 0.1
"""A wider picture has more places that fit by chance."""
_GUESSES = 3
_GREATEST_ASPECT = 4
_LAYERS_APART = 0.4
"""Of the whole range of depths."""
_MARGIN_MM = 30
_LEAST_KNOWN = 0.3
"""Of the pixels in a cell."""


def guessed_clouds(image: DepthImage) -> Iterator[Points]:
    """Millimetres around what may be an ear, the likeliest first. Great values may be near or far."""
    if max(image.depths.shape) > _GREATEST_ASPECT * min(image.depths.shape):
        raise BadInput("the depth image is too narrow to find its scale: give pixel_mm or focal_px")
    upright = _without_background(image.depths[::-1].astype(np.float32))
    for spans_mm in _PICTURES_MM:
        yield from _guessed(upright, spans_mm)


def _without_background(depths: Floats) -> Floats:
    """The drop from a head to the wall would drown the ear. Of two layers, the flatter is the wall."""
    levels = np.nanpercentile(depths, np.arange(1, 100))
    step = np.diff(levels).argmax()
    if levels[step + 1] - levels[step] < _LAYERS_APART * np.ptp(levels):
        return depths
    beyond = depths > (levels[step] + levels[step + 1]) / 2
    layers = np.where(beyond, np.nan, depths), np.where(beyond, depths, np.nan)
    return max(layers, key=_relief).astype(np.float32)


def _relief(layer: Floats) -> float:
    """What is left of its spread without a plane, so that a slanting wall has none."""
    points = points_of(layer[::4, ::4], 1)
    plane = np.column_stack([points[:, :2], np.ones(len(points))])
    rest = points[:, 2] - plane @ np.linalg.lstsq(plane, points[:, 2], rcond=None)[0]
    return float(np.abs(rest).sum() / max(len(rest), 1))


def _guessed(upright: Floats, spans_mm: tuple[int, ...]) -> Iterator[Points]:
    guesses = []
    for span_mm, sign in product(spans_mm, (-1, 1)):
        if (pixel_mm := span_mm / min(upright.shape)) > _COARSEST_MM:
            break
        picture = sign * _resampled(upright, pixel_mm / search.CELL_MM)
        guesses += [
            (each.fit - _CHANCE * np.log(span_mm), each, pixel_mm, sign)
            for each in search.sightings(picture, 1)
        ]
    for _, sighting, pixel_mm, sign in sorted(guesses, key=lambda each: -each[0])[:_GUESSES]:
        points = moved(points_of(sign * upright, pixel_mm), sighting.pose)
        points = _levelled(points[model.outside(points, _MARGIN_MM) < 1])
        points[:, 0] *= np.sign(np.linalg.det(sighting.pose))  # A right ear stays one.
        yield points


def _resampled(height_map: Floats, factor: float) -> Floats:
    known = np.isfinite(height_map)
    sums, weights = (
        cv2.resize(each, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        for each in (np.nan_to_num(height_map), known.astype(np.float32))
    )
    return np.where(weights > _LEAST_KNOWN, sums / weights.clip(min=_LEAST_KNOWN), np.nan).astype(np.float32)


def _levelled(points: Points) -> Points:
    """With heights of any unit and slope made like the model's."""
    seen, expected = smoothed(heights(points, 1, model.SHAPE), 1).ravel(), points_of(model.height_map(), 1)
    used = np.isfinite(seen) & (model.outside(expected, -3) < 1)
    plane = np.column_stack([expected[used, :2], np.ones(used.sum())])
    both = np.column_stack([seen[used], expected[used, 2]])
    slopes = np.linalg.lstsq(plane, both, rcond=None)[0]
    spreads = np.median(np.abs(both - plane @ slopes), axis=0) if used.any() else np.ones(2)
    gain = spreads[1] / max(spreads[0], 1e-12)
    across, up, lift = slopes[:, 1] - gain * slopes[:, 0]
    return np.asarray((points * (1, 1, gain) + np.array([0, 0, lift])) @ facing(np.array([across, up, 1])).T)
