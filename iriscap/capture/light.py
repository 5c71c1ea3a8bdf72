"""How bright a burst is, and what exposure would suit it better."""

import numpy as np

from iriscap.capture.frames import WHITE
from iriscap.kernel import kernel
from iriscap.optics import Rig
from iriscap.values import Grey

EYE_LEVEL = 85
"""The best mean for pupil and iris together: skin and sclera then stay clear of white."""
SKIN_LEVEL = 135
BRIGHTEST_SKIN = 170
"""The highest upper quartile around an eye. Relief needs skin that is not clipped, however dark the iris."""
SOMEONE_THERE = 6
"""The least that an LED adds to the band when it has more than a far wall to light."""
WIDEST_STEP = 4


def band_sample(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top : bottom : max((bottom - top) // 12, 1)].copy()


def mean(image: Grey) -> float:
    return _tally(image.ravel())[0] / image.size


def clipped_share(image: Grey) -> float:
    return _tally(image.ravel())[1] / image.size


def someone_there(lit: Grey, dark: Grey) -> bool:
    return mean(lit) - mean(dark) >= SOMEONE_THERE


def exposure_factor(lit: Grey, dark: Grey, eye: tuple[float, Grey] | None) -> float:
    """From samples of the band under an LED and under none, and any eye's level and surroundings."""
    if eye is not None:
        skin = np.sort(eye[1][::16, ::16], axis=None, kind="stable")
        factor = min(EYE_LEVEL / max(eye[0], 1), BRIGHTEST_SKIN / max(int(skin[len(skin) * 3 // 4]), 1))
    elif someone_there(lit, dark) or mean(lit) > SKIN_LEVEL:
        levels = np.sort(lit[:, ::8], axis=None, kind="stable")
        factor = SKIN_LEVEL / max(int(levels[len(levels) * 4 // 5]), 1)
    else:
        return 1.0
    if clipped_share(lit) > 0.5:  # A clipped level understates the light.
        factor /= 2
    return min(max(factor, 1 / WIDEST_STEP), WIDEST_STEP)


@kernel
def _tally(pixels: Grey) -> tuple[int, int]:
    """The sum of the grey levels, and how many are clipped. There is room for 16 megapixels."""
    total = clipped = np.uint32(0)
    for i in range(len(pixels)):
        total, clipped = np.uint32(total + pixels[i]), np.uint32(clipped + (pixels[i] >= WHITE))
    return int(total), int(clipped)
