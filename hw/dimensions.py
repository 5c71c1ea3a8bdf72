"""The kit's dimensions, in millimetres, and the few shapes that all its parts are made of.

The origin lies between the LEDs' tips. Z runs along the lens's axis towards the visitor, and Y points up.
A figure marked "assumed" was not read in a data sheet: measure your part before you print.
"""

import math
from collections.abc import Sequence

from build123d import Box, Cylinder, Location, Part, Plane, Polygon, Pos, Rot, extrude

from hw import layout
from hw.design import MOUTH_HEIGHT_MM, MOUTH_WIDTH_MM, RIG
from iriscap.values import Span

Vector = tuple[float, float, float]

SIDES = (-1, 1)
WALL = 2.4
PLAY = 0.2
M2_5, M3, M5 = 2.8, 3.4, 5.4
"""Holes that let a screw pass."""
M3_TAPPED = 2.6
"""A hole in which an M3 screw cuts its own thread."""

# Bought parts.
LENS_DIAMETER, LENS_LENGTH = 39, 50
CAMERA_SIDE, CAMERA_DEPTH, CAMERA_HOLES = 38, 18.4, 30
ADAPTER_LENGTH = 5  # Assumed. The carrier slides, so the camera's length need not be exact.
MODULE_3_HOLES = [(x, y) for x in (-10.5, 10.5) for y in (0, 12.5)]  # Assumed.
FILTER_DIAMETER, FILTER_THICKNESS, FILTER_CLEAR = 25, 3.5, 21.1
MIRROR_DIAMETER, MIRROR_THICKNESS = 25.4, 5  # Assumed.
STAR_DIAMETER, STAR_THICKNESS, STAR_HOLES, LED_HEIGHT = 20, 1.6, 19, 2.4  # Assumed.
BUTTON_HOLE, STATUS_HOLE = 12.2, 3.2  # Assumed.
RIBBON_WIDTH = 16  # Assumed.
BATTERY: Vector = (27, 54, 108)  # Assumed: room for a power bank on its edge.
PI_LENGTH, PI_STACK_HEIGHT = 85, 36  # The height, with the driver board and its plug, is assumed.
SPACER = 6

# The head, from front to back.
RIB = 2
INSIDE_X, INSIDE_Y = MOUTH_WIDTH_MM / 2 + RIB, MOUTH_HEIGHT_MM / 2 + RIB
OUTSIDE_X, OUTSIDE_Y = INSIDE_X + WALL, INSIDE_Y + WALL
MIRROR_Z = 1
FILTER_Z = MIRROR_Z - MIRROR_THICKNESS
JOINT_Z = FILTER_Z - FILTER_THICKNESS
"""Where the hood meets the body, whose front wall holds the filter and the mirror in."""
LENS_Z = JOINT_Z - 2
CAMERA_BACK_Z = LENS_Z - LENS_LENGTH - ADAPTER_LENGTH - CAMERA_DEPTH
CARRIER_Z = CAMERA_BACK_Z - SPACER
BACK_Z = CARRIER_Z - 26
RIBBON_Z = BACK_Z + WALL + 4
"""The middle of the slot in the body's floor."""
JOINT_SCREWS = [(x * (INSIDE_X - 6), y * (INSIDE_Y - 6)) for x in SIDES for y in SIDES]
LID_SCREWS = [(x * (INSIDE_X - 2), z) for x in SIDES for z in (JOINT_Z - 18, BACK_Z + WALL + 2)]
BUTTON_X, PANEL_Z = 35, JOINT_Z - 32

# The hinge, and what the head stands on.
PIVOT_Z = BACK_Z + 27
TILT_DEG = 30
WASHER = 1.5
PLATE_Z = PIVOT_Z - 50
PLATE_THICKNESS = 5
PLATE_SLOT_Y = -58
CASE_FLOOR_Y = -OUTSIDE_Y - 62
CASE_FRONT_Z = BACK_Z + 155
PI_X, PI_END_Z = -INSIDE_X + 1, BACK_Z + WALL + 1 + PI_LENGTH
"""The Pi's edge with the header, and its end with the card. Its sockets face backwards."""
PI_HOLES = [(PI_X + layout.HEIGHT_MM - y, PI_END_Z - x) for x, y in layout.HOLES]
BATTERY_X, BATTERY_Z = INSIDE_X - BATTERY[0], BACK_Z + WALL


def led_place(side: int) -> Location:
    """An LED's tip, turned in so that its beam crosses the axis where the lens is focused."""
    across = RIG.led_spacing_mm / 2
    return Pos(side * across) * Rot(Y=-side * math.degrees(math.atan2(across, RIG.ideal_distance_mm)))


def tilted(degrees: float) -> Location:
    """Turns the head about its hinge."""
    return Pos(Z=PIVOT_Z) * Rot(X=degrees) * Pos(Z=-PIVOT_Z)


def about(half: float, middle: float = 0) -> Span:
    return middle - half, middle + half


def fused(pieces: list[Part]) -> Part:
    return Part() + pieces


def block(x: Span, y: Span, z: Span) -> Part:
    width, height, depth = (abs(high - low) for low, high in (x, y, z))
    return Pos(sum(x) / 2, sum(y) / 2, sum(z) / 2) * Box(width, height, depth)


def rod(diameter: float, x: float | Span, y: float | Span, z: float | Span) -> Part:
    """A cylinder along whichever axis is given as a span."""
    ((axis, (low, high)),) = ((axis, at) for axis, at in enumerate((x, y, z)) if isinstance(at, tuple))
    middle = [(low + high) / 2 if isinstance(at, tuple) else at for at in (x, y, z)]
    return Pos(*middle) * (Rot(Y=90), Rot(X=90), Rot())[axis] * Cylinder(diameter / 2, abs(high - low))


def slab(x: Span, corners: Sequence[tuple[float, float]]) -> Part:
    """An outline in Y and Z, filled across X."""
    return extrude(Plane.YZ.offset(x[0]) * Polygon(*corners, align=None), x[1] - x[0], dir=(1, 0, 0))
