"""More contrast in the shadows, for eyes seen through haze and for irises nearly as dark as their pupils."""

import cv2
import numpy as np

from iriscap.iris.fixed import GREY, Disc, ratios
from iriscap.iris.sampling import Pyramid

_BLACK = 12
_GAIN = 3
_WITHIN = ratios(0.1, 0.9, 9)


def stretched(pyramid: Pyramid, disc: Disc) -> Pyramid:
    """The image with the darkest part of a disc as its black, and three times the contrast."""
    samples = np.sort(pyramid.rays(disc, 16, _WITHIN, disc.radius // 16), axis=None)
    darkest = int(samples[len(samples) // 10]) // GREY
    curve = np.clip(_BLACK + _GAIN * (np.arange(256) - darkest), 0, 255).astype(np.uint8)
    return Pyramid(np.asarray(cv2.LUT(pyramid.level(0), curve)))
