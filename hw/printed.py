"""The printed parts, each in its place in the assembled reader."""

from functools import cache

from build123d import Location, Part, Pos, Rectangle, Rot, loft

from hw import dimensions as d
from hw.design import HOOD_DEPTH_MM
from hw.dimensions import PLAY, SIDES, WALL, about, block, fused, rod, slab

_INSIDE = about(d.INSIDE_X), about(d.INSIDE_Y)
_OUTSIDE = about(d.OUTSIDE_X), about(d.OUTSIDE_Y)
_CARRIER_SCREW_X = 18
_RIB_PITCH = 12


@cache
def hood() -> Part:
    """It carries the LEDs itself, so that it cannot be taken off and leave them shining."""
    floor_z = d.JOINT_Z + WALL
    part = block(*_OUTSIDE, (d.JOINT_Z, HOOD_DEPTH_MM)) - block(*_INSIDE, (floor_z, HOOD_DEPTH_MM))
    part += [Pos(Z=z) * _rib() for z in range(HOOD_DEPTH_MM, _RIB_PITCH, -_RIB_PITCH)]
    # The holder stands higher than the LEDs, which keeps their light off the mirror.
    part += rod(d.MIRROR_DIAMETER + 3.6, 0, 0, (d.JOINT_Z, d.MIRROR_Z + 1.2))
    through = (d.JOINT_Z, d.MIRROR_Z + 2)
    holes = [
        rod(d.MIRROR_DIAMETER + 2 * PLAY, 0, 0, (d.JOINT_Z, d.MIRROR_Z)),
        rod(d.MIRROR_DIAMETER - 2.4, 0, 0, through),
        rod(d.STATUS_HOLE, 0, d.INSIDE_Y - 5, through),
        *(rod(d.M3, x, y, through) for x, y in d.JOINT_SCREWS),
    ]
    seat_z = -d.LED_HEIGHT - d.STAR_THICKNESS
    for side in SIDES:
        led = d.led_place(side)
        part += led * rod(d.STAR_DIAMETER, 0, 0, (seat_z - 2.5, seat_z))
        holes += [led * rod(d.M2_5, 0, y, (seat_z - 6, 0)) for y in about(d.STAR_HOLES / 2)]
        holes += [led * rod(d.STAR_DIAMETER + PLAY, 0, 0, (seat_z, 0))]
        holes += [rod(4, led.position.X + side * 15, 0, through)]  # For the LED's wires.
    return part - holes


@cache
def body() -> Part:
    """An open box for the camera, with the hinge in its sides."""
    front, floor = (d.JOINT_Z - 4, d.JOINT_Z), (-d.OUTSIDE_Y, -d.INSIDE_Y)
    part = block(about(d.OUTSIDE_X), (-d.OUTSIDE_Y, d.INSIDE_Y), (d.BACK_Z, d.JOINT_Z))
    part -= block(*_INSIDE, (d.BACK_Z + WALL, front[0]))
    part += [rod(7, x, about(d.INSIDE_Y), z) for x, z in d.LID_SCREWS]
    part += [rod(16, (side * (d.INSIDE_X - 3), side * d.INSIDE_X), 0, d.PIVOT_Z) for side in SIDES]
    led_x = d.led_place(1).position.X
    return part - [
        rod(d.FILTER_CLEAR + 1, 0, 0, front),
        rod(d.LENS_DIAMETER + 2, 0, 0, (front[0], d.JOINT_Z - 1.2)),
        rod(d.STATUS_HOLE + 3, 0, d.INSIDE_Y - 5, front),
        *(rod(d.M3, x, y, front) for x, y in d.JOINT_SCREWS),
        # Room for the LEDs' nuts and wires.
        *(block((side * (led_x - 3), side * (led_x + 18)), about(14), front) for side in SIDES),
        *(rod(d.M3_TAPPED, x, (d.INSIDE_Y - 12, d.INSIDE_Y), z) for x, z in d.LID_SCREWS),
        rod(d.M5, about(d.OUTSIDE_X), 0, d.PIVOT_Z),
        block(about(13), floor, about(4, d.RIBBON_Z)),
        # The carrier slides far enough for any of the cameras.
        *(
            block(about(d.M3 / 2, x), floor, (d.CARRIER_Z - 16, d.LENS_Z - 18))
            for x in about(_CARRIER_SCREW_X)
        ),
    ]


@cache
def lid() -> Part:
    y = (d.INSIDE_Y, d.OUTSIDE_Y)
    return block(about(d.OUTSIDE_X), y, (d.BACK_Z, d.JOINT_Z)) - [
        *(rod(d.M3, x, y, z) for x, z in d.LID_SCREWS),
        rod(d.BUTTON_HOLE, d.BUTTON_X, y, d.PANEL_Z),
        rod(2.5, -d.BUTTON_X, y, d.PANEL_Z),  # Lets the buzzer's sound out.
    ]


