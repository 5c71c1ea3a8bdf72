"""From a burst to living eyes: `examine` tries candidates, and `_inspect` takes one through the stages."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from iriscap.capture import diagnosis, exposure, gates, haar, liveness
from iriscap.capture.anatomy import check_anatomy, find_circles
from iriscap.capture.candidates import glint_candidates, pupil_candidates
from iriscap.capture.composite import composite
from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.focus import EDGE_PER_BLUR, edge_width_mm
from iriscap.capture.footage import Footage
from iriscap.capture.frames import FIRST, LEFT, RIGHT, Pixel, band_sample, mean
from iriscap.capture.glints import Pair, find_pair
from iriscap.capture.registration import Track
from iriscap.capture.relief import measure_relief
from iriscap.capture.restoration import Blur, blur_of, levelled, sharpened
from iriscap.errors import Reason, Retry
from iriscap.iris import crop_eye
from iriscap.iris.pairing import paired
from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_RADIUS_MM, Rig
from iriscap.values import Burst, Circle, Eye, Grey

AS_WIDE_AS_GLARE = 1.6
"""Times the widest working spacing."""
LIGHT_MISLEADS_BY = 2
"""The distance by the light is right within this factor, if skin and sensor together are within four."""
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
    footage = Footage.of(frames, rig)
    burst, limits, watch = footage.frames, footage.limits, footage.watch
    lit, dark = band_sample(burst.right, rig), band_sample(burst.dark, rig)
    tried: list[Pixel] = []
    sightings: list[Sighting] = []

    def search(candidates: list[Pixel], look: Callable[[Footage, Pixel], Sighting | None]) -> None:
        watch.lap("candidates")
        for candidate in candidates:
            if not _two_agree(sightings) and not any(
                _covers(each, candidate, limits.scale) for each in sightings
            ):
                tried.append(candidate)
                sightings.extend(filter(None, [look(footage, candidate)]))

    retry = gates.too_much_ambient(dark)
    if retry is None:
        search(glint_candidates(burst.right, limits), _at_glint)
        # Glints lead to living eyes. The rest of the search is mostly for the sake of a hint.
        if not sightings:
            pupils = pupil_candidates(burst.right, limits)
            search(pupils, lambda *where: _at_glint(*where) or _at_pupil(*where))
        if not sightings:
            # Where the right LED's glare hides a pupil, the left LED's glint still marks it.
            search(pupils + glint_candidates(burst.left, limits)[:2], diagnosis.hidden_eye)
        sightings = sorted((diagnosis.blame_room(burst, rig, each) for each in sightings), key=_rank)
        retry = sightings[0].retry if sightings else diagnosis.why_no_eye(burst, rig, lit)
        by_glints = any(each.pair for each in sightings)
        if retry and retry.reason is not Reason.NOT_LIVE and (retry.reason is Reason.CLOSER or not by_glints):
            retry = diagnosis.too_near(footage) or retry
    watch.lap("gates")
    eyes = levelled(paired(sorted((each.eye for each in sightings if each.eye), key=lambda eye: eye.iris.x)))
    watch.lap("restoration")

    return Findings(
        burst,
        rig,
        eyes=eyes,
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


def _inspect(footage: Footage, track: Track, pair: Pair, *, doubtful: bool) -> Sighting:
    """Take a pair of glints through the stages, cheapest first, to a living eye or to a refusal.

    A `doubtful` pair, which may lie on something else, needs a clearer pupil and iris around it.
    """
    frames, rig, watch, patch = footage.frames, footage.rig, footage.watch, track.patch
    distance_mm = rig.distance_mm(abs(pair.spacing))
    scale = rig.pixels_per_mm(distance_mm)
    radius = scale * IRIS_RADIUS_MM
    blur, edge_mm = _blur(footage, track, pair, distance_mm)
    flaw = gates.flaw(blur, distance_mm, rig)
    seen = Sighting(
        pair.middle, track.to_left, patch.level, pair, distance_mm, track.speed_mm_s(scale), edge_mm
    )
    try:
        gates.check_all(footage, seen)
        watch.lap("gates")

        shifts = track.shifts
        gates.check_steady(footage, track, scale)
        watch.lap("registration")

        share = liveness.led_share(frames, Circle(*pair.middle, radius), rig.tone)
        # With the dark frame off, nothing would be left of a screen, and it could not be named as one.
        lit_by_leds = share >= liveness.LEAST_USEFUL_LED_SHARE
        image, (x, y) = composite(
            frames, shifts, pair.middle, radius, rig.tone, less_ambient=lit_by_leds, both_leds=bool(flaw)
        )
        watch.lap("composite")

        found = find_circles(image, (pair.middle[0] - x, pair.middle[1] - y), radius)
        check_anatomy(found, doubtful=doubtful)
        pupil, iris = found.pupil.moved(x, y), found.iris.moved(x, y)
        seen = replace(seen, pupil=pupil, iris=iris)
        watch.lap("circles")

        liveness.check_lit_by_leds(footage, share)
        liveness.check_sequence(frames, pair, shifts)
        liveness.check_cornea(pair, iris, rig)
        liveness.check_not_chance(frames, shifts[LEFT], pair, pupil, iris)
        watch.lap("liveness")

        led_angle = rig.led_spacing_mm / distance_mm
        relief = measure_relief(frames, shifts, iris, led_angle, rig.tone)
        seen = replace(seen, relief=relief)
        gates.check_relief_in_frame(relief, pair.middle, distance_mm, rig)
        watch.lap("relief")
    except Retry as retry:
        watch.lap("gates")
        return seen.refused(retry)

    eye = crop_eye(image, found.pupil, found.iris)
    eye = replace(
        eye,
        image=sharpened(eye.image, blur, pair) if flaw else eye.image,
        origin=(eye.origin[0] + x, eye.origin[1] + y),
        pupil=pupil,
        iris=iris,
        distance_mm=distance_mm,
        glints=(pair.right, pair.left),
        live=True,
        flaw=flaw,
    )
    watch.lap("restoration")
    return replace(seen, eye=eye)


def _blur(footage: Footage, track: Track, pair: Pair, distance_mm: float) -> tuple[Blur, float]:
    """The blur, and the focus measure: the worse of the pupil's edge and of what the glints make of it."""
    scale = footage.rig.pixels_per_mm(distance_mm)
    smear = track.velocity(FIRST, RIGHT) * footage.exposure_s
    blur = blur_of(pair, smear, footage.rig.glint_diameter_px(distance_mm))
    edge_mm = edge_width_mm(track.patch, scale)
    # A lens that flares widens glints alone, so no more is undone than the pupil's edge shows.
    undone = blur._replace(disc=min(blur.disc, edge_mm * scale / EDGE_PER_BLUR))
    return undone, max(edge_mm, EDGE_PER_BLUR * blur.disc / scale)


