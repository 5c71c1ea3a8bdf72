"""Faults that show in a burst's pixels: an LED that is dead, stuck or swapped, and a frozen camera."""

from dataclasses import dataclass

import numpy as np

from iriscap.capture import Findings, examine
from iriscap.config import Pins
from iriscap.optics import Rig
from iriscap.values import Burst, Grey

CLEAR_RISE = 8.0
"""Grey levels that an LED must add to the band before anything is concluded from it."""

FAINT_SHARE = 0.15
"""An LED that adds less than this share of what the other adds is not switching."""


@dataclass(frozen=True)
class Levels:
    """The band's mean grey level in the dark frame, and what each LED adds to it."""

    dark: float
    right: float
    left: float

    @staticmethod
    def of(burst: Burst, rig: Rig) -> "Levels":
        right, dark, left = (float(_sampled(frame, rig).mean()) for frame in burst.frames[1:4])
        return Levels(dark, right - dark, left - dark)

    @property
    def best(self) -> float:
        return max(self.right, self.left)


def fault_in(burst: Burst, findings: Findings, rig: Rig, pins: Pins) -> str | None:
    """What is wrong with the hardware, going by this one burst."""
    levels = Levels.of(burst, rig)
    return (
        frozen(burst, rig)
        or not_switching("right", levels, pins)
        or not_switching("left", levels, pins)
        or swapped(burst, findings, rig, pins)
    )


def frozen(burst: Burst, rig: Rig) -> str | None:
    first, dark, last = (_sampled(frame, rig) for frame in burst.frames[::2])
    # A live sensor's noise never repeats, unless the whole picture is clipped.
    if (
        np.array_equal(first, dark)
        and np.array_equal(dark, last)
        and ((dark > 0) & (dark < 255)).mean() > 0.1
    ):
        return "camera: it repeats one frame; check its cable"
    return None


def not_switching(side: str, levels: Levels, pins: Pins) -> str | None:
    rise, pin = (levels.right, pins.right_led) if side == "right" else (levels.left, pins.left_led)
    if levels.best < CLEAR_RISE or abs(rise) >= FAINT_SHARE * levels.best:
        return None
    measured = f"it adds {rise:.1f} grey levels and the other {levels.best:.1f}"
    if levels.dark > levels.best / 2:  # A stuck LED lights the dark frame; so does the sun.
        return (
            f"{side} LED: stuck on, or dead if the reader is in the sun ({measured}); "
            f"cut its power and check the transistor on pin {pin}"
        )
    return f"{side} LED: dead or covered ({measured}); check its polarity and its wire to pin {pin}"


def swapped(burst: Burst, findings: Findings, rig: Rig, pins: Pins) -> str | None:
    """Swapped LEDs show a living eye only when the burst is read backwards."""
    backwards = any(each.pair and each.pair.spacing < 0 for each in findings.sightings)
    if backwards and not findings.eyes and examine(burst.frames[::-1], rig).eyes:
        return (
            "LEDs: right and left are swapped; "
            f"set pins.right_led = {pins.left_led} and pins.left_led = {pins.right_led}"
        )
    return None


def _sampled(frame: Grey, rig: Rig) -> Grey:
    top, bottom = rig.band
    return frame[top:bottom:8, ::8]
