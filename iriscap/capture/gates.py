"""Refusals that the visitor can put right. Each check raises `Retry` or returns."""

from iriscap.capture.findings import Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.footage import Footage
from iriscap.capture.frames import FIRST, LAST, LEFT, RIGHT, WHITE, Frames, Point, around, clipped_share
from iriscap.capture.limits import FASTEST_MM_S, limits_of
from iriscap.capture.registration import LEAST_LIKENESS, Shift, Track
from iriscap.capture.relief import LEAST_RELIEF, Relief, check_relief
from iriscap.capture.restoration import HARMLESS_BLUR_MM, Blur
from iriscap.errors import Reason, Retry
from iriscap.iris.morphology import dilated
from iriscap.optics import IRIS_DIAMETER_MM, IRIS_RADIUS_MM, Rig
from iriscap.values import Grey

# The limits below were chosen on simulated visits and on relit CASIA-Iris-Lamp images.
MOST_CLIPPED_BAND, MOST_CLIPPED_EYE = 0.9, 0.4
"""Shares of their pixels."""
LEAST_IRIS_IN_FRAME = 0.8
"""Of its radius, on every side."""
ROOM_FOR_RELIEF_MM = 20
"""How far above and below an eye relief is measured."""
WIDE_FACE_MM = 70
"""Between the eyes."""
NEAR_FACE = 0.9
"""Of the ideal distance. Nearer than this, an eye at the frame's side may be a sign of standing too near."""
IRIS_SIZE_ERROR = 1.08
"""How much further than glints the size of an iris can mislead about distance."""
BLUR_THAT_HIDES_GLINTS = 0.7
"""Of the widest edge: a blur that would do for matching may already have spread the glints too thin."""
LONGEST_SMEAR_MM = 1.1
"""How far an eye may move in one exposure."""
ONE_FRAME_LEEWAY = 2
"""The limit is for a speed measured over two frames. Over one it varies more, and may be this much higher."""
LEAST_PUPIL_SEEN = 0.75
GLARE_REACH_MM = 1.5
GLARE_THAT_HIDES_A_GLINT, GLARE_THAT_HIDES_A_PUPIL = 0.005, 0.09
"""Shares of the pixels within `GLARE_REACH_MM` of the pupil's centre."""
EDGE_WIDTH = "width of the pupil's edge in mm"
WAYS_BACK = (
    (
        ("to your right of the middle", "Move to your left"),
        ("to your left of the middle", "Move to your right"),
    ),
    (("above the middle", "Move down"), ("below the middle", "Move up")),
)
"""For each edge of the frame: where the visitor is, and the way back. The image's left is their right."""


def too_much_ambient(dark_band: Grey) -> Retry | None:
    share = clipped_share(dark_band)
    if share > MOST_CLIPPED_BAND:
        return Retry(
            Reason.TOO_BRIGHT, "share of the band that ambient light clips", share, MOST_CLIPPED_BAND
        )
    return None


def check_all(footage: Footage, seen: Sighting) -> None:
    """Distance, place, exposure, speed and focus, in the order in which a visitor should mend them."""
    assert seen.distance_mm is not None and seen.speed_mm_s is not None and seen.edge_mm is not None
    rig = footage.rig
    scale, rough = rig.pixels_per_mm(seen.distance_mm), seen.pair is None
    check_distance(seen.distance_mm, rig, IRIS_SIZE_ERROR if rough else 1)
    check_place(seen.centre, LEAST_IRIS_IN_FRAME * IRIS_RADIUS_MM, seen.distance_mm, rig)
    check_exposure(footage.frames, seen.centre, scale)
    check_motion(footage, seen.shift, seen.speed_mm_s)
    _check_focus(seen.edge_mm, seen.distance_mm, rig, BLUR_THAT_HIDES_GLINTS if rough else 1)


def check_exposure(frames: Frames, centre: Point, scale: float) -> None:
    reach = round(scale * IRIS_DIAMETER_MM / 3)
    share = clipped_share(around(frames.right, centre, reach))
    if share > MOST_CLIPPED_EYE:  # The other LED's frames would do.
        share = min(share, clipped_share(around(frames.left, centre, reach)))
    if share > MOST_CLIPPED_EYE:
        raise Retry(Reason.TOO_BRIGHT, "share of the iris that is clipped", share, MOST_CLIPPED_EYE)


