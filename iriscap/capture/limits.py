"""What the rig's optics allow, in the pixels that the stages work in."""

import math
from dataclasses import dataclass
from functools import lru_cache

from iriscap.optics import CORNEA_RADII_MM, Rig
from iriscap.values import Span

GUIDED_RANGE = (0.7, 1.6)
"""Visitors are guided in from this far outside the working range, as multiples of its ends."""
SPACING_ERROR_PX = 0.5
FASTEST_MM_S = 1.25 * 50
"""A head that has yet to come to rest, and a quarter more."""
GLINT_SKIRT_MM = 0.3
"""A glint is so bright that its faint skirt clips too."""
GLINT_BLUR_MM = 1.3 + GLINT_SKIRT_MM
"""Somewhat more than the focus gate passes, so that the gate can measure it."""
SMALLEST_GLARE_MM = 0.55
"""The side of a white square that no sharp glint could hold."""
WIDEST_GLINT_MM = 2.0
"""Any wider, and it could not be told from the pupil around it."""


@dataclass(frozen=True)
class Limits:
    scale: float
    """Pixels per millimetre at the ideal distance."""
    cell: int
    """The side of the blocks to which the frames are reduced."""
    widest_glint: int
    smallest_glare: int
    working_spacings: Span
    """The glint spacings that some cornea gives within the working range."""
    guided_spacings: Span
    longest_shift: int
    """How far registration looks around where it expects an eye: what the fastest moves in a frame."""

    def pixels(self, millimetres: float) -> int:
        return max(round(millimetres * self.scale), 1)


@lru_cache(maxsize=16)
def limits_of(rig: Rig) -> Limits:
    near, far = rig.working_range_mm
    guided = GUIDED_RANGE[1] * far, GUIDED_RANGE[0] * near
    scale = rig.pixels_per_mm(rig.ideal_distance_mm)
    # A glint is widest at the limit of focus in the working range, or blurred by a visitor who is too near.
    too_near = min(0.62 * rig.ideal_distance_mm, 0.85 * near)
    widest_glint = max(
        min(rig.glint_axes_px(near, GLINT_BLUR_MM)[1], WIDEST_GLINT_MM * scale),
        rig.glint_diameter_px(too_near, rig.defocus_mm(too_near) + GLINT_SKIRT_MM),
    )
    return Limits(
        scale=scale,
        cell=max(round(0.33 * scale), 1),
        widest_glint=math.ceil(widest_glint) + 2,
        smallest_glare=math.ceil(SMALLEST_GLARE_MM * scale),
        working_spacings=(
            max(rig.glint_spacing_px(far, CORNEA_RADII_MM[0]) - SPACING_ERROR_PX, 1),
            rig.glint_spacing_px(near, CORNEA_RADII_MM[1]) + SPACING_ERROR_PX,
        ),
        guided_spacings=(max(rig.glint_spacing_px(guided[0]), 1), rig.glint_spacing_px(guided[1])),
        longest_shift=math.ceil(FASTEST_MM_S * rig.frame_period_us / 1e6 * rig.pixels_per_mm(near)),
    )
