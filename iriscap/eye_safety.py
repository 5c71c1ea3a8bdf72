"""What the LEDs do to an eye, against the long-term limits of IEC 62471.

The case is the worst one: both LEDs stuck on and aimed at the eye, for ever. The limits come from LED
makers' application notes, not from the standard itself, and this calculation is no certification.
"""

import math
from dataclasses import dataclass, replace

from iriscap.errors import BadInput
from iriscap.optics import Rig

CORNEA_LIMIT_W_M2 = 100.0
RETINA_LIMIT_W_M2_SR_RAD = 6000.0
"""Divided by the angle that the source subtends."""
SOURCE_ANGLES_RAD = (0.011, 0.1)
NEAREST_FOCUS_MM = 200.0


@dataclass(frozen=True)
class Dose:
    """The light on an eye, beside its limits."""

    cornea_w_m2: float
    retina_w_m2_sr: float
    """Radiance, weighted for the wavelength."""
    retina_limit_w_m2_sr: float
    cornea_limit_w_m2: float = CORNEA_LIMIT_W_M2

    @property
    def share_of_limit(self) -> float:
        """Of whichever limit is nearer."""
        return max(self.cornea_w_m2 / self.cornea_limit_w_m2, self.retina_w_m2_sr / self.retina_limit_w_m2_sr)

    @property
    def safe(self) -> bool:
        """Whether both limits are kept."""
        return self.share_of_limit <= 1


def dose(intensity_mw_sr: float, distance_mm: float, wavelength_nm: float, stray_w_m2: float = 0.0) -> Dose:
    """From one small source that is aimed at the eye, and from stray light that reaches it by other ways."""
    if not distance_mm > 0:
        raise BadInput(f"distance_mm must be above 0, not {distance_mm!r}")
    intensity_w_sr = intensity_mw_sr / 1000
    spot_mm = _spot_mm(distance_mm)
    weight = 10 ** ((700 - wavelength_nm) / 500)
    return Dose(
        cornea_w_m2=intensity_w_sr / (distance_mm / 1000) ** 2 + stray_w_m2,
        retina_w_m2_sr=weight * intensity_w_sr / (math.pi * (spot_mm / 2000) ** 2),
        retina_limit_w_m2_sr=RETINA_LIMIT_W_M2_SR_RAD / min(spot_mm / distance_mm, SOURCE_ANGLES_RAD[1]),
    )


def stuck_on_dose(rig: Rig, distance_mm: float) -> Dose:
    """From both of a rig's LEDs at their brightest. On the retina they add up only if close together."""
    one, both = (dose(count * rig.led_intensity_mw_sr, distance_mm, rig.wavelength_nm) for count in (1, 2))
    return both if rig.led_spacing_mm < _spot_mm(distance_mm) else replace(one, cornea_w_m2=both.cornea_w_m2)


def cornea_safe_distance_mm(rig: Rig) -> float:
    """The nearest that a case may let an eye come before the cornea's limit is passed."""
    return math.sqrt(stuck_on_dose(rig, 1.0).cornea_w_m2 / CORNEA_LIMIT_W_M2)


def _spot_mm(distance_mm: float) -> float:
    """All of a source's light is taken to come from the smallest spot that the standard lets an eye see."""
    return SOURCE_ANGLES_RAD[0] * max(distance_mm, NEAREST_FOCUS_MM)
