"""Find ears with a linear head on DINOv2's patches: a look at the whole picture, then at each candidate.

The head was fitted to rendered heads alone, by tools/fit_ear_model.py. The constants were chosen on half of
the pictures of AWE and AMI, with tools/measure_learned.py.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.traits.ear.learned.backbone import PATCH_PX, Backbone, joined
from iriscap.traits.ear.learned.patches import COLUMNS, ROWS
from iriscap.traits.photos import Floats, Photo, not_found, read_photo, resized, warped
from iriscap.values import ImageSource

CUT_OUT = (COLUMNS * PATCH_PX, ROWS * PATCH_PX)
STRIP, _STRIP_ASPECT = (CUT_OUT[0] // 2, CUT_OUT[1]), 3.25
"""The cut-out of a picture that is this many times as tall as wide, and so lacks the front of the ear."""
_BLOCKS = (10, 12)
_SCENE_PATCHES, CLOSE_PATCHES = 768, 120
_GREATEST_ENLARGEMENT = 1.5
"""Of a whole picture, in the search for candidates."""
_WORKING_HEIGHT_PX, _LEAST_SIDE_PX = 1600, 12
_CANDIDATE_EDGE, _CANDIDATE_PEAK, _MOST_CANDIDATES = 0.15, 0.2, 16
"""Of the head's probability."""
_EDGE_SHARE = 0.37
"""An ear ends where the probability has fallen to this share of its peak."""
_SURROUND, _LEAST_BREADTH = 1.9, 0.65
"""The window of a close look, in sizes of the candidate, and its least width for its height."""
_FULL_WINDOW = 0.75
_SURE_PATCHES, _SCENE_WEIGHT, _LEAST_CONFIDENCE = 8, 0.3, 0.6
"""Confidence is the mean probability of this many patches, mixed with this share of the first look's peak."""
_LEAST_EAR_PATCHES = 20
"""With fewer, an ear needs a closer look before it can be cut out."""
_FRAME_DEVIATIONS = (5.06, 4.83)
"""The cut-out's width and height, in standard deviations of the ear's area."""
_FINE = 8
"""Cells to a patch, for a box."""


class Box(NamedTuple):
    """The upright rectangle around an ear, in pixels from the picture's top left corner."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Look:
    """What the head makes of a window of a picture."""

    features: Floats
    ear: Floats
    """For each patch, the probability that it shows an ear."""
    corner: NDArray[np.float64]
    patch_px: NDArray[np.float64]
    """The window's top left corner, and a patch's width and height, in the picture."""

    def regions(self, least: float) -> list[Floats]:
        """`ear` within each connected region above a level, and 0 outside it. The heaviest comes first."""
        count, labels = cv2.connectedComponents((self.ear >= least).astype(np.uint8))
        regions = [self.ear * (labels == label) for label in range(1, count)]
        return sorted(regions, key=lambda region: -region.sum())

    def box(self, region: Floats) -> NDArray[np.float64]:
        """Left, top, right and bottom."""
        near = self.ear * cv2.dilate((region > 0).astype(np.uint8), np.ones((3, 3), np.uint8))
        fine = cv2.resize(near, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_CUBIC)
        x, y, width, height = cv2.boundingRect((fine >= _EDGE_SHARE * fine.max()).astype(np.uint8))
        return np.ravel(self.corner + np.array([[x, y], [x + width, y + height]]) * self.patch_px / _FINE)


@dataclass(frozen=True)
class Sighting:
    """The chief ear of a close look."""

    edges: NDArray[np.float64]
    confidence: float
    patches: int
    frame: NDArray[np.float64]
    """From the pixels of a `CUT_OUT` to the picture's. It stands the ear upright, and mirrors a right one."""


@dataclass(frozen=True)
class Head:
    ear: Floats
    """Weights from a patch's features to the log odds of an ear, and last a bias."""
    side: Floats
    """Weights that give more than 0 on a left ear, and last a bias."""


def features(backbone: Backbone, photo: Photo, patches: float) -> Floats:
    """Of a whole picture, in about this many square patches."""
    aspect = photo.shape[0] / photo.shape[1]
    across = int(np.clip(round((patches / aspect) ** 0.5), 1, patches))
    maps = backbone(photo, (across, int(np.clip(round((patches * aspect) ** 0.5), 1, patches))))
    return joined([maps[block] for block in _BLOCKS])


