"""Focus, as the width of the sharpest edges around the pupil.

The pupil's rim is a step in every eye, so its width tells of the lens alone: not of how much texture the
iris has, how bright the frame is, or how noisy.
"""

import math

import cv2
import numpy as np

from iriscap.capture.frames import square
from iriscap.capture.registration import Patch

WIDEST_EDGE_MM = 0.52
"""What a blur circle of about 0.9 mm makes of a step. Past it, real irises begin to fail to match."""
_EDGE_LENGTH_MM = 5.0
"""Most of the smallest pupil's rim."""
_STEP_SPAN_MM = 1.1
_SOBEL_GAIN, _SOBEL_WIDTH = 8, 2


def edge_width_mm(patch: Patch, pixels_per_mm: float) -> float:
    """The height of the edges over their slope, less the width that measuring adds."""
    image, scale = patch.middle, pixels_per_mm / patch.step
    across, down = (axis.ravel().astype(np.int32) for axis in cv2.spatialGradient(image))
    span = square(max(round(_STEP_SPAN_MM * scale), 3))
    darkest, brightest = cv2.erode(image, span).ravel(), cv2.dilate(image, span).ravel()
    # Glare clips, which sharpens its edges, so only those that rise out of the dark count.
    slopes = (across * across + down * down) * (darkest <= patch.shadow_level)
    count = min(math.ceil(_EDGE_LENGTH_MM * scale), len(slopes))
    steepest = slopes >= np.partition(slopes, -count)[-count]
    heights = (brightest[steepest] - darkest[steepest]).astype(np.int64)
    squared = _SOBEL_GAIN**2 * int(heights @ heights) / max(int(slopes[steepest].sum()), 1)
    return math.sqrt(max(squared - _SOBEL_WIDTH**2, 0)) / scale
