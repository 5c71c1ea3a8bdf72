"""The circles of pupil and limbus, by the integro-differential operator: where radial edges add up most.

Edges are on the log scale, and lengths along a ray count in its stops. The constants were chosen on the CASIA
and MMU sets.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from iriscap.iris.fixed import (
    COS,
    GREY,
    LOG,
    PIXEL,
    SIN,
    TURN,
    UNIT,
    UNIT_BITS,
    Disc,
    Ints,
    Samples,
    logarithms,
    median,
)
from iriscap.iris.sampling import Pyramid
from iriscap.iris.tone import pupil_black
from iriscap.kernel import helper, kernel


def _growing_stops(first: float, growth: int, count: int) -> Ints:
    """Ratios of a radius, each 1/growth more than the one before."""
    return np.array([round(UNIT * first * (1 + 1 / growth) ** i) for i in range(count)], np.int32)


def _by_direction(below: list[int], above: list[int]) -> Ints:
    """A weight for each ray, from those of the right half: from 3 o'clock down to 6, and up to 12."""
    return np.array([*below, *below[-2:0:-1], *above, *above[-2:0:-1]], np.int32)


# Lids hide the top of most irises and the bottom of many.
_PUPIL_WEIGHTS = _by_direction([4] * 9, [4] * 4 + [2] * 5)
LIMBUS_WEIGHTS = _by_direction([2] * 9 + [1] * 4 + [0] * 4, [2] * 3 + [1] * 3 + [0] * 11)

_PUPIL_GROWTH, _LIMBUS_GROWTH = 25, 50
_PUPIL_STOPS = _growing_stops(0.55, _PUPIL_GROWTH, 32)
_LIMBUS_STOPS = _growing_stops(1.16, _LIMBUS_GROWTH, 96)
_PUPIL_RADII = (7, 24)  # stops: from 0.72 to 1.36 times the guess
_PUPIL_REACH, _LIMBUS_REACH = 6, 7  # stops by which a circle may be off centre
_PUPIL_WIDTH, _LIMBUS_WIDTH = 2, 3  # stops each side of an edge that are compared
_LIMBUS_PULL = (15, 30)  # towards the pupil's centre: more in height, which side arcs say little about

# The least and the most that an edge counts, so that a whole faint circle beats one strong arc.
_PUPIL_FLOOR, _PUPIL_CAP = -100, 500
_LIMBUS_FLOOR, _LIMBUS_CAP = -40, 170
_BROKEN_RIM = (150, 440)  # the scores of a pupil that lashes partly hide
_WHOLE_RIM = 480
_TALL = 3  # stops by which a pupil departs from round at 38 degrees aside
_OVAL_LEAD = 50  # that an oval needs over a circle
_COLLARETTE = 10  # stops so near the pupil that an edge there is more often its frill than the limbus
_EYELINER, _EYELINER_CAP = 400, 70  # how much darker than the iris it is, and the most that its edge counts
_MIRRORED = 85  # per cent that an edge counts again, for the side of the iris that is out of the image
_BRIGHTEST_IRIS = 145  # per cent of its median


class Fit(NamedTuple):
    score: int
    disc: Disc


