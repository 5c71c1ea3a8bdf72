"""The room that the bought parts take up, each in its place in the assembled reader."""

import shapely
from build123d import Part, Pos

from hw import dimensions as d
from hw import layout
from hw.dimensions import SIDES, about, block, fused, rod, slab


def leds() -> Part:
    star_z = (-d.LED_HEIGHT - d.STAR_THICKNESS, -d.LED_HEIGHT)
    star = rod(d.STAR_DIAMETER, 0, 0, star_z) + rod(3, 0, 0, (-d.LED_HEIGHT, 0))
    star -= [rod(d.M3, 0, y, star_z) for y in about(d.STAR_HOLES / 2)]
    return fused([d.led_place(side) * star for side in SIDES])


def mirror() -> Part:
    return rod(d.MIRROR_DIAMETER, 0, 0, (d.FILTER_Z, d.MIRROR_Z))


def band_pass_filter() -> Part:
    return rod(d.FILTER_DIAMETER, 0, 0, (d.JOINT_Z, d.FILTER_Z))


def camera() -> Part:
    """With its lens, and the spacers behind it."""
    lens_back_z, board_z = d.LENS_Z - d.LENS_LENGTH, (d.CAMERA_BACK_Z, d.CAMERA_BACK_Z + 4)
    holes = about(d.CAMERA_HOLES / 2)
    return fused(
        [
            rod(d.LENS_DIAMETER, 0, 0, (lens_back_z, d.LENS_Z)),
            rod(d.CAMERA_SIDE - 2, 0, 0, (board_z[1], lens_back_z)),
            block(about(d.CAMERA_SIDE / 2), about(d.CAMERA_SIDE / 2), board_z),
            *(rod(5, x, y, (d.CARRIER_Z, d.CAMERA_BACK_Z)) for x in holes for y in holes),
        ]
    )


def button() -> Part:
    stem = rod(d.BUTTON_HOLE - d.PLAY, d.BUTTON_X, (d.INSIDE_Y - 22, d.OUTSIDE_Y), d.PANEL_Z)
    return stem + rod(17, d.BUTTON_X, (d.OUTSIDE_Y, d.OUTSIDE_Y + 4), d.PANEL_Z)


def pi() -> Part:
    """With the driver board on top, and room for a right-angled power plug."""
    x, y = (d.PI_X, d.PI_X + layout.HEIGHT_MM), d.CASE_FLOOR_Y + d.SPACER
    return fused(
        [
            block(x, (y, y + 18), (d.PI_END_Z - d.PI_LENGTH, d.PI_END_Z)),
            block(x, (y, y + d.PI_STACK_HEIGHT), (d.PI_END_Z - layout.WIDTH_MM, d.PI_END_Z)),
            block((x[1], x[1] + 15), (y, y + 8), (d.PI_END_Z - 18, d.PI_END_Z + 10)),
        ]
    )


def battery() -> Part:
    width, height, length = d.BATTERY
    return Pos(d.BATTERY_X, d.CASE_FLOOR_Y, d.BATTERY_Z) * block((0, width), (0, height), (0, length))


def ribbon(tilt_deg: float = 0) -> Part:
    """From the camera through the body's floor, in a slack loop below the hinge, and into the wall."""
    socket_z, low_y = d.CAMERA_BACK_Z - 2, 6 - d.INSIDE_Y
    in_head = [
        (-d.CAMERA_SIDE / 2, socket_z),
        (low_y, socket_z),
        (low_y, d.RIBBON_Z),
        (-d.OUTSIDE_Y - 14, d.RIBBON_Z),
    ]
    moved = [(d.tilted(tilt_deg) * Pos(0, y, z)).position for y, z in in_head]
    slot_y = d.PLATE_SLOT_Y
    loop = [
        (slot_y - 14, d.PLATE_Z + 26),
        (slot_y - 14, d.PLATE_Z + 16),
        (slot_y, d.PLATE_Z + 6),
        (slot_y, d.PLATE_Z - 45),
    ]
    course = shapely.LineString([*((point.Y, point.Z) for point in moved), *loop])
    return slab(
        about(d.RIBBON_WIDTH / 2),
        course.buffer(0.5, cap_style="flat", join_style="mitre").exterior.coords[:-1],
    )
