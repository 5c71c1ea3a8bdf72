"""From a burst to living eyes: `examine` tries candidates, and `_inspect` takes one through the stages."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from iriscap.capture import diagnosis, exposure, gates, haar, liveness
from iriscap.capture.anatomy import check_anatomy, find_circles
from iriscap.capture.candidates import glint_candidates, pupil_candidates
from iriscap.capture.composite import composite
from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.focus import edge_width_mm
from iriscap.capture.frames import LEFT, Frames, Pixel, check_frames, mean
from iriscap.capture.glints import Pair, find_pair
from iriscap.capture.limits import limits_of
from iriscap.capture.registration import Patch, Shift, register_burst
from iriscap.capture.relief import check_other_curves, check_relief, measure_relief
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import Reason, Retry
from iriscap.iris import crop_eye
from iriscap.iris.pairing import paired
from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_RADIUS_MM, Rig
from iriscap.values import Burst, Circle, Eye, Grey

AS_WIDE_AS_GLARE = 2.4
"""Times the widest working spacing. Such a pair may be a very near eye's, or a spectacle lens's."""
NEAREST_EYES_MM = 0.8 * EYE_SEPARATIONS_MM[0]
"""Two eyes of one face are never nearer, even if the size of the iris misleads about the scale."""


def find_eyes(frames: Burst | Iterable[Grey], rig: Rig) -> list[Eye]:
    """The living eyes in five frames lit right, right, off, left, left: one or two, from the image's left.

    Raises `Retry`, with a hint for the visitor, if there is none.
    """
    findings = examine(frames, rig)
    if findings.retry:
        raise findings.retry
    return findings.eyes


def examine(frames: Burst | Iterable[Grey], rig: Rig) -> Findings:
    """As `find_eyes`, but with every stage's measurements, and a refusal returned instead of raised."""
    watch = Stopwatch()
    burst, limits = check_frames(frames, rig), limits_of(rig)
    lit, dark = exposure.band_sample(burst.right, rig), exposure.band_sample(burst.dark, rig)
    tried: list[Pixel] = []
    sightings: list[Sighting] = []

    def search(
        candidates: list[Pixel], look: Callable[[Frames, Rig, Pixel, Stopwatch], Sighting | None]
    ) -> None:
        watch.lap("candidates")
        for candidate in candidates:
            if not _two_agree(sightings) and not any(
                _covers(each, candidate, limits.scale) for each in sightings
            ):
                tried.append(candidate)
                sightings.extend(filter(None, [look(burst, rig, candidate, watch)]))

    retry = gates.too_much_ambient(dark)
    if retry is None:
        search(glint_candidates(burst.right, rig.band, limits), _at_glint)
        # Glints in the band lead to living eyes. The rest of the search is mostly for the sake of a hint.
        if not sightings:
            pupils = pupil_candidates(burst.right, limits)
            search(pupils, lambda *where: _at_glint(*where) or _at_pupil(*where))
        if not sightings:
            # Where the right LED's glare hides a pupil, the left LED's glint still marks it.
            search(pupils + glint_candidates(burst.left, rig.band, limits)[:2], diagnosis.hidden_eye)
        sightings = sorted((diagnosis.blame_room(burst, rig, each) for each in sightings), key=_rank)
        retry = sightings[0].retry if sightings else diagnosis.why_no_eye(burst, rig, lit)
    watch.lap("gates")

    return Findings(
        burst,
        rig,
        eyes=paired(sorted((each.eye for each in sightings if each.eye), key=lambda eye: eye.iris.x)),
        retry=retry,
        candidates=tried,
        sightings=sightings,
        lit_level=mean(lit),
        ambient_level=mean(dark),
        exposure_factor=exposure.exposure_factor(
            burst, lit, dark, next(iter(sightings), None), limits, rig.tone
        ),
        timings=dict(watch.milliseconds),
    )


