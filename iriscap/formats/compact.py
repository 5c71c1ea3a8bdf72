"""An eye as a small JPEG file, which spends its bytes on the waves that tell irises apart.

Every decoder that Pillow is built with has the same integer arithmetic, so a file gives the same pixels on
any processor. At this size JPEG 2000 kept no more of the iris code, and took ten times as long to read.
"""

from bisect import bisect_left
from functools import cache

import numpy as np

from iriscap.formats import pixels
from iriscap.values import Eye

BUDGET_BYTES = 15_000
"""Six pictures and their codes then take under 150 kB."""

_STEPS = 2 ** np.linspace(-2, 2.5, 32)
"""Of the longest waves' coefficients. A picture that does not fit with the last gets the room it needs."""
_KNEE = 16
"""In waves to an iris radius, near the code's shortest. The step is doubled there, and grows fast beyond."""
_WAVES_PER_PIXEL = np.hypot(*np.mgrid[:8, :8]).ravel() / 16  # of each coefficient of a block


def compact_jpeg(eye: Eye) -> bytes:
    """The eye's whole image, as finely as the budget allows."""
    coarseness = 1 + (_WAVES_PER_PIXEL * eye.iris.radius / _KNEE) ** 2

    @cache
    def encoded(step: float) -> bytes:
        table = np.rint(step * coarseness).clip(1, 255).astype(int).tolist()
        return pixels.encode(eye.image, "JPEG", qtables=[table], optimize=True)

    finest = bisect_left(_STEPS[:-1], True, key=lambda step: len(encoded(step)) <= BUDGET_BYTES)
    return encoded(_STEPS[finest])
