"""The whole search of a burst: where to look, in what order, and which refusal to pass on."""

import math
from collections.abc import Callable, Iterable

from iriscap.capture import gates, light
from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.frames import Pixel, around, check_frames
from iriscap.capture.glance import glance
from iriscap.capture.limits import limits_of
from iriscap.capture.scrutiny import Scrutiny
from iriscap.capture.sites import Blocks, glint_sites, pupil_sites
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import Reason, Retry
from iriscap.iris.pairing import paired
from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_DIAMETER_MM, Rig
from iriscap.values import Burst, Eye, Grey

_BOTH_EYES_ALIKE = (Reason.CLOSER, Reason.HOLD_STILL, Reason.OUT_OF_FOCUS)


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
    burst = check_frames(frames, rig)
    scrutiny = Scrutiny(burst, rig, limits_of(rig), watch)
    lit, dark = light.band_sample(burst.right, rig), light.band_sample(burst.dark, rig)
    visited: list[Pixel] = []
    sightings: list[Sighting] = []
    try:
        gates.check_ambient(dark)
        watch.lap("gates")
        sightings = sorted(_search(scrutiny, lit, dark, visited), key=_rank)
        retry = sightings[0].retry if sightings else gates.why_no_eye(lit)
    except Retry as refusal:
        retry = refusal.with_traceback(None)
        watch.lap("gates")
    reach = scrutiny.limits.pixels(1.5 * IRIS_DIAMETER_MM)
    eye = (sightings[0].level, around(burst.right, sightings[0].centre, reach)) if sightings else None
    return Findings(
        burst,
        rig,
        eyes=paired(sorted((each.eye for each in sightings if each.eye), key=lambda eye: eye.iris.x)),
        retry=retry,
        sites=visited,
        sightings=sightings,
        lit_level=light.mean(lit),
        ambient_level=light.mean(dark),
        exposure_factor=light.exposure_factor(lit, dark, eye),
        timings=dict(watch.milliseconds),
    )


def _search(scrutiny: Scrutiny, lit: Grey, dark: Grey, visited: list[Pixel]) -> list[Sighting]:
    """Glints in the band lead to living eyes. Only if they fail is the whole frame searched, for a hint."""
    frames, rig, limits = scrutiny.frames, scrutiny.rig, scrutiny.limits
    sightings: list[Sighting] = []

    def visit(sites: list[Pixel], sight: Callable[[Pixel], Sighting | None]) -> None:
        scrutiny.watch.lap("sites")
        for site in sites:
            if sightings and _settled(sightings):
                return
            if not any(_too_near(site, each, limits.scale) for each in sightings):
                visited.append(site)
                if sighting := sight(site):
                    sightings.append(sighting)

    blocks = Blocks.of(frames.right, limits.cell, rig.band)
    bright = glint_sites(blocks, limits)
    visit(bright[:1], scrutiny.from_glint)
    if not any(each.pair for each in sightings):
        glance(frames, blocks, lit, dark, rig, limits)
        scrutiny.watch.lap("gates")
    visit(bright[1:], scrutiny.from_glint)
    if sightings:
        return sightings
    pupils = pupil_sites(frames.right, limits)
    visit(pupils, lambda site: scrutiny.from_glint(site) or scrutiny.from_pupil(site))
    if not sightings:
        # Where the right LED's glare hides a pupil, the left LED's glint still marks it.
        others = glint_sites(Blocks.of(frames.left, limits.cell, rig.band), limits)
        visit(pupils + others[:2], scrutiny.from_outline)
    return sightings


def _settled(sightings: list[Sighting]) -> bool:
    """Whether two eyes agree, or one is so far past a limit that the other must be past it too."""
    latest = sightings[-1]
    far_past = latest.retry is not None and latest.retry.value > gates.FAR_PAST * latest.retry.limit
    if latest.pair and far_past and latest.reason in _BOTH_EYES_ALIKE:
        return True
    return [each.reason for each in sightings].count(latest.reason) == 2


def _too_near(site: Pixel, sighting: Sighting, scale: float) -> bool:
    """Whether a site belongs to an eye that has been seen, or could not be the other eye of its face."""
    apart = math.dist(site, sighting.centre)
    if sighting.eye:
        return apart < 0.8 * EYE_SEPARATIONS_MM[0] * 2 * sighting.eye.iris.radius / IRIS_DIAMETER_MM
    return apart < scale * IRIS_DIAMETER_MM / 2


def _rank(sighting: Sighting) -> tuple[bool, bool, bool]:
    return sighting.eye is None, sighting.pair is None, sighting.reason is not Reason.NOT_LIVE