def fit_pupil(pyramid: Pyramid, guess: Disc) -> Fit:
    """The clearest rim within about a third of a guess."""
    fit = _fit_rim(pyramid, guess, black=0)
    if not _BROKEN_RIM[0] < fit.score < _BROKEN_RIM[1]:
        return fit
    # Lashes over a pupil are nearly as dark as it is. They part from it once its own black is taken off.
    disc = _fit_rim(pyramid, fit.disc, black=pupil_black(pyramid, fit.disc) * 9 // 10).disc
    return Fit(_fit_rim(pyramid, disc, black=0).score, disc)


def _fit_rim(pyramid: Pyramid, guess: Disc, black: int) -> Fit:
    rays = pyramid.rays(guess, len(_PUPIL_WEIGHTS), _PUPIL_STOPS, guess.radius // 10)
    tones = logarithms(rays, black)
    edges = rising_edges(tones, _PUPIL_WIDTH, _PUPIL_FLOOR, _PUPIL_CAP)
    ignore_outshining(edges, rays, median(rays[: len(rays) // 2, -6]), _PUPIL_WIDTH + 1)
    score, *place = _best_circle(edges, _PUPIL_WEIGHTS, *_PUPIL_RADII, _PUPIL_REACH, 0, 0, 0)
    if score < _WHOLE_RIM:
        # Seen from the side a pupil is a tall oval, and a circle fits only one end of it.
        as_oval, *there = _best_circle(edges, _PUPIL_WEIGHTS, *_PUPIL_RADII, _PUPIL_REACH, 0, 0, _TALL)
        if as_oval > score + _OVAL_LEAD:
            score, place = as_oval, there
    return Fit(score, _disc_at(guess, _PUPIL_STOPS, _PUPIL_GROWTH, *place))


def fit_limbus(pyramid: Pyramid, pupil: Disc, least: int, greatest: int) -> Fit:
    """The circle round a pupil, with a radius in the given range, where iris gives way to sclera."""
    first, last = (bisect_left(_LIMBUS_STOPS.data, r * UNIT // pupil.radius) for r in (least, greatest))
    # Only the stops that such circles can touch are sampled.
    start = max(min(first, last) - _LIMBUS_REACH - _LIMBUS_WIDTH, 0)
    stops = _LIMBUS_STOPS[start : last + _LIMBUS_REACH + _LIMBUS_WIDTH]
    rays = _evened(pyramid.rays(pupil, 2 * len(LIMBUS_WEIGHTS), stops, pupil.radius // 12))
    iris = median(rays[: len(rays) // 2 + 1 : 2, 2:_COLLARETTE])
    edges = _limbus_edges(rays, iris, max(_COLLARETTE - start, 0))
    _mirror_past_sides(edges, stops, pupil.x, pupil.radius, pyramid.level(0).shape[1] * PIXEL)
    score, *at = _best_circle(
        edges, LIMBUS_WEIGHTS, first - start, last - start, _LIMBUS_REACH, *_LIMBUS_PULL, 0
    )
    return Fit(score, _disc_at(pupil, stops, _LIMBUS_GROWTH, *at))


def _disc_at(origin: Disc, stops: Ints, growth: int, stop: int, dx: int, dy: int) -> Disc:
    radius = origin.radius * int(stops[stop]) // UNIT
    return Disc(origin.x + radius * dx // growth, origin.y + radius * dy // growth, radius)


@kernel
def ignore_outshining(edges: Samples, rays: Samples, iris: int, reach: int) -> None:
    """Wipe the edges within `reach` stops of something too bright to be iris: a glint or a lid."""
    limit = min(iris * _BRIGHTEST_IRIS // 100, (iris + 256 * GREY) // 2)
    for ray in range(len(rays)):
        for stop in range(rays.shape[1]):
            if rays[ray, stop] > limit:
                edges[ray, max(stop - reach, 0) : stop + reach + 1] = 0


@kernel
def rising_edges(rays: Samples, width: int, floor: int, cap: int) -> Samples:
    """How much brighter the `width` samples beyond each stop are than those before it, within limits."""
    flat = rays.ravel()
    rise = np.zeros(rays.size - 2 * width, np.int32)
    for k in range(1, width + 1):
        beyond, before = flat[width + k :], flat[width - k :]
        for i in range(len(rise)):
            rise[i] += beyond[i] - before[i]
    edges = np.empty_like(rays)
    inner, share = edges.ravel()[width:], UNIT // width
    for i in range(len(rise)):
        inner[i] = min(max(rise[i] * share >> UNIT_BITS, floor), cap)
    # All the rays were read as one, so the stops at their ends saw a neighbour's samples.
    edges[:, :width] = 0
    edges[:, -width:] = 0
    return edges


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
def _limbus_edges(rays: Samples, iris: int, collarette: int) -> Samples:
    """Rising edges, less those of lids, lashes and make-up, which slant or rise from near black."""
    edges = rising_edges(rays, _LIMBUS_WIDTH, _LIMBUS_FLOOR, 1000)
    for ray in range(len(rays)):
        before, after = rays[ray - 1, _LIMBUS_WIDTH:], rays[(ray + 1) % len(rays), _LIMBUS_WIDTH:]
        inside, rises = rays[ray], edges[ray, _LIMBUS_WIDTH:]
        for stop in range(len(rises)):
            rise = max(rises[stop] - abs(after[stop] - before[stop]) // 4, _LIMBUS_FLOOR)
            rises[stop] = min(rise, _LIMBUS_CAP if inside[stop] >= iris - _EYELINER else _EYELINER_CAP)
        for stop in range(min(collarette, rays.shape[1])):
            edges[ray, stop] >>= 1
    return edges


@kernel
def _mirror_past_sides(edges: Samples, stops: Ints, x: int, radius: int, width: int) -> None:
    """Where a ray has left the image, its mirror image stands in. Else a whole frill beats half a limbus."""
    rays = len(edges)
    for ray in range(rays):
        across = radius * COS[ray * TURN // rays] >> UNIT_BITS
        for stop in range(len(stops) - 1, -1, -1):
            reach = across * stops[stop] >> UNIT_BITS
            if 0 <= x + reach < width:
                break
            if 0 <= x - reach < width:
                edges[ray, stop] = edges[(rays // 2 - ray) % rays, stop] * _MIRRORED // 100


@kernel
def _best_circle(
    edges: Samples, weights: Ints, first: int, last: int, reach: int, pull_x: int, pull_y: int, tall: int
) -> tuple[int, int, int, int]:
    """The mean edge, stop and offset of the best circle with a stop in range(first, last), or zeros.

    The stops of the rays grow by a constant ratio, so a circle that is off centre by (dx, dy) stops
    crosses each ray dx cos + dy sin stops from its radius, whatever that radius is. An offset is at most
    `reach`, and costs its square times the pull, in sixteenths. `tall` makes it an oval, so many
    stops higher and so many narrower.
    """
    rays, stops = edges.shape
    margin = reach + tall
    padded = np.zeros((rays, stops + 2 * margin), np.int32)
    counted, count, weight = np.empty(rays, np.int32), 0, 0
    for ray in range(rays):
        counted[count] = ray
        count, weight = count + (weights[ray] > 0), weight + weights[ray]
        for stop in range(stops):
            padded[ray, stop + margin] = edges[ray, stop] * weights[ray]
    starts, total = np.empty(count, np.int32), np.empty(max(last - first, 0), np.int32)
    most = at = x = y = 0
    # Every other offset first, then the neighbours of the best.
    for stride, span in ((2, reach // 2 * 2), (1, 1)):
        across, down = range(x - span, x + span + 1, stride), range(y - span, y + span + 1, stride)
        for dy in down:
            for dx in across:
                if dx * dx + dy * dy > reach * reach:
                    continue
                for k in range(count):
                    angle = counted[k] * (TURN // rays)
                    beyond = dx * COS[angle] + dy * SIN[angle] - tall * COS[2 * angle % TURN]
                    starts[k] = first + margin + (beyond + UNIT // 2 >> UNIT_BITS)
                score, place = strongest(padded, counted[:count], starts, total)
                score -= (pull_x * dx * dx + pull_y * dy * dy) * weight // 16
                if score > most:
                    most, at, x, y = score, first + place, dx, dy
    return most // weight, at, x, y


@helper
def strongest(evidence: Ints, rows: Ints, starts: Ints, total: Ints) -> tuple[int, int]:
    """The greatest sum, and its place, when the given rows are each read from their own start.

    This is a Hough transform's sum along one curve, at every height at once. `total` is room for the sums,
    and says how many places there are.
    """
    total[:] = 0
    odd = len(rows) % 4
    for k in range(odd):
        a = evidence[rows[k], starts[k] :]
        for i in range(len(total)):
            total[i] += a[i]
    # The rows are so short that starting a vectorised loop costs more than running it.
    for k in range(odd, len(rows), 4):
        a, b = evidence[rows[k], starts[k] :], evidence[rows[k + 1], starts[k + 1] :]
        c, d = evidence[rows[k + 2], starts[k + 2] :], evidence[rows[k + 3], starts[k + 3] :]
        for i in range(len(total)):
            total[i] += a[i] + b[i] + c[i] + d[i]
    most = np.int32(-(1 << 30))
    for i in range(len(total)):
        most = max(most, total[i])
    place = 0
    while place < len(total) and total[place] != most:
        place += 1
    return int(most), place
