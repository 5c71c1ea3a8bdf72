"""The wiring picture, and the reader seen from above."""

from itertools import pairwise

import schemdraw.elements as elm
from schemdraw import Drawing

from hw.circuits import Point, title
from hw.design import HEADER_PIN_OF, HOOD_DEPTH_MM, HOOD_WIDTH_MM, MIRROR_MM, PINS, RELAY_PIN
from iriscap.optics import Rig

_PITCH = 0.62
_RED, _ORANGE, _BLACK, _INFRARED = "#d1242f", "#e07b00", "#24292f", "#a4133c"
# Odd header pins lie on the left, even ones on the right.
_WIRES = {
    1: ("3.3 V", _ORANGE),
    2: ("5 V", _RED),
    6: ("ground", _BLACK),
    9: ("ground", _BLACK),
    HEADER_PIN_OF[PINS.right_led]: (f"GPIO {PINS.right_led}: right LED", "#8250df"),
    HEADER_PIN_OF[PINS.left_led]: (f"GPIO {PINS.left_led}: left LED", "#1769aa"),
    HEADER_PIN_OF[PINS.button]: (f"GPIO {PINS.button}: button", "#1a7f37"),
    HEADER_PIN_OF[PINS.status_led]: (f"GPIO {PINS.status_led}: status LED", "#9a6700"),
    HEADER_PIN_OF[PINS.buzzer]: (f"GPIO {PINS.buzzer}: buzzer", "#0a8080"),
    HEADER_PIN_OF[RELAY_PIN]: (f"GPIO {RELAY_PIN}: relay", "#bf3989"),
    25: ("ground", _BLACK),
    39: ("ground", _BLACK),
}


def wiring(d: Drawing) -> None:
    title(d, (-9.5, 2.6), "Raspberry Pi header from above, with the USB ports towards you")
    _box(d, (-0.75, _row(40) - 0.45), (0.75, 0.45), fill="#eaeef2")
    for pin in range(1, 41):
        outwards = -1 if pin % 2 else 1
        at = (outwards * 0.33, _row(pin))
        name, colour = _WIRES.get(pin, ("", "#afb8c1"))
        if name:
            d += elm.Line().at(at).to((outwards * 5.5, at[1])).color(colour).linewidth(3)
            d += elm.Label().right().at((outwards * 3.1, at[1] + 0.16)).label(name, fontsize=10, color=colour)
        d += elm.Dot(radius=0.25).at(at).color(colour).zorder(3)
        number = elm.Label().right().at(at).zorder(4)
        ink = "white" if name else _BLACK
        d += number.label(str(pin), "center", ofst=(-0.07, -0.03), fontsize=8, color=ink)

    def board(first: int, last: int, text: str) -> None:
        x = -9.5 if first % 2 else 5.5
        _box(d, (x, _row(last) - 0.27), (x + 4, _row(first) + 0.27), text, "#f6f8fa")

    board(1, 13, "LED driver\n74HC123, Q1, Q2\nand both infrared LEDs")
    board(15, 25, "Button")
    board(37, 39, "Relay driver, Q4")
    board(2, 18, "Panel\nstatus LED, buzzer, Q3")
    rail = [(1.5, 0), (1.5, 1.2), (-10.5, 1.2), (-10.5, _row(37)), (-9.5, _row(37))]
    for ends in (*pairwise(rail), ((-10.5, _row(5)), (-9.5, _row(5)))):
        d += elm.Line().endpoints(*ends).color(_RED).linewidth(3)
    note = "The camera's ribbon goes to the CSI socket.\nA Pi 5 needs the narrow 22-pin ribbon."
    d += elm.Label().right().at((1.6, _row(34))).label(note, halign="left", fontsize=10)


def geometry(d: Drawing) -> None:
    """To scale, at 20 mm to the unit."""
    rig = Rig.preset("hq16")
    eye, led = rig.ideal_distance_mm / 20, rig.led_spacing_mm / 40
    depth, wall, mirror = HOOD_DEPTH_MM / 20, HOOD_WIDTH_MM / 40, MIRROR_MM / 40
    title(d, (-4, 4.3), "The 16 mm builds from above, to scale")
    _box(d, (-4, -0.95), (-3.1, 0.95), fill="#1a7f37")
    _box(d, (-3.1, -0.95), (-0.35, 0.95), "camera\nand lens", "#eaeef2")
    _box(d, (-0.3, -mirror), (-0.18, mirror), fill=_INFRARED)
    _box(d, (-0.12, -mirror), (0, mirror), fill="#54aeff")
    for side in (-1, 1):
        d += elm.Line().endpoints((-0.3, side * wall), (depth, side * wall)).linewidth(4)
        d += elm.Line().endpoints((-0.3, side * wall), (-0.3, side * 0.95)).linewidth(4)
        d += elm.Line().endpoints((0, side * led), (eye, 0)).color(_INFRARED).linestyle("--").linewidth(1)
        d += elm.Dot(radius=0.14).at((0, side * led)).color(_INFRARED)
    d += elm.Line().endpoints((0, 0), (eye, 0)).linestyle(":").linewidth(1)
    d += elm.Dot(radius=0.6, open=True).at((eye + 0.6, 0)).label("eye", loc="top", ofst=0.2)
    notes = {
        (0.3, led + 0.4): f"LEDs {rig.led_spacing_mm:.0f} mm apart",
        (0.3, 0.3): "filter, then cold mirror",
        (-0.3, wall + 0.4): f"hood, {HOOD_DEPTH_MM} mm deep and {HOOD_WIDTH_MM} mm wide",
    }
    for at, text in notes.items():
        d += elm.Label().right().at(at).label(text, halign="left", fontsize=10)
    near, far = rig.working_range_mm
    span = f"{rig.ideal_distance_mm:.0f} mm, and sharp from {near:.0f} to {far:.0f}"
    d += elm.Arrow(double=True).endpoints((0, -3.2), (eye, -3.2)).linewidth(1).label(span, fontsize=10)


def _row(pin: int) -> float:
    return -((pin - 1) // 2) * _PITCH


def _box(d: Drawing, low: Point, high: Point, text: str = "", fill: str = "white") -> None:
    box = elm.Rect(low, high, fill=fill, lw=1).right().at((0, 0))
    d += box.label(text, loc="center", fontsize=10, ofst=0)
