"""The board as the Gerber and drill files that a maker takes, and as a picture."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import shapely
from gerbonara import MM, ExcellonFile, GerberFile
from gerbonara.apertures import CircleAperture, ExcellonTool, RectangleAperture
from gerbonara.graphic_objects import Flash, Line
from gerbonara.newstroke import Newstroke
from matplotlib.figure import Figure

from hw import layout
from hw.layout import Pad, Point
from hw.netlist import COMPONENTS, Kind
from hw.routing import BOTTOM, TOP, TRACK_MM, Copper, Track

Stroke = list[Point]

_MASK_MARGIN_MM = 0.05
_PEN_MM = 0.15
_LETTER_MM = 0.9


def write(copper: Copper, path: Path) -> None:
    through = [pad for pad in copper.pads if pad.drill_mm]
    holes = [(pad.at, pad.drill_mm) for pad in through + copper.vias]
    files = {
        "F_Cu.gtl": GerberFile([_drawn(each) for each in copper.on(TOP)]),
        "B_Cu.gbl": GerberFile([_drawn(each) for each in copper.on(BOTTOM)]),
        "F_Mask.gts": GerberFile([_drawn(pad, _MASK_MARGIN_MM) for pad in copper.pads]),
        "B_Mask.gbs": GerberFile([_drawn(pad, _MASK_MARGIN_MM) for pad in through]),
        "F_Silkscreen.gto": _penned(_legend()),
        "Edge_Cuts.gm1": _penned([layout.outline().exterior.coords]),
        "PTH.drl": _drilled(holes, plated=True),
        "NPTH.drl": _drilled([(at, layout.HOLE_MM) for at in layout.HOLES], plated=False),
    }
    with ZipFile(path, "w") as archive:
        for name, file in files.items():
            # Gerbonara leaves this one command without the star that must end it.
            data = file.write_to_bytes().replace(b"G75\n", b"G75*\n")
            # A bare ZipInfo has a fixed date, so the same source gives the same file.
            archive.writestr(ZipInfo(f"iriscap-{name}"), data, ZIP_DEFLATED)


def draw(copper: Copper, path: Path) -> None:
    figure = Figure((9.75, 8.4))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, layout.WIDTH_MM + 1), ylim=(-1, layout.HEIGHT_MM + 1))
    pads = copper.pads + copper.vias
    holes = [(pad.at, pad.drill_mm) for pad in pads] + [(at, layout.HOLE_MM) for at in layout.HOLES]
    coats = {
        "#12402a": [layout.outline()],
        "#2b5c9e": [track.shape for track in copper.tracks if track.layer == BOTTOM],
        "#a8483c": [track.shape for track in copper.tracks if track.layer == TOP],
        "#e0c060": [pad.shape for pad in pads],
        "white": [shapely.Point(at).buffer(size / 2) for at, size in holes if size],
    }
    for colour, shapes in coats.items():
        for shape in shapes:
            axes.fill(*shape.exterior.xy, colour, linewidth=0)
    for stroke in _legend():
        axes.plot(*zip(*stroke, strict=True), "white", linewidth=1.3)
    axes.set_axis_off()
    figure.savefig(path)


def _legend() -> Iterator[Stroke]:
    """Each component's outline and name."""
    for name, place in layout.PLACES.items():
        component, body, (x, y) = COMPONENTS[name], layout.body_of(name), layout.on_grid(*place)
        yield list(body.exterior.coords)
        _, bottom, right, top = body.bounds
        match component.kind:
            case Kind.RESISTOR:
                yield from _lettered(f"{name} {component.label}", x, y)
            case Kind.DIODE:
                yield from _lettered(name, x, y)
                yield [(right - 1, bottom), (right - 1, top)]
            case Kind.CAPACITOR:
                yield from _lettered(f"{name} {component.label}", x, y + 2.2)
            case Kind.MOSFET | Kind.TIMER:
                yield from _lettered(name, x, top + 1)
            case Kind.SOCKET:
                yield from _lettered("J2: pin 1 is square. Never bridge R1 to R5", x, bottom - 1.5)
            case Kind.HEADER:
                yield from _lettered("J1 goes underneath", x, bottom - 1)


def _lettered(text: str, x: float, y: float) -> Iterator[Stroke]:
    strokes = shapely.MultiLineString(list(Newstroke.load().render(text, _LETTER_MM, scale=(1, -1))))
    middle = strokes.envelope.centroid
    for stroke in strokes.geoms:
        yield [(across + x - middle.x, up + y - middle.y) for across, up in stroke.coords]


def _drawn(item: Pad | Track, margin_mm: float = 0) -> Flash | Line:
    if isinstance(item, Track):
        return Line(*item.start, *item.end, CircleAperture(TRACK_MM, unit=MM), unit=MM)
    width, height = (side + 2 * margin_mm for side in item.size)
    aperture = RectangleAperture(width, height, unit=MM) if item.square else CircleAperture(width, unit=MM)
    return Flash(*item.at, aperture, unit=MM)


def _penned(strokes: Iterable[Stroke]) -> GerberFile:
    pen = CircleAperture(_PEN_MM, unit=MM)
    return GerberFile([Line(*start, *end, pen, unit=MM) for each in strokes for start, end in pairwise(each)])


def _drilled(holes: list[tuple[Point, float]], plated: bool) -> ExcellonFile:
    tools = {size: ExcellonTool(size, plated=plated, unit=MM) for _, size in holes}
    return ExcellonFile(
        [Flash(*at, tools[size], unit=MM) for at, size in sorted(holes, key=lambda hole: hole[1])]
    )