def _at_glint(footage: Footage, candidate: Pixel) -> Sighting | None:
    """The eye at a bright point, if a pair of glints is there and the cascade sees an eye around it."""
    track = Track(footage, candidate)
    pair = _pair_on(footage, track)
    if pair is None:
        return diagnosis.blink(footage, track)
    stages = haar.stages_passed(footage.frames.right, pair.middle, _scale(pair, footage.rig))
    footage.watch.lap("cascade")
    if stages < haar.PLAUSIBLE:
        return None
    doubtful = (
        stages < haar.SURE
        or not track.patch.in_shadow(pair.middle, pair.diameter / 2)
        or _as_wide_as_glare(footage, pair)
    )
    seen = _inspect(footage, track, pair, doubtful=doubtful)
    # No hint is better than one about a spectacle rim.
    return None if seen.reason is Reason.NO_EYE or (doubtful and seen.retry) else seen


def _at_pupil(footage: Footage, candidate: Pixel) -> Sighting | None:
    """The eye at a dark disc, wherever it is and whether or not it has glints."""
    found = diagnosis.circles_at(footage.frames.right, footage.rig, candidate)
    footage.watch.lap("circles")
    if found is None:
        return None
    pupil, iris = found.pupil, found.iris
    track = Track(footage, (round(pupil.x), round(pupil.y)))
    pair = _pair_on(footage, track)
    if pair and liveness.could_lie_on(iris, pair, _scale(pair, footage.rig)):
        seen = _inspect(footage, track, pair, doubtful=True)
        return replace(seen, pupil=seen.pupil or pupil, iris=seen.iris or iris)
    return diagnosis.missing_glints(footage, track, found)


def _pair_on(footage: Footage, track: Track) -> Pair | None:
    """The glints in the difference of the two LEDs' frames, once those are registered."""
    shift = track.to_left
    pair = find_pair(footage.frames, track.patch.candidate, shift, footage.limits) if shift.trusted else None
    if pair and liveness.could_be_misalignment(footage, track, pair):
        pair = None
    footage.watch.lap("glints")
    return pair


def _as_wide_as_glare(footage: Footage, pair: Pair) -> bool:
    """A pair that is too wide for the working range may be a very near eye's, or a spectacle lens's."""
    spacing, widest = abs(pair.spacing), footage.limits.working_spacings[1]
    return spacing > AS_WIDE_AS_GLARE * widest or (
        spacing > widest
        and LIGHT_MISLEADS_BY * footage.rig.distance_mm(spacing) < footage.distance_by_light_mm < math.inf
    )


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
