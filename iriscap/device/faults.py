"""Faults that show in a burst: a dead, stuck, swapped or flickering LED, and a frozen or dirty camera."""

import logging
import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from iriscap.capture import Findings
from iriscap.capture.frames import WHITE, around
from iriscap.config import Pins
from iriscap.errors import DeviceFault, Reason, Retry
from iriscap.iris import crop_eye
from iriscap.iris.patterns import MOST_FIXED_PATTERN, PLAINER_TILES, fixed_pattern
from iriscap.optics import SKIN_LEVEL, Rig
from iriscap.values import Burst, Eye, Grey

log = logging.getLogger("iriscap")

CLEAR_RISE = 0.06
"""What an LED must add to the band before anything is concluded from it, as `Levels` counts light."""

FAINT_SHARE = 0.15
"""An LED that adds less than this share of what the other adds is not switching."""

MOST_FLICKER = 0.15
"""The share by which two frames of one LED may differ. Leaning in at 200 mm/s makes 0.05 at 300 mm."""

TRACE_OF_LIGHT = 0.004
"""Less than a far wall sends back, and more than a swaying face changes the band by."""

LEAST_UNCLIPPED_SHARE = 0.1
"""A live sensor's noise never repeats, unless nearly the whole picture is clipped."""

SAMPLING_STEP_PX = 8

HARMFUL_PATTERN = 1.5 * MOST_FIXED_PATTERN
"""What stops an enrolment. Its few bursts tell less than the self-test's do."""
LEAST_SWAY = 0.025
"""In iris radii, between the two LEDs' frames: the face's own detail then no longer lines up over a burst."""
PLAIN_PATTERN = 3 * MOST_FIXED_PATTERN
"""What stops a press, whose one burst tells less still."""
CLEAN_THE_CAMERA = "clean the window and the lens, and check the camera's supply and cable"

EMPTY_ATTEMPTS = 3
"""So many without any light are worth a warning. They prove nothing: an open doorway returns none either."""


@dataclass(frozen=True)
class Levels:
    """The band's mean light in the dark frame, and what each LED adds to it. Well exposed skin has 1."""

    dark: float
    right: float
    left: float

    @staticmethod
    def of(burst: Burst, rig: Rig) -> "Levels":
        right, dark, left = (float(_light_by_row(frame, rig).mean()) for frame in burst.frames[1:4])
        return Levels(dark, right - dark, left - dark)

    @property
    def best(self) -> float:
        return max(self.right, self.left)


class Blackout:
    """Notices that both LEDs are dead. One burst cannot show it: neither has the other to be set against."""

    def __init__(self, rig: Rig, pins: Pins) -> None:
        self._rig, self._pins = rig, pins
        self._changes: list[float] = []
        self._empty_attempts = 0

    def begin(self) -> None:
        self._changes.clear()

    def note(self, burst: Burst, findings: Findings) -> None:
        levels = Levels.of(burst, self._rig)
        change = max(abs(levels.right), abs(levels.left))
        if findings.eyes or (change < TRACE_OF_LIGHT and _mirrors_an_led(burst, self._rig)):
            change, self._empty_attempts = math.inf, 0
        self._changes.append(change)

    def check(self, ending: Retry) -> None:
        """At the end of a failed attempt, raise DeviceFault if a face took no light from the LEDs."""
        change, pins = fmean(self._changes), self._pins
        unlit = change < TRACE_OF_LIGHT and ending.reason in (Reason.NO_EYE, Reason.NOT_LIVE)
        self._empty_attempts = self._empty_attempts + 1 if unlit else 0
        if unlit and ending.reason is Reason.NOT_LIVE:
            raise DeviceFault(
                f"both dead or covered (they give {change:.1%} of the usual light, though a face is in view)",
                part="right LED and left LED",
                fix=f"check their supply, and the wires to pins {pins.right_led} and {pins.left_led}",
            )
        if self._empty_attempts == EMPTY_ATTEMPTS:
            log.warning(
                "No light came back in %d attempts in a row: either nobody was in view, or both LEDs are "
                "dead. To tell which, look into the reader and run `iriscap doctor`.",
                EMPTY_ATTEMPTS,
            )


def _mirrors_an_led(burst: Burst, rig: Rig) -> bool:
    """A screen takes no light from the LEDs, but its glass shows each as a spot that the dark frame lacks."""
    right, dark, left = (np.count_nonzero(frame >= WHITE) for frame in burst.frames[1:4])
    # In a flat mirror an LED seems twice as far away. Half of that spot will do.
    diameter_px = rig.led_diameter_mm * rig.pixels_per_mm(2 * rig.ideal_distance_mm)
    return bool(max(right, left) - dark >= math.pi * diameter_px**2 / 8)


