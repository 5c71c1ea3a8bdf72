"""The pair of corneal glints: a bright and a dark spot side by side in the registered difference.

Whatever stays put when the LEDs change over cancels: sunlight, its glints, and marks on a print.
"""

from dataclasses import dataclass
from itertools import product
from math import dist, inf

import numpy as np

from iriscap.capture.candidates import CANDIDATE_REACH_MM, FAINTEST_GLINT
from iriscap.capture.frames import Frames, Pixel, Point, around
from iriscap.capture.limits import Limits
from iriscap.capture.registration import Shift
from iriscap.capture.spots import Spot, find_spots
from iriscap.iris.morphology import dilated, opened
from iriscap.kernel import kernel
from iriscap.values import Grey

_RIVALS = 8
_WIDEST = 1.25
"""Times the widest glint expected."""
_LEVEL_PX, _LEVEL_OF_SPACING, _LEVEL_OF_HEIGHT = 1.5, 0.06, 0.1
"""Two glints may be this far from level: some pixels, and shares of their spacing and of a spot's height."""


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
    area: float
    """Of one glint, in pixels."""
    clutter: int
    """How many other bright spots nearby come and go with an LED."""

    @property
    def spacing(self) -> float:
        """Negative if the glint moves against the LEDs."""
        return self.right[0] - self.left[0]

    @property
    def middle(self) -> Point:
        return (self.right[0] + self.left[0]) / 2, (self.right[1] + self.left[1]) / 2


