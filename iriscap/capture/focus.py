"""Focus, as the width of the sharpest edges around the pupil.

The pupil's rim is a step in every eye, so its width tells of the lens alone: not of how much texture the
iris has, how bright the frame is, or how noisy.
"""

import cv2
import numpy as np

from iriscap.capture.frames import square
from iriscap.capture.limits import Limits
from iriscap.capture.registration import Patch

WIDEST_EDGE_MM = 0.42
_EDGE_LENGTH_MM = 5.0
"""Most of the smallest pupil's rim."""
_STEP_SPAN_MM = 1.1


def edge_width(patch: Patch, limits: Limits) -> float:
    """In pixels of the frame: the height of the edges over their slope."""
    image = patch.middle
    across, down = (axis.ravel().astype(np.int32) for axis in cv2.spatialGradient(image))
    span = square(max(limits.pixels(_STEP_SPAN_MM) // patch.step, 3))
    darkest, brightest = cv2.erode(image, span).ravel(), cv2.dilate(image, span).ravel()
    # Glare clips, which sharpens its edges, so only those that rise out of the dark count.
    slopes = (across * across + down * down) * (darkest <= (int(darkest.min()) + patch.level) / 2)
    count = min(max(limits.pixels(_EDGE_LENGTH_MM) // patch.step, 1), len(slopes))
    steepest = slopes >= np.partition(slopes, -count)[-count]
    heights = (brightest - darkest)[steepest].astype(np.int64)
    # A Sobel filter answers a slope of one grey level a pixel with 8.
    return 8 * patch.step * float(np.sqrt((heights * heights).sum() / max(int(slopes[steepest].sum()), 1)))