def frozen(burst: Burst, rig: Rig) -> DeviceFault | None:
    first, dark, last = (_sampled(frame, rig) for frame in burst.frames[::2])
    repeats = np.array_equal(first, dark) and np.array_equal(dark, last)
    if repeats and ((dark > 0) & (dark < 255)).mean() > LEAST_UNCLIPPED_SHARE:
        return DeviceFault("it repeats one frame", part="camera", fix="check its cable")
    return None


def marked(findings: Findings) -> DeviceFault | None:
    """Dirt or speckle that stays on the same pixels while an eye moves behind it."""
    seen = findings.sightings[0] if findings.sightings else None
    if not (seen and seen.iris and math.hypot(seen.shift.x, seen.shift.y) >= LEAST_SWAY * seen.iris.radius):
        return None
    frames, radius = findings.frames, seen.iris.radius
    first, last = (around(frame, seen.centre, round(1.4 * radius)) for frame in (frames.first, frames.last))
    return pattern_fault(fixed_pattern(first, last, radius, PLAINER_TILES), PLAIN_PATTERN)


def as_filmed(findings: Findings) -> list[Eye]:
    """One eye of a burst as a single frame shows it, with the camera's marks where they fell."""
    return [crop_eye(findings.frames.right, eye.pupil, eye.iris) for eye in findings.eyes[:1]]


def pattern_fault(level: float | None, limit: float) -> DeviceFault | None:
    if level is None or level <= limit:
        return None
    measured = f"it adds a fixed pattern of {level:.1f} grey levels to every picture, limit {limit:g}"
    return DeviceFault(measured, part="camera", fix=CLEAN_THE_CAMERA)


def not_switching(side: str, levels: Levels, pins: Pins) -> DeviceFault | None:
    rise, pin = (levels.right, pins.right_led) if side == "right" else (levels.left, pins.left_led)
    if levels.best < CLEAR_RISE or abs(rise) >= FAINT_SHARE * levels.best:
        return None
    measured = f"it gives {max(rise, 0):.0%} of the usual light, and the other {levels.best:.0%}"
    if levels.dark > levels.best / 2:  # A stuck LED lights the dark frame; so does the sun.
        cause = "stuck on, or dead if the reader is in the sun"
        fix = f"cut its power and check the transistor on pin {pin}"
    else:
        cause, fix = "dead or covered", f"check its polarity and its wire to pin {pin}"
    return DeviceFault(f"{cause} ({measured})", part=f"{side} LED", fix=fix)


def flickering(burst: Burst, rig: Rig) -> DeviceFault | None:
    """Each LED lights two frames running. They must be alike row by row, as a rolling shutter makes bands."""
    first, right, _, left, last = (_light_by_row(frame, rig) for frame in burst.frames)
    changes = {
        name: float(np.median(np.abs(a - b) / np.maximum(np.maximum(a, b), CLEAR_RISE / MOST_FLICKER)))
        for name, (a, b) in {"right LED": (first, right), "left LED": (left, last)}.items()
    }
    if (worst := max(changes.values())) <= MOST_FLICKER:
        return None
    return DeviceFault(
        f"the light flickers (it changes by {worst:.0%} between two frames, limit {MOST_FLICKER:.0%})",
        part=" and ".join(name for name, change in changes.items() if change > MOST_FLICKER),
        fix="check the LEDs' supply and wires, and that no other driver or infrared lamp is flashing",
    )


def in_wrong_order(findings: Findings, pins: Pins) -> DeviceFault | None:
    """An eye that passed every check up to its glints' spacing, which is negative.

    The sign alone would not do: a video or a glossy print may show it too, and is no fault of the reader's.
    """
    refused = [] if findings.eyes else findings.sightings
    if any(each.pair and each.retry and each.retry.value == each.pair.spacing < 0 for each in refused):
        fix = f"set pins.right_led = {pins.left_led} and pins.left_led = {pins.right_led}"
        return DeviceFault("right and left are swapped", part="LEDs", fix=fix)
    return None


def is_optical(fault: str) -> bool:
    """Whether a fault's message blames the camera or the LEDs, so that a usable eye disproves it."""
    part = fault.partition(":")[0]
    return part in ("camera", "steady light") or "LED" in part


def needs_a_face(fault: str) -> bool:
    """Whether this fault can show only with someone in view, to send the LEDs' light back."""
    return is_optical(fault) and (CLEAN_THE_CAMERA in fault or not fault.startswith("camera"))


def _light_by_row(frame: Grey, rig: Rig) -> NDArray[np.float64]:
    lights = rig.tone.light_table
    return np.asarray(lights.take(_sampled(frame, rig)).mean(axis=1) / lights[SKIN_LEVEL])


def _sampled(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top:bottom:SAMPLING_STEP_PX, ::SAMPLING_STEP_PX]
