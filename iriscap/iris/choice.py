"""Which of the dark discs in an image is the pupil of an eye, if any is."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from iriscap.errors import Reason, Retry
from iriscap.iris.circles import (
    LIMBUS_CAP,
    PUPIL_CAP,
    Fit,
    contrast,
    fit_limbus,
    fit_pupil,
    interior,
    lower_iris,
)
from iriscap.iris.fixed import LOG, PIXEL, Disc, Samples, median, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.iris.tone import stretched

Search: TypeAlias = Callable[[Pyramid], Iterable[Disc]]

_LIMBUS_WEIGHT = 3
_PERFECT = PUPIL_CAP + _LIMBUS_WEIGHT * LIMBUS_CAP + PUPIL_CAP // 2
# Of real eyes, half score over 1030 and none under 780. Ears, faces and noise score about 550.
_CONVINCING = 950
_CREDIBLE = 740
_STRETCH_BONUS = 150  # what more contrast adds to the score of anything at all
_CLEAR_LIMBUS = 80
_FAINTEST_LIMBUS = 40
_JUST_OUTSIDE = ratios(1.1, 1.7, 4)
_GLINT = 700  # twice as bright, on the log scale


class Choice(NamedTuple):
    pyramid: Pyramid
    pupil: Disc
    limbus: Fit
    score: int
    merit: int
    """The score less the brightness of the pupil, since a dark iris has a fine rim too."""

    @property
    def convincing(self) -> bool:
        return self.score >= _CONVINCING and self.limbus.score >= _CLEAR_LIMBUS


def choose_eye(pyramid: Pyramid, search: Search, least: int, greatest: int) -> Choice:
    """The eye among the discs that a search offers, with a limbus whose radius is in the given range."""
    best = _best(pyramid, search, least, greatest)
    if best is None:
        raise Retry(Reason.NO_EYE, "dark discs", 0, 1)
    if not best.convincing:
        again = _best(stretched(pyramid, best.pupil), search, least, greatest)
        if again and again.score >= max(best.score + _STRETCH_BONUS // 2, _CREDIBLE + _STRETCH_BONUS):
            best = again
    if best.score < _CREDIBLE:
        raise Retry(Reason.NO_EYE, "likeness to an eye", best.score, _CREDIBLE)
    if best.limbus.score < _FAINTEST_LIMBUS:
        raise Retry(Reason.LOW_CONTRAST, "contrast of the iris's edge", best.limbus.score, _FAINTEST_LIMBUS)
    return best


def _best(pyramid: Pyramid, search: Search, least: int, greatest: int) -> Choice | None:
    height, width = pyramid.level(0).shape
    best = None
    for disc in search(pyramid):
        edge, pupil = fit_pupil(pyramid, disc)
        black = interior(pyramid, pupil)
        greyness = int(LOG[black]) // 10
        margin = min(pupil.x, pupil.y, width * PIXEL - pupil.x, height * PIXEL - pupil.y)
        if margin < pupil.radius // 2 or (best and _PERFECT - PUPIL_CAP + edge - greyness <= best.merit):
            continue
        limbus = fit_limbus(
            pyramid, pupil, max(least, pupil.radius * 5 // 4), min(greatest, pupil.radius * 6)
        )
        ring = lower_iris(pyramid, pupil, limbus.disc)
        if _in_ring_of_glints(pyramid, pupil, ring):
            continue
        score = edge + _LIMBUS_WEIGHT * limbus.score + min(contrast(ring, black), PUPIL_CAP) // 2
        if best is None or score - greyness > best.merit:
            best = Choice(pyramid, pupil, limbus, score, score - greyness)
            if best.convincing:
                break
    return best


def _in_ring_of_glints(pyramid: Pyramid, pupil: Disc, ring: Samples) -> bool:
    """A ring light's reflection has a fine dark middle, and the real pupil's edge for a limbus.

    It looks the same in everybody, so it must never be encoded.
    """
    brightest = pyramid.rays(pupil, 32, _JUST_OUTSIDE, pupil.radius // 16).max(1)
    return bool(LOG[median(brightest)] - LOG[median(ring)] > _GLINT)
