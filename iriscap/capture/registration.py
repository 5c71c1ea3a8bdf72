"""How far an eye moves between frames, measured on its pupil and never on its glints.

Unregistered, a moving print with one printed glint would show a perfect pair.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from iriscap.capture.correlation import LARGEST_SIDE, Scores, correlations, inside, vertex
from iriscap.capture.footage import Footage
from iriscap.capture.frames import (
    DARK,
    FIRST,
    LAST,
    LEFT,
    RIGHT,
    WHITE,
    Pixel,
    Point,
    around,
    clipped_share,
    cut,
    mean,
)
from iriscap.capture.limits import Limits
from iriscap.iris.morphology import eroded, opened
from iriscap.kernel import kernel
from iriscap.optics import PUPIL_DIAMETERS_MM
from iriscap.values import Grey

LEAST_LIKENESS = 0.6
"""Below this squared correlation, two patches do not show the same open eye."""

_WORSE_FIT = 3
"""How many times worse a rival alignment must fit to be ruled out."""
_LEAST_CLEAR = 0.45
"""The share of a patch that must be free of glare."""
_GLARE_FRINGE_PX = 8
_SEARCHES = 3
"""Each reaches as far as a head moves in one frame."""
_COARSE = 4
"""The first search is on every fourth pixel."""


class Shift(NamedTuple):
    x: float
    y: float
    likeness: float
    """The squared correlation of the two frames once they are aligned: 1 if they differ only in gain."""
    dazzled: bool = False
    """Whether glare lies near the candidate in either frame."""

    @property
    def trusted(self) -> bool:
        return self.likeness >= LEAST_LIKENESS

    def of(self, point: Point) -> Point:
        return point[0] + self.x, point[1] + self.y


STILL = Shift(0, 0, 1)


class Patch:
    """The surroundings of a candidate in one frame: reduced, less everything as small as a glint."""

    def __init__(self, frame: Grey, candidate: Pixel, limits: Limits) -> None:
        self.candidate, self._limits = candidate, limits
        reach = (
            max(limits.pixels(0.55 * PUPIL_DIAMETERS_MM[1]), 2 * limits.widest_glint) + limits.longest_shift
        )
        self.step = max(-(-2 * reach // LARGEST_SIDE), 1)
        """Frame pixels to one of the patch's."""
        block = self.step * _COARSE
        self.margin = -(-limits.longest_shift // block)
        blocks = max(2 * reach // block, 2 * self.margin + 2)
        side = blocks * block
        window = cut(frame, candidate[0] - side // 2, candidate[1] - side // 2, side, side)
        size = (blocks * _COARSE,) * 2
        small = np.asarray(cv2.resize(window, size, interpolation=cv2.INTER_AREA), np.uint8)
        self.matt = opened(small, limits.widest_glint // self.step)
        self.level = iris = mean(self.middle)
        glare_side = limits.smallest_glare // self.step
        cores = eroded(small, glare_side)
        self.clear: Grey | None = None
        """255 wherever no glare is near; None if that is everywhere."""
        if clipped_share(cores):
            self.clear = eroded((cores < WHITE) * np.uint8(255), glare_side + _GLARE_FRINGE_PX)
            iris = min(cv2.mean(self.matt, self.clear)[0] or iris, iris)
        # Cut off below the iris's level, the pupil alone counts: not highlights, nor each LED's shading.
        self.fine = _softened(self.matt, int(2 * iris + int(self.middle.min())) // 3)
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
            (at - candidate) / self.step + len(self.matt) / 2
            for at, candidate in zip(point, self.candidate, strict=True)
        )
        return bool(around(self.matt, (x, y), round(radius / self.step) + 2).min() <= self.shadow_level)

    def follow(self, frame: Grey, expected: Point = (0, 0)) -> tuple["Patch", Shift]:
        """The same place in another frame, and the shift to it, which is sought around an expected one."""
        for _ in range(_SEARCHES):
            x, y = (round(at + by) for at, by in zip(self.candidate, expected, strict=True))
            other = Patch(frame, (x, y), self._limits)
            shift = self.shift_to(other)
            if max(map(abs, self._within(other, shift[:2]))) < (self.margin - 1) * _COARSE:
                break
            expected = shift.x, shift.y  # It ran into the edge of the search.
        return other, shift

    def shift_to(self, other: "Patch") -> Shift:
        (left, top), (x, y) = self.candidate, other.candidate
        found = self._register(other)
        return found._replace(x=found.x + x - left, y=found.y + y - top)

    def _within(self, other: "Patch", shift: Point) -> list[int]:
        """A shift between two frames, as one between their patches and in their pixels."""
        places = zip(self.candidate, shift, other.candidate, strict=True)
        return [round((here + by - there) / self.step) for here, by, there in places]

    def _register(self, other: "Patch") -> Shift:
        counted = inside(self.coarse.shape, self.margin)
        scores = correlations(self.coarse, other.coarse, counted, self.margin, (0, 0), self.margin)
        y, x = (_COARSE * (at - self.margin) for at in divmod(int(scores.argmax()), len(scores)))

        limit = self.margin * _COARSE - 1
        x, y = (min(max(at, -limit), limit) for at in (x, y))
        tried, dazzled = set(), self.clear is not None or other.clear is not None
        for _ in range(4 * _COARSE):
            if max(abs(x), abs(y)) > limit:
                break
            near = self._scores_around(other, x, y)
            down, across = divmod(int(near.argmax()), 3)
            # Glare's mask moves with the shift, so two neighbours may each prefer the other.
            if near[down, across] == near[1, 1] or (x, y) in tried:
                x_part, y_part = vertex(near)
                return Shift((x + x_part) * self.step, (y + y_part) * self.step, float(near[1, 1]), dazzled)
            tried.add((x, y))
            x, y = x + across - 1, y + down - 1
        return Shift(x * self.step, y * self.step, 0, dazzled)

    def rules_out(self, other: "Patch", shift: Shift, jump: float) -> bool:
        """Whether the frames fit far worse if a spot that seems to jump this far is taken to be still."""
        limit = self.margin * _COARSE - 1
        x, y = (min(max(at, -limit), limit) for at in self._within(other, (shift.x - jump, shift.y)))
        rival = float(self._scores_around(other, x, y)[1, 1])
        return 1 - rival >= _WORSE_FIT * (1 - shift.likeness)

    def _scores_around(self, other: "Patch", x: int, y: int) -> Scores:
        margin = self.margin * _COARSE
        counted = inside(self.fine.shape, margin)
        # Glare takes a different bite out of the pupil in each frame, so neither bite may count.
        for patch, at in ((self, (0, 0)), (other, (x, y))):
            if patch.clear is not None:
                counted = counted & cut(patch.clear, *at, *counted.shape)
        if np.count_nonzero(counted) < _LEAST_CLEAR * self.middle.size:
            return np.zeros((3, 3))
        return correlations(self.fine, other.fine, counted, margin, (x, y), 1)


class Track:
    """A place in the second frame, followed through the burst. Each step tells where to expect the next."""

    def __init__(self, footage: Footage, candidate: Pixel) -> None:
        self._footage = footage
        frames, times_s = footage.frames, footage.times_s
        self.patch = Patch(frames.right, candidate, footage.limits)
        self.to_first = back = self.patch.follow(frames.first)[1]
        onward = times_s[LEFT] / times_s[FIRST] * back.trusted
        self.left_patch, self.to_left = self.patch.follow(frames.left, (back.x * onward, back.y * onward))
        footage.watch.lap("registration")

    @cached_property
    def shifts(self) -> list[Shift]:
        """To each of the five frames. The dark one is taken to lie on the path of the others."""
        times_s = self._footage.times_s
        known = {FIRST: self.to_first, LEFT: self.to_left}

        def on_path(index: int) -> Point:
            # The parabola through the first, the second and the fourth frame.
            time_s = times_s[index]
            place = sum(
                complex(*known[one][:2])
                * time_s
                / times_s[one]
                * (time_s - times_s[other])
                / (times_s[one] - times_s[other])
                for one, other in ((FIRST, LEFT), (LEFT, FIRST))
            )
            return place.real, place.imag

        to_last = self.patch.follow(self._footage.frames.last, on_path(LAST))[1]
        return [self.to_first, STILL, Shift(*on_path(DARK), 0), self.to_left, to_last]

    def speed_mm_s(self, pixels_per_mm: float) -> float:
        """From one LED's frames to the other's."""
        return abs(self.velocity(RIGHT, LEFT)) / pixels_per_mm

    def velocity(self, start: int, end: int) -> complex:
        """Between two frames, in pixels a second: to the right, and down as the imaginary part."""
        known = {FIRST: self.to_first, RIGHT: STILL, LEFT: self.to_left}
        before, after = (complex(*(known.get(index) or self.shifts[index])[:2]) for index in (start, end))
        return (after - before) / (self._footage.times_s[end] - self._footage.times_s[start])


@kernel
def _softened(image: Grey, ceiling: int) -> Grey:
    """Cut off at a level, and blurred by a binomial five pixels wide. Its outermost two pixels are rough."""
    width, soft = image.shape[1], np.empty_like(image)
    flat, pixels = soft.ravel(), image.ravel()
    for i in range(len(flat)):
        flat[i] = min(pixels[i], np.uint8(ceiling))
    down = np.empty(len(flat) - 4 * width, np.uint16)
    b, c, d, e = flat[width:], flat[2 * width :], flat[3 * width :], flat[4 * width :]
    for i in range(len(down)):
        down[i] = flat[i] + e[i] + 4 * (b[i] + d[i]) + 6 * c[i]
    middle = c[2:]
    for i in range(len(down) - 4):
        across = down[i] + down[i + 4] + 4 * (down[i + 1] + down[i + 3]) + 6 * down[i + 2]
        middle[i] = np.uint16(across + 128) >> 8
    return soft
