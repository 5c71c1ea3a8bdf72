"""The pictures of the kit: what each shows, and from where."""

from dataclasses import replace

from build123d import Location, Pos

from hw import bought, printed
from hw import dimensions as d
from hw.dimensions import Vector, about, block, rod
from hw.rendering import Shown

Scene = tuple[list[Shown], Vector]


def scenes() -> dict[str, Scene]:
    hood, body = Shown(printed.hood(), "#7d8590", "hood"), Shown(printed.body(), "#a9c4e4", "body")
    lid, carrier = Shown(printed.lid(), "#cfdff2", "lid"), Shown(printed.carrier(), "#f2b56b", "carrier")
    mount = Shown(printed.wall_mount(), "#f2b56b", "wall mount")
    case = Shown(printed.handheld_case(), "#f2b56b", "case")
    leds, button = Shown(bought.leds(), "#e5534b", "LEDs"), Shown(bought.button(), "#57ab5a", "button")
    mirror = Shown(bought.mirror(), "#8ddbff", "cold mirror")
    band_pass = Shown(bought.band_pass_filter(), "#a371f7", "filter")
    camera = Shown(bought.camera(), "#57ab5a", "camera and lens")
    pi = Shown(bought.pi(), "#57ab5a", "Pi and driver board")
    battery = Shown(bought.battery(), "#e5534b", "power bank")

    head = [hood, body, lid, button, leds, mirror]
    behind_z = (d.PLATE_Z - 35, d.PLATE_Z - d.PLATE_THICKNESS)
    wall = block(about(70), (-100, 55), behind_z) - rod(28, 0, d.PLATE_SLOT_Y, behind_z)
    inside = [hood, body, lid, mirror, band_pass, camera, carrier]
    tilt_deg = 15
    ribbon = Shown(bought.ribbon(tilt_deg), "#e5534b", "ribbon, with slack")
    section = [*_moved(inside, d.tilted(tilt_deg)), mount, Shown(wall, "#d8d2c4", "wall")]
    hood_floor = replace(
        hood, part=hood.part - block(about(99), about(99), (12, 999)), label="hood, cut short"
    )
    return {
        "wall": ([*head, mount], (0.22, 0.12, 1)),
        "seats": ([hood_floor, leds, mirror], (0.3, 0.3, 1)),
        "head": (
            [
                *_moved([hood], Pos(Z=95)),
                *_moved([mirror], Pos(Z=55)),
                *_moved([band_pass], Pos(Z=28)),
                body,
                *_moved([camera], Pos(Y=75)),
                *_moved([carrier], Pos(0, 75, -18)),
                *_moved([lid, button], Pos(Y=140)),
            ],
            (-1, 0.45, -0.5),
        ),
        "ribbon": ([*_halved(section), ribbon], (-1, 0.12, 0.2)),
        "handheld": ([*_moved([hood, body, lid], Pos(Y=105)), case, pi, battery], (-1, 0.95, 0.55)),
    }


def _moved(shown: list[Shown], by: Location) -> list[Shown]:
    return [replace(each, part=by * each.part) for each in shown]


def _halved(shown: list[Shown]) -> list[Shown]:
    return [replace(each, part=each.part - block((-999, 0), about(999), about(999))) for each in shown]
