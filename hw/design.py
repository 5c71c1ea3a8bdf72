"""The figures that the circuit, the printed parts and the eye-safety calculation share.

The README lists where each came from, and which are assumed.
"""

import math

from iriscap.config import Pins, RelayOptions
from iriscap.eye_safety import Dose, dose
from iriscap.optics import Rig

BUILDS = ("hq16", "gs16", "module3")
RIG = Rig.preset(BUILDS[0])
"""The recommended build. The others share its head and its board."""

PINS = Pins()
RELAY_PIN = RelayOptions().pin
HEADER_PIN_OF = {17: 11, 27: 13, 22: 15, 23: 16, 24: 18, 26: 37}
"""Where each GPIO lies on the 40-pin header."""

# The OSRAM SFH 4715AS, Q65111A6857, by version 1.5 of its data sheet.
LED_BRIGHTEST_MW_SR_PER_A = 1250
LED_KNEE_V, LED_SLOPE_OHM = 2.85, 0.3
"""The line through its typical drops of 3.15 V at 1 A and 3.3 V at 1.5 A."""
LED_LEAST_DROP_V = 2.6
"""Assumed, for a hot LED: the data sheet gives no least figure."""
LED_ALLOWANCE = 1.25
"""Assumed: for the maker's error in sorting, a cold LED, and a better yield below 1 A."""

SUPPLY_V, HIGHEST_SUPPLY_V = 5.05, 5.25
BALLAST_COUNT, BALLAST_OHM, RESISTOR_TOLERANCE = 5, 1.0, 0.01
"""One chain of resistors feeds both LEDs. There are several, so that one may fail short."""
TIMING_KOHM, TIMING_UF = 510, 2.2
TIMING_FACTOR = 0.45
"""The 74HC123's pulse as a share of RC. Assumed to hold at 3.3 V."""

HOOD_DEPTH_MM = 130
"""From the LEDs' tips to the mouth."""
MOUTH_WIDTH_MM, MOUTH_HEIGHT_MM = 100, 56
NEAREST_EYE_MM = HOOD_DEPTH_MM - 10
"""A face pressed to the mouth bulges a little way into it."""
HOOD_REFLECTANCE = 0.1
"""Assumed, for matt black paint at 850 nm."""


def greatest_current_a(shorted: int = 0) -> float:
    """Through both LEDs together, with every tolerance against us and so many ballast resistors shorted."""
    least_ohm = (BALLAST_COUNT - shorted) * BALLAST_OHM * (1 - RESISTOR_TOLERANCE)
    return (HIGHEST_SUPPLY_V - LED_LEAST_DROP_V) / least_ohm


def worst_dose(current_a: float, distance_mm: float, reflectance: float = HOOD_REFLECTANCE) -> Dose:
    """From LEDs of the brightest bin that never go off, with what the hood's walls add."""
    intensity_mw_sr = current_a * LED_BRIGHTEST_MW_SR_PER_A * LED_ALLOWANCE
    # The beam is taken as a power of the cosine. All of it is taken to strike a wall, and half of what the
    # walls return to leave by the mouth, undiminished at any distance.
    power = math.log(0.5) / math.log(math.cos(math.radians(RIG.led_half_angle_deg)))
    flux_mw = intensity_mw_sr * 2 * math.pi / (power + 1)
    stray_w_m2 = 1000 * reflectance * flux_mw / 2 / (MOUTH_WIDTH_MM * MOUTH_HEIGHT_MM)
    return dose(intensity_mw_sr, distance_mm, RIG.wavelength_nm, stray_w_m2)


def cut_off_s() -> float:
    """How long the 74HC123 lets an LED stay on."""
    return TIMING_FACTOR * TIMING_KOHM * TIMING_UF / 1000
