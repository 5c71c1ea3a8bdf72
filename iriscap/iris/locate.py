"""Finding the pupil and the iris: anywhere in an image, or round a glint."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.candidates import dark_discs
from iriscap.iris.choice import Choice, choose_eye
from iriscap.iris.circles import LIMBUS_WEIGHTS
from iriscap.iris.contours import RAYS, trace_limbus, trace_pupil
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.likeness import NO_PUPIL
from iriscap.iris.refusal import require_iris
from iriscap.iris.sampling import Pyramid
from iriscap.values import Circle, Eye, Grey, ImageSource, Span

_MARGINS = (1.6, 1.4)  # iris radii kept beside and above the centre

# What to trust of each outline until the lids are known.
_ALL_ROUND = np.ones(RAYS, np.bool_)
_SIDES = np.repeat(LIMBUS_WEIGHTS > 0, RAYS // len(LIMBUS_WEIGHTS))


def find_eye(source: ImageSource) -> Eye:
    """The eye in a near-infrared image of any size, with an iris 50 px across or more."""
    image = read_image(source)
    return crop_eye(image, *_traced(_anywhere(image)))


def rough_eye(source: ImageSource) -> Eye:
    """As `find_eye`, but with circles good to a few per cent, for a caller who will trace them anyway."""
    image = read_image(source)
    eye = _anywhere(image)
    iris = eye.limbus.circle()
    largest = replace(iris, radius=iris.radius * 1.0625)  # so that the margins hold for the traced limbus
    return replace(crop_eye(image, eye.pupil.circle(), largest), iris=iris)


def locate_near(
    image: Grey, x: float, y: float, pupil_radii: Span, iris_radii: Span
) -> tuple[Circle, Circle]:
    """The pupil and the iris of an eye that has a corneal glint at (x, y)."""
    window, (left, top) = _cut(image, x, y, 1.8 * iris_radii[1], 1.5 * iris_radii[1])
    reach = Disc.of(Circle(x - left, y - top, iris_radii[1]))

    def near_glint(pyramid: Pyramid) -> Iterator[Disc]:
        for disc in dark_discs(pyramid, round(pupil_radii[0] * PIXEL), round(pupil_radii[1] * PIXEL)):
            if (disc.x - reach.x) ** 2 + (disc.y - reach.y) ** 2 < reach.radius**2:
                yield disc

    pyramid = Pyramid(read_image(window))
    eye = choose_eye(pyramid, near_glint, round(iris_radii[0] * PIXEL), reach.radius)
    # The glint vouches for a cornea, and the caller judges focus and glare, so two edges are enough here.
    if eye is None or eye.signs.faint:
        raise Retry(Reason.NO_EYE, *((eye and eye.signs.faint) or NO_PUPIL))
    pupil, iris = _traced(eye)
    return pupil.moved(left, top), iris.moved(left, top)


def crop_eye(image: Grey, pupil: Circle, iris: Circle) -> Eye:
    """An eye with as much of the image round it as encoding it again will need, and no face."""
    crop, origin = _cut(image, iris.x, iris.y, _MARGINS[0] * iris.radius, _MARGINS[1] * iris.radius)
    return Eye(crop.copy(), origin, pupil, iris)


def _anywhere(image: Grey) -> Choice:
    largest = max(image.shape) * PIXEL
    pyramid = Pyramid(image)
    return require_iris(pyramid, choose_eye(pyramid, lambda each: dark_discs(each, 0, largest), 0, largest))


def _traced(eye: Choice) -> tuple[Circle, Circle]:
    pupil = trace_pupil(eye.pyramid, eye.pupil, _ALL_ROUND)
    return pupil.disc.circle(), trace_limbus(eye.pyramid, eye.limbus, _SIDES).disc.circle()


def _cut(
    image: Grey, x: float, y: float, half_width: float, half_height: float
) -> tuple[Grey, tuple[int, int]]:
    # On a multiple of 16, the cut's pyramid has the same pixels as the image's.
    left, top = (max(math.floor(start / 16) * 16, 0) for start in (x - half_width, y - half_height))
    return image[top : math.ceil(y + half_height) + 1, left : math.ceil(x + half_width) + 1], (left, top)
