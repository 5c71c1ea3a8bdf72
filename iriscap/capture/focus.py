"""Focus, as the width of the sharpest edges around the pupil.

The pupil's rim is a step in every eye, so its width tells of the lens alone: not of how much texture the
iris has, how bright the frame is, or how noisy.
"""

import math

import cv2
import numpy as np

from iriscap.capture.frames import WHITE
from iriscap.capture.registration import Patch
from iriscap.iris.fixed import Samples
from iriscap.iris.morphology import dilated, eroded
from iriscap.kernel import kernel
from iriscap.values import Grey

WIDEST_EDGE_MM = 0.7
"""What a blur circle of about 1.25 mm makes of a step. Past it, few real irises can be restored."""
_EDGE_LENGTH_MM = 5.0
"""Most of the smallest pupil's rim."""
_STEP_SPAN_MM = 1.1
"""An edge's height is measured across this much."""
EDGE_PER_BLUR = 0.55
"""The width that a step gets from a blur circle, over that circle's diameter."""
_SOBEL_GAIN, _SOBEL_WIDTH = 8, 2


def edge_width_mm(patch: Patch, pixels_per_mm: float) -> float:
    """The height of the edges over their slope, less the width that measuring adds."""
    image, scale = patch.middle.copy(), pixels_per_mm / patch.step
    span = max(round(_STEP_SPAN_MM * scale), 3)
    across, down = (np.asarray(axis, np.int16).ravel() for axis in cv2.spatialGradient(image))
    heights, slopes = _steepest(
        across,
        down,
        eroded(image, span).ravel(),
        dilated(image, span).ravel(),
        patch.shadow_level,
        math.ceil(_EDGE_LENGTH_MM * scale),
    )
    if not slopes:
        return _STEP_SPAN_MM
    return math.sqrt(max(_SOBEL_GAIN**2 * heights / slopes - _SOBEL_WIDTH**2, 0)) / scale


@kernel
def _steepest(
    across: Samples, down: Samples, darkest: Grey, brightest: Grey, shadow: int, count: int
) -> tuple[int, int]:
    """The summed squares of the heights and of the slopes of the `count` steepest edge pixels."""
    slopes, most = np.empty(len(across), np.int32), np.int32(0)
    for i in range(len(slopes)):
        # Clipping sharpens the edges of glare, so an edge must rise out of the dark and stay below white.
        slopes[i] = (across[i] ** 2 + down[i] ** 2) * ((darkest[i] <= shadow) & (brightest[i] < WHITE))
        most = max(most, slopes[i])
    steep, found = np.empty(len(slopes), np.int64), 0
    for i in range(len(slopes)):
        steep[found] = slopes[i] * len(slopes) + i
        found += slopes[i] > most // 8
    heights = total = 0
    for _ in range(min(count, found)):
        best = 0
        for k in range(found):
            best = max(best, steep[k])
        for k in range(found):
            steep[k] *= steep[k] != best
        slope, at = divmod(best, len(slopes))
        heights, total = heights + (np.int64(brightest[at]) - darkest[at]) ** 2, total + slope
    return heights, total
