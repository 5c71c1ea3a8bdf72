"""All the boundaries of one eye: its lids, and the true outlines of pupil and limbus.

An outline is not quite a circle, so its radius is a short Fourier series. The constants were chosen on the
CASIA and MMU sets.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from iriscap.iris.circles import ignore_outshining, rising_edges
from iriscap.iris.eyelids import Lids, find_lids
from iriscap.iris.fixed import (
    COS,
    LOG,
    SIN,
    TURN,
    UNIT,
    UNIT_BITS,
    Disc,
    Flags,
    Ints,
    Samples,
    logarithms,
    median,
    ranked,
    ratios,
)
from iriscap.iris.sampling import ROUND, Pyramid, rim
from iriscap.iris.tone import lower_iris, pupil_black, stretched
from iriscap.kernel import kernel
from iriscap.template import OUTLINE_POINTS

RAYS = 64
_ORDER = 6  # of the finest wave
_PHASES = [k * np.arange(TURN) % TURN for k in range(1, _ORDER + 1)]
_WAVES = np.array([np.full(TURN, UNIT), *(wave[at] for at in _PHASES for wave in (COS, SIN))], np.int32)
_RAY_WAVES = _WAVES[:, :: TURN // RAYS].copy()
_EVENLY = np.arange(TURN, dtype=np.int32)
_RADIAN = round(TURN / math.tau)
_STOP = 256  # a contour's place between two stops counts in 1/256


class _Search(NamedTuple):
    stops: Ints
    stiffness: Ints  # how firmly each order is held at zero, against a pull of 100 from a whole rim
    slack: int  # stops from the contour within which an edge attracts it


_PUPIL = _Search(ratios(0.7, 1.3, 41), stiffness=np.array([0, 0, 4, 40, 60, 100, 100], np.int32), slack=6)
_LIMBUS = _Search(ratios(0.8, 1.2, 41), stiffness=np.array([0, 4, 20], np.int32), slack=8)
_PUPIL_WIDTH, _LIMBUS_WIDTH = 2, 4  # stops each side of an edge that are compared
_LIMBUS_CAP = 110  # the most that an edge counts, on the log scale
# Of its radius, by how much a pupil departs from round: at most by its own nature, and at 38 degrees aside.
_OVAL_ITSELF, _TURNED_AWAY = UNIT * 8 // 100, UNIT * 12 // 100
_UNDER_LASHES = slice(RAYS * 35 // 64, RAYS * 61 // 64)
_HAZY = 500  # on the log scale: an iris that is less bright than this above its pupil needs more contrast
_ROUNDS, _SWEEPS = 6, 3  # of finding edges, and of refitting the series to them in each


@dataclass(frozen=True, eq=False)
class Contour:
    disc: Disc
    """The nearest circle."""
    ripples: Ints
    """How far outside that circle it lies, at each angle of a turn."""

    def points(self, count: int) -> Ints:
        return rim(self.disc, count, self.disc.radius, self.ripples)

    def outline(self) -> tuple[int, ...]:
        """Where it bulges, clockwise from 3 o'clock. Its finer ripples count most."""
        return tuple(_bulges(self.ripples).tolist())


@dataclass(frozen=True)
class Boundaries:
    pupil: Contour
    limbus: Contour
    lids: Lids
    spokes: Ints = field(default_factory=lambda: _EVENLY)
    """The angle in the image of each angle on the eye. They differ if it looks aside."""


