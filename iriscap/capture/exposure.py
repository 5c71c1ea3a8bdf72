"""How bright a burst is, and what exposure would suit it better."""

import numpy as np

from iriscap.capture.frames import WHITE, Point, around
from iriscap.capture.limits import Limits
from iriscap.kernel import kernel
from iriscap.optics import Rig
from iriscap.values import Grey

EYE_LEVEL = 85
"""The best mean for pupil and iris together: skin and sclera then stay clear of white."""
SKIN_LEVEL = 135
"""The best level for the brighter part of the band, while no eye is seen."""
SKIN_REACH_MM = 17.7
BRIGHTEST_SKIN = 180
"""Nine tenths of the skin around an eye stay below this, however dark the iris: clipping hides relief."""
SOMEONE_THERE = 6
"""The least that an LED adds to the band when it has more than a far wall to light."""
WIDEST_STEP = 4
"""The greatest factor by which one burst may change the exposure."""


def band_sample(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top : bottom : max((bottom - top) // 12, 1)].copy()


def mean(image: Grey) -> float:
    return _tally(image.ravel())[0] / image.size


def clipped_share(image: Grey) -> float:
    return _tally(image.ravel())[1] / image.size


def skin_level(frame: Grey, eye: Point, limits: Limits) -> int:
    return _quantile(around(frame, eye, limits.pixels(SKIN_REACH_MM))[::16, ::16], 0.9)


def exposure_factor(lit: Grey, dark: Grey, eye: tuple[float, int] | None) -> float:
    """From samples of the band under an LED and under none, and the levels of any eye and its skin."""
    if eye is not None:
        factor = min(EYE_LEVEL / max(eye[0], 1), BRIGHTEST_SKIN / max(eye[1], 1))
    elif mean(lit) - mean(dark) >= SOMEONE_THERE or mean(lit) > SKIN_LEVEL:
        factor = SKIN_LEVEL / max(_quantile(lit[:, ::8], 0.8), 1)
    else:
        return 1.0
    if clipped_share(lit) > 0.5:  # A clipped level understates the light.
        factor /= 2
    return min(max(factor, 1 / WIDEST_STEP), WIDEST_STEP)


def _quantile(image: Grey, share: float) -> int:
    return int(np.sort(image, axis=None, kind="stable")[int(image.size * share)])


@kernel
def _tally(pixels: Grey) -> tuple[int, int]:
    """The sum of the grey levels, and how many are clipped. There is room for 16 megapixels."""
    total = clipped = np.uint32(0)
    for i in range(len(pixels)):
        total, clipped = np.uint32(total + pixels[i]), np.uint32(clipped + (pixels[i] >= WHITE))
    return int(total), int(clipped)
