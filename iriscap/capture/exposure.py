"""How bright a burst is, and what exposure would suit it better."""

from iriscap.capture.findings import Sighting
from iriscap.capture.frames import Frames, around, clipped_share, mean, quantile
from iriscap.capture.limits import Limits
from iriscap.errors import Reason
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
CLEAR_STEP_DOWN = 2 / 3
"""For when clipping has hidden the relief. A reader ignores advice that is much nearer to 1."""
WIDEST_STEP = 4
"""The greatest factor by which one burst may change the exposure."""


def band_sample(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top : bottom : max((bottom - top) // 12, 1)].copy()


def exposure_factor(frames: Frames, lit: Grey, dark: Grey, seen: Sighting | None, limits: Limits) -> float:
    """From the eye, if one was seen, or else from samples of the band under an LED and under none."""
    if seen:
        skin = around(frames.right, seen.centre, limits.pixels(SKIN_REACH_MM))[::16, ::16]
        factor = min(EYE_LEVEL / max(seen.level, 1), BRIGHTEST_SKIN / max(quantile(skin, 0.9), 1))
        if seen.relief and seen.reason is Reason.TOO_BRIGHT and factor < 1:
            factor = min(factor, CLEAR_STEP_DOWN)
    elif mean(lit) - mean(dark) >= SOMEONE_THERE or mean(lit) > SKIN_LEVEL:
        factor = SKIN_LEVEL / max(quantile(lit[:, ::8], 0.8), 1)
    else:
        return 1.0
    if clipped_share(lit) > 0.5:  # A clipped level understates the light.
        factor /= 2
    return min(max(factor, 1 / WIDEST_STEP), WIDEST_STEP)
