"""How far an eye moves between frames, measured on its pupil and never on its glints.

Unregistered, a moving print with one printed glint would show a perfect pair.
"""

from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import WHITE, Pixel, Point, around, cut, square
from iriscap.capture.limits import Limits
from iriscap.kernel import helper, kernel
from iriscap.optics import PUPIL_DIAMETERS_MM
from iriscap.values import Grey

LEAST_LIKENESS = 0.6

_ONE = 1 << 20
_WORSE_FIT = 3
_LEAST_CLEAR = 0.45
_GLARE_FRINGE = 8
_COARSE = 4
_LARGEST_SIDE = 176  # Keeps a sum of squared grey levels within 31 bits.


class Shift(NamedTuple):
    x: float
    y: float
    likeness: float
    """The squared correlation of the two frames once they are aligned: 1 if they differ only in gain."""

    @property
    def trusted(self) -> bool:
        return self.likeness >= LEAST_LIKENESS

    def of(self, point: Point) -> Point:
        return point[0] + self.x, point[1] + self.y


STILL = Shift(0, 0, 1)


class Patch:
    """The surroundings of a site in one frame: reduced, with everything as small as a glint taken out."""

    def __init__(self, frame: Grey, site: Pixel, limits: Limits) -> None:
        self.site = site
        reach = (
            max(limits.pixels(0.55 * PUPIL_DIAMETERS_MM[1]), 2 * limits.widest_glint) + limits.longest_shift
        )
        self.step = max(-(-2 * reach // _LARGEST_SIDE), 1)
        """Frame pixels to one of the patch's."""
        block = self.step * _COARSE
        self.margin = -(-limits.longest_shift // block)
        blocks = max(2 * reach // block, 2 * self.margin + 2)
        side = blocks * block
        window = cut(frame, site[0] - side // 2, site[1] - side // 2, side, side)
        small = cv2.resize(window, (blocks * _COARSE,) * 2, interpolation=cv2.INTER_AREA)
        self.matt: Grey = np.asarray(
            cv2.morphologyEx(small, cv2.MORPH_OPEN, square(limits.widest_glint // self.step)), np.uint8
        )
        self.level = cv2.mean(self.middle)[0]
        _, unclipped = cv2.threshold(small, WHITE - 1, 255, cv2.THRESH_BINARY_INV)
        glare_side = limits.smallest_glare // self.step
        cores = cv2.dilate(unclipped, square(glare_side))
        self.clear: Grey | None = None
        """255 wherever no glare is near; None if that is everywhere."""
        iris = self.level
        if cv2.countNonZero(cores) < cores.size:
            self.clear = np.asarray(cv2.erode(cores, square(glare_side + _GLARE_FRINGE)), np.uint8)
            iris = min(cv2.mean(self.matt, self.clear)[0] or iris, iris)
        # Cut off at the iris's level, highlights count for nothing and the pupil for most.
        _, shadows = cv2.threshold(self.matt, iris, 0, cv2.THRESH_TRUNC)
        self.fine: Grey = np.asarray(cv2.GaussianBlur(shadows, (5, 5), 0), np.uint8)
        self.coarse: Grey = np.ascontiguousarray(self.fine[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE])

    @property
    def middle(self) -> Grey:
        """The part that is looked for in other frames."""
        margin = self.margin * _COARSE
        return self.matt[margin:-margin, margin:-margin]

    @cached_property
    def shadow_level(self) -> int:
        """Half way from the darkest pixel to the mean: the pupil lies below it."""
        return int(int(self.middle.min()) + self.level) // 2

    def in_shadow(self, point: Point, radius: float) -> bool:
        """Whether a spot lies on something as dark as the pupil, or touches it."""
        x, y = (
            (at - site) / self.step + len(self.matt) / 2 for at, site in zip(point, self.site, strict=True)
        )
        return bool(around(self.matt, (x, y), round(radius / self.step) + 2).min() <= self.shadow_level)

    def shift_to(self, other: "Patch") -> Shift:
        scores = np.empty((2 * self.margin + 1,) * 2, np.int32)
        _correlate(
            self.coarse, other.coarse, _inside(len(self.coarse), self.margin), self.margin, 0, 0, scores
        )
        y, x = (_COARSE * (at - self.margin) for at in divmod(int(scores.argmax()), len(scores)))

        limit = self.margin * _COARSE - 1
        x, y = (min(max(at, -limit), limit) for at in (x, y))
        tried = set()
        for _ in range(4 * _COARSE):
            if max(abs(x), abs(y)) > limit:
                break
            near = self._scores_around(other, x, y)
            down, across = divmod(int(near.argmax()), 3)
            # Glare's mask moves with the shift, so two neighbours may each prefer the other.
            if near[down, across] == near[1, 1] or (x, y) in tried:
                x_part, y_part = _vertex(*near[1].tolist()), _vertex(*near[:, 1].tolist())
                return Shift((x + x_part) * self.step, (y + y_part) * self.step, int(near[1, 1]) / _ONE)
            tried.add((x, y))
            x, y = x + across - 1, y + down - 1
        return Shift(x * self.step, y * self.step, 0)

    def rules_out(self, other: "Patch", shift: Shift, jump: float) -> bool:
        """Whether the frames fit far worse if a spot that seems to jump this far is taken to be still."""
        limit = self.margin * _COARSE - 1
        x, y = (min(max(round(at / self.step), -limit), limit) for at in (shift.x - jump, shift.y))
        rival = int(self._scores_around(other, x, y)[1, 1]) / _ONE
        return 1 - rival >= _WORSE_FIT * (1 - shift.likeness)

    def _scores_around(self, other: "Patch", x: int, y: int) -> NDArray[np.int32]:
        margin = self.margin * _COARSE
        counted = _inside(len(self.fine), margin)
        # Glare takes a different bite out of the pupil in each frame, so neither bite may count.
        for patch, at in ((self, (0, 0)), (other, (x, y))):
            if patch.clear is not None:
                counted = counted & cut(patch.clear, *at, *counted.shape)
        scores = np.zeros((3, 3), np.int32)
        if cv2.countNonZero(counted) >= _LEAST_CLEAR * self.middle.size:
            _correlate(self.fine, other.fine, counted, margin, x, y, scores)
        return scores


@cache
def _inside(side: int, margin: int) -> Grey:
    mask = np.zeros((side, side), np.uint8)
    mask[margin:-margin, margin:-margin] = 255
    return mask


def _vertex(before: int, peak: int, after: int) -> float:
    """Where the parabola through three neighbouring scores is highest."""
    return min(max((after - before) / (2 * max(2 * peak - before - after, 1)), -0.5), 0.5)


@helper
def _sums(pixels: Grey, weights: Grey, fixed: Grey) -> tuple[int, int, int]:
    total, squares, products = np.int32(0), np.int32(0), np.int32(0)
    for i in range(len(weights)):
        value = np.int32(pixels[i] & weights[i])
        total = np.int32(total + value)
        squares = np.int32(squares + value * value)
        products = np.int32(products + value * np.int32(fixed[i]))
    return int(total), int(squares), int(products)


@kernel
def _correlate(
    fixed: Grey, moving: Grey, counted: Grey, margin: int, x: int, y: int, scores: NDArray[np.int32]
) -> None:
    """The squared correlation of the counted pixels of `fixed` with `moving` at each shift around (x, y).

    Both are read as one long row, with the margins masked out, so that the inner loop is vectorised.
    """
    side = len(fixed)
    start = margin * (side + 1)
    weights = counted.ravel()[start : side * side - start]
    template, pixels = fixed.ravel()[start:], moving.ravel()
    count = max(_sums(weights, weights, weights)[0] // 255, 1)
    own_total, own_squares, _ = _sums(template, weights, template)
    own_spread = own_squares - own_total * own_total // count + 1
    reach = len(scores) // 2
    for down in range(len(scores)):
        for across in range(len(scores)):
            offset = (y + down - reach) * side + x + across - reach
            total, squares, products = _sums(pixels[start + offset :], weights, template)
            spread = squares - total * total // count + 1
            shared = max(products - total * own_total // count, 0)
            scores[down, across] = min(shared * shared // spread * _ONE // own_spread, _ONE)
