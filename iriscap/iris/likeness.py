"""How much two circles look like a pupil and its iris, and not like some other dark spot.

The likeliest mistake is a dark iris taken for the pupil. The ring round it then holds sclera, lids and skin,
which are much alike in everybody, so strangers would match.

Differences of brightness are on the log scale. The weights were fitted, and the limits set, to part 7,381
near-infrared eyes from dark irises, ears, faces, hair, letters and noise.
"""

from typing import NamedTuple

import numpy as np

from iriscap.iris.circles import Fit
from iriscap.iris.fixed import LOG, PIXEL, Disc, Samples, logarithms, median, percentiles, ratios
from iriscap.iris.sampling import Pyramid, rim
from iriscap.kernel import kernel

_RAYS, _RING_RAYS = 64, range(-1, 34)  # the lower half, which lids leave clear in almost any eye
_SIDES = (slice(None, 8), slice(-8, None))  # of those
_ACROSS_RING = np.concatenate([ratios(0.15, 0.85, 8), ratios(1.1, 1.2, 2)])  # the last two lie in the sclera
_JUST_OUTSIDE = ratios(1.1, 1.7, 4)
_ACROSS_PUPIL = ratios(0.1, 1.2, 23)
_MARGIN, _WITHIN, _RIM_WIDTH = 10, 15, 4  # in those stops: 0.6, 0.85 and 0.2 of the radius

_FULL_LIMBUS = 130  # a stronger one counts no more
# Sclera outshines a dark iris more than an iris outshines its pupil. So contrast counts against an eye
# from fourfold to ninefold, unless both edges are clear in proportion.
_SUSPECT_CONTRAST = (1400, 2200)
_CONTRAST_PER_LIMBUS, _CONTRAST_PER_SHARPNESS = 25, 3

# The worst real eye's figure is beside each limit.
LEAST_RIM = 200  # 217
_LEAST_LIMBUS = 25  # 34
_LEAST_EDGES = 410  # 435
_LEAST_CONTRAST = 50  # 126
_LEAST_PATCHINESS, _MOST_PATCHINESS = 40, 1050  # 82 and 973
_LEAST_LIKENESS = 380  # 391, and half are over 900
_SURE_LIKENESS = 540  # above noise and hair, and under nearly every real eye
SURE_SCLERA = 15  # a letter has the same paper on both sides of its "limbus"
_CONVINCING = 700  # of likeness: under 19 real eyes in 20
# A ring light's reflection has a dark middle, and the real pupil's edge for a limbus. It is alike in
# everybody, so it must never be encoded.
_MOST_GLINTS = 700  # twice as bright


class Shortfall(NamedTuple):
    """A measure that is past its limit, as `Retry` takes it."""

    metric: str
    value: int
    limit: int


NO_PUPIL = Shortfall("pupils", 0, 1)


class Signs(NamedTuple):
    """What tells an eye from other things."""

    rim: int  # the mean edge round the pupil
    limbus: int  # the mean edge at the sides of the iris
    contrast: int  # how much brighter the ring is than the pupil
    least_contrast: int  # the same for the ring's darkest twentieth
    sharpness: int  # thousandths of the contrast right at the rim: a pupil is a hole, but a limbus fades
    patchiness: int  # how much the ring's brightness varies: an iris is far more even than lids and sclera
    sclera: int  # how much brighter than the ring it is just beyond the limbus, on the clearer side
    glints: int  # how far the brightest spots just outside the pupil outshine the ring, all round
    dark_iris: int  # the lesser of its two signs: a darker spot inside it, and patches on both sides of it

    @property
    def edges(self) -> int:
        """Both edges in one figure. A limbus is fainter than a rim, so it counts threefold."""
        return self.rim + 3 * min(self.limbus, _FULL_LIMBUS)

    @property
    def likeness(self) -> int:
        """All the signs in one figure. One may be poor, as in a narrow or a glaring eye, but not several."""
        least, most = _SUSPECT_CONTRAST
        earned = min(_CONTRAST_PER_LIMBUS * self.limbus, _CONTRAST_PER_SHARPNESS * self.sharpness)
        excess = max(min(self.contrast, most) - max(least, earned), 0)
        against = self.patchiness // 7 + self.dark_iris * 7 // 6 + excess * 6 // 7
        return self.edges + self.sharpness // 5 - against

    @property
    def faint(self) -> Shortfall | None:
        """Why the two circles are not a pupil's edge and a limbus, if they are not."""
        return (
            _under("contrast of the pupil's edge", self.rim, LEAST_RIM)
            or _under("contrast of the iris's edge", self.limbus, _LEAST_LIMBUS)
            or _under("contrast of both edges", self.edges, _LEAST_EDGES)
            or _over("glints round the pupil", self.glints, _MOST_GLINTS)
        )

    @property
    def shortfall(self) -> Shortfall | None:
        """Why this is no pupil in an iris, if it is not."""
        return (
            self.faint
            or _under("contrast of iris and pupil", self.least_contrast, _LEAST_CONTRAST)
            or _under("pattern of the iris", self.patchiness, _LEAST_PATCHINESS)
            or _over("patchiness of the iris", self.patchiness, _MOST_PATCHINESS)
            or _under("likeness to a pupil in an iris", self.likeness, _LEAST_LIKENESS)
        )

    @property
    def doubt(self) -> Shortfall | None:
        """Why this may be hair, print or noise, though it is not too poor for a narrow eye."""
        unlike = _under("likeness to an iris", self.likeness, _SURE_LIKENESS)
        return unlike or _under("contrast of sclera and iris", self.sclera, SURE_SCLERA)

    @property
    def convincing(self) -> bool:
        """Whether this is so like an eye that nothing else need be looked at."""
        return self.likeness >= _CONVINCING and not self.shortfall


