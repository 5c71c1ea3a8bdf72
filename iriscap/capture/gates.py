"""Refusals that the visitor can put right. Each check raises `Retry` or returns."""

import math
from collections.abc import Sequence

from iriscap.capture.findings import Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.frames import FIRST, LAST, LEFT, WHITE, Frames, Point, around, clipped_share
from iriscap.capture.limits import FASTEST_MM_S, limits_of
from iriscap.capture.registration import LEAST_LIKENESS, Shift
from iriscap.errors import Reason, Retry
from iriscap.iris.morphology import dilated
from iriscap.optics import IRIS_DIAMETER_MM, IRIS_RADIUS_MM, Rig
from iriscap.values import Grey

# The limits below were chosen on simulated visits and on relit CASIA-Iris-Lamp images.
MOST_CLIPPED_BAND, MOST_CLIPPED_EYE = 0.9, 0.4
"""Shares of their pixels."""
LEAST_IRIS_IN_FRAME = 0.8
"""Of its radius, on every side."""
IRIS_SIZE_ERROR = 1.08
"""How much further than glints the size of an iris can mislead about distance."""
BLUR_THAT_HIDES_GLINTS = 0.7
"""Of the widest edge: a blur that would do for matching may already have spread the glints too thin."""
ONE_FRAME_LEEWAY = 2
"""The limit is for a speed measured over two frames. Over one it varies more, and may be this much higher."""
LEAST_PUPIL_SEEN = 0.75
GLARE_REACH_MM = 1.5
GLARE_THAT_HIDES_A_GLINT, GLARE_THAT_HIDES_A_PUPIL = 0.005, 0.09
"""Shares of the pixels within `GLARE_REACH_MM` of the pupil's centre."""
EDGE_WIDTH = "width of the pupil's edge in mm"


def too_much_ambient(dark_band: Grey) -> Retry | None:
    share = clipped_share(dark_band)
    if share > MOST_CLIPPED_BAND:
        return Retry(
            Reason.TOO_BRIGHT, "share of the band that ambient light clips", share, MOST_CLIPPED_BAND
        )
    return None


def check_all(frames: Frames, rig: Rig, seen: Sighting) -> None:
    """Place, distance, exposure, speed and focus, in the order in which a visitor should mend them."""
    assert seen.distance_mm is not None and seen.speed_mm_s is not None and seen.edge_mm is not None
    (x, y), scale, rough = seen.centre, rig.pixels_per_mm(seen.distance_mm), seen.pair is None
    margin = LEAST_IRIS_IN_FRAME * IRIS_RADIUS_MM * scale
    _check_offset(y - rig.mark[1], (rig.band[1] - rig.band[0]) / 2, ("above", "below"), scale)
    _check_distance(seen.distance_mm, rig, IRIS_SIZE_ERROR if rough else 1)
    _check_offset(x - rig.width / 2, rig.width / 2 - margin, ("left of", "right of"), scale)
    _check_offset(y - rig.height / 2, rig.height / 2 - margin, ("above", "below"), scale)
    check_exposure(frames, seen.centre, scale)
    check_motion(seen.shift, seen.speed_mm_s)
    _check_focus(seen.edge_mm, seen.distance_mm, rig, BLUR_THAT_HIDES_GLINTS if rough else 1)


def check_exposure(frames: Frames, centre: Point, scale: float) -> None:
    reach = round(scale * IRIS_DIAMETER_MM / 3)
    share = clipped_share(around(frames.right, centre, reach))
    if share > MOST_CLIPPED_EYE:  # The other LED's frames would do.
        share = min(share, clipped_share(around(frames.left, centre, reach)))
    if share > MOST_CLIPPED_EYE:
        raise Retry(Reason.TOO_BRIGHT, "share of the iris that is clipped", share, MOST_CLIPPED_EYE)


def _check_offset(offset: float, limit: float, sides: tuple[str, str], scale: float) -> None:
    if abs(offset) > limit:
        metric = f"mm {sides[offset > 0]} the middle, in the image"
        raise Retry(Reason.OFF_CENTRE, metric, abs(offset) / scale, limit / scale)


def _check_distance(distance_mm: float, rig: Rig, tolerance: float) -> None:
    """The working range is stretched as far as a flat or a steep cornea could mislead."""
    far, near = (rig.distance_mm(spacing) for spacing in limits_of(rig).working_spacings)
    if distance_mm > far * tolerance:
        raise Retry(Reason.CLOSER, "distance in mm", distance_mm, rig.working_range_mm[1])
    if distance_mm < near / tolerance:
        raise Retry(Reason.FURTHER, "distance in mm", distance_mm, rig.working_range_mm[0])


def speed_mm_s(shift: Shift, frames_apart: int, scale: float, rig: Rig) -> float:
    return math.hypot(shift.x, shift.y) / scale / (frames_apart * rig.frame_period_us / 1e6)


def lost_between_frames(shift: Shift) -> Retry:
    """A blink between two frames, or a jump too long to follow, leaves them unlike."""
    return Retry(Reason.HOLD_STILL, "likeness of the eye between frames", shift.likeness, LEAST_LIKENESS)


def check_steady(shifts: Sequence[Shift], scale: float, rig: Rig) -> None:
    """The movement between the two frames of each LED."""
    left, last = shifts[LEFT], shifts[LAST]
    for shift in (shifts[FIRST], last._replace(x=last.x - left.x, y=last.y - left.y)):
        check_motion(shift, speed_mm_s(shift, 1, scale, rig), ONE_FRAME_LEEWAY)


def check_motion(shift: Shift, speed: float, leeway: float = 1) -> None:
    if not shift.trusted:
        raise lost_between_frames(shift)
    if speed > FASTEST_MM_S * leeway:
        raise Retry(Reason.HOLD_STILL, "speed in mm/s", speed, FASTEST_MM_S * leeway)


def _check_focus(edge_mm: float, distance_mm: float, rig: Rig, leeway: float) -> None:
    """Before a fixed lens, a blurred eye that is clearly off the focus is told which way to go."""
    limit = WIDEST_EDGE_MM * leeway
    if edge_mm <= limit:
        return
    reason = Reason.OUT_OF_FOCUS
    beyond_mm = distance_mm - rig.focus_mm if rig.focus_mm and not rig.motorised else 0
    if abs(beyond_mm) > rig.depth_of_field_mm() / 2:
        reason = Reason.CLOSER if beyond_mm > 0 else Reason.FURTHER
    raise Retry(reason, EDGE_WIDTH, edge_mm, limit)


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
