"""The computed tables of this folder's pages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from hw import design
from hw.design import BUILDS, NEAREST_EYE_MM, RIG, greatest_current_a, worst_dose
from hw.netlist import COMPONENTS
from hw.orders import order_list
from iriscap.optics import IRIS_DIAMETER_MM, Rig

DEPTH_MM = 160
"""The working depth over which the apertures are compared."""


def builds() -> str:
    def field(rig: Rig) -> str:
        scale = rig.pixels_per_mm(rig.ideal_distance_mm)
        return f"{rig.width / scale:.0f} x {rig.height / scale:.0f} mm"

    rows: dict[str, Callable[[Rig], str]] = {
        "Frame": lambda rig: f"{rig.width} x {rig.height}, {1e6 / rig.frame_period_us:.0f} a second",
        "Lens": lambda rig: f"{rig.focal_length_mm:g} mm at f/{rig.f_number:g}",
        "Focus": lambda rig: "driven by iriscap" if rig.motorised else f"fixed at {rig.focus_mm:.0f} mm",
        "Eye distance": lambda rig: "{:.0f} to {:.0f} mm".format(*rig.working_range_mm),
        "Iris across": lambda rig: "{:.0f} to {:.0f} px".format(
            *(IRIS_DIAMETER_MM * rig.pixels_per_mm(distance) for distance in rig.working_range_mm)
        ),
        "Where an eye is seen": field,
    }
    rigs = [Rig.preset(name) for name in BUILDS]
    head = ["`rig`", *(f"`{name}`" for name in BUILDS)]
    return _table(head, [[name, *map(cell, rigs)] for name, cell in rows.items()])


def apertures() -> str:
    rows = []
    for f_number in (2.8, 4, 5.6, 8):
        blur_mm = replace(RIG, f_number=f_number).defocus_mm(RIG.ideal_distance_mm + DEPTH_MM / 2)
        rows.append([f"f/{f_number:g}", f"{(RIG.f_number / f_number) ** 2:.1f}", f"{blur_mm:.2f} mm"])
    return _table(
        ["Aperture", f"Light, against f/{RIG.f_number:g}", f"Blur {DEPTH_MM // 2} mm from the focus"], rows
    )


def safety() -> str:
    nearest_working_mm = min(Rig.preset(name).working_range_mm[0] for name in BUILDS)
    rows = []
    for shorted, circuit in enumerate(("Whole", "Worst single failure")):
        current_a = greatest_current_a(shorted)
        for distance in (NEAREST_EYE_MM, nearest_working_mm, RIG.ideal_distance_mm):
            dose = worst_dose(current_a, distance)
            cornea = f"{dose.cornea_w_m2:.0f} of {dose.cornea_limit_w_m2:.0f}"
            retina = f"{dose.retina_w_m2_sr:,.0f} of {dose.retina_limit_w_m2_sr:,.0f}"
            rows.append([circuit, f"{current_a:.2f} A", f"{distance:.0f} mm", cornea, retina])
    return _table(["Circuit", "Greatest current", "Eye distance", "Cornea, W/m²", "Retina, W/m²/sr"], rows)


def pins() -> str:
    gpios = {**dict(design.PINS), "relay.pin": design.RELAY_PIN}
    rows = [[f"`{name}`", str(gpio), str(design.HEADER_PIN_OF[gpio])] for name, gpio in gpios.items()]
    return _table(["Setting", "GPIO", "Header pin"], rows)


def cable() -> str:
    """Each wire, and the ends of the head's components that it reaches."""
    names = {"LED1": "right LED", "LED2": "left LED", "LED3": "status LED", "BZ1": "buzzer"}
    ends = [
        (net, f"{name} {sign}")
        for component, name in names.items()
        for net, sign in zip(COMPONENTS[component].nets, ("plus", "minus"), strict=True)
    ] + [(net, "one side of the button") for net in COMPONENTS["SW1"].nets]
    rows = [
        [str(pin), ", and ".join(end for net, end in ends if net == wire).capitalize().replace("led", "LED")]
        for pin, wire in enumerate(COMPONENTS["J2"].nets, 1)
    ]
    return _table(["Pin of J2", "Goes to"], rows)


def orders() -> str:
    return _table(
        ["Count", "Part", "Number"], [[str(each.quantity), each.part, each.number] for each in order_list()]
    )


def filled(page: str) -> str:
    """The page with each marked table computed afresh."""
    tables = {table.__name__: table for table in (builds, apertures, safety, pins, cable, orders)}
    marked = re.compile(r"(<!-- computed: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: f"{found[1]}{tables[found[2]]()}\n{found[3]}", page)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
