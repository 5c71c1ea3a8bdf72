"""Max-line geometry: the angles at which edges cross the normals of the ear's longest chord."""

import cv2
import numpy as np

from iriscap.traits.ear.locate import normalised
from iriscap.traits.methods import Features
from iriscap.traits.photos import Floats
from iriscap.values import Grey

_BLUR_PX, _CANNY_LEVELS = 1.5, (30, 70)
_NORMALS = 20
_INNER = 6
"""How many inner crossings are kept on each normal."""
_TOLERANCE = np.radians(6)
_OUTER_LIMIT = 0.85
"""Two ears whose outer angles disagree by more than this are not compared further."""


def describe(cut_out: Grey) -> Floats:
    """A row for each normal: the two outermost angles at the line's centre, then the inner ones, or NaN."""
    angles = np.full((_NORMALS, 2 + _INNER), np.nan, np.float32)
    rows, columns = np.nonzero(_edges(normalised(cut_out)))
    if len(rows) < 3:
        return angles
    hull = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))[:, 0] @ np.array([1, 1j])
    ends = hull[list(np.unravel_index(abs(hull - hull[:, None]).argmax(), (len(hull), len(hull))))]
    top, bottom = ends[np.argsort(ends.imag)]
    # The max line becomes the real axis, from -1 at the lobe to 1 at the top.
    points = (columns + 1j * rows - (top + bottom) / 2) / ((top - bottom) / 2)
    pixel = 2 / abs(top - bottom)
    for row, foot in zip(angles, np.linspace(1, -1, _NORMALS + 2)[1:-1], strict=True):
        across = np.sort(points.imag[abs(points.real - foot) <= pixel / 2])
        crossings = np.arctan2(across[np.diff(across, prepend=-np.inf) > 2 * pixel], foot)
        if len(crossings):
            inner = crossings[1:-1][:_INNER]
            row[:2], row[2 : 2 + len(inner)] = crossings[[0, -1]], inner
    return angles


def compare(probes: Features, references: Features) -> Floats:
    """From 0 to 1. The outer angles come first, and the inner ones count only where those agree."""
    gallery = np.array(references)
    rows = []
    for probe in probes:
        outer = _disagreement(probe[:, :2], gallery[..., :2])
        inner = _disagreement(probe[:, 2:], gallery[..., 2:])
        rows.append((outer + np.where(outer <= _OUTER_LIMIT, inner, 1)) / 2)
    return np.array(rows, np.float32)


def _edges(cut_out: Grey) -> Grey:
    """Canny's edges within the oval that the ear was aligned to."""
    height, width = cut_out.shape
    smooth = cv2.GaussianBlur(cv2.equalizeHist(cut_out), (0, 0), _BLUR_PX)
    oval = np.zeros_like(cut_out)
    cv2.ellipse(oval, ((width / 2, height / 2), (1.1 * width, height), 0), (255,), -1)
    return np.asarray(cv2.Canny(smooth, *_CANNY_LEVELS, L2gradient=True), np.uint8) & oval


def _disagreement(probe: Floats, gallery: Floats) -> Floats:
    """The mean gap from each angle to the nearest on the other ear's same normal, in tolerances up to 1."""
    gaps = np.fmin(abs(probe[:, :, None] - gallery[:, :, None, :]) / _TOLERANCE, 1)
    in_probe, in_gallery = ~np.isnan(probe), ~np.isnan(gallery)
    agreement = ((1 - gaps.min(axis=3)) * in_probe + (1 - gaps.min(axis=2)) * in_gallery).sum(axis=(1, 2))
    disagreement: Floats = 1 - agreement / np.maximum(in_probe.sum() + in_gallery.sum(axis=(1, 2)), 1)
    return disagreement
