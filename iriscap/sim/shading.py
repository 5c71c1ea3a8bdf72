"""The shape of whatever stands before the camera, and how each LED lights it from its own place."""

import math
from functools import lru_cache

import cv2
import numpy as np

from iriscap.optics import Rig
from iriscap.sim.anatomy import AVERAGE_SEED, anatomy_of
from iriscap.sim.canvas import Placement
from iriscap.sim.face import face_height_mm
from iriscap.sim.sensor import Lighting
from iriscap.sim.subject import OUTWARD, RESTING, Floats, Shaped, Subject

STEEPEST_SLOPE = 3.0
"""Past this a surface is seen nearly edge on, and is shaded as if it were no steeper."""
GRID_MM = 1.2


def height_mm(subject: Subject | None, x: Floats, y: Floats) -> Floats:
    """How far a subject stands out towards the camera. One that does not say has a face around its eyes."""
    if isinstance(subject, Shaped):
        return subject.height_mm(x, y)
    for eye in subject.eyes(RESTING) if subject else []:
        anatomy = anatomy_of(AVERAGE_SEED)
        nose_x = eye.iris.x - OUTWARD.get(eye.side, 1) * anatomy.eye_separation / 2
        return face_height_mm(anatomy, x - np.float32(nose_x), y - np.float32(eye.iris.y))
    return np.zeros_like(x)


@lru_cache(maxsize=2)
def lighting(
    subject: Subject | None,
    rig: Rig,
    distance_mm: float,
    place: Placement,
    axis: complex,
    shape: tuple[int, int],
) -> Lighting:
    """Light an image on which `place` lays the subject, and which the lens's axis meets at `axis`.

    A subject's pictures already show it as light from the lens would, so each LED's shading is relative to
    that. The LEDs are turned in to meet at the rig's ideal distance.
    """
    scale = abs(place.scale)
    step = max(round(GRID_MM * scale), 1)
    rows, columns = np.mgrid[: shape[0] // step + 2, : shape[1] // step + 2]
    pixels = (columns * step + (step - 1) / 2 + 1j * rows * step).astype(np.complex64)
    on_subject, off_axis = (pixels - place.origin) / place.scale, (pixels - axis) / scale
    height = height_mm(subject, on_subject.real, on_subject.imag)
    slope_y, slope_x = np.clip(np.gradient(height, step / scale), -STEEPEST_SLOPE, STEEPEST_SLOPE)
    x, y, depth = off_axis.real, off_axis.imag, np.maximum(distance_mm - height, distance_mm / 2)
    beam_power = math.log(0.5) / math.log(math.cos(math.radians(rig.led_half_angle_deg)))

    def from_led(led_x: float) -> Floats:
        reach = np.sqrt((x - led_x) ** 2 + y**2 + depth**2)
        aim = math.atan2(-led_x, rig.ideal_distance_mm)
        beam = (np.maximum((x - led_x) * math.sin(aim) + depth * math.cos(aim), 0) / reach) ** beam_power
        facing = np.maximum(depth + slope_x * (x - led_x) + slope_y * y, 0) / reach
        facing_lens = np.maximum((depth + slope_x * x + slope_y * y) / np.sqrt(x**2 + y**2 + depth**2), 0.2)
        light = np.asarray(beam * facing / facing_lens * (distance_mm / reach) ** 2, np.float32)
        return np.asarray(cv2.resize(light, None, fx=step, fy=1), np.float32)

    return Lighting(np.stack([from_led(side * rig.led_spacing_mm / 2) for side in (1, -1)]), step)
