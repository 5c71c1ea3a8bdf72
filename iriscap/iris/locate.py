"""Finding the pupil and the iris: anywhere in an image, or round a glint."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.candidates import dark_discs
from iriscap.iris.circles import LIMBUS_WEIGHTS, fit_limbus, fit_pupil
from iriscap.iris.deblur import blur_diameter, deblurred
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.likeness import LEAST_RIM, NO_PUPIL, Choice, measure_signs
from iriscap.iris.refusal import require_iris
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import RAYS, trace_limbus, trace_pupil
from iriscap.iris.tone import pupil_black, stretched
from iriscap.values import Circle, Eye, Grey, ImageSource, Span

_Search: TypeAlias = Callable[[Pyramid], Iterable[Disc]]

_MARGINS = (1.6, 1.4)  # iris radii kept beside and above the centre
_ROUND_A_GLINT = (1.8, 1.5)  # iris radii searched beside and above it
_IRIS_MM, _WIDEST_PUPIL_MM, _NARROWEST_PUPIL_MM = 12, 9, 2

_SOFT_RIM = (
    650  # of sharpness: under that of 19 focused eyes in 20, and over that of nearly all at 1 mm of blur
)
_BLUR_POINTS = 4  # across a blur circle: enough to find two circles

# More contrast flatters anything at all, so the edges that are found with it must clear a higher bar.
_STRETCHED_EDGES = 660  # ears and faces stay under it
_STRETCHED_LEAD = 40  # over the same eye without

# What to trust of each outline until the lids are known.
_ALL_ROUND = np.ones(RAYS, np.bool_)
_SIDES = np.repeat(LIMBUS_WEIGHTS > 0, RAYS // len(LIMBUS_WEIGHTS))


def find_eye(source: ImageSource) -> Eye:
    """The eye in a near-infrared image of any size, with an iris 50 px across or more."""
    image = read_image(source)
    return replace(crop_eye(image, *_traced(_anywhere(image))), frame=image)


def rough_eye(image: Grey) -> Eye:
    """As `find_eye`, but with circles good to a few per cent, for a caller who will trace them anyway."""
    eye = _anywhere(image)
    iris = eye.limbus.circle()
    return crop_eye(image, eye.pupil.circle(), iris, slack=1.0625)  # The margins hold for the traced limbus.


def locate_near(
    image: Grey, x: float, y: float, pupil_radii: Span, iris_radii: Span
) -> tuple[Circle, Circle]:
    """The pupil and the iris of an eye that has a corneal glint at (x, y)."""
    window, (left, top) = _cut(image, x, y, *(radii * iris_radii[1] for radii in _ROUND_A_GLINT))
    reach = Disc.of(Circle(x - left, y - top, iris_radii[1]))

    def near_glint(pyramid: Pyramid) -> Iterator[Disc]:
        for disc in dark_discs(pyramid, round(pupil_radii[0] * PIXEL), round(pupil_radii[1] * PIXEL)):
            if (disc.x - reach.x) ** 2 + (disc.y - reach.y) ** 2 < reach.radius**2:
                yield disc

    pyramid = Pyramid(read_image(window))
    eye = _choose(pyramid, near_glint, round(iris_radii[0] * PIXEL), reach.radius)
    # The glint vouches for a cornea, and the caller judges focus and glare, so two edges are enough here.
    if eye is None or eye.signs.faint:
        raise Retry(Reason.NO_EYE, *((eye and eye.signs.faint) or NO_PUPIL))
    pupil, iris = _traced(eye)
    return pupil.moved(left, top), iris.moved(left, top)


def crop_eye(image: Grey, pupil: Circle, iris: Circle, slack: float = 1) -> Eye:
    """An eye with as much of the image round it as encoding it again will need, and no face."""
    crop, origin = _cut(image, iris.x, iris.y, *(margin * (iris.radius * slack) for margin in _MARGINS))
    return Eye(crop.copy(), origin, pupil, iris)


def _anywhere(image: Grey) -> Choice:
    pyramid, greatest = Pyramid(image), max(image.shape) * PIXEL
    best = _best(pyramid, lambda each: islice(dark_discs(each), 1), 0, greatest)
    if best is None or not best.signs.convincing:
        # Heavy blur hides an eye, or makes a pupil's wide edge pass for an iris, so it is undone first.
        soft = best is None or best.signs.shortfall or best.signs.sharpness < _SOFT_RIM
        if soft and (blur := blur_diameter(pyramid, None)):
            pyramid = Pyramid(deblurred(image, blur, shrink=max(int(blur / _BLUR_POINTS), 1)))
        best = _choose(pyramid, dark_discs, 0, greatest)
    return require_iris(pyramid, best)


def _choose(pyramid: Pyramid, search: _Search, least: int, greatest: int) -> Choice | None:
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
    return again if credible and _rank(again) > _rank(best) else best


def _alike(one: Disc, other: Disc) -> bool:
    return all(abs(a - b) < other.radius // 4 for a, b in zip(one, other, strict=True))


def _best(pyramid: Pyramid, search: _Search, least: int, greatest: int) -> Choice | None:
    height, width = pyramid.level(0).shape
    best = None
    for disc in search(pyramid):
        pupil = fit_pupil(pyramid, disc)
        x, y, radius = pupil.disc
        margin = min(x, y, width * PIXEL - x, height * PIXEL - y)
        if margin < radius // 2 or (best and pupil.score < LEAST_RIM):
            continue
        smallest, largest = (radius * _IRIS_MM // mm for mm in (_WIDEST_PUPIL_MM, _NARROWEST_PUPIL_MM))
        limbus = fit_limbus(pyramid, pupil.disc, max(least, smallest), min(greatest, largest))
        found = Choice(pyramid, pupil.disc, limbus.disc, measure_signs(pyramid, pupil, limbus))
        if best is None or _rank(found) > _rank(best):
            best = found
            if best.signs.convincing:
                break
    return best


def _rank(eye: Choice) -> tuple[bool, bool, int]:
    return not eye.signs.shortfall, not eye.signs.faint, eye.signs.likeness


def _traced(eye: Choice) -> tuple[Circle, Circle]:
    pupil = trace_pupil(eye.pyramid, eye.pupil, pupil_black(eye.pyramid, eye.pupil), _ALL_ROUND)
    return pupil.disc.circle(), trace_limbus(eye.pyramid, eye.limbus, _SIDES).disc.circle()


def _cut(
    image: Grey, x: float, y: float, half_width: float, half_height: float
) -> tuple[Grey, tuple[int, int]]:
    # On a multiple of 16, the cut's pyramid has the same pixels as the image's.
    left, top = (max(math.floor(start / 16) * 16, 0) for start in (x - half_width, y - half_height))
    return image[top : math.ceil(y + half_height) + 1, left : math.ceil(x + half_width) + 1], (left, top)
