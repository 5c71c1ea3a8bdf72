"""The whole search of a burst: where to look, in what order, and which refusal to pass on."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from iriscap import iris
from iriscap.capture import gates, light
from iriscap.capture.cascade import stages_passed
from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.frames import Frames, Pixel, check_frames
from iriscap.capture.glints import find_pair
from iriscap.capture.limits import limits_of
from iriscap.capture.registration import Patch
from iriscap.capture.scrutiny import Scrutiny
from iriscap.capture.sites import glint_sites, pupil_sites
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import Reason, Retry
from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_DIAMETER_MM, Rig
from iriscap.values import Burst, Eye, Grey

_BOTH_EYES_ALIKE = (Reason.CLOSER, Reason.HOLD_STILL, Reason.OUT_OF_FOCUS)
_FAR_PAST = 1.15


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
    except Retry as too_bright:
        retry: Retry | None = too_bright.with_traceback(None)
    else:
        watch.lap("gates")
        sightings = sorted(_search(scrutiny, visited), key=_rank)
        retry = sightings[0].retry if sightings else gates.why_no_eye(lit)
    return Findings(
        burst,
        rig,
        eyes=sorted((each.eye for each in sightings if each.eye), key=lambda eye: eye.iris.x),
        retry=retry,
        sites=visited,
        sightings=sightings,
        lit_level=light.mean(lit),
        ambient_level=light.mean(dark),
        exposure_factor=light.exposure_factor(lit, dark, sightings[0].level if sightings else None),
        timings=dict(watch.milliseconds),
    )


def warm() -> None:
    """Compile or load every kernel, so that no button press waits for one."""
    iris.warm()
    frames = Frames(*np.zeros((5, 64, 64), np.uint8))
    limits, site = limits_of(Rig.preset("park2008")), (32, 32)
    glint_sites(frames.right, (0, 64), limits)
    patch = Patch(frames.right, site, limits)
    find_pair(frames, site, patch.shift_to(patch), limits)
    stages_passed(frames.right, site, limits.scale)


def _search(scrutiny: Scrutiny, visited: list[Pixel]) -> list[Sighting]:
    """Glints in the band lead to living eyes. Only if they fail is the whole frame searched, for a hint."""
    frame, band, limits = scrutiny.frames.right, scrutiny.rig.band, scrutiny.limits

    def visit(sites: list[Pixel], sight: Callable[[Pixel], Sighting | None]) -> list[Sighting]:
        scrutiny.watch.lap("sites")
        sightings: list[Sighting] = []
        for site in sites:
            if any(_too_near(site, each, limits.scale) for each in sightings):
                continue
            visited.append(site)
            if sighting := sight(site):
                sightings.append(sighting)
                if _settled(sightings):
                    break
        return sightings

    if paired := visit(glint_sites(frame, band, limits), scrutiny.from_glint):
        return paired
    pupils = pupil_sites(frame, limits)
    if seen := visit(pupils, scrutiny.from_pupil):
        return seen
    # Where the right LED's glare hides a pupil, the left LED's glint still marks it.
    return visit(pupils + glint_sites(scrutiny.frames.left, band, limits)[:2], scrutiny.from_outline)


def _settled(sightings: list[Sighting]) -> bool:
    """Whether two eyes agree, or one is so far past a limit that the other must be past it too."""
    latest = sightings[-1]
    far_past = latest.retry is not None and latest.retry.value > _FAR_PAST * latest.retry.limit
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