def check_place(centre: Point, margin_mm: float, distance_mm: float, rig: Rig) -> None:
    """An eye must lie this far inside the frame."""
    scale = rig.pixels_per_mm(distance_mm)
    # A near face can be right on the mark, and have an eye over each side of the frame.
    near = distance_mm < NEAR_FACE * rig.ideal_distance_mm
    for at, side, ways in zip(centre, (rig.width, rig.height), WAYS_BACK, strict=True):
        offset_mm, limit_mm = (at - side / 2) / scale, side / 2 / scale - margin_mm
        if abs(offset_mm) <= limit_mm:
            continue
        if ways is WAYS_BACK[0] and near and abs(offset_mm) < WIDE_FACE_MM / 2:
            raise Retry(Reason.FURTHER, "mm from the middle to the eye", abs(offset_mm), limit_mm)
        where, hint = ways[offset_mm > 0]
        raise Retry(Reason.OFF_CENTRE, f"mm {where}", abs(offset_mm), limit_mm, hint=hint)


def check_relief_in_frame(relief: Relief, centre: Point, distance_mm: float, rig: Rig) -> None:
    """Too little relief is no sign of a forgery where the frame's edge cuts off the face around the eye."""
    try:
        check_relief(relief)
    except Retry as retry:
        if retry.reason in (Reason.NOT_LIVE, Reason.OFF_CENTRE):
            # The flatter the surface, the less that explains: plain paper is a forgery anywhere.
            explained = min(relief.strength / LEAST_RELIEF, 1) if retry.reason is Reason.NOT_LIVE else 1
            check_place(centre, explained * ROOM_FOR_RELIEF_MM, distance_mm, rig)
        raise


def check_distance(distance_mm: float, rig: Rig, tolerance: float) -> None:
    """The working range is stretched as far as a flat or a steep cornea could mislead."""
    far, near = (rig.distance_mm(spacing) for spacing in limits_of(rig).working_spacings)
    if distance_mm > far * tolerance:
        raise Retry(Reason.CLOSER, "distance in mm", distance_mm, rig.working_range_mm[1])
    if distance_mm < near / tolerance:
        raise Retry(Reason.FURTHER, "distance in mm", distance_mm, rig.working_range_mm[0])


def lost_between_frames(shift: Shift) -> Retry:
    """A blink between two frames, or a jump too long to follow, leaves them unlike."""
    return Retry(Reason.HOLD_STILL, "likeness of the eye between frames", shift.likeness, LEAST_LIKENESS)


def check_steady(footage: Footage, track: Track, scale: float) -> None:
    """The movement between the two frames of each LED."""
    for start, end, outer in ((FIRST, RIGHT, FIRST), (LEFT, LAST, LAST)):
        check_motion(footage, track.shifts[outer], abs(track.velocity(start, end)) / scale, ONE_FRAME_LEEWAY)


def check_motion(footage: Footage, shift: Shift, speed_mm_s: float, leeway: float = 1) -> None:
    if not shift.trusted:
        raise lost_between_frames(shift)
    limit = leeway * min(FASTEST_MM_S, LONGEST_SMEAR_MM / footage.exposure_s)
    if speed_mm_s > limit:
        raise Retry(Reason.HOLD_STILL, "speed in mm/s", speed_mm_s, limit)


def _check_focus(edge_mm: float, distance_mm: float, rig: Rig, leeway: float) -> None:
    if edge_mm > WIDEST_EDGE_MM * leeway:
        raise Retry(_cure_for_defocus(distance_mm, rig), EDGE_WIDTH, edge_mm, WIDEST_EDGE_MM * leeway)


def flaw(blur: Blur, distance_mm: float, rig: Rig) -> Retry | None:
    """What would sharpen an eye that has passed the gates, but is too blurred for a miss to mean much."""
    blur_mm = blur.width / rig.pixels_per_mm(distance_mm)
    if blur_mm <= HARMLESS_BLUR_MM:
        return None
    cure = Reason.HOLD_STILL if abs(blur.smear) / 2 > blur.disc else _cure_for_defocus(distance_mm, rig)
    return Retry(cure, "blur in mm", blur_mm, HARMLESS_BLUR_MM)


def _cure_for_defocus(distance_mm: float, rig: Rig) -> Reason:
    """Before a fixed lens, a blurred eye that is clearly off the focus is told which way to go."""
    beyond_mm = distance_mm - rig.focus_mm if rig.focus_mm and not rig.motorised else 0
    if abs(beyond_mm) > rig.depth_of_field_mm() / 2:
        return Reason.CLOSER if beyond_mm > 0 else Reason.FURTHER
    return Reason.OUT_OF_FOCUS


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
