"""The best picture of one eye that a burst can give: lit by one LED alone, with ambient light taken off."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from iriscap.capture.correlation import LARGEST_SIDE, correlations, inside, vertex
from iriscap.capture.frames import (
    DARK,
    FIRST,
    LAST,
    LEFT,
    RIGHT,
    WHITE,
    Frames,
    Pixel,
    Point,
    around,
    clipped_share,
    cut,
)
from iriscap.capture.registration import Shift
from iriscap.errors import Reason, Retry
from iriscap.gamma import ToneCurve
from iriscap.kernel import kernel
from iriscap.optics import IRIS_RADIUS_MM
from iriscap.values import Grey

REACH = (2.0, 1.6)
"""Across and down, in iris radii: room for a larger iris than expected, off the glints, and its margin."""
GLARE_THAT_MATTERS = 0.002
"""The left LED's frames are used if they have this much less of the iris clipped than the right LED's."""
GLINT_ALONE = 0.015
"""No more of the iris is clipped by the widest glint."""

_DETAIL_MM = 0.12
"""The size of the pixels on which the dark frame is registered."""
_LONGEST_JERK_MM = 0.6
"""How far the dark frame is sought from half way between its neighbours."""
_FAINTEST_DETAIL, _STRONGEST_DETAIL = 0.7, 12
"""In grey levels. A dark frame that varies less than the first has nothing to register."""
_LEAST_SHARED = 0.02
"""A squared correlation. Noise alone gives less."""
_PARTS = 8
"""Of a pixel: how finely the dark frame is placed."""


def composite(
    frames: Frames,
    shifts: Sequence[Shift],
    centre: Point,
    iris_radius: float,
    tone: ToneCurve,
    *,
    less_ambient: bool,
    both_leds: bool = False,
) -> tuple[Grey, Pixel]:
    """The mean of one LED's two frames, aligned with the second frame, and where its top left pixel lies.

    With `both_leds` it is the mean of all four, which has less noise, unless there is glare.
    """
    right, left = (
        clipped_share(around(frames[index], shifts[index].of(centre), round(iris_radius))[::2])
        for index in (RIGHT, LEFT)
    )
    (x, x_end), (y, y_end) = (
        (max(round(at - reach * iris_radius), 0), min(round(at + reach * iris_radius), size))
        for at, reach, size in zip(centre, REACH, frames.right.shape[::-1], strict=True)
    )

    def aligned(index: int) -> Grey:
        left, top = x + round(shifts[index].x), y + round(shifts[index].y)
        return cut(frames[index], left, top, x_end - x, y_end - y).copy()

    def of_one_led(*lit: int) -> Grey:
        image, other = map(aligned, lit)
        dark, shift = np.zeros((y_end - y + 1, x_end - x + 1), np.uint8), (0.0, 0.0)
        if less_ambient:
            shift = _shift_to_dark(frames, shifts, lit, centre, iris_radius)
            dark = cut(
                frames.dark, x + math.floor(shift[0]), y + math.floor(shift[1]), *dark.shape[::-1]
            ).copy()
        _blend(image, other, dark, _subtraction(tone), *(round(at % 1 * _PARTS) for at in shift))
        return image

    if left < right - GLARE_THAT_MATTERS:
        return of_one_led(LEFT, LAST), (x, y)
    image = of_one_led(RIGHT, FIRST)
    if both_leds and max(left, right) < GLINT_ALONE:
        other = of_one_led(LEFT, LAST)
        brighter = np.maximum(image, other)
        image = np.where(brighter >= WHITE, brighter, cv2.addWeighted(image, 0.5, other, 0.5, 0))
    return image, (x, y)


def _shift_to_dark(
    frames: Frames, shifts: Sequence[Shift], lit: Sequence[int], centre: Point, iris_radius: float
) -> Point:
    """From the mean of two lit frames to the dark one, by the fine detail that they share on the cornea.

    A mirrored room may be all that the dark frame shows, so the pupil is no guide here.
    """
    scale = iris_radius / IRIS_RADIUS_MM
    step = max(round(_DETAIL_MM * scale), 1)
    margin = math.ceil(_LONGEST_JERK_MM * scale / step)
    side = min(round(2 * iris_radius / step) + 2 * margin, LARGEST_SIDE)

    def reduced(index: int) -> Grey:
        left, top = (
            round(at) + round(by) - side * step // 2 for at, by in zip(centre, shifts[index], strict=False)
        )
        window = cut(frames[index], left, top, side * step, side * step)
        return np.asarray(cv2.resize(window, (side, side), interpolation=cv2.INTER_AREA), np.uint8)

    dark, expected = _detail(reduced(DARK)), shifts[DARK]
    if cv2.meanStdDev(dark)[1].item() < _FAINTEST_DETAIL:
        return expected.x, expected.y
    both = _detail(np.asarray(cv2.addWeighted(reduced(lit[0]), 0.5, reduced(lit[1]), 0.5, 0), np.uint8))
    scores = correlations(both, dark, inside(dark.shape, margin), margin, (0, 0), margin)
    if scores.max() < _LEAST_SHARED:
        return expected.x, expected.y
    down, across = divmod(int(scores.argmax()), len(scores))
    if max(abs(down - margin), abs(across - margin)) == margin:
        raise Retry(
            Reason.HOLD_STILL, "jerk in the dark frame, in mm", margin * step / scale, _LONGEST_JERK_MM
        )
    x, y = vertex(scores[down - 1 : down + 2, across - 1 : across + 2])
    return round(expected.x) + (across - margin + x) * step, round(expected.y) + (down - margin + y) * step


def _detail(image: Grey) -> Grey:
    """What is 3 to 9 pixels in size, around mid grey. Glints are cut down so that they do not dominate."""
    detail = cv2.addWeighted(cv2.blur(image, (3, 3)), 1, cv2.blur(image, (9, 9)), -1, 128)
    return np.asarray(np.clip(detail, 128 - _STRONGEST_DETAIL, 128 + _STRONGEST_DETAIL), np.uint8)


@cache
def _subtraction(tone: ToneCurve) -> Grey:
    """For each grey level, and each level of the dark frame, what is left once that light is taken off."""
    lights = tone.light_table.astype(int)
    left = tone.grey_table[np.maximum(lights[:, None] - lights, 0)]
    left[WHITE:] = 255  # A clipped pixel stays white, so that the encoder still masks it.
    return np.asarray(left.ravel())


@kernel
def _blend(image: Grey, other: Grey, dark: Grey, subtraction: Grey, across: int, down: int) -> None:
    """Average two images into the first, less the light of the dark one from some `_PARTS` of a pixel on.

    What is averaged differs by little more than noise, so that needs no tone curve, and is vectorised.
    """
    ambient, pairs = np.empty(dark.shape[1], np.uint16), np.empty(image.shape[1], np.uint16)
    for y in range(len(image)):
        line, second, above, below = image[y], other[y], dark[y], dark[y + 1]
        for x in range(len(ambient)):
            ambient[x] = (_PARTS - down) * above[x] + down * below[x]
        further = ambient[1:]
        for x in range(len(line)):
            brighter = max(line[x], second[x])
            lit = brighter if brighter >= WHITE else np.uint8((line[x] + second[x] + 1) >> 1)
            unlit = np.uint16((_PARTS - across) * ambient[x] + across * further[x] + _PARTS**2 // 2)
            pairs[x] = np.uint16(lit * 256) + unlit // np.uint16(_PARTS**2)
        for x in range(len(line)):
            line[x] = subtraction[pairs[x]]
