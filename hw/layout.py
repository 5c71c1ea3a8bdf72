"""Where each component sits on the board, which plugs on to the Pi's header.

Millimetres from the lower left corner, seen from above. Pad patterns follow KiCad's footprint library.
"""

from dataclasses import dataclass

import shapely

from hw.netlist import COMPONENTS, Component, Kind

Point = tuple[float, float]

WIDTH_MM, HEIGHT_MM, CORNER_MM = 65, 56, 3
HOLES = [(x, y) for x in (3.5, 61.5) for y in (3.5, 52.5)]
HOLE_MM, SCREW_HEAD_MM = 2.75, 6.2
"""These three lines are the Raspberry Pi HAT's outline."""

PITCH_MM = 2.54
GRID_MM = PITCH_MM / 4
PIN_1: Point = (WIDTH_MM / 2 - 9.5 * PITCH_MM, 52.5 - PITCH_MM / 2)
"""The header lies midway between the upper holes. Everything else is placed on a grid from its first pin."""

_ROW = -6
_LEFT = ("R1", "R2", "R3", "R4", "R5", "R9", "R6", "R7", "R8", "R14")
_RIGHT = ("R13", "R12", "R10", "R11", "R17", "R18", "R15", "R16", "D1")
PLACES = {
    "J1": (38, 2),
    **{name: (3, -9 + _ROW * row) for row, name in enumerate(_LEFT)},
    **{name: (73, -9 + _ROW * row) for row, name in enumerate(_RIGHT)},
    "U1": (38, -26),
    "C3": (53, -10),
    "C1": (54, -22),
    "C2": (22, -36),
    "Q1": (26, -52),
    "Q2": (38, -52),
    "Q3": (52, -52),
    "J2": (38, -68),
}
"""Each component's middle, in steps of the grid from pin 1. The others are in the head."""
TURNED = {"R2", "R4"}
"""End for end, so that the ballast's links are short and the first tap lies far from the last."""


@dataclass(frozen=True)
class Pad:
    net: str
    at: Point
    size: Point
    drill_mm: float
    """0 for a pad that lies on the top only."""
    square: bool

    @property
    def shape(self) -> shapely.Polygon:
        return (
            rectangle(self.at, self.size) if self.square else shapely.Point(self.at).buffer(self.size[0] / 2)
        )


@dataclass(frozen=True)
class Footprint:
    pins: list[Point]
    body: Point
    pad: Point = (1.6, 1.6)
    drill_mm: float = 0.8


_AXIAL = [(-2 * PITCH_MM, 0.0), (2 * PITCH_MM, 0.0)]
FOOTPRINTS = {
    Kind.RESISTOR: Footprint(_AXIAL, (7.6, 2.6)),
    Kind.DIODE: Footprint(_AXIAL, (7.4, 2.7), (2.2, 2.2), 1.1),
    Kind.CAPACITOR: Footprint([(-2.5, 0), (2.5, 0)], (7.2, 7.2)),
    Kind.MOSFET: Footprint([(-0.9375, 0.95), (-0.9375, -0.95), (0.9375, 0)], (4.2, 3.4), (1.475, 0.6), 0),
    Kind.TIMER: Footprint(
        [(side * 1.5 * PITCH_MM, side * (row - 3.5) * PITCH_MM) for side in (-1, 1) for row in range(8)],
        (5.2, 20.4),
    ),
    Kind.HEADER: Footprint(
        [((pin // 2 - 9.5) * PITCH_MM, (pin % 2 - 0.5) * PITCH_MM) for pin in range(40)],
        (50.8, 5.1),
        drill_mm=1.0,
    ),
    Kind.SOCKET: Footprint([(2.5 * (pin - 3.5), 0) for pin in range(8)], (22.4, 6.8), (1.7, 1.7), 0.95),
}


def on_grid(across: float, up: float) -> Point:
    return PIN_1[0] + across * GRID_MM, PIN_1[1] + up * GRID_MM


def rectangle(middle: Point, size: Point) -> shapely.Polygon:
    (x, y), (width, height) = middle, size
    return shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def outline() -> shapely.Polygon:
    return shapely.box(0, 0, WIDTH_MM, HEIGHT_MM).buffer(-CORNER_MM).buffer(CORNER_MM)


def body_of(name: str) -> shapely.Polygon:
    return rectangle(on_grid(*PLACES[name]), FOOTPRINTS[COMPONENTS[name].kind].body)


def pads_of(component: Component) -> list[Pad]:
    """In the order of its pins. A square pad marks pin 1, or a diode's cathode."""
    footprint, (x, y) = FOOTPRINTS[component.kind], on_grid(*PLACES[component.name])
    turn = -1 if component.name in TURNED else 1
    marked = {Kind.DIODE: [2], Kind.MOSFET: [1, 2, 3], Kind.RESISTOR: [], Kind.CAPACITOR: []}
    return [
        Pad(
            net,
            (x + turn * dx, y + turn * dy),
            footprint.pad,
            footprint.drill_mm,
            pin in marked.get(component.kind, [1]),
        )
        for pin, (net, (dx, dy)) in enumerate(zip(component.nets, footprint.pins, strict=True), 1)
    ]


def all_pads() -> list[Pad]:
    return [pad for name in PLACES for pad in pads_of(COMPONENTS[name])]
