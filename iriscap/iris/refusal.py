"""Why an image gave no usable iris, in terms that its taker can act on."""

import threading
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.iris.candidates import dark_discs
from iriscap.iris.circles import Fit, fit_limbus
from iriscap.iris.fixed import GREY, LOG, PIXEL, Disc, median, ratios
from iriscap.iris.likeness import NO_PUPIL, SURE_SCLERA, Choice, Shortfall
from iriscap.iris.sampling import Pyramid
from iriscap.iris.tone import lower_iris

_SMALLEST_IRIS = 22 * PIXEL  # a radius, which leaves room for error under the promised 25 px
_SMALLEST_POOR_IRIS = 34 * PIXEL  # and for one that is patchy or shows no pupil, as small print and noise do
_PATCHY = 700  # over all but one real eye in 100

_WITHIN_PUPIL = ratios(0.1, 0.9, 16)
_GLINT = 800  # on the log scale: over twice as bright as the iris

_DISCS_TRIED = 6  # the first round of candidates
_SOFT, _DARK = 510, 450  # sharpness and contrast that nearly every focused near-infrared eye exceeds
_LIKELY_LIMBUS, _PERFECT_LIMBUS = 40, 160  # edges: one that is worth a look, and one that needs none
_VIEW_PX, _VIEW_RADII = 48, 5  # the cascade's view: its side, and half of that in iris radii
_OFF_CENTRE_PX = 5  # how far from the middle of that view an eye may be
_CASCADE_LOCK = threading.Lock()  # a classifier keeps the image that it is working on


def require_iris(pyramid: Pyramid, best: Choice | None) -> Choice:
    """The best circles in an image, if they are an iris that can be used. Else a `Retry` says why not."""
    shortfall = _shortfall(pyramid, best) if best else NO_PUPIL
    if best and not shortfall:
        least = _SMALLEST_IRIS if best.signs.patchiness < _PATCHY else _SMALLEST_POOR_IRIS
        if best.limbus.radius >= least:
            return best
        if best.signs.convincing or _is_eye(pyramid, best.limbus):
            raise _too_small(best.limbus, least)
    shortfall = shortfall or NO_PUPIL
    for (limbus, iris), reason in _irises(pyramid, best):
        large = iris.radius >= _SMALLEST_POOR_IRIS
        if (large and limbus >= _PERFECT_LIMBUS) or (limbus >= _LIKELY_LIMBUS and _is_eye(pyramid, iris)):
            raise Retry(reason, *shortfall) if large else _too_small(iris, _SMALLEST_POOR_IRIS)
    raise Retry(Reason.NO_EYE, *shortfall)


def _shortfall(pyramid: Pyramid, eye: Choice) -> Shortfall | None:
    """A doubtful iris counts only if it has a glint in its pupil, or lids round it."""
    signs, (x, y, radius) = eye.signs, eye.limbus
    if signs.shortfall or not signs.doubt:
        return signs.shortfall
    if signs.sclera >= SURE_SCLERA and _has_glint(pyramid, eye):
        return None
    # The detector expects lids further apart than a narrow eye's, so it is shown closer views too.
    views = (eye.pupil, *(Disc(x, y, radius * quarters // 4) for quarters in (2, 3, 4)))
    return None if any(_is_eye(pyramid, disc) for disc in views) else signs.doubt


def _has_glint(pyramid: Pyramid, eye: Choice) -> bool:
    brightest = pyramid.rays(eye.pupil, 64, _WITHIN_PUPIL, eye.pupil.radius // 20).max()
    return bool(LOG[brightest] - LOG[median(lower_iris(pyramid, eye.pupil, eye.limbus))] > _GLINT)


def _too_small(iris: Disc, least: int) -> Retry:
    return Retry(Reason.CLOSER, "iris radius px", iris.radius / PIXEL, least / PIXEL)


def _irises(pyramid: Pyramid, best: Choice | None) -> Iterator[tuple[Fit, Reason]]:
    """Whatever may be an iris, with what is wrong if it is one."""
    # A dark pupil in an even ring, with a soft edge between them, is only blurred.
    if best and (it := best.signs).sharpness < _SOFT and it.contrast > max(_DARK, it.patchiness * 4 // 3):
        yield Fit(it.limbus, best.limbus), Reason.OUT_OF_FOCUS
    discs = islice(dark_discs(pyramid), _DISCS_TRIED)
    fits = (fit_limbus(pyramid, Disc(x, y, r // 2), r * 3 // 4, r * 4 // 3) for x, y, r in discs)
    for fit in sorted(fits, reverse=True):
        yield fit, Reason.LOW_CONTRAST


def _is_eye(pyramid: Pyramid, iris: Disc) -> bool:
    """Whether lids and sclera lie round a disc, by OpenCV's detector, which learnt from visible light."""
    reach = _VIEW_RADII * iris.radius
    view = pyramid.square(iris.x, iris.y, _VIEW_PX, 2 * reach // _VIEW_PX) // GREY
    with _CASCADE_LOCK:
        boxes = _cascade().detectMultiScale(view.astype(np.uint8), minNeighbors=0)
    return any(
        max(abs(at + (side - _VIEW_PX) / 2) for at in (x, y)) <= _OFF_CENTRE_PX for x, y, side, _ in boxes
    )


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_eye_tree_eyeglasses.xml"))
