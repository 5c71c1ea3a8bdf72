"""Is it a living eye? Its glint must follow the LEDs as a cornea's does."""

import math
from collections.abc import Sequence

from iriscap.capture.frames import DARK, RIGHT, Frames, around
from iriscap.capture.glints import Pair
from iriscap.capture.light import mean
from iriscap.capture.limits import SPACING_ERROR_PX
from iriscap.capture.registration import Shift
from iriscap.errors import Reason, Retry
from iriscap.optics import CORNEA_RADII_MM, IRIS_DIAMETERS_MM, Rig
from iriscap.values import BURST_LIGHTS, Circle

LEAST_LED_SHARE = 0.05
LEAST_USEFUL_LED_SHARE = 0.15
LEAST_BLINK = 0.25
"""Of a glint's contrast: by how much it must outshine the same spot whenever its LED is off."""
FURTHEST_GLINT = 0.45
"""From the centre of the iris, in its radii: further than any gaze at the camera puts it."""
FURTHEST_GLINT_IN_CLUTTER = 0.24
MOST_CLUTTER = 2
CIRCLE_ERROR = 1.04


def led_share(frames: Frames, iris: Circle) -> float:
    """How much of the light on the eye comes from the LED."""
    lit, dark = (mean(around(frames[index], (iris.x, iris.y), round(iris.radius))) for index in (RIGHT, DARK))
    return 1 - dark / max(lit, 1)


def check_lit_by_leds(share: float) -> None:
    """A screen shines by itself, and a frozen camera never shows the LEDs go out."""
    if share < LEAST_LED_SHARE:
        raise Retry(Reason.NOT_LIVE, "the LED's share of the light", share, LEAST_LED_SHARE)
    if share < LEAST_USEFUL_LED_SHARE:
        raise Retry(Reason.TOO_BRIGHT, "the LED's share of the light", share, LEAST_USEFUL_LED_SHARE)


def check_sequence(frames: Frames, pair: Pair, shifts: Sequence[Shift]) -> None:
    """Each glint must show in both frames of its own LED, and in none of the other three."""
    for led, core in enumerate(pair.cores):
        on, off = [], []
        for frame, shift, lights in zip(frames, shifts, BURST_LIGHTS, strict=True):
            pixels = sorted(around(frame, shift.of(core), 1).ravel().tolist())
            if lights[led]:
                on.append(pixels[-1])
            else:
                off.append(pixels[len(pixels) // 2])
        blink = (min(on) - max(off)) / pair.contrast
        if blink < LEAST_BLINK:
            raise Retry(Reason.NOT_LIVE, "how fully the glint follows its LED", blink, LEAST_BLINK)


def check_not_chance(pair: Pair, pupil: Circle, iris: Circle) -> None:
    """Among many patches of glare some two may line up, so there a pair must lie near the pupil's centre."""
    away = math.dist(pair.middle, (pupil.x, pupil.y)) / iris.radius
    if pair.clutter > MOST_CLUTTER and away > FURTHEST_GLINT_IN_CLUTTER:
        raise Retry(Reason.GLARE, "patches of glare around off-centre glints", pair.clutter, MOST_CLUTTER)


def check_cornea(pair: Pair, iris: Circle, rig: Rig) -> None:
    """The glint must jump towards the lit LED, as far as it would on a cornea over an iris of this size."""
    least, most = (
        rig.glint_spacing_px(rig.pixels_per_mm(1) * diameter / (2 * iris.radius * error), cornea)
        for diameter, cornea, error in zip(
            IRIS_DIAMETERS_MM[::-1], CORNEA_RADII_MM, (1 / CIRCLE_ERROR, CIRCLE_ERROR), strict=True
        )
    )
    limit = min(max(pair.spacing, least - SPACING_ERROR_PX), most + SPACING_ERROR_PX)
    if pair.spacing != limit:
        raise Retry(Reason.NOT_LIVE, "glint spacing in pixels, for this iris", pair.spacing, limit)
    away = math.dist(pair.middle, (iris.x, iris.y)) / iris.radius
    if away > FURTHEST_GLINT:
        raise Retry(Reason.OFF_AXIS, "glints from the centre, in iris radii", away, FURTHEST_GLINT)
