"""Finding the pupil and the iris: anywhere in an image, or round a glint."""

import math

import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.candidates import dark_discs
from iriscap.iris.circles import fit_limbus, fit_pupil, iris_contrast
from iriscap.iris.contours import trace_pupil
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.sampling import Pyramid
from iriscap.values import Circle, Eye, Grey, ImageSource, Span

_SMALLEST_IRIS = 34 * PIXEL
_RIVAL = 150
_MARGIN = (1.6, 1.4)


def find_eye(source: ImageSource) -> Eye:
    """The clearest eye in a near-infrared image of any size, with an iris 80 px across or more."""
    image = read_image(source)
    pyramid = Pyramid(image)
    pupil, iris = _best_eye(pyramid, dark_discs(pyramid), _SMALLEST_IRIS, max(image.shape) * PIXEL)
    return crop_eye(image, pupil.circle(), iris.circle())


def locate_near(
    image: Grey, x: float, y: float, pupil_radii: Span, iris_radii: Span
) -> tuple[Circle, Circle]:
    """The pupil and the iris of an eye that has a corneal glint at (x, y)."""
    window, (left, top) = _cut(image, x, y, 1.8 * iris_radii[1], 1.5 * iris_radii[1])
    pyramid = Pyramid(read_image(window))
    glint = Disc.of(Circle(x - left, y - top, iris_radii[1]))
    guesses = [
        disc
        for disc in dark_discs(pyramid)
        if (disc.x - glint.x) ** 2 + (disc.y - glint.y) ** 2 < glint.radius**2
        and 0.7 * pupil_radii[0] < disc.radius / PIXEL < 1.3 * pupil_radii[1]
    ]
    pupil, iris = _best_eye(pyramid, guesses, round(iris_radii[0] * PIXEL), glint.radius)
    return pupil.circle().moved(left, top), iris.circle().moved(left, top)


def crop_eye(image: Grey, pupil: Circle, iris: Circle) -> Eye:
    """An eye with as much of the image round it as encoding it again will need, and no face."""
    crop, origin = _cut(image, iris.x, iris.y, _MARGIN[0] * iris.radius, _MARGIN[1] * iris.radius)
    return Eye(crop.copy(), origin, pupil, iris)


def _cut(
    image: Grey, x: float, y: float, half_width: float, half_height: float
) -> tuple[Grey, tuple[int, int]]:
    # On a multiple of 16, the cut's pyramid has the same pixels as the image's.
    left, top = (max(math.floor(start / 16) * 16, 0) for start in (x - half_width, y - half_height))
    return image[top : math.ceil(y + half_height) + 1, left : math.ceil(x + half_width) + 1], (left, top)


def _best_eye(pyramid: Pyramid, guesses: list[Disc], least: int, greatest: int) -> tuple[Disc, Disc]:
    pupils = sorted((fit_pupil(pyramid, guess) for guess in guesses), reverse=True)
    eyes = []
    for score, disc in pupils:
        if score < pupils[0].score - _RIVAL:
            break
        if any(
            abs(disc.x - seen.x) + abs(disc.y - seen.y) + abs(disc.radius - seen.radius) < seen.radius // 3
            for _, seen, _ in eyes
        ):
            continue
        pupil = trace_pupil(pyramid, disc).disc
        limbus = fit_limbus(
            pyramid, pupil, max(least, pupil.radius * 5 // 4), min(greatest, pupil.radius * 11 // 2)
        )
        eyes.append(
            (score + 2 * limbus.score + iris_contrast(pyramid, pupil, limbus.disc), pupil, limbus.disc)
        )
    if not eyes or max(eyes)[0] < -1000:
        raise Retry(Reason.NO_EYE, "pupil-like discs", 0, 1)
    _, pupil, iris = max(eyes)
    return pupil, iris
