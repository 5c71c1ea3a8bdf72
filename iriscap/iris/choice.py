"""Which of the dark discs in an image is most like the pupil of an eye."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from iriscap.iris.circles import fit_limbus, fit_pupil
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.likeness import LEAST_RIM, Signs, measure_signs
from iriscap.iris.sampling import Pyramid
from iriscap.iris.tone import stretched

Search: TypeAlias = Callable[[Pyramid], Iterable[Disc]]

# More contrast flatters anything at all, so what is found with it must clear a higher bar.
_STRETCHED_EDGES = 660
_STRETCHED_LEAD = 40  # of edges, over the same eye without


class Choice(NamedTuple):
    pyramid: Pyramid
    pupil: Disc
    limbus: Disc
    signs: Signs

    def beats(self, other: "Choice") -> bool:
        ours, theirs = ((not signs.shortfall, not signs.faint) for signs in (self.signs, other.signs))
        return (ours, self.signs.likeness) > (theirs, other.signs.likeness)


def choose_eye(pyramid: Pyramid, search: Search, least: int, greatest: int) -> Choice | None:
    """The likeliest eye among the discs that a search offers, with a limbus radius in the given range."""
    best = _best(pyramid, search, least, greatest)
    if best is None or best.signs.convincing:
        return best
    again = _best(stretched(pyramid, best.pupil), search, least, greatest)
    if again is None or again.signs.faint:
        return best
    if not best.signs.shortfall and _alike(again.pupil, best.pupil) and _alike(again.limbus, best.limbus):
        # Lashes hide less of the edges now, but the signs of an iris are truer without.
        clearer = again.signs.edges >= best.signs.edges + _STRETCHED_LEAD
        return again._replace(signs=best.signs) if clearer else best
    credible = not again.signs.shortfall and again.signs.edges >= _STRETCHED_EDGES
    return again if credible and again.beats(best) else best


def _alike(one: Disc, other: Disc) -> bool:
    return all(abs(a - b) < other.radius // 4 for a, b in zip(one, other, strict=True))


def _best(pyramid: Pyramid, search: Search, least: int, greatest: int) -> Choice | None:
    height, width = pyramid.level(0).shape
    best = None
    for disc in search(pyramid):
        pupil = fit_pupil(pyramid, disc)
        x, y, radius = pupil.disc
        if min(x, y, width * PIXEL - x, height * PIXEL - y) < radius // 2 or (
            best and pupil.score < LEAST_RIM
        ):
            continue
        limbus = fit_limbus(pyramid, pupil.disc, max(least, radius * 4 // 3), min(greatest, radius * 6))
        found = Choice(pyramid, pupil.disc, limbus.disc, measure_signs(pyramid, pupil, limbus))
        if best is None or found.beats(best):
            best = found
            if best.signs.convincing:
                break
    return best