@cache
def carrier() -> Part:
    """Holds any of the three cameras on the axis. The ribbon passes between its feet."""
    x, plate = about(23), (d.CARRIER_Z - 3, d.CARRIER_Z)
    foot_y, foot_z = (-d.INSIDE_Y, 3 - d.INSIDE_Y), (d.CARRIER_Z - 14, d.CARRIER_Z)
    corners = [(across, up) for across in about(d.CAMERA_HOLES / 2) for up in about(d.CAMERA_HOLES / 2)]
    part = block(x, (-d.INSIDE_Y, d.CAMERA_SIDE / 2), plate) + block(x, foot_y, foot_z)
    return part - [
        block(about(d.RIBBON_WIDTH / 2 + 3), (-d.INSIDE_Y, -d.CAMERA_SIDE / 2), foot_z),
        *(rod(d.M2_5, across, up, plate) for across, up in corners + d.MODULE_3_HOLES),
        *(rod(d.M3, across, foot_y, d.CARRIER_Z - 9) for across in about(_CARRIER_SCREW_X)),
    ]


@cache
def wall_mount() -> Part:
    """A plate with two cheeks, between which the head tilts."""
    plate, low, high = (d.PLATE_Z - d.PLATE_THICKNESS, d.PLATE_Z), d.PLATE_SLOT_Y - 22, 45
    inner = d.OUTSIDE_X + d.WASHER
    part = block(about(inner + 6), (low, high), plate)
    part += _cheeks(inner, 6, [(low, d.PLATE_Z), (high, d.PLATE_Z), (14, d.PIVOT_Z), (-14, d.PIVOT_Z)], 28)
    return part - [
        block(about(13), about(5, d.PLATE_SLOT_Y), plate),
        *(rod(4.5, x, y, plate) for x in about(inner - 14) for y in (low + 10, high - 10)),
    ]


@cache
def handheld_case() -> Part:
    """A tub for the Pi and a power bank. The head is its lid, and bolts to it through the hinge's holes."""
    floor_y, top_y, foot_y = d.CASE_FLOOR_Y, -d.OUTSIDE_Y, d.CASE_FLOOR_Y - WALL
    part = block(about(d.OUTSIDE_X), (foot_y, top_y), (d.BACK_Z, d.CASE_FRONT_Z))
    part -= block(about(d.INSIDE_X), (floor_y, top_y), (d.BACK_Z + WALL, d.CASE_FRONT_Z - WALL))
    near, far = about(12, d.PIVOT_Z)
    ear = [(foot_y, near - 10), (foot_y, far + 10), (0, far), (0, near)]
    part += _cheeks(d.OUTSIDE_X, 4, ear, 24) - block(
        about(d.OUTSIDE_X + PLAY), (top_y, 20), (near - 10, far + 10)
    )
    part += [rod(6, x, (floor_y, floor_y + d.SPACER), z) for x, z in d.PI_HOLES]
    battery_end_z = d.BATTERY_Z + d.BATTERY[2]
    part += block((d.BATTERY_X - WALL, d.BATTERY_X), (floor_y, floor_y + 20), (d.BATTERY_Z, battery_end_z))
    # A loop at each side is a handle, and takes a strap.
    grip_z = (d.CASE_FRONT_Z - 100, d.CASE_FRONT_Z)
    for side in SIDES:
        inner, outer, y = side * d.OUTSIDE_X, side * (d.OUTSIDE_X + 36), (foot_y, foot_y + 14)
        part += block((inner, outer), y, grip_z) - block(
            (inner, outer - side * 10), y, about(42, sum(grip_z) / 2)
        )
    pi_y = floor_y + d.SPACER
    return part - [
        *(rod(d.M2_5, x, (foot_y, pi_y), z) for x, z in d.PI_HOLES),
        block((d.PI_X + 1, d.PI_X + 55), (pi_y, pi_y + 19), about(WALL, d.BACK_Z)),  # The Pi's sockets.
        block(
            (d.BATTERY_X, d.INSIDE_X - 3), (floor_y + 8, top_y - 12), about(WALL, d.CASE_FRONT_Z)
        ),  # To charge.
        *(
            block(about(WALL, -d.OUTSIDE_X), (floor_y + 18, top_y - 10), about(2, z))
            for z in range(-60, 20, 10)
        ),
    ]


FACE_DOWN = {
    hood: Rot(),
    body: Rot(X=90),
    lid: Rot(X=90),
    carrier: Rot(X=180),
    wall_mount: Rot(),
    handheld_case: Rot(X=90),
}
"""Every printed part, and the turn that lays it on a printer's bed."""


def on_the_bed(part: Part, turn: Location) -> Part:
    turned = turn * part
    return Pos(-turned.bounding_box().min) * turned


@cache
def _rib() -> Part:
    """Ribs keep light from glancing along the walls. Their backs slope, so they print unsupported."""
    width, height = 2 * d.INSIDE_X, 2 * d.INSIDE_Y
    mouth = Rectangle(width - 2 * d.RIB, height - 2 * d.RIB)
    opening = loft([Pos(Z=-d.RIB - 1) * Rectangle(width, height), Pos(Z=-1) * mouth, mouth], ruled=True)
    return block(*_OUTSIDE, (-d.RIB - 1, 0)) - opening


def _cheeks(
    inner_x: float, thickness: float, outline: list[tuple[float, float]], end_diameter: float
) -> Part:
    """A pair of plates, rounded about the hinge and drilled for its bolts."""
    spans = [(inner_x, inner_x + thickness), (-inner_x - thickness, -inner_x)]
    cheeks = [
        slab(x, outline) + rod(end_diameter, x, 0, d.PIVOT_Z) - rod(d.M5, x, 0, d.PIVOT_Z) for x in spans
    ]
    return fused(cheeks)
