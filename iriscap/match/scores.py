"""From counted bits to distances, for stacks of codes."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.kernel import helper, kernel
from iriscap.match.evidence import Coded, own_evidence
from iriscap.match.hamming import Alignment, Counts, agreement, align, redundancy, streakiness
from iriscap.match.odds import SIGMAS
from iriscap.template import COARSE, FEWEST_BITS, LONG, MASK, MEASURES, ROWS, SECTORS, TRACKS, Template, Words

Floats: TypeAlias = NDArray[np.float32]

DISTANCE, APPARENT, BITS, ROTATION = range(4)
REDUNDANCY, STREAKINESS = range(2)

_LEAST_REDUNDANCY = 5.0  # below any real code's, so that a fluke of the estimate cannot help a match
# The more of the ring is in view, the more chance agreement the search over alignments can gather.
_USUAL_BITS, _BITS_PER_SIGMA = 25_500, 42_000
_FEW_BITS = 15_000  # the fit has no pairs below this, so it gives them no more credit
_REDUNDANCY_OF_STREAKS = 7.5  # so that a clean code seldom has more than its own
_LONGER_TAIL = 1.03  # Strangers' lids shade the coarse code alike, which the redundancy does not see.
_SHORTER_TAIL = 1.08  # without that code
_BLURRED, _SHORTFALL = 15, 0.01  # Past this redundancy, its estimate falls short by this share for each unit.
_WORTH_WEIGHING = 4  # standard deviations: less than any threshold asks for
_CERTAIN = 15  # standard deviations, far past every threshold


class Codes(NamedTuple):
    """Templates stacked for the kernels."""

    words: Words
    measures: NDArray[np.int32]
    statistics: Floats
    """The REDUNDANCY and the STREAKINESS of each."""

    @classmethod
    def blank(cls, count: int) -> "Codes":
        words, measures = (
            np.zeros((count, len(ROWS), SECTORS), np.uint64),
            np.zeros((count, MEASURES), np.int32),
        )
        return cls(words, measures, np.zeros((count, 2), np.float32))

    @classmethod
    def of(cls, templates: Iterable[Template], argument: str) -> "Codes":
        if not isinstance(templates, Iterable):
            raise BadInput(f"{argument} takes a list of templates, not {type(templates).__name__}")
        templates = list(templates)
        codes = cls.blank(len(templates))
        for row, template in enumerate(templates):
            if not isinstance(template, Template):
                raise BadInput(f"{argument} takes a Template from encode(), not {type(template).__name__}")
            codes.words[row], codes.measures[row] = template.words, template.measures.row()
        _measure_statistics(codes.words, codes.statistics)
        return codes


def score(probes: Codes, probe: int, references: Codes, rows: Counts) -> Floats:
    """DISTANCE, APPARENT distance, BITS and ROTATION in degrees, from one probe to each of the given rows."""
    scores = np.empty((4, len(rows)), np.float32)
    _score(probes.words[probe], probes.measures[probe], probes.statistics[probe], *references, rows, scores)
    return scores


@kernel
def _measure_statistics(words: Words, statistics: Floats) -> None:
    for row, code in enumerate(words):
        statistics[row, REDUNDANCY] = _redundancy(code, _coarse(code))
        statistics[row, STREAKINESS] = streakiness(code, _coarse(code))


@kernel
def _score(
    probe: Words,
    probe_measures: NDArray[np.int32],
    probe_statistics: Floats,
    words: Words,
    measures: NDArray[np.int32],
    statistics: Floats,
    rows: Counts,
    scores: Floats,
) -> None:
    ours = _coarse(probe)
    for i, row in enumerate(rows):
        pair = Coded(probe, probe_measures), Coded(words[row], measures[row])
        # Blocks are cut on the first code, so a fixed order makes the distance symmetric.
        swap = _precedes(words[row], probe)
        a, b = (pair[1], pair[0]) if swap else pair
        theirs, both = _coarse(words[row]), float(probe_statistics[REDUNDANCY]) * statistics[row, REDUNDANCY]
        coarse = ours & theirs
        if ours != theirs:
            both = _redundancy(a.words, coarse) * _redundancy(b.words, coarse)
        alignment, pooled = align(a.words, b.words, coarse), math.sqrt(both)
        allowed = _allowance(pooled, min(probe_statistics[STREAKINESS], statistics[row, STREAKINESS]))
        codes = 2 + (coarse != 0)
        lead = _weighted_lead(a.words, b.words, alignment, codes)
        apparent = own = _sigmas(lead, alignment.bits, allowed)
        if apparent > _WORTH_WEIGHING:
            own = own_evidence(a, b, alignment, codes, pooled)
        identical = _sigmas(alignment.bits, alignment.bits, allowed)
        scores[APPARENT, i] = _distance(apparent, identical)
        scores[DISTANCE, i] = _distance(own if own < min(apparent, _CERTAIN) else apparent, identical)
        scores[BITS, i] = alignment.bits
        scores[ROTATION, i] = (
            (0 - alignment.shifts.mean() if swap else alignment.shifts.mean()) * 360 / SECTORS
        )


@helper
def _coarse(words: Words) -> np.uint64:
    """A mask for the coarse code, which is empty for a template of encoder 1."""
    return ~np.uint64(0) if words[COARSE].any() else np.uint64(0)


@helper
def _redundancy(words: Words, coarse: np.uint64) -> float:
    return max(redundancy(words, coarse), _LEAST_REDUNDANCY)


@helper
def _allowance(redundancy: float, streakiness: float) -> float:
    """The redundancy to allow for. Blur and streaks let strangers agree further, if both have them."""
    excess = max(_REDUNDANCY_OF_STREAKS * streakiness / redundancy, 1.0)
    return redundancy * excess * math.sqrt(excess) * (1 + _SHORTFALL * max(redundancy - _BLURRED, 0))


@helper
def _precedes(a: Words, b: Words) -> bool:
    for row in range(len(a)):
        for sector in range(SECTORS):
            if a[row, sector] != b[row, sector]:
                return bool(a[row, sector] < b[row, sector])
    return False


@helper
def _weighted_lead(a: Words, b: Words, alignment: Alignment, codes: int) -> float:
    """The long code's band lies between the other two and shares much with both, so it counts half."""
    if codes <= COARSE:
        return alignment.lead * _SHORTER_TAIL
    long, _ = agreement(a, b, alignment, (LONG, LONG + 1), MASK, (0, TRACKS))
    return (alignment.lead - long / 2) * codes / (codes - 1 / 2)


@helper
def _sigmas(lead: float, bits: int, redundancy: float) -> float:
    """By how many standard deviations a lead beats chance, given the independent bits behind it."""
    if bits < FEWEST_BITS:
        return 0.0
    gain = (max(bits, _FEW_BITS) - _USUAL_BITS) / _BITS_PER_SIGMA
    return lead / math.sqrt(bits * redundancy) / _LONGER_TAIL - gain


@helper
def _distance(sigmas: float, identical: float) -> float:
    """The Hamming distance, rescaled so that its odds are always the same.

    Where chance is long out of the question, the scale is stretched to reach 0 for identical codes.
    """
    if sigmas <= _CERTAIN:
        return 0.5 - max(sigmas, 0) / SIGMAS
    return (0.5 - _CERTAIN / SIGMAS) * max(identical - sigmas, 0) / (identical - _CERTAIN)
