import numpy as np
import pytest

from iriscap import Template
from iriscap.iris.fixed import TURN
from iriscap.iris.gabor import phase_code
from iriscap.iris.texture import Texture
from iriscap.iris.unwrap import DEPTH
from iriscap.template import MASK, QUIET, ROWS

FULL = np.uint64(2**64 - 1)


class Codes:
    """Makes templates of random bits, and copies of them with some bits flipped."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def new(self, sectors=np.s_[:]):
        words = self.rng.integers(0, FULL, (len(ROWS), 256), np.uint64)
        words[MASK:] = 0
        words[MASK : QUIET + 1, sectors] = FULL
        return Template(words)

    def smooth(self):
        """As in a real code, neighbouring sectors are alike, which the screen relies on."""
        values = self.rng.integers(-200, 200, (TURN, DEPTH), np.int16)
        return Template(phase_code(Texture(values, np.ones(values.shape, np.uint8), 100)).words)

    def noisy(self, template, share, roll=0):
        words = template.words.copy()
        words[:MASK] ^= np.packbits(self.rng.random((MASK, 256 * 64)) < share, axis=1).view(np.uint64)
        return Template(np.roll(words, roll, 1))


@pytest.fixture
def codes():
    return Codes()
