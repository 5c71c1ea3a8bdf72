"""Block histograms of uniform local binary patterns."""

import numpy as np

from iriscap.traits.methods import Features, euclidean, unit
from iriscap.traits.photos import Floats
from iriscap.values import Grey

BINS = 59
"""The 58 patterns with at most two changes around the ring, and one bin for all others."""
_ROWS, _COLUMNS = 6, 2
_RADIUS = 2
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_UNIFORM = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
_BIN_OF = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, BINS - 1).astype(np.uint8)


def patterns(image: Grey) -> Grey:
    """Each pixel's bin, but for a border as wide as the ring."""
    height, width = (side - 2 * _RADIUS for side in image.shape)

    def moved(dy: int, dx: int) -> Grey:
        return image[_RADIUS * (1 + dy) :, _RADIUS * (1 + dx) :][:height, :width]

    codes = np.packbits([moved(*step) >= moved(0, 0) for step in _RING], axis=0)[0]
    bins: Grey = _BIN_OF[codes]
    return bins


def describe(cut_out: Grey) -> Floats:
    """Of the face and of its mirror image. Square roots make the Euclidean distance Hellinger's."""
    return np.array([unit(np.sqrt(_histograms(patterns(view)))) for view in (cut_out, cut_out[:, ::-1])])


def compare(probes: Features, references: Features) -> Floats:
    """A head turned to the left looks much like the mirror image of one turned to the right."""
    first, second = np.array(probes), np.array(references)
    return np.minimum(euclidean(first[:, 0], second[:, 0]), euclidean(first[:, 1], second[:, 0]))


def _histograms(bins: Grey) -> Floats:
    height, width = bins.shape
    blocks = (np.arange(height) * _ROWS // height)[:, None] * _COLUMNS + np.arange(width) * _COLUMNS // width
    return np.bincount((blocks * BINS + bins).ravel(), minlength=_ROWS * _COLUMNS * BINS).astype(np.float32)
