"""The pair of corneal glints: a bright and a dark spot side by side in the registered difference.

Whatever stays put when the LEDs change over cancels: sunlight, its glints, and marks on a print.
"""

from dataclasses import dataclass
from itertools import product
from math import inf
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from iriscap.capture.frames import Frames, Pixel, Point, around, square
from iriscap.capture.limits import Limits
from iriscap.capture.registration import Shift
from iriscap.capture.sites import FAINTEST_GLINT, SITE_REACH_MM
from iriscap.kernel import kernel
from iriscap.values import Grey

_MOST_SPOTS = 48
_RIVALS = 8


@dataclass(frozen=True)
class Pair:
    """Both glints, where they would lie in the second frame."""

    right: Point
    left: Point
    cores: tuple[Pixel, Pixel]
    """For each LED, a pixel that only its glint covers."""
    contrast: int
    diameter: int
    """In the direction that movement has stretched least."""

    @property
    def spacing(self) -> float:
        """Negative if the glint moves against the LEDs."""
        return self.right[0] - self.left[0]

    @property
    def middle(self) -> Point:
        return (self.right[0] + self.left[0]) / 2, (self.right[1] + self.left[1]) / 2


class Spot(NamedTuple):
    contrast: int
    peak: Pixel
    x: float
    y: float
    width: int
    height: int


