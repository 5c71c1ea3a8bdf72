"""From counted bits to distances, for stacks of codes."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.kernel import helper, kernel
from iriscap.match.hamming import Counts, align, redundancy
from iriscap.match.odds import SIGMAS
from iriscap.template import FEWEST_BITS, SECTORS, Template, Words

Floats: TypeAlias = NDArray[np.float32]

DISTANCE, BITS, ROTATION = range(3)

_LEAST_REDUNDANCY = 5.0  # below any real code's, so that a fluke of the estimate cannot help a match
# The more of the ring is in view, the more chance agreement the search over alignments can gather.
_USUAL_BITS, _BITS_PER_SIGMA = 17_000, 28_000
_FEW_BITS = 10_000  # the fit has no pairs below this, so it gives them no more credit
_CERTAIN = 15  # standard deviations, far past every threshold


class Codes(NamedTuple):
    """Templates stacked for the kernels."""

    words: Words
    redundancy: Floats

    @classmethod
    def of(cls, templates: Iterable[Template], argument: str) -> "Codes":
        if not isinstance(templates, Iterable):
            raise BadInput(f"{argument} takes a list of templates, not {type(templates).__name__}")
        rows = []
        for template in templates:
            if not isinstance(template, Template):
                raise BadInput(f"{argument} takes a Template from encode(), not {type(template).__name__}")
            rows.append(template.words)
        codes = cls(np.empty((len(rows), 3, SECTORS), np.uint64), np.empty(len(rows), np.float32))
        for row, words in enumerate(rows):
            codes.words[row] = words
        _measure_redundancy(*codes)
        return codes


def score(probes: Codes, probe: int, references: Codes, rows: Counts) -> Floats:
    """DISTANCE, BITS and ROTATION in degrees, from one probe to each of the given rows."""
    scores = np.empty((3, len(rows)), np.float32)
    _score(probes.words[probe], probes.redundancy[probe], *references, rows, scores)
    return scores


@kernel
def _measure_redundancy(words: Words, figures: Floats) -> None:
    for row in range(len(words)):
        figures[row] = max(redundancy(words[row]), _LEAST_REDUNDANCY)


@kernel
def _score(probe: Words, own: float, words: Words, theirs: Floats, rows: Counts, scores: Floats) -> None:
    for i in range(len(rows)):
        # Blocks are cut on the first code, so a fixed order makes the distance symmetric.
        swap = _precedes(words[rows[i]], probe)
        lead, bits, sectors = align(words[rows[i]] if swap else probe, probe if swap else words[rows[i]])
        scores[DISTANCE, i] = _distance(lead, bits, math.sqrt(own * theirs[rows[i]]))
        scores[BITS, i] = bits
        scores[ROTATION, i] = (0 - sectors if swap else sectors) * 360 / SECTORS


@helper
def _precedes(a: Words, b: Words) -> bool:
    for row in range(3):
        for sector in range(SECTORS):
            if a[row, sector] != b[row, sector]:
                return bool(a[row, sector] < b[row, sector])
    return False


@helper
def _distance(lead: int, bits: int, redundancy: float) -> float:
    """The Hamming distance, rescaled by the independent bits behind it so that its odds are always the same.

    Where chance is long out of the question, the scale is stretched to reach 0 for identical codes.
    """
    if bits < FEWEST_BITS or lead <= 0:
        return 0.5
    deviation, gain = math.sqrt(bits * redundancy), (max(bits, _FEW_BITS) - _USUAL_BITS) / _BITS_PER_SIGMA
    sigmas = lead / deviation - gain
    if sigmas <= _CERTAIN:
        return 0.5 - max(sigmas, 0) / SIGMAS
    identical = bits / deviation - gain
    return (0.5 - _CERTAIN / SIGMAS) * (identical - sigmas) / (identical - _CERTAIN)