def segment(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Boundaries:
    """Find the lids round two circles, then trace both outlines wherever the lids leave them clear."""
    ring, black = lower_iris(pyramid, pupil, iris), pupil_black(pyramid, pupil)
    if LOG[ranked(ring.ravel(), ring.size // 3)] - LOG[black] < _HAZY:
        pyramid = stretched(pyramid, pupil)
        ring, black = lower_iris(pyramid, pupil, iris), pupil_black(pyramid, pupil)
    lids = find_lids(pyramid, pupil, iris, ring)
    inner = trace_pupil(pyramid, pupil, black, lids.between(*rim(pupil, RAYS, pupil.radius * 22 // 20).T))
    limbus, oval = _foreshortened(inner, iris)
    if oval is not ROUND:
        upright = limbus._replace(radius=limbus.radius + int(oval[TURN // 4]))
        lids = find_lids(pyramid, inner.disc, upright, lower_iris(pyramid, inner.disc, upright))
    visible = lids.between(*rim(limbus, RAYS, limbus.radius * 21 // 20, oval).T)
    outer = trace_limbus(pyramid, limbus, visible, oval)
    spokes = _EVENLY if oval is ROUND else _crowded(*_ovality(outer.ripples, outer.disc.radius))
    return Boundaries(inner, outer, lids, spokes)


def trace_pupil(pyramid: Pyramid, pupil: Disc, black: int, visible: Flags) -> Contour:
    """`visible` tells for each of RAYS directions whether the edge is clear of the lids."""
    rays = pyramid.rays(pupil, RAYS, _PUPIL.stops, pupil.radius // 40)
    edges = _pupil_edges(rays, black, median(rays[: RAYS // 2, -6]))
    return _trace(edges, visible, pupil, _PUPIL)


@kernel
def _pupil_edges(rays: Samples, black: int, iris: int) -> Samples:
    # An edge counts for half the contrast at most, so that a rim in the lashes' shadow pulls as hard as any.
    halfway, span = (black + iris) // 2, 2 * _PUPIL_WIDTH
    edges = rising_edges(np.minimum(rays, np.int16(iris)), _PUPIL_WIDTH, 0, max(halfway - black, 1))
    ignore_outshining(edges, rays, iris, span)
    # An edge that does not rise from the pupil's black belongs to a lash or to the iris.
    for ray in range(RAYS):
        for stop in range(span, rays.shape[1]):
            edges[ray, stop] *= rays[ray, stop - span] <= halfway
    return edges


def trace_limbus(pyramid: Pyramid, limbus: Disc, visible: Flags, oval: Ints = ROUND) -> Contour:
    """`oval` holds the ripples that the outline is expected to have."""
    ends = rim(limbus, RAYS, limbus.radius, oval)
    rays = logarithms(pyramid.along(rim(limbus, RAYS, 0), ends, _LIMBUS.stops, limbus.radius // 40), 0)
    edges = rising_edges(rays, _LIMBUS_WIDTH, 0, _LIMBUS_CAP)
    edges[_UNDER_LASHES] //= 2
    traced = _trace(edges, visible, limbus, _LIMBUS)
    return Contour(traced.disc, traced.ripples + oval)


def _foreshortened(pupil: Contour, iris: Disc) -> tuple[Disc, Ints]:
    """The disc and the ripples that a limbus has, if the pupil is so oval that the eye must look aside."""
    cos, sin = _ovality(pupil.ripples, pupil.disc.radius)
    size = math.isqrt(cos * cos + sin * sin)
    if size <= _OVAL_ITSELF:
        return iris, ROUND
    # No sudden change of mind, or two pictures on either side of it would not match.
    share = min((size - _OVAL_ITSELF) * _TURNED_AWAY // (_TURNED_AWAY - _OVAL_ITSELF), size)
    cos, sin = cos * share // size, sin * share // size
    # The circle was fitted to the sides of the iris, where the oval departs from it by `cos`.
    radius = iris.radius * UNIT // (UNIT + cos * 2 // 3)
    oval = radius * ((cos * _WAVES[3] + sin * _WAVES[4]) >> UNIT_BITS).astype(np.int64) >> UNIT_BITS
    return iris._replace(radius=radius), oval.astype(np.int32)


@kernel
def _ovality(ripples: Ints, radius: int) -> tuple[int, int]:
    """The share of its radius by which an outline is longer from side to side, and along a diagonal."""
    cos = sin = 0
    for angle in range(TURN):
        cos, sin = cos + ripples[angle] * _WAVES[3, angle], sin + ripples[angle] * _WAVES[4, angle]
    return 2 * cos // (TURN * radius), 2 * sin // (TURN * radius)


@kernel
def _bulges(ripples: Ints) -> Ints:
    bulges, span = np.empty(OUTLINE_POINTS, np.int32), OUTLINE_POINTS // 12 * (TURN // OUTLINE_POINTS)
    for point in range(OUTLINE_POINTS):
        at = point * TURN // OUTLINE_POINTS
        bulges[point] = 2 * ripples[at] - ripples[at - span] - ripples[at + span - TURN]
    return bulges


def _crowded(cos: int, sin: int) -> Ints:
    """The angles of the spokes on an oval: foreshortening crowds them towards its long axis."""
    radians = (sin * _WAVES[3] - cos * _WAVES[4]) >> UNIT_BITS
    return np.asarray((_EVENLY + (radians * _RADIAN + UNIT // 2 >> UNIT_BITS)) % TURN)


def _trace(edges: Samples, visible: Flags, start: Disc, search: _Search) -> Contour:
    stops, stiffness, slack = search
    series = np.zeros(len(_WAVES), np.int32)
    _follow(edges, visible, stiffness, slack, series)
    pitch = start.radius * int(stops[-1] - stops[0]) // (len(stops) - 1)
    (radius, x, y), ripples = _in_pixels(series, pitch)
    return Contour(Disc(start.x + x, start.y + y, start.radius + radius), ripples)


@kernel
def _in_pixels(series: Ints, pitch: int) -> tuple[tuple[int, int, int], Ints]:
    """The first three terms, which grow and move the circle, and the sum of the others."""
    lengths = [term * pitch // (UNIT * _STOP) for term in series]
    ripples = np.zeros(TURN, np.int32)
    for term in range(3, len(series)):
        length = lengths[term]
        for angle in range(TURN):
            ripples[angle] += length * _WAVES[term, angle] + UNIT // 2 >> UNIT_BITS
    return (lengths[0], lengths[1], lengths[2]), ripples


@kernel
def _follow(edges: Samples, visible: Flags, stiffness: Ints, slack: int, series: Ints) -> None:
    """Draw a series, which starts on the middle stop, to the edges within `slack` stops of it.

    Each round finds the centre of the nearby edge on each ray and refits the series by weighted least
    squares, a term at a time. Edges weigh less the further off they lie, so a lid cannot drag it away.
    """
    stops = edges.shape[1]
    places, gaps, weights = np.empty(RAYS, np.int64), np.empty(RAYS, np.int64), np.empty(RAYS, np.int64)
    for round_ in range(_ROUNDS):
        # An ellipse first, which has five terms, and then the finer waves.
        terms = min(2 * len(stiffness) - 1, 5 if round_ < _ROUNDS // 2 else len(series))
        places[:] = stops // 2 * _STOP
        for term in range(terms):
            for ray in range(RAYS):
                places[ray] += series[term] * _RAY_WAVES[term, ray] >> UNIT_BITS
        for ray in range(RAYS):
            first = max(places[ray] // _STOP - slack + 1, 0)
            near = edges[ray, first : max(places[ray] // _STOP + slack + 1, 0)]
            mass = moment = 0
            for stop in range(len(near) if visible[ray] else 0):
                gap = (first + stop) * _STOP - places[ray]
                pull = near[stop] * near[stop] * ((slack * _STOP) ** 2 - gap * gap) >> 20
                mass += pull
                moment += pull * gap
            gaps[ray], weights[ray] = moment // max(mass, 1), mass
        whole = weights.sum()
        for _ in range(_SWEEPS):
            for term in range(terms):
                spring, wave = whole * stiffness[(term + 1) // 2] // 200, _RAY_WAVES[term]
                force, inertia = -spring * series[term], spring + 1
                for ray in range(RAYS):
                    force += weights[ray] * wave[ray] * gaps[ray] >> UNIT_BITS
                    inertia += weights[ray] * wave[ray] * wave[ray] >> 2 * UNIT_BITS
                step = (2 * force + inertia) // (2 * inertia)
                series[term] += step
                for ray in range(RAYS):
                    gaps[ray] -= step * wave[ray] >> UNIT_BITS