def find_pair(frames: Frames, site: Pixel, shift: Shift, limits: Limits) -> Pair | None:
    """The likeliest pair near a site, given how the eye moved from the second frame to the fourth."""
    reach = limits.pixels(SITE_REACH_MM)
    right, left = around(frames.right, site, reach), around(frames.left, shift.of(site), reach)
    # Each pixel is set against its neighbours in the other frame, so slight misalignment leaves nothing.
    gains = [cv2.subtract(a, cv2.dilate(b, square(3))) for a, b in ((right, left), (left, right))]
    threshold = max(min(int(gain.max()) for gain in gains) // 3, FAINTEST_GLINT // 2)
    rights, lefts = (
        [spot for spot in _spots(gain, threshold) if _is_glint(spot, lit, limits)][:_RIVALS]
        for gain, lit in zip(gains, (right, left), strict=True)
    )
    slip = shift.x - round(shift.x), shift.y - round(shift.y)
    rivals = [
        (misfit, a, b) for a, b in product(rights, lefts) if (misfit := _misfit(a, b, slip, limits)) < inf
    ]
    if not rivals:
        return None
    _, *parts = min(rivals)
    # Where two glints touch, the difference holds only their outer parts, which lie too far apart.
    wholes = _whole(parts[0], right, limits), _whole(parts[1], left, limits)
    height = max(part.height for part in parts)
    a, b = wholes if _are_twins(*wholes, height) else parts
    x, y = site[0] - reach, site[1] - reach
    first, second = ((x + across, y + down) for across, down in map(_core, parts, gains))
    contrast = min(part.contrast for part in parts)
    diameter = min(height, max(whole.width for whole in wholes))
    pair = Pair(
        (x + a.x, y + a.y), (x + b.x - slip[0], y + b.y - slip[1]), (first, second), contrast, diameter
    )
    return pair if abs(pair.spacing) >= limits.guided_spacings[0] else None


def _is_glint(spot: Spot, lit: Grey, limits: Limits) -> bool:
    """Bright skin differs a little between the LEDs too, but never by a quarter."""
    faintest = max(FAINTEST_GLINT, int(lit[spot.peak[::-1]]) // 4)
    return spot.contrast >= faintest and max(spot.width, spot.height) <= 1.25 * limits.widest_glint


def _misfit(right: Spot, left: Spot, slip: Point, limits: Limits) -> float:
    """How unlike one cornea's glints two spots are; infinite if they cannot be."""
    across, down = right.x - left.x + slip[0], abs(right.y - left.y + slip[1])
    heights = sorted((right.height, left.height))
    slant = down / (1.5 + 0.06 * abs(across) + 0.15 * heights[1])
    nearest, widest = limits.guided_spacings
    if slant > 1 or not nearest <= abs(across) <= widest or heights[1] > 2 * heights[0] + 3:
        return inf
    out_of_range = not limits.working_spacings[0] <= across <= limits.working_spacings[1]
    return slant / 2 + out_of_range + (across < 0) - min(right.contrast, left.contrast) / 64


def _whole(part: Spot, image: Grey, limits: Limits) -> Spot:
    """The bright patch in one frame of which a spot in the difference is a part."""
    reach = limits.widest_glint
    bright = cv2.morphologyEx(around(image, part.peak, reach), cv2.MORPH_TOPHAT, square(reach))
    spots = _spots(bright, max(int(bright[reach, reach]) // 2, 1))
    whole = min(spots, key=lambda spot: (spot.x - reach) ** 2 + (spot.y - reach) ** 2, default=None)
    return (
        whole._replace(x=whole.x - reach + part.peak[0], y=whole.y - reach + part.peak[1]) if whole else part
    )


def _core(spot: Spot, gain: MatLike) -> Pixel:
    """Of a spot's brightest pixels, the nearest to its centre, which in a crescent may lie outside it."""
    reach = max(spot.width, spot.height) // 2 + 1
    window = around(np.asarray(gain, np.uint8), (spot.x, spot.y), reach)
    down, across = (axis - reach for axis in np.nonzero(window >= int(window.max()) * 7 // 8))
    nearest = np.argmin(across * across + down * down)
    return round(spot.x) + int(across[nearest]), round(spot.y) + int(down[nearest])


def _are_twins(right: Spot, left: Spot, height: int) -> bool:
    """Whether two patches are the glints alone. One that has run into the sun's glint has another shape."""
    slack = 1 + height // 6
    alike = abs(right.width - left.width) <= slack and abs(right.height - left.height) <= slack
    return alike and right.height <= height + 2 * slack


def _spots(image: MatLike, threshold: int) -> list[Spot]:
    """The connected patches at or above a threshold, the brightest first."""
    table = np.empty((_MOST_SPOTS, 8), np.int64)
    count = _label(np.array(image, np.uint8), threshold, table)
    spots = [
        Spot(peak, (peak_x, peak_y), x / weight, y / weight, width, height)
        for peak, peak_x, peak_y, weight, x, y, width, height in table[:count].tolist()
    ]
    return sorted(spots, reverse=True)


@kernel
def _label(image: Grey, threshold: int, table: NDArray[np.int64]) -> int:
    """Flood each patch, wiping it out, and note it in the table. A full table keeps the brightest."""
    rows, columns = image.shape
    pixels = image.ravel()
    queue = np.empty(len(pixels), np.int32)
    count = 0
    for seed in range(len(pixels)):
        if pixels[seed] < threshold:
            continue
        peak = peak_x = peak_y = weight = sum_x = sum_y = right = bottom = 0
        left, top = columns, rows
        queue[0], waiting = seed * 256 + pixels[seed], 1
        pixels[seed] = 0
        while waiting:
            waiting -= 1
            at, value = divmod(queue[waiting], 256)
            y, x = divmod(at, columns)
            if value > peak:
                peak, peak_x, peak_y = value, x, y
            above = value - threshold + 1
            weight, sum_x, sum_y = weight + above, sum_x + above * x, sum_y + above * y
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
            for row in range(max(y - 1, 0), min(y + 2, rows)):
                for near in range(row * columns + max(x - 1, 0), row * columns + min(x + 2, columns)):
                    if pixels[near] >= threshold:
                        queue[waiting] = near * 256 + pixels[near]
                        pixels[near] = 0
                        waiting += 1
        slot = count
        if count == len(table):
            slot = 0
            for other in range(count):
                slot = other if table[other, 0] < table[slot, 0] else slot
            if table[slot, 0] >= peak:
                continue
        count = max(count, slot + 1)
        entry = (peak, peak_x, peak_y, weight, sum_x, sum_y, right - left + 1, bottom - top + 1)
        for field in range(len(entry)):
            table[slot, field] = entry[field]
    return count