def _inspect(
    frames: Frames, rig: Rig, patch: Patch, shift: Shift, pair: Pair, watch: Stopwatch, *, doubtful: bool
) -> Sighting:
    """Take a pair of glints through the stages, cheapest first, to a living eye or to a refusal.

    A `doubtful` pair, which may lie on something else, needs a clearer pupil and iris around it.
    """
    distance_mm = rig.distance_mm(abs(pair.spacing))
    scale = rig.pixels_per_mm(distance_mm)
    radius = scale * IRIS_RADIUS_MM
    speed, edge = gates.speed_mm_s(shift, 2, scale, rig), edge_width_mm(patch, pair.diameter, scale)
    seen = Sighting(pair.middle, shift, patch.level, pair, distance_mm, speed, edge)
    try:
        gates.check_all(frames, rig, seen)
        watch.lap("gates")

        shifts = register_burst(frames, patch, shift, limits_of(rig))
        gates.check_steady(shifts, scale, rig)
        watch.lap("registration")

        share = liveness.led_share(frames, Circle(*pair.middle, radius), rig.tone)
        # With the dark frame off, nothing would be left of a screen, and it could not be named as one.
        lit_by_leds = share >= liveness.LEAST_USEFUL_LED_SHARE
        image, (x, y) = composite(frames, shifts, pair.middle, radius, rig.tone, less_ambient=lit_by_leds)
        watch.lap("composite")

        found = find_circles(image, (pair.middle[0] - x, pair.middle[1] - y), radius)
        check_anatomy(found, doubtful=doubtful)
        pupil, iris = found.pupil.moved(x, y), found.iris.moved(x, y)
        seen = replace(seen, pupil=pupil, iris=iris)
        watch.lap("circles")

        liveness.check_lit_by_leds(share)
        liveness.check_sequence(frames, pair, shifts)
        liveness.check_cornea(pair, iris, rig)
        liveness.check_not_chance(frames, shifts[LEFT], pair, pupil, iris)
        watch.lap("liveness")

        led_angle = rig.led_spacing_mm / distance_mm
        relief = measure_relief(frames, shifts, iris, led_angle, rig.tone)
        seen = replace(seen, relief=relief)
        check_relief(relief)
        check_other_curves(frames, shifts, iris, led_angle, rig.tone)
        watch.lap("relief")
    except Retry as retry:
        watch.lap("gates")
        return seen.refused(retry)

    eye = crop_eye(image, found.pupil, found.iris)
    origin, glints = (eye.origin[0] + x, eye.origin[1] + y), (pair.right, pair.left)
    eye = replace(
        eye, origin=origin, pupil=pupil, iris=iris, distance_mm=distance_mm, glints=glints, live=True
    )
    return replace(seen, eye=eye)


def _at_glint(frames: Frames, rig: Rig, candidate: Pixel, watch: Stopwatch) -> Sighting | None:
    """The eye at a bright point, if a pair of glints is there and the cascade sees an eye around it."""
    patch, shift, pair = _pair_at(frames, rig, candidate, watch)
    if pair is None:
        return diagnosis.blink(frames, rig, patch, shift)
    stages = haar.stages_passed(frames.right, pair.middle, _scale(pair, rig))
    watch.lap("cascade")
    if stages < haar.PLAUSIBLE:
        return None
    doubtful = (
        stages < haar.SURE
        or not patch.in_shadow(pair.middle, pair.diameter / 2)
        or abs(pair.spacing) > AS_WIDE_AS_GLARE * limits_of(rig).working_spacings[1]
    )
    seen = _inspect(frames, rig, patch, shift, pair, watch, doubtful=doubtful)
    # No hint is better than one about a spectacle rim.
    return None if seen.reason is Reason.NO_EYE or (doubtful and seen.retry) else seen


def _at_pupil(frames: Frames, rig: Rig, candidate: Pixel, watch: Stopwatch) -> Sighting | None:
    """The eye at a dark disc, wherever it is and whether or not it has glints."""
    found = diagnosis.circles_at(frames.right, rig, candidate)
    watch.lap("circles")
    if found is None:
        return None
    pupil, iris = found.pupil, found.iris
    patch, shift, pair = _pair_at(frames, rig, (round(pupil.x), round(pupil.y)), watch)
    if pair and liveness.could_lie_on(iris, pair, _scale(pair, rig)):
        seen = _inspect(frames, rig, patch, shift, pair, watch, doubtful=True)
        return replace(seen, pupil=seen.pupil or pupil, iris=seen.iris or iris)
    return diagnosis.missing_glints(frames, rig, patch, shift, found)


def _pair_at(
    frames: Frames, rig: Rig, candidate: Pixel, watch: Stopwatch
) -> tuple[Patch, Shift, Pair | None]:
    """Register the two LEDs' frames at a candidate, and look for glints in their difference."""
    limits = limits_of(rig)
    right, left = Patch(frames.right, candidate, limits), Patch(frames.left, candidate, limits)
    shift = right.shift_to(left)
    watch.lap("registration")
    pair = find_pair(frames, candidate, shift, limits) if shift.trusted else None
    if pair and liveness.could_be_misalignment(frames, pair, shift, (right, left), limits):
        pair = None
    watch.lap("glints")
    return right, shift, pair


def _scale(pair: Pair, rig: Rig) -> float:
    return rig.pixels_per_mm(rig.distance_mm(abs(pair.spacing)))


def _two_agree(sightings: list[Sighting]) -> bool:
    """Whether two eyes have passed, or have been refused for one reason."""
    reasons = [each.reason for each in sightings]
    return len(set(reasons)) < len(reasons)


def _covers(sighting: Sighting, candidate: Pixel, scale: float) -> bool:
    """Whether a candidate belongs to an eye that has been seen, or could not be the other eye of its face."""
    apart = math.dist(candidate, sighting.centre)
    if sighting.eye:
        return apart < NEAREST_EYES_MM * sighting.eye.iris.radius / IRIS_RADIUS_MM
    return apart < scale * IRIS_RADIUS_MM


def _rank(sighting: Sighting) -> tuple[bool, bool, bool]:
    return sighting.eye is None, sighting.pair is None, sighting.reason is not Reason.NOT_LIVE
