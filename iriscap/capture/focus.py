"""Focus, as the width of the sharpest edges around the pupil.

The pupil's rim is a step in every eye, so its width tells of the lens alone: not of how much texture the
iris has, how bright the frame is, or how noisy.
"""

import math

import cv2
import numpy as np

from iriscap.capture.frames import WHITE, square
from iriscap.capture.glints import Pair
from iriscap.capture.limits import GLINT_SKIRT_MM
from iriscap.capture.registration import Patch

WIDEST_EDGE_MM = 0.52
"""What a blur circle of about 0.9 mm makes of a step. Past it, real irises begin to fail to match."""
_EDGE_LENGTH_MM = 5.0
"""Most of the smallest pupil's rim."""
_STEP_SPAN_MM = 1.1
_EDGE_PER_BLUR = 0.55
_SOBEL_GAIN, _SOBEL_WIDTH = 8, 2


def edge_width_mm(patch: Patch, pair: Pair | None, pixels_per_mm: float) -> float:
    """The worse of two witnesses: a blurred glint is a wide disc, whose crisp edge can pass for focus."""
    blur_circle_mm = pair.diameter / pixels_per_mm - GLINT_SKIRT_MM if pair else 0
    return max(_steepest_edges_mm(patch, pixels_per_mm), _EDGE_PER_BLUR * blur_circle_mm)


def _steepest_edges_mm(patch: Patch, pixels_per_mm: float) -> float:
    """The height of the edges over their slope, less the width that measuring adds."""
    image, scale = patch.middle, pixels_per_mm / patch.step
    across, down = (axis.ravel().astype(np.int32) for axis in cv2.spatialGradient(image))
    span = square(max(round(_STEP_SPAN_MM * scale), 3))
    darkest, brightest = cv2.erode(image, span).ravel(), cv2.dilate(image, span).ravel()
    # Clipping sharpens the edges of glare, so an edge must rise out of the dark and stay below white.
    slopes = (across * across + down * down) * ((darkest <= patch.shadow_level) & (brightest < WHITE))
    steep = np.flatnonzero(slopes > slopes.max() // 8)
    steepest = steep[np.argsort(slopes[steep], kind="stable")[-math.ceil(_EDGE_LENGTH_MM * scale) :]]
    heights = (brightest[steepest] - darkest[steepest]).astype(np.int64)
    if not len(heights):
        return _STEP_SPAN_MM
    squared = _SOBEL_GAIN**2 * int(heights @ heights) / int(slopes[steepest].sum())
    return math.sqrt(max(squared - _SOBEL_WIDTH**2, 0)) / scale
