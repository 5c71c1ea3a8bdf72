"""The Fourier transform of a square plane, in integers, so that every processor gives the same verdict."""

import numpy as np

from iriscap.iris.fixed import COS, SIN, TURN, UNIT, UNIT_BITS, Ints
from iriscap.kernel import helper, kernel

_STAGES = 7
SIDE = 1 << _STAGES
HALF = SIDE // 2
STEP = 8
"""A plane's values count in these, so that rounding hardly matters. Their sum must not pass 2^17."""
ROW_OF = np.array([int(f"{waves:0{_STAGES}b}"[::-1], 2) for waves in range(SIDE)], np.uint16)
"""The row of a spectrum that holds so many waves along the plane's rows. The number may be negative."""


@kernel
def spectrum(plane: Ints) -> Ints:
    """Half of the spectrum, which the other half only repeats. The plane is used up.

    A row holds the real parts of 0 to 63 waves down the plane's columns, and then the imaginary parts.
    """
    # Each row's second half passes for the imaginary part of its first, and symmetry parts them afterwards.
    _transform_columns(plane)
    turned = np.empty((SIDE, SIDE), np.int32)
    for waves in range(HALF):
        one, other = ROW_OF[waves], ROW_OF[-waves]
        for i in range(HALF):
            a, b, c, d = plane[one, i], plane[one, HALF + i], plane[other, i], plane[other, HALF + i]
            turned[i, waves], turned[i, HALF + waves] = (a + c) >> 1, (b - d) >> 1
            turned[HALF + i, waves], turned[HALF + i, HALF + waves] = (b + d) >> 1, (c - a) >> 1
    _transform_columns(turned)
    return turned


@helper
def _transform_columns(plane: Ints) -> None:
    """In place, by decimation in frequency. A row holds its real parts and then its imaginary ones."""
    for stage in range(_STAGES):
        span = HALF >> stage
        for pair in range(HALF):
            step = pair & (span - 1)
            up, down = (2 * pair - step) % SIDE, (2 * pair - step + span) % SIDE
            angle = (step << stage) * (TURN // SIDE)
            cos, sin = COS[angle], SIN[angle]
            for i in range(HALF):
                a, b, c, d = plane[up, i], plane[up, HALF + i], plane[down, i], plane[down, HALF + i]
                plane[up, i], plane[up, HALF + i] = a + c, b + d
                plane[down, i] = np.int32((a - c) * cos + (b - d) * sin + UNIT // 2) >> UNIT_BITS
                plane[down, HALF + i] = np.int32((b - d) * cos - (a - c) * sin + UNIT // 2) >> UNIT_BITS
