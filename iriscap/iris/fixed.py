"""Fixed-point units and the tables that stand in for floating-point functions."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel
from iriscap.values import Circle

Ints: TypeAlias = NDArray[np.int32]
Samples: TypeAlias = NDArray[np.int16]
Flags: TypeAlias = NDArray[np.bool_]

PIXEL = 256
"""Positions and lengths count in 1/256 of a pixel."""

GREY = 16
"""Interpolated samples count in 1/16 of a grey level."""

UNIT_BITS = 12
UNIT = 1 << UNIT_BITS
"""Ratios, sines and cosines count in 1/4096."""

TURN = 512
"""Angles run clockwise on the image from 3 o'clock, in 1/512 of a turn."""

COS = np.array([round(UNIT * math.cos(math.tau * step / TURN)) for step in range(TURN)], np.int32)
SIN = np.roll(COS, TURN // 4)

# On a log scale an edge has the same height however brightly it is lit. The pedestal keeps the
# noise of a black pupil from counting as contrast.
_PEDESTAL = 12 * GREY
LOG = np.array([round(1024 * math.log(1 + value / _PEDESTAL)) for value in range(256 * GREY)], np.int16)
"""A sample's logarithm: one per cent of brightness is about 10."""


class Disc(NamedTuple):
    """A circle in fixed point."""

    x: int
    y: int
    radius: int

    @classmethod
    def of(cls, circle: Circle) -> "Disc":
        return cls(round(circle.x * PIXEL), round(circle.y * PIXEL), round(circle.radius * PIXEL))

    def circle(self) -> Circle:
        return Circle(self.x / PIXEL, self.y / PIXEL, self.radius / PIXEL)


def ratios(first: float, last: float, count: int) -> Ints:
    """A table of evenly spaced ratios."""
    return np.rint(UNIT * (first + (last - first) * np.arange(count) / (count - 1))).astype(np.int32)


def median(samples: Samples) -> int:
    """The middle sample, or the upper of the two. 0 if there are none."""
    return ranked(samples.ravel(), samples.size // 2) if samples.size else 0


def percentiles(samples: Samples, *per_cents: int) -> list[int]:
    """The samples that so many per cent of them lie below."""
    return [ranked(samples.ravel(), samples.size * per_cent // 100) for per_cent in per_cents]


@kernel
def ranked(values: Samples | Ints, rank: int) -> int:
    """`sorted(values)[rank]`. Halving their range by counts is vectorised, and so far quicker than a sort."""
    low, high = values[0], values[0]
    for i in range(len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    while low < high:
        guess, below = values.dtype.type((low + high) >> 1), np.int32(0)
        for i in range(len(values)):
            below = np.int32(below + (values[i] <= guess))
        low, high = (low, guess) if below > rank else (values.dtype.type(guess + 1), high)
    return int(low)


@kernel
def sizes_where(values: Samples, chosen: Flags, first: int, last: int, down: int, across: int) -> Samples:
    """The absolute values that are chosen, on a grid with the given steps, in a range of rows."""
    sizes, count = np.empty(values.size + 1, np.int16), 0
    for row in range(first, last, down):
        for column in range(0, values.shape[1], across):
            sizes[count] = abs(values[row, column])
            count += chosen[row, column]
    return sizes[:count]


@kernel
def logarithms(samples: Samples, black: int) -> Samples:
    """Samples on the log scale, after taking off a level of black."""
    logs = np.empty(samples.size, np.int16)
    for i, sample in enumerate(samples.ravel()):
        logs[i] = LOG[np.uint16(max(int(sample) - black, 0))]
    return logs.reshape(samples.shape)
