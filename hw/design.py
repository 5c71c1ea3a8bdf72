"""The values that the drawings, the tables and the tests share."""

from iriscap.config import Pins, RelayOptions

BUILDS = ("hq16", "gs16", "module3")
PINS = Pins()
RELAY_PIN = RelayOptions().pin
HEADER_PIN_OF = {17: 11, 27: 13, 22: 15, 23: 16, 24: 18, 26: 37}
"""Where each GPIO lies on the 40-pin header."""

LED_RESISTOR_OHM = 39
TIMING_KOHM = 510
TIMING_UF = 2.2

HOOD_DEPTH_MM = 80
HOOD_WIDTH_MM = 90
NEAREST_EYE_MM = HOOD_DEPTH_MM - 10
"""An eye pressed to the hood's opening may reach a little way into it."""
MIRROR_MM = 35


def greatest_led_current_ma() -> float:
    """With the supply 5% high, the resistor 1% low, and a hot LED that drops only 1.5 V."""
    return 1000 * (5.25 - 1.5) / (0.99 * LED_RESISTOR_OHM)


def cut_off_s() -> float:
    """How long the 74HC123 lets an LED stay on."""
    return 0.45 * TIMING_KOHM * TIMING_UF / 1000
