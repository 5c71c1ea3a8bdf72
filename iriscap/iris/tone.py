"""How dark a pupil and an iris are, and more contrast for eyes that have too little between them."""

import cv2
import numpy as np

from iriscap.iris.fixed import GREY, Disc, Samples, median, percentiles, ratios
from iriscap.iris.sampling import Pyramid

_CLEAR_OF_EDGES = ratios(0.3, 0.85, 4)
_WHOLE_DISC = ratios(0.1, 0.9, 9)
_BLACK = 12  # grey levels left under the darkest tenth of a stretched pupil, so that its noise is not cut off
_GAIN = 3  # enough for an iris 12 grey levels above its pupil


def pupil_black(pyramid: Pyramid, pupil: Disc) -> int:
    """The median sample inside a pupil."""
    return median(pyramid.rays(pupil, 16, _CLEAR_OF_EDGES, pupil.radius // 16))


def lower_iris(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Samples:
    """Samples from beside and below the pupil, which are iris in almost any eye."""
    return pyramid.across(pupil, iris, 32, range(17), _CLEAR_OF_EDGES, iris.radius // 32)


def stretched(pyramid: Pyramid, disc: Disc) -> Pyramid:
    """The image with the darkest part of a disc as its black, and three times the contrast."""
    (darkest,) = percentiles(pyramid.rays(disc, 16, _WHOLE_DISC, disc.radius // 16), 10)
    curve = np.clip(_BLACK + _GAIN * (np.arange(256) - darkest // GREY), 0, 255).astype(np.uint8)
    return Pyramid(np.asarray(cv2.LUT(pyramid.level(0), curve)))
