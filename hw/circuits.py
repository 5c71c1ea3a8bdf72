"""The schematics of the reader and of the door."""

# Schemdraw annotates only some of its elements, and loses their types in a chain of calls.
# mypy: disable-error-code="call-arg, no-untyped-call"

import schemdraw.elements as elm
from schemdraw import Drawing

from hw.design import LED_RESISTOR_OHM, PINS, RELAY_PIN, TIMING_KOHM, TIMING_UF, cut_off_s

Point = tuple[float, float]


def schematic(d: Drawing) -> None:
    title(d, (-1.5, 7), f"Infrared LEDs: each follows its pin, and goes dark after {cut_off_s():.1f} s")
    _led_channel(d, 0, "right", PINS.right_led, (1, 2, 3, 13, 14, 15))
    _led_channel(d, -10, "left", PINS.left_led, (9, 10, 11, 5, 6, 7))
    title(d, (-1.5, -15), "Panel, and the timer's supply")
    _panel(d, -17)


def door(d: Drawing) -> None:
    title(d, (-1.5, 7.5), "Relay driver: released unless the pin is high")
    d += elm.Tag(width=2).at((0.5, 0)).left().label(f"GPIO {RELAY_PIN}")
    drain = _switch(d, (0.5, 0), "Q4")
    d += (coil := elm.Inductor2(loops=3).at(drain).up(3.5).label("K1 coil\n5 V"))
    d += elm.Vdd().label("5 V")
    _flyback(d, coil.start, coil.end)

    title(d, (11, 7.5), "Strike, on a supply of its own")
    d += (supply := elm.SourceV().at((12.5, 0)).up(4.5).label("12 V"))
    d += elm.Fuse().right(2.5).label("1 A")
    d += elm.Switch().right(4).label("K1 contact\nCOM to NO", ofst=0.4)
    d += (strike := elm.Inductor2(loops=3).down(4.5).label("Fail-secure\nstrike", ofst=0.3))
    d += elm.Line().to(supply.start)
    _flyback(d, strike.end, strike.start)
    note = "With or without power,\nthe inside handle opens the door,\nand so does a key from outside."
    d += elm.Label().at((12.5, -1.8)).label(note, halign="left")


def title(d: Drawing, at: Point, text: str) -> None:
    d += elm.Label().right().at(at).label(text, halign="left", fontsize=14, color="#1769aa")


def _led_channel(d: Drawing, y: float, side: str, gpio: int, numbers: tuple[int, ...]) -> None:
    a, b, reset, q, c, rc = map(str, numbers)
    pins = [
        elm.IcPin(name="A", pin=a, side="L", invert=True),
        elm.IcPin(name="RD", pin=reset, side="L", invert=True),
        elm.IcPin(name="B", pin=b, side="L"),
        elm.IcPin(name="Q", pin=q, side="R"),
        elm.IcPin(name="C", pin=c, side="T", pos=0.1),
        elm.IcPin(name="RC", pin=rc, side="T", pos=0.9),
    ]
    d += (timer := elm.Ic(pins=pins, size=(3.6, 3.6)).right().at((5, y - 1.5)))
    d += elm.Label().at((6.8, y - 2)).label("half of U1, 74HC123")
    d += elm.Ground().at(timer["A"])
    d += (joint := elm.Line().at(timer["B"]).left(0.7).dot())
    d += elm.Wire("-|").at(timer["RD"]).to(joint.end)
    d += (pull := elm.Line().at(joint.end).left(1.5).dot())
    d += elm.Line().left(1.8)
    d += elm.Tag(width=2).left().label(f"GPIO {gpio}")
    d += elm.Resistor().at(pull.end).down().label("10 kΩ")
    d += elm.Ground()

    d += (top := elm.Line().at(timer["RC"]).up(0.6).dot())
    d += elm.Capacitor().tox(timer["C"]).label(f"{TIMING_UF} µF")
    d += elm.Line().to(timer["C"])
    d += elm.Resistor().at(top.end).up(2).label(f"{TIMING_KOHM} kΩ", loc="bottom")
    d += elm.Vdd().label("3.3 V")

    drain = _switch(d, timer["Q"], "Q1" if side == "right" else "Q2")
    d += elm.LED().at(drain).up(2).reverse().label(f"{side} LED\nSFH 4356-UV", loc="bottom")
    d += elm.Resistor().up(2).label(f"{LED_RESISTOR_OHM} Ω, 1 W", loc="bottom")
    d += elm.Vdd().label("5 V")


def _panel(d: Drawing, y: float) -> None:
    d += elm.Tag(width=2).at((0.5, y)).left().label(f"GPIO {PINS.button}")
    d += elm.Button().at((0.5, y)).right(3).label("button")
    d += elm.Ground()
    d += elm.Tag(width=2).at((0.5, y - 2.5)).left().label(f"GPIO {PINS.status_led}")
    d += elm.Resistor().at((0.5, y - 2.5)).right(2).label("330 Ω")
    d += elm.LED().right(1.8).label("status", loc="bottom")
    d += elm.Ground()

    d += elm.Vdd().at((7, y)).label("3.3 V, U1 pin 16")
    d += elm.Capacitor().down(2.2).label("100 nF", loc="bottom")
    d += elm.Ground().label("U1 pin 8", loc="bottom")

    d += elm.Tag(width=2).at((11.5, y - 2.5)).left().label(f"GPIO {PINS.buzzer}")
    drain = _switch(d, (11.5, y - 2.5), "Q3")
    d += (buzzer := elm.RBox().at(drain).up(2.2).label("active\nbuzzer"))
    d += elm.Vdd().label("5 V")
    _flyback(d, buzzer.start, buzzer.end)


def _switch(d: Drawing, start: Point, name: str) -> Point:
    """A low-side MOSFET that is off while its input floats. Returns its drain."""
    d += (series := elm.Resistor().at(start).right(2.3).label("100 Ω").dot())
    d += elm.Resistor().down(2).label("10 kΩ")
    d += (ground := elm.Ground())
    d += elm.Line().at(series.end).right(0.5)
    d += (mosfet := elm.NFet().right().reverse().anchor("gate").label(name, loc="right", ofst=0.2))
    d += elm.Line().at(mosfet.source).toy(ground.start)
    d += elm.Ground()
    return mosfet.drain.x, mosfet.drain.y


def _flyback(d: Drawing, low: Point, high: Point) -> None:
    d += elm.Line().at(low).right(1.4).idot()
    d += elm.Diode().toy(high).label("1N4007", loc="bottom")
    d += elm.Line().to(high).dot()
