"""Refusals that the visitor can put right. Each gate raises `Retry` or returns."""

import math

from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.frames import WHITE, Frames, Point, around
from iriscap.capture.light import clipped_share
from iriscap.capture.limits import FASTEST_MM_S, limits_of
from iriscap.capture.registration import LEAST_LIKENESS, Shift
from iriscap.errors import Reason, Retry
from iriscap.iris.morphology import dilated
from iriscap.optics import IRIS_DIAMETER_MM, Rig
from iriscap.values import Grey

FAR_PAST = 1.15
"""Times a limit. What measures this much at one place would fail at every other."""
MOST_CLIPPED_BAND = 0.9
MOST_CLIPPED_EYE = 0.4
IRIS_SIZE_ERROR = 1.08
"""How much further than glints the size of an iris can mislead about distance."""
LEAST_PUPIL_SEEN = 0.75
GLARE_REACH_MM = 1.5
GLARE_THAT_HIDES_A_GLINT = 0.005
GLARE_THAT_HIDES_A_PUPIL = 0.09


def check_ambient(dark_band: Grey, limit: float = MOST_CLIPPED_BAND) -> None:
    share = clipped_share(dark_band)
    if share > limit:
        raise Retry(Reason.TOO_BRIGHT, "share of the band that ambient light clips", share, limit)


def why_no_eye(lit_band: Grey) -> Retry:
    share = clipped_share(lit_band)
    if share > MOST_CLIPPED_EYE:
        return Retry(Reason.TOO_BRIGHT, "share of the band that is clipped", share, MOST_CLIPPED_EYE)
    return Retry(Reason.NO_EYE, "eyes", 0, 1)


def check_exposure(frames: Frames, centre: Point, scale: float) -> None:
    reach = round(scale * IRIS_DIAMETER_MM / 3)
    share = clipped_share(around(frames.right, centre, reach))
    if share > MOST_CLIPPED_EYE:  # The other LED's frames would do.
        share = min(share, clipped_share(around(frames.left, centre, reach)))
    if share > MOST_CLIPPED_EYE:
        raise Retry(Reason.TOO_BRIGHT, "share of the iris that is clipped", share, MOST_CLIPPED_EYE)


def check_band(centre: Point, scale: float, rig: Rig) -> None:
    _check_offset(centre[1] - rig.mark[1], (rig.band[1] - rig.band[0]) / 2, ("above", "below"), scale)


def check_whole_iris(centre: Point, scale: float, rig: Rig) -> None:
    """Nearly all of the iris must be in the frame."""
    edge = 0.8 * scale * IRIS_DIAMETER_MM / 2
    _check_offset(centre[0] - rig.width / 2, rig.width / 2 - edge, ("left of", "right of"), scale)
    _check_offset(centre[1] - rig.height / 2, rig.height / 2 - edge, ("above", "below"), scale)


def _check_offset(offset: float, limit: float, sides: tuple[str, str], scale: float) -> None:
    if abs(offset) > limit:
        metric = f"mm {sides[offset > 0]} the middle, in the image"
        raise Retry(Reason.OFF_CENTRE, metric, abs(offset) / scale, limit / scale)


def check_distance(distance_mm: float, rig: Rig, *, rough: bool) -> None:
    """The working range is stretched as far as a flat or a steep cornea could mislead."""
    tolerance = IRIS_SIZE_ERROR if rough else 1
    far, near = (rig.distance_mm(spacing) for spacing in limits_of(rig).working_spacings)
    if distance_mm > far * tolerance:
        raise Retry(Reason.CLOSER, "distance in mm", distance_mm, rig.working_range_mm[1])
    if distance_mm < near / tolerance:
        raise Retry(Reason.FURTHER, "distance in mm", distance_mm, rig.working_range_mm[0])


def speed_mm_s(shift: Shift, frames_apart: int, scale: float, rig: Rig) -> float:
    return math.hypot(shift.x, shift.y) / scale / (frames_apart * rig.frame_period_us / 1e6)


def check_motion(shift: Shift, speed: float, leeway: float = 1) -> None:
    """A blink between two frames, or a jump too long to follow, leaves them unlike."""
    if not shift.trusted:
        raise Retry(Reason.HOLD_STILL, "likeness of the eye between frames", shift.likeness, LEAST_LIKENESS)
    if speed > FASTEST_MM_S * leeway:
        raise Retry(Reason.HOLD_STILL, "speed in mm/s", speed, FASTEST_MM_S * leeway)


def check_focus(edge_mm: float, distance_mm: float, rig: Rig, leeway: float = 1) -> None:
    """Before a fixed lens, a blurred eye that is clearly off the focus is told which way to go."""
    limit = WIDEST_EDGE_MM * leeway
    if edge_mm <= limit:
        return
    reason = Reason.OUT_OF_FOCUS
    beyond_mm = distance_mm - rig.focus_mm if rig.focus_mm and not rig.motorised else 0
    if abs(beyond_mm) > rig.depth_of_field_mm() / 2:
        reason = Reason.CLOSER if beyond_mm > 0 else Reason.FURTHER
    raise Retry(reason, "width of the pupil's edge in mm", edge_mm, limit)


def check_open(pupil_seen: float) -> None:
    if pupil_seen < LEAST_PUPIL_SEEN:
        raise Retry(Reason.EYE_COVERED, "share of the pupil in view", pupil_seen, LEAST_PUPIL_SEEN)


def check_glare(frames: Frames, centre: Point, shift: Shift, scale: float, limit: float) -> None:
    """Glare that comes and goes with an LED may hide a living eye's glints. Printed white stays put."""
    reach = round(GLARE_REACH_MM * scale)
    right, left = around(frames.right, centre, reach), around(frames.left, shift.of(centre), reach)
    glare = max(
        clipped_share(a * (dilated(b, 5) < WHITE * 3 // 4)) for a, b in ((right, left), (left, right))
    )
    if glare > limit:
        raise Retry(Reason.GLARE, "share of the pupil's middle under glare", glare, limit)
