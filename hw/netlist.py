"""The reader's circuit. The schematic, the SPICE deck, the board and the order list are all made from it."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from hw.design import BALLAST_COUNT, BALLAST_OHM, HEADER_PIN_OF, PINS, TIMING_KOHM, TIMING_UF


class Kind(Enum):
    RESISTOR = auto()
    CAPACITOR = auto()
    DIODE = auto()
    MOSFET = auto()
    TIMER = auto()
    HEADER = auto()
    SOCKET = auto()
    INFRARED_LED = auto()
    STATUS_LED = auto()
    BUZZER = auto()
    BUTTON = auto()


@dataclass(frozen=True)
class Component:
    name: str
    kind: Kind
    label: str
    nets: tuple[str, ...]
    """Each pin's net, from pin 1 on; "" for a pin that goes nowhere. A diode's anode comes first."""
    value: float = 0.0
    """In ohms or farads."""


GROUND = "GND"
TIMER_PINS = (
    *("1A", "1B", "1R", "1/Q", "2Q", "2C", "2RC", "GND"),
    *("2A", "2B", "2R", "2/Q", "1Q", "1C", "1RC", "VCC"),
)
CABLE = ("ANODES", "RIGHT_K", "LEFT_K", GROUND, "BUTTON", "STATUS", "BUZZ_P", "BUZZ_N")
"""The wires to the head. None is a supply rail, so no short among them can get round the ballast."""
GPIO = {name: f"GPIO{number}" for name, number in PINS}


def _resistor(number: int, ohms: float, *nets: str) -> Component:
    label = f"{ohms / 1000:g}k" if ohms >= 1000 else f"{ohms:g}R"
    return Component(f"R{number}", Kind.RESISTOR, label, nets, ohms)


def _capacitor(number: int, microfarads: float, *nets: str) -> Component:
    return Component(f"C{number}", Kind.CAPACITOR, f"{microfarads:g}u", nets, microfarads / 1e6)


def _switch(number: int, first_resistor: int, drive: str, drain: str) -> list[Component]:
    """A low-side MOSFET that is off while its input floats."""
    gate = f"GATE{number}"
    return [
        _resistor(first_resistor, 100, drive, gate),
        _resistor(first_resistor + 1, 10_000, gate, GROUND),
        Component(f"Q{number}", Kind.MOSFET, "AO3400A", (gate, GROUND, drain)),
    ]


def _channel(number: int, first_resistor: int, side: str) -> list[Component]:
    return [
        Component(f"LED{number}", Kind.INFRARED_LED, "SFH 4715AS", ("ANODES", f"{side.upper()}_K")),
        *_switch(number, first_resistor, f"ON{number}", f"{side.upper()}_K"),
        _resistor(first_resistor + 2, 1000 * TIMING_KOHM, "3V3", f"RC{number}"),
        _capacitor(number, TIMING_UF, f"RC{number}", GROUND),
        _resistor(first_resistor + 3, 10_000, GPIO[f"{side}_led"], GROUND),
    ]


def _timer() -> Component:
    """A pin drives both the trigger and the reset of its half, so the LED follows it until the time is up."""
    nets = {"GND": GROUND, "VCC": "3V3"}
    for half, pin in ((1, GPIO["right_led"]), (2, GPIO["left_led"])):
        each = {"A": GROUND, "B": pin, "R": pin, "Q": f"ON{half}", "/Q": "", "C": GROUND, "RC": f"RC{half}"}
        nets |= {f"{half}{name}": net for name, net in each.items()}
    return Component("U1", Kind.TIMER, "74HC123", tuple(nets[name] for name in TIMER_PINS))


def _header() -> Component:
    nets = {1: "3V3", 2: "5V", 4: "5V", 6: GROUND, 9: GROUND, 14: GROUND, 20: GROUND}
    nets |= {HEADER_PIN_OF[number]: GPIO[name] for name, number in PINS}
    return Component("J1", Kind.HEADER, "the Pi", tuple(nets.get(pin, "") for pin in range(1, 41)))


_TAPS = ("5V", *(f"TAP{number}" for number in range(1, BALLAST_COUNT)), "ANODES")

SECTIONS = {
    "The ballast, which sets the current of both infrared LEDs together": [
        _resistor(number, BALLAST_OHM, *ends) for number, ends in enumerate(pairwise(_TAPS), 1)
    ],
    "The right LED": _channel(1, 6, "right"),
    "The left LED": _channel(2, 10, "left"),
    "The buzzer": [
        _resistor(14, 47, "5V", "BUZZ_P"),
        Component("BZ1", Kind.BUZZER, "buzzer", ("BUZZ_P", "BUZZ_N")),
        *_switch(3, 15, GPIO["buzzer"], "BUZZ_N"),
        Component("D1", Kind.DIODE, "1N4007", ("BUZZ_N", "BUZZ_P")),
    ],
    "The status LED, the button, and the timer's supply": [
        _resistor(17, 330, GPIO["status_led"], "STATUS"),
        Component("LED3", Kind.STATUS_LED, "green", ("STATUS", GROUND)),
        _resistor(18, 330, GPIO["button"], "BUTTON"),
        Component("SW1", Kind.BUTTON, "button", ("BUTTON", GROUND)),
        _capacitor(3, 0.1, "3V3", GROUND),
    ],
    "The on-time limit, and the connectors": [
        _timer(),
        _header(),
        Component("J2", Kind.SOCKET, "to the head", CABLE),
    ],
}
COMPONENTS = {component.name: component for section in SECTIONS.values() for component in section}
