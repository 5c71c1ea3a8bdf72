"""What a distance means: the chance that two different eyes come as close, and the threshold for a chance."""

import math
from numbers import Real
from statistics import NormalDist

from iriscap.errors import BadInput
from iriscap.values import FALSE_ACCEPT_RATES

DEFAULT_FALSE_ACCEPT_RATE = 1e-6
LOWEST_MEASURED_RATE = 5e-7
"""The least that the real pairs of strangers at hand can show. Any lower rate is extrapolated."""

SIGMAS = 60
"""Each standard deviation by which agreement beats chance takes 1/60 off a distance of 0.5."""

# Between different eyes, the best alignment behaves as the greatest of this many normal draws of this
# deviation. Together they give a slightly longer tail than real pairs fit (docs/benchmarks.md).
_DRAWS = 1000
_DEVIATION = 1.1


def false_accept_rate(distance: float) -> float:
    """The chance that one comparison of different eyes gives this distance or less."""
    beyond = math.erfc((0.5 - distance) * SIGMAS / _DEVIATION / math.sqrt(2)) / 2
    return -math.expm1(-_DRAWS * beyond)


def threshold(false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE, comparisons: int = 1) -> float:
    """The distance to stay under, so that so many comparisons together wrongly match at the given rate."""
    least, greatest = FALSE_ACCEPT_RATES
    if not (isinstance(false_accept_rate, Real) and least <= false_accept_rate <= greatest):
        raise BadInput(f"false_accept_rate must be from {least} to {greatest}, not {false_accept_rate!r}")
    if not (isinstance(comparisons, Real) and 1 <= comparisons < math.inf):
        raise BadInput(f"comparisons must be 1 or more, not {comparisons!r}")
    return 0.5 + NormalDist(0, _DEVIATION).inv_cdf(false_accept_rate / comparisons / _DRAWS) / SIGMAS
