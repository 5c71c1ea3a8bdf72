"""Counting the bits on which two codes agree, at the best of their alignments.

The ring is cut into blocks. Each is counted at every shift round the ring (head roll) and every slip across
it (a misplaced boundary, or a pupil that did not stretch the iris evenly). Dynamic programming then picks
the chain of alignments that agrees most, charging a toll wherever neighbouring blocks part.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import helper, popcount
from iriscap.template import CELL_BITS, LONG, MASK, SECTORS, SHORT, Words

Counts: TypeAlias = NDArray[np.int64]

ROLL = 15
"""Sectors searched each way: 15 degrees of head roll is 11, and the rest lets blocks shift beyond it."""

_BLOCKS = 16
_WIDTH = SECTORS // _BLOCKS
_RUN = 4  # sectors counted at once: LLVM unrolls so few, and then vectorises across alignments
_SLIPS = 3
_LANES = _SLIPS * (2 * ROLL + 2)  # one shift more than is used, to fill whole vectors

# Tolls, in agreeing bits less differing ones.
_SHIFT_TOLL = 60
_SLIP_TOLL = 120
_SLIPPED_TOLL = 15

# A chain is one integer, so that a single comparison carries all its totals: lead, bits, summed shifts.
_BITS_AT = 12
_LEAD_AT = 32
_BARRED = 1 << 56

_SHIFT_OF, _SLIP_OF = np.divmod(np.arange(_LANES), _SLIPS)
_ENTRY = _SHIFT_OF - (_SLIPPED_TOLL << _LEAD_AT) * (_SLIP_OF != 1) - _BARRED // 32 * (_SHIFT_OF > 2 * ROLL)
_FROM_INSIDE = np.where(_SLIP_OF > 0, _SLIP_TOLL << _LEAD_AT, _BARRED)
_FROM_OUTSIDE = np.where(_SLIP_OF < _SLIPS - 1, _SLIP_TOLL << _LEAD_AT, _BARRED)


@helper
def _tally(a: Words, b: Words, roll: int) -> Counts:
    """The lead of agreeing bits and the bits compared, packed as in a chain, by block and alignment."""
    # With b's slips side by side, all the alignments of one sector of a are one run of memory.
    ring = np.empty((3, _SLIPS * SECTORS + _LANES), np.uint64)
    for row in range(3):
        for k in range(ring.shape[1] // _SLIPS):
            word = b[row, (k + roll - ROLL) & (SECTORS - 1)]
            ring[row, _SLIPS * k] = word >> np.uint64(CELL_BITS)
            ring[row, _SLIPS * k + 1] = word
            ring[row, _SLIPS * k + 2] = word << np.uint64(CELL_BITS)
    tally = np.zeros((_BLOCKS, _LANES), np.int64)
    for sector in range(0, SECTORS, _RUN):
        totals, own = tally[sector // _WIDTH], a[:, sector:]
        start = _SLIPS * sector
        long, short, mask = ring[LONG, start:], ring[SHORT, start:], ring[MASK, start:]
        for lane in range(_LANES):
            shared = differing = 0
            for k in range(_RUN):
                at = lane + _SLIPS * k
                both = own[MASK, k] & mask[at]
                shared += popcount(both)
                differing += popcount((own[LONG, k] ^ long[at]) & both)
                differing += popcount((own[SHORT, k] ^ short[at]) & both)
            totals[lane] += (2 * (shared - differing) << _LEAD_AT) + (2 * shared << _BITS_AT)
    return tally


@helper
def _unpack(chain: int) -> tuple[int, int, int]:
    return chain >> _LEAD_AT, (chain & (1 << _LEAD_AT) - 1) >> _BITS_AT, chain & (1 << _BITS_AT) - 1


@helper
def align(a: Words, b: Words) -> tuple[int, int, float]:
    """Agreeing bits less differing bits and tolls; bits compared; and sectors that b lies clockwise of a."""
    tally = _tally(a, b, 0)
    chains = np.full((_BLOCKS + 1, _LANES + 2 * _SLIPS), -_BARRED, np.int64)
    chains[0, _SLIPS:-_SLIPS] = 0
    for block in range(_BLOCKS):
        before, after = chains[block], chains[block + 1]
        for lane in range(_LANES):
            at = lane + _SLIPS
            shifted = max(before[at - _SLIPS], before[at + _SLIPS]) - (_SHIFT_TOLL << _LEAD_AT)
            slipped = max(before[at - 1] - _FROM_INSIDE[lane], before[at + 1] - _FROM_OUTSIDE[lane])
            after[at] = max(before[at], shifted, slipped) + tally[block, lane] + _ENTRY[lane]
    lead, bits, shifts = _unpack(chains[_BLOCKS].max())
    return lead, bits, shifts / _BLOCKS - ROLL


@helper
def redundancy(code: Words) -> float:
    """How many of a code's bits it takes to make one independent bit.

    Neighbouring bits are correlated, the more so in a small or blurred image, which lets strangers agree
    further by chance. Turned well away from itself, a code is a stranger with just its own statistics, and
    the variance of that comparison measures the correlation. A blank or striped code gets a huge figure.
    """
    squares = compared = 1
    for roll in (28, 60):
        for chain in _tally(code, code, roll).ravel():
            lead, bits, _ = _unpack(int(chain))
            squares += lead * lead
            compared += bits
    return squares / compared
