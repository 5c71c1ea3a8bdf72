"""How far a code is its own mirror image, which gives away a pattern that is the camera's and not the eye's.

Stripes at any angle, and the steps of a smooth shading, would make strangers match. They are symmetric about
a line through the pupil, and an iris is not.
"""

import math

import numpy as np

from iriscap.kernel import kernel, popcount
from iriscap.template import LONG, MASK, SECTORS, SHORT, Template, Words

_APART = 12  # sectors: nearer ones lie under the same filters, and agree in any image
_ONE_LEANING = np.uint64(0x3333_3333_3333_3333)
_IMAGINARY = np.uint64(0xAAAA_AAAA_AAAA_AAAA)


def symmetry(template: Template) -> int:
    """The lead of agreeing bits over the root of the bits compared, about the best axis."""
    return math.isqrt(_best_axis(template.words))


@kernel
def _best_axis(words: Words) -> int:
    # A mirror exchanges the two leanings of a filter, and negates their imaginary parts.
    mirrored, two = np.empty((3, 2 * SECTORS), np.uint64), np.uint64(2)
    for row in range(3):
        for at in range(2 * SECTORS):
            word = words[row, (-1 - at) % SECTORS]
            word = (word & _ONE_LEANING) << two | word >> two & _ONE_LEANING
            mirrored[row, at] = word if row == MASK else word ^ _IMAGINARY
    best = 0
    for axis in range(SECTORS):
        shared = differing = 0
        for sector in range(SECTORS):
            at = sector + axis
            if _APART <= (sector + at + 1) % SECTORS <= SECTORS - _APART:
                both = words[MASK, sector] & mirrored[MASK, at]
                shared += popcount(both)
                differing += popcount((words[LONG, sector] ^ mirrored[LONG, at]) & both)
                differing += popcount((words[SHORT, sector] ^ mirrored[SHORT, at]) & both)
        best = max(best, max(shared - differing, 0) ** 2 // (shared + 1))
    return best
