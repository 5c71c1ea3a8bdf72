"""The circles of the pupil and of the limbus, from a guess at where the pupil is."""

from typing import NamedTuple

import numpy as np

from iriscap.iris.edges import best_circle, ignore_outshining, rising_edges
from iriscap.iris.fixed import LOG, UNIT, Disc, Ints, Samples, growing_ratios, median, ratios
from iriscap.iris.sampling import Pyramid, rim
from iriscap.kernel import kernel

PUPIL_CAP = 500
LIMBUS_CAP = 170
"""The most that an edge can count, on the log scale. A rim that is clear all round scores this."""

_PUPIL_GROWTH = 25  # each stop lies 1/25 further out than the last
_PUPIL_STOPS = growing_ratios(0.55, 1 / _PUPIL_GROWTH, 32)
_LIMBUS_GROWTH = 50
_LIMBUS_STOPS = growing_ratios(1.16, 1 / _LIMBUS_GROWTH, 96)
_COLLARETTE = 10  # stops so near the pupil that an edge there is more often its frill than the limbus
_SLANT_SHARE = 4
_DARKEST_IRIS = 400
_DOUBTFUL_CAP = 70
_BROKEN_RIM = (150, 440)
_ACROSS = ratios(0.3, 0.85, 4)


def _by_direction(below: list[int], above: list[int]) -> Ints:
    """A weight for each ray, from those of the right half: from 3 o'clock down to 6, and up to 12."""
    return np.array([*below, *below[-2:0:-1], *above, *above[-2:0:-1]], np.int32)


# Lids hide the top of most irises and the bottom of many.
_PUPIL_WEIGHTS = _by_direction([4] * 9, [4] * 4 + [2] * 5)
LIMBUS_WEIGHTS = _by_direction([2] * 9 + [1] * 4 + [0] * 4, [2] * 3 + [1] * 3 + [0] * 11)
_LIMBUS_PULL = (15, 30)  # towards the pupil's centre: more in height, which side arcs say little about


class Fit(NamedTuple):
    score: int
    disc: Disc


def fit_pupil(pyramid: Pyramid, guess: Disc) -> Fit:
    """The clearest rim within about a third of a guess."""
    fit = _fit_rim(pyramid, guess, black=0)
    if not _BROKEN_RIM[0] < fit.score < _BROKEN_RIM[1]:
        return fit
    # Lashes over a pupil are nearly as dark as it is. They part from it once its own black is taken off.
    disc = _fit_rim(pyramid, fit.disc, black=interior(pyramid, fit.disc) * 9 // 10).disc
    return Fit(_fit_rim(pyramid, disc, black=0).score, disc)


def _fit_rim(pyramid: Pyramid, guess: Disc, black: int) -> Fit:
    rays = pyramid.rays(guess, len(_PUPIL_WEIGHTS), _PUPIL_STOPS, guess.radius // 10)
    edges = rising_edges(LOG.take(rays - np.int16(black), mode="clip"), 2, -PUPIL_CAP // 5, PUPIL_CAP)
    ignore_outshining(edges, rays, median(rays[: len(rays) // 2, -6]), 3)
    score, *place = best_circle(edges, _PUPIL_WEIGHTS, 7, 24, 6, 0, 0)
    return Fit(score, _disc_at(guess, _PUPIL_STOPS, _PUPIL_GROWTH, *place))


def fit_limbus(pyramid: Pyramid, pupil: Disc, least: int, greatest: int) -> Fit:
    """The circle round a pupil, with a radius in the given range, where iris gives way to sclera."""
    first, last = _LIMBUS_STOPS.searchsorted(
        [least * UNIT // pupil.radius, greatest * UNIT // pupil.radius]
    ).tolist()
    # Only the stops that such circles can touch are sampled.
    reach, width = 7, 3
    start = max(min(first, last) - reach - width, 0)
    stops = _LIMBUS_STOPS[start : last + reach + width]
    rays = _evened(pyramid.rays(pupil, 2 * len(LIMBUS_WEIGHTS), stops, pupil.radius // 12))
    edges = rising_edges(rays, width, -40, 1000)
    _keep_to_limbus(edges, rays, median(rays[: len(rays) // 2 + 1 : 2, 2:10]), width)
    edges[:, : max(_COLLARETTE - start, 0)] //= 2
    score, *place = best_circle(edges, LIMBUS_WEIGHTS, first - start, last - start, reach, *_LIMBUS_PULL)
    return Fit(score, _disc_at(pupil, stops, _LIMBUS_GROWTH, *place))


@kernel
def _evened(rays: Samples) -> Samples:
    """Every other ray on the log scale, blended with its neighbours to even out lashes and noise."""
    even = np.empty((len(rays) // 2, rays.shape[1]), np.int16)
    for ray in range(len(even)):
        before, here, after = rays[2 * ray - 1], rays[2 * ray], rays[2 * ray + 1]
        for stop in range(len(here)):
            even[ray, stop] = LOG[before[stop]] + 2 * LOG[here[stop]] + LOG[after[stop]] >> 2
    return even


@kernel
def _keep_to_limbus(edges: Samples, rays: Samples, iris: int, width: int) -> None:
    """Cap the edges, and discount those of lids, lashes and make-up.

    A limbus crosses a ray squarely, and what lies just inside it is not much darker than the `iris`.
    """
    for ray in range(len(rays)):
        before, inside, after = rays[ray - 1, width:], rays[ray], rays[(ray + 1) % len(rays), width:]
        rises = edges[ray, width:]
        for stop in range(len(rises)):
            rise = rises[stop] - abs(after[stop] - before[stop]) // _SLANT_SHARE
            from_iris = inside[stop] >= iris - _DARKEST_IRIS
            rises[stop] = min(max(rise, -40), LIMBUS_CAP if from_iris else _DOUBTFUL_CAP)


def interior(pyramid: Pyramid, disc: Disc) -> int:
    """The median sample inside a disc."""
    return median(pyramid.rays(disc, 16, _ACROSS, disc.radius // 16))


def lower_iris(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Samples:
    """Samples from beside and below the pupil, which are iris in almost any eye."""
    inner, outer = (rim(disc, 32, disc.radius)[:17] for disc in (pupil, iris))
    return pyramid.along(inner, outer, _ACROSS, iris.radius // 32)


def contrast(ring: Samples, black: int) -> int:
    """How much brighter than the pupil's `interior` two thirds of the `lower_iris` are, on the log scale."""
    return int(LOG[np.sort(ring, axis=None)[ring.size // 3]] - LOG[black])


def _disc_at(origin: Disc, stops: Ints, growth: int, stop: int, dx: int, dy: int) -> Disc:
    radius = origin.radius * int(stops[stop]) // UNIT
    return Disc(origin.x + radius * dx // growth, origin.y + radius * dy // growth, radius)
