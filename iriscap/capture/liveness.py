"""Is it a living eye? Its glint must follow the LEDs as a cornea's does. `relief.py` has the other half."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from iriscap.capture.footage import Footage
from iriscap.capture.frames import DARK, RIGHT, Frames, around
from iriscap.capture.glints import Pair, is_two_still_dots
from iriscap.capture.limits import SPACING_ERROR_PX
from iriscap.capture.registration import Shift, Track
from iriscap.errors import Reason, Retry
from iriscap.gamma import ToneCurve
from iriscap.iris.morphology import dilated
from iriscap.optics import CORNEA_RADII_MM, IRIS_DIAMETERS_MM, IRIS_RADIUS_MM, Rig
from iriscap.values import BURST_LIGHTS, Circle

# The limits below were chosen on simulated visits and forgeries, and on prints strewn with glare.
LEAST_LED_SHARE, LEAST_USEFUL_LED_SHARE = 0.05, 0.15
"""Of the light on the eye. Below the first it shines by itself, and below the second it is in the sun."""
EXPOSED_FOR_THE_SUN = 0.5
"""Of the exposure that the LEDs call for. With less, a face that seems to shine by itself is in the sun."""
LEAST_BLINK = 0.25
"""Of a glint's contrast: by how much it must outshine the same spot whenever its LED is off."""
FURTHEST_GLINT = 0.45
"""From the centre of the iris, in its radii: further than any gaze at the camera puts it."""
FURTHEST_GLINT_IN_CLUTTER, FURTHEST_GLINT_IN_GLARE, FURTHEST_WIDE_GLINT_IN_GLARE = 0.24, 0.33, 0.18
"""From the centre of the pupil, in iris radii."""
MOST_CLUTTER = 2
"""How many other spots near a pair may come and go with an LED."""
WIDEST_SHARP_GLINT = 0.075
"""In iris radii, about 0.45 mm. Blur can make a glint wider, but most wider spots are glare."""
LEAST_GLARE = 0.005
"""Of the square of the iris's radius."""
CIRCLE_ERROR = 1.04
"""The factor by which the iris's radius may be off."""


def led_share(frames: Frames, iris: Circle, tone: ToneCurve) -> float:
    """How much of the light on the eye comes from the LED."""
    lit, dark = (
        tone.mean_light(around(frames[index], (iris.x, iris.y), round(iris.radius))[::4, ::3])
        for index in (RIGHT, DARK)
    )
    return 1 - dark / max(lit, 1)


def check_lit_by_leds(footage: Footage, share: float) -> None:
    """A screen shines by itself, and a frozen camera never shows the LEDs go out."""
    sunlit = (footage.light_us or math.inf) < EXPOSED_FOR_THE_SUN * footage.rig.nominal_light_us
    if share < LEAST_LED_SHARE and not sunlit:
        raise Retry(Reason.NOT_LIVE, "the LED's share of the light", share, LEAST_LED_SHARE)
    if share < LEAST_USEFUL_LED_SHARE:
        raise Retry(Reason.TOO_BRIGHT, "the LED's share of the light", share, LEAST_USEFUL_LED_SHARE)


def could_be_misalignment(footage: Footage, track: Track, pair: Pair) -> bool:
    """A registration that is a few pixels out turns white dots into a pair, and glare can put it out."""
    frames, limits, shift = footage.frames, footage.limits, track.to_left
    if pair.spacing < limits.working_spacings[0]:
        return False  # It can give a hint, but never an eye.
    if shift.dazzled and is_two_still_dots(frames, pair, shift, limits):
        return True
    return not track.patch.rules_out(track.left_patch, shift, pair.spacing)


def could_lie_on(iris: Circle, pair: Pair, scale: float) -> bool:
    """Whether a pair is over an iris, and the scale that its spacing gives roughly suits that iris."""
    size = scale * IRIS_RADIUS_MM / iris.radius
    return math.dist(pair.middle, (iris.x, iris.y)) < iris.radius and 3 / 4 < size < 4 / 3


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


def check_not_chance(frames: Frames, to_left: Shift, pair: Pair, pupil: Circle, iris: Circle) -> None:
    """Two patches of glare may line up, so where there is glare a pair must lie near the pupil's centre."""
    away = math.dist(pair.middle, (pupil.x, pupil.y)) / iris.radius
    if pair.clutter > MOST_CLUTTER and away > FURTHEST_GLINT_IN_CLUTTER:
        raise Retry(Reason.GLARE, "patches of glare around off-centre glints", pair.clutter, MOST_CLUTTER)
    wide = pair.diameter > WIDEST_SHARP_GLINT * iris.radius
    furthest = FURTHEST_WIDE_GLINT_IN_GLARE if wide else FURTHEST_GLINT_IN_GLARE
    if away > furthest and _glare_area(frames, to_left, pair, iris) > LEAST_GLARE * iris.radius**2:
        raise Retry(Reason.GLARE, "glints among glare, in iris radii from the pupil's centre", away, furthest)


def _glare_area(frames: Frames, to_left: Shift, pair: Pair, iris: Circle) -> int:
    """The pixels of the whole iris, other than the pair's, that come and go with an LED as glints do.

    The pair's clutter can miss them: its search is narrower, and may have cut slivers off two large patches.
    """
    reach = round(iris.radius)
    right = around(frames.right, (iris.x, iris.y), reach)
    left = around(frames.left, to_left.of((iris.x, iris.y)), reach)
    area = 0
    for lit, unlit, (x, y) in ((right, left, pair.right), (left, right, pair.left)):
        gain = cv2.subtract(lit, dilated(unlit, 5))
        glint = round(x - iris.x) + reach, round(y - iris.y) + reach
        cv2.circle(gain, glint, pair.diameter + 3, (0,), cv2.FILLED)
        area += int(np.count_nonzero(gain >= pair.contrast // 3))
    return area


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
