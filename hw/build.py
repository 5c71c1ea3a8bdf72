"""Redraw this folder's pictures and refill the computed tables of its README: `python -m hw.build`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from schemdraw import Drawing

from hw import circuits, pictures
from hw.design import BUILDS, NEAREST_EYE_MM, cut_off_s, greatest_led_current_ma
from iriscap.eye_safety import cornea_safe_distance_mm, stuck_on_dose
from iriscap.optics import IRIS_DIAMETER_MM, Rig

FOLDER = Path(__file__).parent
DRAWINGS = (circuits.schematic, circuits.door, pictures.wiring, pictures.geometry)


def draw(folder: Path, suffix: str = "svg") -> None:
    matplotlib.use("agg")
    matplotlib.rcParams["svg.hashsalt"] = "iriscap"  # The same source then gives the same file.
    for picture in DRAWINGS:
        drawing = Drawing(canvas="matplotlib", show=False, fontsize=11, inches_per_unit=0.45)
        picture(drawing)
        figure = drawing.draw(show=False).getfig()
        path = folder / f"{picture.__name__}.{suffix}"
        figure.savefig(path, bbox_inches="tight", facecolor="white", metadata={"Date": None})


def builds_table() -> str:
    def field(rig: Rig) -> str:
        scale = rig.pixels_per_mm(rig.ideal_distance_mm)
        return f"{rig.width / scale:.0f} x {(rig.band[1] - rig.band[0]) / scale:.0f} mm"

    rows: dict[str, Callable[[Rig], str]] = {
        "Frame": lambda rig: f"{rig.width} x {rig.height}, {1e6 / rig.frame_period_us:.0f} a second",
        "Lens": lambda rig: f"{rig.focal_length_mm:g} mm at f/{rig.f_number:g}",
        "Focus": lambda rig: "driven by iriscap" if rig.motorised else f"fixed at {rig.focus_mm:.0f} mm",
        "Eye distance": lambda rig: "{:.0f} to {:.0f} mm".format(*rig.working_range_mm),
        "Iris across": lambda rig: "{:.0f} to {:.0f} px".format(
            *(IRIS_DIAMETER_MM * rig.pixels_per_mm(distance) for distance in rig.working_range_mm)
        ),
        "Where an eye is seen": field,
        "Glint jump": lambda rig: f"{rig.glint_spacing_px(rig.ideal_distance_mm):.1f} px",
    }
    rigs = [Rig.preset(name) for name in BUILDS]
    head = ["`rig`", *(f"`{name}`" for name in BUILDS)]
    return _table(head, [[name, *map(cell, rigs)] for name, cell in rows.items()])


def safety_table() -> str:
    rig = Rig.preset(BUILDS[0])  # The three builds have the same LEDs.
    places = {
        "Against the hood": NEAREST_EYE_MM,
        "Nearest working distance": min(Rig.preset(name).working_range_mm[0] for name in BUILDS),
        "Usual distance": rig.ideal_distance_mm,
    }
    rows = []
    for place, distance in places.items():
        dose = stuck_on_dose(rig, distance)
        cornea = f"{dose.cornea_w_m2:.1f} of {dose.cornea_limit_w_m2:.0f}"
        retina = f"{dose.retina_w_m2_sr:,.0f} of {dose.retina_limit_w_m2_sr:,.0f}"
        rows.append([f"{place}, {distance:.0f} mm", cornea, retina, f"{dose.share_of_limit:.0%}"])
    return (
        _table(["Eye", "Cornea, W/m²", "Retina, W/m²/sr", "Of the nearer limit"], rows)
        + f"\n\nEach LED is taken at {rig.led_intensity_mw_sr:.0f} mW/sr, its brightest bin at 100 mA; "
        f"the resistor allows {greatest_led_current_ma():.0f} mA at most.\n"
        f"The cornea's limit is reached at {cornea_safe_distance_mm(rig):.0f} mm. "
        f"The 74HC123 ends a pulse after about {cut_off_s():.1f} s."
    )


def fill_tables(readme: str) -> str:
    tables = {"builds": builds_table(), "safety": safety_table()}
    marked = re.compile(r"(<!-- computed: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}", readme)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


if __name__ == "__main__":
    draw(FOLDER)
    readme = FOLDER / "README.md"
    readme.write_text(fill_tables(readme.read_text("utf-8")), "utf-8")
