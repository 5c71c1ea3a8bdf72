"""How bright a burst is, and what exposure would suit it better."""

from iriscap.capture.findings import Sighting
from iriscap.capture.frames import Frames, around, clipped_share, mean, quantile
from iriscap.capture.limits import Limits
from iriscap.errors import Reason
from iriscap.gamma import ToneCurve
from iriscap.optics import EYE_LEVEL, SKIN_LEVEL
from iriscap.values import Grey

SKIN_REACH_MM = 17.7
BRIGHTEST_SKIN = 180
"""Nine tenths of the skin around an eye stay below this, however dark the iris: clipping hides relief."""
SOMEONE_THERE = 6
"""The least grey levels that an LED adds to the band when it has more than a far wall to light."""
NEARLY_BLACK = 12
"""In a band this dark, only more exposure can tell an empty doorway from a face in too little light."""
CLEAR_STEP_DOWN = 2 / 3
"""For when clipping has hidden the relief. A reader ignores advice that is much nearer to 1."""
WIDEST_STEP = 4
"""The greatest factor by which one burst may change the exposure."""


def exposure_factor(
    frames: Frames, lit: Grey, dark: Grey, seen: Sighting | None, limits: Limits, tone: ToneCurve
) -> float:
    """From the eye, if one was seen, or else from samples of the band under an LED and under none."""

    def to_reach(wanted: float, level: float) -> float:
        return float(tone.to_light(wanted) / tone.to_light(max(level, 1)))

    if seen:
        skin = around(frames.right, seen.centre, limits.pixels(SKIN_REACH_MM))[::16, ::16]
        factor = min(to_reach(EYE_LEVEL, seen.level), to_reach(BRIGHTEST_SKIN, quantile(skin, 0.9)))
        if seen.relief and seen.reason is Reason.TOO_BRIGHT and factor < 1:
            factor = min(factor, CLEAR_STEP_DOWN)
    elif mean(lit) - mean(dark) >= SOMEONE_THERE or not NEARLY_BLACK < mean(lit) <= SKIN_LEVEL:
        factor = to_reach(SKIN_LEVEL, quantile(lit[:, ::8], 0.8))
    else:
        return 1.0
    if clipped_share(lit) > 0.5:  # A clipped level understates the light.
        factor /= 2
    return min(max(factor, 1 / WIDEST_STEP), WIDEST_STEP)