def find_pair(frames: Frames, candidate: Pixel, shift: Shift, limits: Limits) -> Pair | None:
    """The likeliest pair near a candidate, given how the eye moved from the second frame to the fourth."""
    reach = max(limits.pixels(CANDIDATE_REACH_MM), round(1.1 * limits.guided_spacings[1]))
    right, left = (
        around(frames.right, candidate, reach).copy(),
        around(frames.left, shift.of(candidate), reach).copy(),
    )
    # Each pixel is set against its neighbours in the other frame, so slight misalignment leaves nothing.
    gains = [dilated(left, 3), dilated(right, 3)]
    greatest = min(_take_from(right.ravel(), gains[0].ravel()), _take_from(left.ravel(), gains[1].ravel()))
    threshold = max(greatest // 3, FAINTEST_GLINT // 2)
    changed = [find_spots(gain, threshold) for gain in gains]
    rights, lefts = (
        [spot for spot in spots if _is_glint(spot, lit, limits)][:_RIVALS]
        for spots, lit in zip(changed, (right, left), strict=True)
    )
    slip = shift.x - round(shift.x), shift.y - round(shift.y)
    rivals = [
        (misfit, a, b) for a, b in product(rights, lefts) if (misfit := _misfit(a, b, slip, limits)) < inf
    ]
    if not rivals:
        return None
    _, *parts = min(rivals)
    glints = _glints(
        parts, [_whole(part, lit, limits) for part, lit in zip(parts, (right, left), strict=True)]
    )
    if glints is None or _misfit(glints[0], glints[1], slip, limits) == inf:
        return None
    a, b = glints
    if min(a.width, a.height) > _WIDEST * limits.widest_glint:
        return None
    x, y = candidate[0] - reach, candidate[1] - reach
    first, second = ((x + across, y + down) for across, down in map(_core, parts, gains))
    contrast = min(part.contrast for part in parts)
    return Pair(
        right=(x + a.x, y + a.y),
        left=(x + b.x - slip[0], y + b.y - slip[1]),
        cores=(first, second),
        contrast=contrast,
        clutter=sum(3 * spot.contrast >= contrast for spots in changed for spot in spots) - len(parts),
        diameter=min(max(a.width, b.width), max(a.height, b.height)),
        area=(a.area + b.area) / 2,
    )


def is_two_still_dots(frames: Frames, pair: Pair, shift: Shift, limits: Limits) -> bool:
    """Whether each glint has a double close by in the other LED's frame, as misaligned white dots have."""
    for frame, point in ((frames.left, shift.of(pair.right)), (frames.right, pair.left)):
        double = _nearest_patch(frame, point, limits.widest_glint, pair.contrast)
        if double is None or dist((double.x, double.y), point) > 0.7 * pair.spacing:
            return False
    return True


def _glints(parts: list[Spot], wholes: list[Spot]) -> list[Spot] | None:
    """Two spots of the difference as glints, given the patches of which they are parts in their own frames.

    None if they are only the edges of other things: of glare, or of white dots that are slightly misaligned.
    """
    a, b = wholes
    alone = [3 * part.area >= 2 * whole.area for part, whole in zip(parts, wholes, strict=True)]
    # Where two glints touch, the difference holds only their outer parts, which lie too far apart.
    touching = abs(a.x - b.x) <= (a.width + b.width) / 2 + 2
    if (all(alone) or touching) and _no_larger(a, b) and _no_larger(b, a):
        return wholes
    # One of them may have run into the sun's glint, which can only have taken some of it away.
    lone, merged = parts if alone[0] else parts[::-1]
    return parts if alone[0] != alone[1] and _no_larger(merged, lone) else None


def _no_larger(spot: Spot, other: Spot) -> bool:
    """Two LEDs make glints of one size, give or take their strength and the pixel grid."""
    return 2 * spot.area <= 3 * other.area + 24


def _is_glint(spot: Spot, lit: Grey, limits: Limits) -> bool:
    """Bright skin differs a little between the LEDs too, but never by a quarter."""
    faintest = max(FAINTEST_GLINT, int(lit[spot.peak[::-1]]) // 4)
    return spot.contrast >= faintest and max(spot.width, spot.height) <= _WIDEST * limits.widest_glint


def _misfit(right: Spot, left: Spot, slip: Point, limits: Limits) -> float:
    """How unlike one cornea's glints two spots are; infinite if they cannot be."""
    across, down = right.x - left.x + slip[0], abs(right.y - left.y + slip[1])
    heights = sorted((right.height, left.height))
    slant = down / (_LEVEL_PX + _LEVEL_OF_SPACING * abs(across) + _LEVEL_OF_HEIGHT * heights[1])
    nearest, widest = limits.guided_spacings
    if slant > 1 or not nearest <= abs(across) <= widest or heights[1] > 2 * heights[0] + 3:
        return inf
    out_of_range = not limits.working_spacings[0] <= across <= limits.working_spacings[1]
    return slant / 2 + out_of_range + (across < 0) - min(right.contrast, left.contrast) / 64


def _whole(part: Spot, image: Grey, limits: Limits) -> Spot:
    """The bright patch in one frame of which a spot in the difference is a part."""
    return _nearest_patch(image, part.peak, max(limits.widest_glint, 5 * part.height // 4)) or part


def _nearest_patch(image: Grey, point: Point, reach: int, contrast: int | None = None) -> Spot | None:
    """Of the small patches that are half as bright as `contrast`, or else as the point itself."""
    window = around(image, point, reach).copy()
    bright = opened(window, reach)
    _take_from(window.ravel(), bright.ravel())
    spots = find_spots(bright, max((contrast or int(bright[reach, reach])) // 2, 1))
    spot = min(spots, key=lambda spot: (spot.x - reach) ** 2 + (spot.y - reach) ** 2, default=None)
    return spot and spot._replace(x=spot.x - reach + round(point[0]), y=spot.y - reach + round(point[1]))


def _core(spot: Spot, gain: Grey) -> Pixel:
    """Of a spot's brightest pixels, the nearest to its centre, which in a crescent may lie outside it."""
    reach = max(spot.width, spot.height) // 2 + 1
    across, down = _most_central(around(gain, (spot.x, spot.y), reach).copy())
    return round(spot.x) + across, round(spot.y) + down


@kernel
def _take_from(lit: Grey, ground: Grey) -> int:
    """Replace the ground by how far each pixel outshines it, and return the most."""
    most = np.uint8(0)
    for i in range(len(lit)):
        gain = np.uint8(lit[i] - min(lit[i], ground[i]))
        ground[i], most = gain, max(most, gain)
    return int(most)


@kernel
def _most_central(window: Grey) -> Pixel:
    reach, bright = len(window) // 2, np.int64(window.max()) * 7 // 8
    least, across, down = len(window) ** 2, 0, 0
    for y in range(-reach, reach + 1):
        for x in range(-reach, reach + 1):
            if x * x + y * y < least and window[reach + y, reach + x] >= bright:
                least, across, down = x * x + y * y, x, y
    return across, down
