"""Why there is no pair of glints: a hint for the visitor, or a forgery. Nothing here passes an eye."""

from dataclasses import replace

from iriscap.capture import gates, haar, liveness
from iriscap.capture.anatomy import EyeCircles, check_anatomy, find_circles, pupil_seen
from iriscap.capture.candidates import dark_discs, is_flat_and_dark
from iriscap.capture.findings import Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM, edge_width_mm
from iriscap.capture.footage import Footage
from iriscap.capture.frames import Frames, Pixel, around, clipped_share, quantile
from iriscap.capture.limits import limits_of
from iriscap.capture.registration import Patch, Track
from iriscap.errors import Reason, Retry
from iriscap.optics import IRIS_RADIUS_MM, Rig
from iriscap.values import Circle, Grey

UNKNOWN_SCALES = (1.0, 0.7, 1.4)
"""Times the scale at the ideal distance: with the cascade's own range, every distance that visitors try."""
MISLED_BY_A_ROOM = (Reason.CLOSER, Reason.FURTHER, Reason.OUT_OF_FOCUS, Reason.EYE_COVERED, Reason.NOT_LIVE)
CORNEA_AND_FACE_MM = (4, 18)
BRIGHTEST_ROOM = 50
"""By how many grey levels the cornea may outshine the face in the dark frame. A bare iris is the darker."""


def circles_at(frame: Grey, rig: Rig, candidate: Pixel) -> EyeCircles | None:
    """The pupil and the iris at a dark disc, if both the cascade and their contrast show an eye."""
    scale = _scale_of_eye_at(frame, rig, candidate)
    if scale is None:
        return None
    try:
        found = find_circles(frame, candidate, scale * IRIS_RADIUS_MM)
        check_anatomy(found, doubtful=True)
    except Retry:
        return None
    return found


def missing_glints(footage: Footage, track: Track, found: EyeCircles) -> Sighting:
    """An eye without glints is called a forgery only when no innocent cause is left."""
    frames, rig, patch = footage.frames, footage.rig, track.patch
    scale = found.iris.radius / IRIS_RADIUS_MM
    seen = Sighting(patch.candidate, track.to_left, patch.level, pupil=found.pupil, iris=found.iris)
    try:
        gates.check_open(pupil_seen(frames.right, found.pupil))
        seen = replace(
            seen,
            distance_mm=rig.pixels_per_mm(1) / scale,
            speed_mm_s=track.speed_mm_s(scale),
            edge_mm=edge_width_mm(patch, scale),
        )
        gates.check_all(footage, seen)
        gates.check_steady(footage, track, scale)
        liveness.check_lit_by_leds(footage, liveness.led_share(frames, found.iris, rig.tone))
        gates.check_glare(frames, patch.candidate, track.to_left, scale, gates.GLARE_THAT_HIDES_A_GLINT)
    except Retry as retry:
        return seen.refused(retry)
    return seen.refused(Retry(Reason.NOT_LIVE, "glints that follow the LEDs", 0, 2))


def blink(footage: Footage, track: Track) -> Sighting | None:
    """An open eye that is gone two frames later, though no glare hides it."""
    frame, limits, patch, shift = footage.frames.right, footage.limits, track.patch, track.to_left
    if shift.trusted or shift.dazzled or not is_flat_and_dark(frame, patch.candidate, limits):
        return None
    if haar.stages_passed(frame, patch.candidate, limits.scale) < haar.SURE:
        return None
    return Sighting(patch.candidate, shift, patch.level, retry=gates.lost_between_frames(shift))


def hidden_eye(footage: Footage, candidate: Pixel) -> Sighting | None:
    """An eye that only the cascade can make out, if the frame's edge, light or movement is the reason."""
    frames, scale, track = footage.frames, footage.limits.scale, Track(footage, candidate)
    distance_mm = min(footage.distance_by_light_mm, footage.rig.ideal_distance_mm)
    try:
        gates.check_place(candidate, IRIS_RADIUS_MM, distance_mm, footage.rig)
        gates.check_exposure(frames, candidate, scale)
        gates.check_glare(frames, candidate, track.to_left, scale, gates.GLARE_THAT_HIDES_A_PUPIL)
        gates.check_motion(footage, track.to_left, track.speed_mm_s(scale))
    except Retry as retry:
        if any(_scale_of_eye_at(frame, footage.rig, candidate) for frame in (frames.right, frames.left)):
            return Sighting(candidate, track.to_left, track.patch.level).refused(retry)
    return None


def blame_room(frames: Frames, rig: Rig, seen: Sighting) -> Sighting:
    """A room that is mirrored brightly enough spoils the glints and the pupil, and is then the real cause."""
    if seen.reason not in MISLED_BY_A_ROOM or seen.relief:
        return seen
    cornea, face = (around(frames.dark, seen.centre, limits_of(rig).pixels(mm)) for mm in CORNEA_AND_FACE_MM)
    excess = quantile(cornea[::2, ::2], 0.9) - quantile(face[::16, ::16], 0.75)
    if excess <= BRIGHTEST_ROOM:
        return seen
    return seen.refused(
        Retry(Reason.GLARE, "grey levels of a room mirrored in the eye", excess, BRIGHTEST_ROOM)
    )


def too_near(footage: Footage) -> Retry | None:
    distance_mm, nearest_mm = footage.distance_by_light_mm, footage.rig.working_range_mm[0]
    if distance_mm >= nearest_mm:
        return None
    return Retry(Reason.FURTHER, "distance in mm, by the light", distance_mm, nearest_mm)


def why_no_eye(frames: Frames, rig: Rig, lit_band: Grey) -> Retry:
    """Too much light, or so much blur that an eye is only a dark smudge; or else nobody."""
    share, limits = clipped_share(lit_band), limits_of(rig)
    if share > gates.MOST_CLIPPED_EYE:
        return Retry(Reason.TOO_BRIGHT, "share of the band that is clipped", share, gates.MOST_CLIPPED_EYE)
    # Only a camera that focuses itself can be this blurred in range. Before others, the smudge is a nostril.
    smudges = dark_discs(frames.right, rig.band, limits) if rig.focus_mm is None else []
    for candidate in smudges[:1]:
        edge_mm = edge_width_mm(Patch(frames.right, candidate, limits), limits.scale)
        # The background is always blurred, but the LEDs do not light it.
        share = liveness.led_share(frames, Circle(*candidate, limits.scale * IRIS_RADIUS_MM), rig.tone)
        if (
            edge_mm > WIDEST_EDGE_MM
            and share >= liveness.LEAST_USEFUL_LED_SHARE
            and haar.stages_passed(frames.right, candidate, limits.scale) >= haar.PLAUSIBLE
        ):
            return Retry(Reason.OUT_OF_FOCUS, gates.EDGE_WIDTH, edge_mm, WIDEST_EDGE_MM)
    return Retry(Reason.NO_EYE, "eyes", 0, 1)


def _scale_of_eye_at(frame: Grey, rig: Rig, candidate: Pixel) -> float | None:
    scales = (factor * limits_of(rig).scale for factor in UNKNOWN_SCALES)
    return next((scale for scale in scales if haar.stages_passed(frame, candidate, scale) == haar.SURE), None)