@dataclass(frozen=True)
class Detector:
    backbone: Backbone
    head: Head

    def detect(self, photo: Photo) -> list[Box]:
        size = np.tile(photo.shape[1::-1], 2)
        edges = (np.rint(each.edges.clip(0, size)).astype(int).tolist() for each in self.search(photo))
        return [Box(x, y, right - x, bottom - y) for x, y, right, bottom in edges if right > x and bottom > y]

    def cut_out(self, source: ImageSource) -> Photo:
        """The surest ear. A close-up takes only one look."""
        photo = read_photo(source, _WORKING_HEIGHT_PX, _LEAST_SIDE_PX)
        best = self.sight(self.look(photo, CLOSE_PATCHES))
        if best.confidence < _LEAST_CONFIDENCE or best.patches < _LEAST_EAR_PATCHES:
            if not (found := self.search(photo)):
                raise not_found(source, "no ear was found")
            best = found[0]
        ear = warped(photo, best.frame, CUT_OUT)
        return resized(ear, STRIP) if photo.shape[0] >= _STRIP_ASPECT * photo.shape[1] else ear

    def search(self, photo: Photo) -> list[Sighting]:
        """Every ear, the surest first."""
        area_patches = photo.shape[0] * photo.shape[1] * (_GREATEST_ENLARGEMENT / PATCH_PX) ** 2
        scene = self.look(photo, np.clip(area_patches, CLOSE_PATCHES, _SCENE_PATCHES))
        candidates = [each for each in scene.regions(_CANDIDATE_EDGE) if each.max() >= _CANDIDATE_PEAK]
        candidates.sort(key=lambda region: -region.max())
        sightings = [self._closer(photo, scene, each) for each in candidates[:_MOST_CANDIDATES]]
        kept: list[Sighting] = []
        for each in sorted(sightings, key=lambda each: -each.confidence):
            if each.confidence >= _LEAST_CONFIDENCE and not any(_overlap(each, other) for other in kept):
                kept.append(each)
        return kept

    def look(self, photo: Photo, patches: float, window: NDArray[np.float64] | None = None) -> Look:
        """`window` is a corner and a size. It may reach past the picture."""
        corner, size = np.array([(0, 0), photo.shape[1::-1]], float) if window is None else window
        if window is not None:
            step = (size.prod() / patches) ** 0.5 / PATCH_PX
            matrix = np.c_[step * np.eye(2), corner + (step - 1) / 2]
            photo = warped(photo, matrix, tuple(np.rint(size / step).astype(int)))
        grid = features(self.backbone, photo, patches)
        ear = 1 / (1 + np.exp(-_linear(grid, self.head.ear)))
        return Look(grid, ear, corner, size / ear.shape[::-1])

    def sight(self, look: Look) -> Sighting:
        edge = _EDGE_SHARE * float(look.ear.max())
        region = look.regions(edge)[0]
        weights = region[region > 0] - edge + 1e-6
        points = look.corner + (np.argwhere(region)[:, ::-1] + 0.5) * look.patch_px - 0.5
        mean = np.average(look.features[region > 0], 0, weights)
        covariance = np.cov(points.T, aweights=weights, ddof=0) + np.diag(look.patch_px**2) / 100
        frame = _frame(
            np.average(points, 0, weights), covariance, left=bool(_linear(mean, self.head.side) > 0)
        )
        confidence = float(np.sort(region, axis=None)[-_SURE_PATCHES:].mean())
        return Sighting(look.box(region), confidence, len(points), frame)

    def _closer(self, photo: Photo, scene: Look, candidate: Floats) -> Sighting:
        edges = scene.box(candidate)
        for _ in range(2):  # The candidate may be only a part of an ear, which then runs out of the window.
            width, height = edges[2:] - edges[:2]
            size = _SURROUND * np.array([max(width, _LEAST_BREADTH * height), max(width, height)])
            seen = self.sight(
                self.look(photo, CLOSE_PATCHES, np.array([(edges[:2] + edges[2:] - size) / 2, size]))
            )
            edges = seen.edges
            if seen.confidence < _LEAST_CONFIDENCE or np.all(edges[2:] - edges[:2] < _FULL_WINDOW * size):
                break
        return replace(seen, confidence=seen.confidence + _SCENE_WEIGHT * (candidate.max() - seen.confidence))


def _linear(values: Floats, weights: Floats) -> Floats:
    return cast(Floats, values @ weights[:-1] + weights[-1])


def _frame(
    centre: NDArray[np.float64], covariance: NDArray[np.float64], *, left: bool
) -> NDArray[np.float64]:
    """The ear's own axes, each scaled to fill the cut-out, which undoes most of a turn of the head."""
    variances, axes = np.linalg.eigh(covariance)
    down = axes[:, 1] * np.copysign(1, axes[1, 1])
    back = np.array([down[1], -down[0]]) * (1 if left else -1)
    steps = np.c_[back, down] * np.sqrt(variances) * _FRAME_DEVIATIONS / CUT_OUT
    return np.asarray(np.c_[steps, centre - steps @ np.subtract(CUT_OUT, 1) / 2])


def _overlap(first: Sighting, second: Sighting) -> bool:
    """Whether the centre of either lies within the other."""

    def within(inner: NDArray[np.float64], outer: NDArray[np.float64]) -> bool:
        centre = (inner[:2] + inner[2:]) / 2
        return bool(np.all((outer[:2] <= centre) & (centre <= outer[2:])))

    return within(first.edges, second.edges) or within(second.edges, first.edges)
