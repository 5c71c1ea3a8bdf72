"""How much two circles look like a pupil and its iris, and not like some other dark spot.

The likeliest mistake is a dark iris taken for the pupil. The ring round it then holds sclera, lids and skin,
which are much alike in everybody, so strangers would match.

Differences of brightness are on the log scale. The weights were fitted, and the limits set, to part 7,381
near-infrared eyes from dark irises, ears, faces, hair, letters and noise.
"""

from typing import NamedTuple

import numpy as np

from iriscap.iris.circles import Fit
from iriscap.iris.fixed import LOG, PIXEL, median, percentiles, ratios
from iriscap.iris.sampling import Pyramid, rim

_RING_RAYS = np.arange(-1, 34)  # of 64: the lower half, which lids leave clear in almost any eye
_SIDES = (slice(None, 8), slice(-8, None))  # of those
_ACROSS_RING = np.concatenate([ratios(0.15, 0.85, 8), ratios(1.1, 1.2, 2)])  # the last two lie in the sclera
_JUST_OUTSIDE = ratios(1.1, 1.7, 4)
_ACROSS_PUPIL = ratios(0.1, 1.2, 23)
_WITHIN, _MARGIN = slice(0, 15), slice(10, 15)  # of those stops: to 0.8 of the radius, and from 0.6 to 0.8
_BEFORE_RIM, _BEYOND_RIM = slice(15, 18), slice(19, 22)  # three steps, each a fifth of the radius wide

_FULL_LIMBUS = 130  # a stronger one counts no more
# Sclera outshines a dark iris more than an iris outshines its pupil. So contrast counts against an eye
# from fourfold to ninefold, unless both edges are clear in proportion.
_SUSPECT_CONTRAST = (1400, 2200)
_CONTRAST_PER_LIMBUS, _CONTRAST_PER_SHARPNESS = 25, 3

# The worst real eye's figure is beside each limit.
LEAST_RIM = 200  # 228
_LEAST_LIMBUS = 25  # 34
_LEAST_EDGES = 410  # 432
_LEAST_CONTRAST = 50  # 128
_LEAST_PATCHINESS, _MOST_PATCHINESS = 40, 1050  # 76 and 973
_LEAST_LIKENESS = 380  # 404, and half are over 900
_SURE_LIKENESS = 540  # above any noise or hair, and under nearly every real eye
_SURE_SCLERA = 15  # a letter has the same paper on both sides of its "limbus"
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

    rim: int
    """The mean edge round the pupil."""
    limbus: int
    """The mean edge at the sides of the iris."""
    contrast: int
    """How much brighter the ring is than the pupil."""
    least_contrast: int
    """The same for the ring's darkest twentieth."""
    sharpness: int
    """Thousandths of the contrast that lie right at the rim. A pupil is a hole, but a limbus fades."""
    patchiness: int
    """How much the ring's brightness varies. An iris is far more even than lids and sclera are."""
    sclera: int
    """How much brighter than the ring it is just beyond the limbus, on the clearer side."""
    glints: int
    """How far the brightest spots just outside the pupil outshine the ring, all round."""
    dark_iris: int
    """The lesser of two signs of a dark iris: a darker spot inside it, and patches on both sides of it."""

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
        return (
            self.edges
            + self.sharpness // 5
            - self.patchiness // 7
            - self.dark_iris * 7 // 6
            - excess * 6 // 7
        )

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
        return _under("likeness to an iris", self.likeness, _SURE_LIKENESS) or _under(
            "contrast of sclera and iris", self.sclera, _SURE_SCLERA
        )

    @property
    def convincing(self) -> bool:
        """Whether this is so like an eye that nothing else need be looked at."""
        return self.likeness >= _CONVINCING and not self.shortfall


def measure_signs(pyramid: Pyramid, pupil: Fit, limbus: Fit) -> Signs:
    inner, outer = (rim(disc, 64, disc.radius).take(_RING_RAYS, 0) for disc in (pupil.disc, limbus.disc))
    ring = LOG.take(pyramid.along(inner, outer, _ACROSS_RING, limbus.disc.radius // 32))
    # Past its side the image repeats its last pixel, which may be the pupil's black.
    ring = ring[(outer[:, 0] >= 0) & (outer[:, 0] < pyramid.level(0).shape[1] * PIXEL) | (_RING_RAYS == 16)]
    ring, beyond = ring[:, :-2], ring[:, -2:]
    darkest, iris, bright = percentiles(ring, 5, 50, 75)
    sides = [(*percentiles(ring[side], 10, 50, 90), median(beyond[side])) for side in _SIDES]
    disc = LOG.take(pyramid.rays(pupil.disc, 32, _ACROSS_PUPIL, pupil.disc.radius // 20))
    blackest, black = percentiles(disc[:, _WITHIN], 5, 50)
    (margin,) = percentiles(disc[: len(disc) // 2 + 1, _MARGIN], 35)
    outside = median(pyramid.rays(pupil.disc, 32, _JUST_OUTSIDE, pupil.disc.radius // 16).max(1))
    contrast = max(iris - black, 1)
    steps = (disc[:, _BEYOND_RIM] - disc[:, _BEFORE_RIM]).max(1).tolist()
    return Signs(
        rim=pupil.score,
        limbus=limbus.score,
        contrast=contrast,
        least_contrast=darkest - black,
        sharpness=1000 * sum(min(max(step, 0), contrast) for step in steps) // (len(steps) * contrast),
        patchiness=bright - darkest,
        sclera=max(white - middle for _, middle, _, white in sides),
        glints=int(LOG[outside]) - iris,
        dark_iris=max(min(margin - blackest, *(high - low for low, _, high, _ in sides)), 0),
    )


def _under(metric: str, value: int, least: int) -> Shortfall | None:
    return Shortfall(metric, value, least) if value < least else None


def _over(metric: str, value: int, most: int) -> Shortfall | None:
    return Shortfall(metric, value, most) if value > most else None