class Choice(NamedTuple):
    """Two circles that may be an eye, and the image in which they were found."""

    pyramid: Pyramid
    pupil: Disc
    limbus: Disc
    signs: Signs


def measure_signs(pyramid: Pyramid, pupil: Fit, limbus: Fit) -> Signs:
    ring, beyond = _ring(pyramid, pupil.disc, limbus.disc)
    darkest, iris, bright = percentiles(ring, 5, 50, 75)
    sides = [(*percentiles(ring[side], 10, 50, 90), median(beyond[side])) for side in _SIDES]
    disc = logarithms(pyramid.rays(pupil.disc, 32, _ACROSS_PUPIL, pupil.disc.radius // 20), 0)
    blackest, black = percentiles(disc[:, :_WITHIN], 5, 50)
    (margin,) = percentiles(disc[: len(disc) // 2 + 1, _MARGIN:_WITHIN], 35)
    outside = median(pyramid.rays(pupil.disc, 32, _JUST_OUTSIDE, pupil.disc.radius // 16).max(1))
    contrast = max(iris - black, 1)
    return Signs(
        rim=pupil.score,
        limbus=limbus.score,
        contrast=contrast,
        least_contrast=darkest - black,
        sharpness=_sharpness(disc, contrast),
        patchiness=bright - darkest,
        sclera=max(white - middle for _, middle, _, white in sides),
        glints=LOG.item(outside) - iris,
        dark_iris=max(min(margin - blackest, *(high - low for low, _, high, _ in sides)), 0),
    )


def _ring(pyramid: Pyramid, pupil: Disc, limbus: Disc) -> tuple[Samples, Samples]:
    """The lower half of the ring between two circles, and of what lies just beyond it."""
    spokes = logarithms(
        pyramid.across(pupil, limbus, _RAYS, _RING_RAYS, _ACROSS_RING, limbus.radius // 32), 0
    )
    width = pyramid.level(0).shape[1] * PIXEL
    if not limbus.radius <= limbus.x < width - limbus.radius:
        # Past its side the image repeats its last pixel, which may be the pupil's black.
        x = rim(limbus, _RAYS, limbus.radius)[_RING_RAYS, 0]
        spokes = spokes[(x >= 0) & (x < width) | (x == limbus.x)]
    return spokes[:, :-2], spokes[:, -2:]


@kernel
def _sharpness(disc: Samples, contrast: int) -> int:
    total = 0
    for ray in disc:
        step = 0
        for stop in range(_WITHIN, _WITHIN + 3):
            step = max(step, ray[stop + _RIM_WIDTH] - ray[stop])
        total += min(step, contrast)
    return 1000 * total // (len(disc) * contrast)


def _under(metric: str, value: int, least: int) -> Shortfall | None:
    return Shortfall(metric, value, least) if value < least else None


def _over(metric: str, value: int, most: int) -> Shortfall | None:
    return Shortfall(metric, value, most) if value > most else None
