"""The elastic matcher's settings for ears."""

import numpy as np

from iriscap.appearance.elastic import Elastic
from iriscap.appearance.methods import Features
from iriscap.appearance.photos import Floats
from iriscap.ear.align import FRAME, STRIP

_MATCHERS = {
    FRAME: Elastic(scales=(0.85, 1, 1.18), turns_deg=(-18, -9, 0, 9, 18), reach=1.2),
    STRIP: Elastic(scales=(0.88, 1, 1.14), turns_deg=(-14, -7, 0, 7, 14), reach=1.0),
}
_OFFSETS = {FRAME: 0.0, STRIP: 0.085}
"""Strangers' strips are more alike than their whole ears. This lets one threshold serve both."""


def compare(probes: Features, references: Features) -> Floats:
    """A strip and a whole ear show different things, so the distance between them is infinite."""
    distances = np.full((len(probes), len(references)), np.inf, np.float32)
    for size, matcher in _MATCHERS.items():
        rows, columns = (
            [index for index, each in enumerate(side) if each.shape[::-1] == size]
            for side in (probes, references)
        )
        if rows and columns:
            block = matcher([probes[row] for row in rows], [references[column] for column in columns])
            distances[np.ix_(rows, columns)] = block + _OFFSETS[size]
    return distances
