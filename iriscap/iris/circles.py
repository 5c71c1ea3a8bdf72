"""The circles of the pupil and of the limbus, from a guess at where the pupil is."""

from typing import NamedTuple

import cv2
import numpy as np

from iriscap.iris.edges import best_circle, rising_edges, without_glints
from iriscap.iris.fixed import LOG, UNIT, Disc, Ints, growing_ratios, ratios
from iriscap.iris.sampling import Pyramid, rim

_BARRED = -10_000

_PUPIL_RAYS = 32
_PUPIL_GROWTH = 25  # each stop lies 1/25 further out than the last
_PUPIL_STOPS = growing_ratios(0.55, 1 / _PUPIL_GROWTH, 32)
_PUPIL_BONUS = np.where((_PUPIL_STOPS > 0.72 * UNIT) & (_PUPIL_STOPS < 1.4 * UNIT), 0, _BARRED).astype(
    np.int32
)
_PUPIL_WEIGHTS = np.ones(_PUPIL_RAYS, np.int32)
_PUPIL_CAP = 500
_INTERIOR = ratios(0.3, 0.85, 4)
_DARKNESS = 6
_GLINT = 9

_LIMBUS_RAYS = 64
_LIMBUS_GROWTH = 50
_LIMBUS_STOPS = growing_ratios(1.12, 1 / _LIMBUS_GROWTH, 96)
_LIMBUS_CAP = 110
_LIMBUS_FLOOR = -40
_LIMBUS_WIDTH = 3
_LIMBUS_PULL = (5, 10)
# Lids hide the top of most irises and the bottom of many. From 9 o'clock round to 3, by ray:
_SIDE = [2, 2, 2, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
_BELOW = [2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0]
_LIMBUS_WEIGHTS = np.array([*_BELOW, 0, *_BELOW[:0:-1], *_SIDE, 0, *_SIDE[:0:-1]], np.int32)


class Fit(NamedTuple):
    score: int
    disc: Disc


def fit_pupil(pyramid: Pyramid, guess: Disc) -> Fit:
    """The circle within about a third of a guess that has the clearest rim, scored by rim and darkness."""
    spacing = guess.radius // 10
    rays = without_glints(LOG[pyramid.rays(guess, _PUPIL_RAYS, _PUPIL_STOPS, spacing)], _GLINT)
    edges = rising_edges(rays, 2, -_PUPIL_CAP // 4, _PUPIL_CAP)
    edge, *place = best_circle(edges, _PUPIL_WEIGHTS, _PUPIL_BONUS, 6, 0, 0)
    pupil = _disc_at(guess, _PUPIL_STOPS, _PUPIL_GROWTH, *place)
    return Fit(edge - int(LOG[interior(pyramid, pupil)]) // _DARKNESS, pupil)


def interior(pyramid: Pyramid, disc: Disc) -> int:
    """The median sample inside a disc."""
    samples = np.sort(pyramid.rays(disc, 16, _INTERIOR, disc.radius // 16), axis=None)
    return int(samples[len(samples) // 2])


def fit_limbus(pyramid: Pyramid, pupil: Disc, least: int, greatest: int) -> Fit:
    """The circle round a pupil, with a radius in the given range, where iris gives way to sclera."""
    rays = LOG[pyramid.rays(pupil, 2 * _LIMBUS_RAYS, _LIMBUS_STOPS, pupil.radius // 12)]
    rays = np.asarray(cv2.blur(rays, (1, 3))[::2]).copy()
    edges = rising_edges(rays, _LIMBUS_WIDTH, _LIMBUS_FLOOR, _LIMBUS_CAP)
    radii = _LIMBUS_STOPS.astype(np.int64) * pupil.radius // UNIT
    bonus = np.where((radii >= least) & (radii <= greatest), 0, _BARRED).astype(np.int32)
    score, *place = best_circle(edges, _LIMBUS_WEIGHTS, bonus, 7, *_LIMBUS_PULL)
    return Fit(score, _disc_at(pupil, _LIMBUS_STOPS, _LIMBUS_GROWTH, *place))


def iris_contrast(pyramid: Pyramid, pupil: Disc, iris: Disc) -> int:
    """How much brighter than the pupil the lower half of the iris is.

    A ring of glints has a fine rim and the pupil's edge for a limbus, but only more pupil in between.
    """
    spokes = pyramid.along(
        rim(pupil, 32, pupil.radius)[:17], rim(iris, 32, iris.radius)[:17], _INTERIOR, iris.radius // 32
    )
    level = np.sort(spokes, axis=None)[spokes.size // 3]
    return min(int(LOG[level] - LOG[interior(pyramid, pupil)]), _PUPIL_CAP) // 2


def _disc_at(origin: Disc, stops: Ints, growth: int, stop: int, dx: int, dy: int) -> Disc:
    radius = origin.radius * int(stops[stop]) // UNIT
    return Disc(origin.x + radius * dx // growth, origin.y + radius * dy // growth, radius)
