"""The schematics: the reader's, drawn from the netlist, and the door's."""

# Schemdraw annotates only some of its elements, and loses their types in a chain of calls.
# mypy: disable-error-code="call-arg, no-untyped-call"

import schemdraw.elements as elm
from schemdraw import Drawing

from hw.design import RELAY_PIN
from hw.netlist import GROUND, SECTIONS, TIMER_PINS, Component, Kind

Point = tuple[float, float]

_SYMBOLS = {
    Kind.RESISTOR: elm.Resistor,
    Kind.CAPACITOR: elm.Capacitor,
    Kind.DIODE: elm.Diode,
    Kind.INFRARED_LED: elm.LED,
    Kind.STATUS_LED: elm.LED,
    Kind.BUZZER: elm.RBox,
    Kind.BUTTON: elm.Button,
}
_NET_COLOUR = "#bf3989"
_STEP, _GAP, _SECTION_HEIGHT = 3.4, 2.2, 5.2


def schematic(d: Drawing) -> None:
    """Every joint is named, and joints of one name are connected."""
    for row, (heading, components) in enumerate(SECTIONS.items()):
        x, y, last_net = 0.0, -row * _SECTION_HEIGHT, ""
        _title(d, (-0.6, y + 2.2), heading)
        for each in components:
            chained = each.kind in _SYMBOLS and each.nets[0] == last_net
            x += _GAP if x and not chained else 0
            if each.kind in _SYMBOLS:
                d += (
                    _SYMBOLS[each.kind]()
                    .at((x, y))
                    .right(_STEP)
                    .label(f"{each.name}  {each.label}", loc="top", ofst=0.3)
                )
                if not chained:
                    _net(d, (x, y), each.nets[0])
                x, last_net = x + _STEP, each.nets[1]
                _net(d, (x, y), last_net)
            else:
                x, last_net = (_mosfet if each.kind is Kind.MOSFET else _box)(d, (x, y), each), ""


def door(d: Drawing) -> None:
    _title(d, (-1.5, 7.5), "Relay driver: released unless the pin is high")
    d += elm.Tag(width=2).at((0.5, 0)).left().label(f"GPIO {RELAY_PIN}")
    drain = _switch(d, (0.5, 0), "Q4")
    d += (coil := elm.Inductor2(loops=3).at(drain).up(3.5).label("K1 coil\n5 V"))
    d += elm.Vdd().label("5 V")
    _flyback(d, coil.start, coil.end)

    _title(d, (11, 7.5), "Strike, on a supply of its own")
    d += (supply := elm.SourceV().at((12.5, 0)).up(4.5).label("12 V"))
    d += elm.Fuse().right(2.5).label("1 A")
    d += elm.Switch().right(4).label("K1 contact\nCOM to NO", ofst=0.4)
    d += (strike := elm.Inductor2(loops=3).down(4.5).label("Fail-secure\nstrike", ofst=0.3))
    d += elm.Line().to(supply.start)
    _flyback(d, strike.end, strike.start)
    note = "With or without power,\nthe inside handle opens the door,\nand so does a key from outside."
    d += elm.Label().at((12.5, -1.8)).label(note, halign="left")


def _title(d: Drawing, at: Point, text: str) -> None:
    d += elm.Label().right().at(at).label(text, halign="left", fontsize=14, color="#1769aa")


def _net(d: Drawing, at: Point, name: str, side: str = "bottom") -> None:
    if name == GROUND and side == "bottom":
        d += elm.Ground().right().at(at)
    else:
        d += elm.Dot().right().at(at).label(name, loc=side, fontsize=10, color=_NET_COLOUR, ofst=0.25)


def _mosfet(d: Drawing, at: Point, component: Component) -> float:
    """Returns where it ends."""
    label = f"{component.name}\n{component.label}"
    d += (mosfet := elm.NFet().right().reverse().anchor("gate").at(at).label(label, loc="right", ofst=0.2))
    for pin, net, side in zip(
        ("gate", "source", "drain"), component.nets, ("bottom", "bottom", "top"), strict=True
    ):
        _net(d, mosfet[pin], net, side)
    return at[0] + 2.6


def _box(d: Drawing, at: Point, component: Component) -> float:
    """A chip or a connector, with the pins that are used. Returns where it ends."""
    (x, y), pitch = at, 0.55
    used = [(pin, net) for pin, net in enumerate(component.nets, 1) if net]
    d += elm.Rect((0, 0.4), (2.2, -pitch * len(used))).right().at(at)
    d += elm.Label().right().at((x, y + 0.8)).label(f"{component.name}  {component.label}", halign="left")
    for row, (pin, net) in enumerate(used):
        name = f"{TIMER_PINS[pin - 1]}  {pin}" if component.kind is Kind.TIMER else str(pin)
        d += (
            lead := elm.Line().at((x + 2.2, y - row * pitch)).right(0.8).label(name, loc="left", fontsize=10)
        )
        _net(d, lead.end, net, "right")
    return x + 5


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
