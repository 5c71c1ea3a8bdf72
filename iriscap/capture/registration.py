"""How far an eye moves between frames, measured on its pupil and never on its glints.

Unregistered, a moving print with one printed glint would show a perfect pair.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.capture.frames import Pixel, Point, cut, square
from iriscap.capture.limits import Limits
from iriscap.kernel import helper, kernel
from iriscap.optics import PUPIL_DIAMETERS_MM
from iriscap.values import Grey

_ONE = 1 << 20
_COARSE = 4
_LARGEST_SIDE = 176  # Keeps a sum of squared grey levels within 31 bits.


class Shift(NamedTuple):
    x: float
    y: float
    likeness: float
    """The squared correlation of the two frames once they are aligned: 1 if they differ only in gain."""

    def of(self, point: Point) -> Point:
        return point[0] + self.x, point[1] + self.y


STILL = Shift(0, 0, 1)


class Patch:
    """The surroundings of a site in one frame: reduced, with everything as small as a glint taken out."""

    def __init__(self, frame: Grey, site: Pixel, limits: Limits) -> None:
        reach = limits.pixels(0.55 * PUPIL_DIAMETERS_MM[1]) + limits.longest_shift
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
        # Cut off at the iris's level, glare counts for nothing and the pupil for most.
        _, shadows = cv2.threshold(self.matt, self.level, 0, cv2.THRESH_TRUNC)
        self.fine: Grey = np.asarray(cv2.GaussianBlur(shadows, (5, 5), 0), np.uint8)
        self.coarse: Grey = np.ascontiguousarray(self.fine[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE])

    @property
    def middle(self) -> Grey:
        """The part that is looked for in other frames."""
        margin = self.margin * _COARSE
        return self.matt[margin:-margin, margin:-margin]

    def shift_to(self, other: "Patch") -> Shift:
        scores = np.empty((2 * self.margin + 1,) * 2, np.int32)
        _correlate(self.coarse, other.coarse, self.margin, 0, 0, scores)
        y, x = (_COARSE * (at - self.margin) for at in divmod(int(scores.argmax()), len(scores)))

        margin = self.margin * _COARSE
        near = np.empty((3, 3), np.int32)
        for _ in range(2 * _COARSE):
            x, y = (min(max(at, 1 - margin), margin - 1) for at in (x, y))
            _correlate(self.fine, other.fine, margin, x, y, near)
            down, across = divmod(int(near.argmax()), 3)
            if near[down, across] == near[1, 1]:
                break
            x, y = x + across - 1, y + down - 1
        else:
            return Shift(x * self.step, y * self.step, 0)
        x_part, y_part = _vertex(*near[1].tolist()), _vertex(*near[:, 1].tolist())
        return Shift((x + x_part) * self.step, (y + y_part) * self.step, int(near[1, 1]) / _ONE)


def _vertex(before: int, peak: int, after: int) -> float:
    """Where the parabola through three neighbouring scores is highest."""
    return (after - before) / (2 * max(2 * peak - before - after, 1))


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
def _correlate(fixed: Grey, moving: Grey, margin: int, x: int, y: int, scores: NDArray[np.int32]) -> None:
    """The squared correlation of `fixed`, less its margin, with `moving` at each shift around (x, y).

    Both are read as one long row, with the margins masked out, so that the inner loop is vectorised.
    """
    side = len(fixed)
    inner = side - 2 * margin
    start = margin * (side + 1)
    weights = np.zeros((inner - 1) * side + inner, np.uint8)
    for row in range(inner):
        weights[row * side : row * side + inner] = 255
    template, pixels = fixed.ravel()[start:], moving.ravel()
    count = inner * inner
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
