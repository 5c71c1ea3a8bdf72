"""Counting the bits on which two codes agree, at the best of their alignments.

The ring is cut into blocks. Each is counted at every shift round the ring (head roll) and every slip across
it (a misplaced boundary, or a pupil that did not stretch the iris evenly). Dynamic programming then picks
the path of alignments that agrees most, with a penalty wherever neighbouring blocks part.

The lead of a count is its agreeing bits less its differing ones.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import helper, kernel, popcount
from iriscap.template import CELL_BITS, COARSE, CODES, LONG, MASK, SECTORS, SHORT, Words

Counts: TypeAlias = NDArray[np.int64]

ROLL = 15
"""Sectors searched block by block, each way: 15 degrees of head roll is 11, and blocks may shift further."""
FAR_ROLL = 36
"""Sectors searched each way by turning the whole ring: 50 degrees."""

_BLOCKS = 16
_WIDTH = SECTORS // _BLOCKS
_RUN = 4  # sectors counted at once: LLVM unrolls so few, and then vectorises across alignments
_SLIPS = 3
_LANES = _SLIPS * (2 * ROLL + 2)  # one shift more than is used, to fill whole vectors

# Penalties, in bits of lead, chosen for the fewest errors on real eyes.
_SHIFT_PENALTY = 85
_SLIP_PENALTY = 170
_SLIPPED_PENALTY = 21
# Most heads are nearly upright, while strangers agree by chance at any roll. For each sector, and at most:
_ROLL_PENALTY, _MOST_FOR_ROLL = 70, 500
_WORTH_ALIGNING = 10  # per cent of its bits that the whole ring must lead by, at a far roll

_BELOW_LID = (48, 208)  # sectors
_SLANT = 8  # sectors each way, by which a streak may lean from one track to the next

# A tally is one integer, so that a single comparison carries both of its totals: the lead, and the bits.
_LEAD_AT = 24
_BARRED = 1 << 56

_SHIFT_OF, _SLIP_OF = np.divmod(np.arange(_LANES), _SLIPS)
_ENTRY = -(_SLIPPED_PENALTY << _LEAD_AT) * (_SLIP_OF != 1) - _BARRED // 32 * (_SHIFT_OF > 2 * ROLL)
_STEPS = np.array([0, -_SLIPS, _SLIPS, -1, 1])
"""From a lane to each that the block before may have had. `_COSTS` has a row for each."""
_COSTS = np.array(
    [
        np.zeros(_LANES, np.int64),
        *np.full((2, _LANES), _SHIFT_PENALTY << _LEAD_AT),
        np.where(_SLIP_OF > 0, _SLIP_PENALTY << _LEAD_AT, _BARRED),
        np.where(_SLIP_OF < _SLIPS - 1, _SLIP_PENALTY << _LEAD_AT, _BARRED),
    ]
)


class Alignment(NamedTuple):
    lead: int
    """Less the penalties."""
    bits: int
    shifts: Counts
    """For each block, the sectors that the second code lies clockwise of the first."""
    slips: Counts


@kernel
def align(a: Words, b: Words, coarse: np.uint64) -> Alignment:
    """The best alignment. `coarse` masks the coarse code, which templates of encoder 1 lack."""
    best = _best_path(_tally(a, b, coarse, 0), 0)
    roll, lead, bits = _far_roll(a, b, coarse)
    if 100 * lead > _WORTH_ALIGNING * bits:
        far = _best_path(_tally(a, b, coarse, roll), roll)
        if far.lead > best.lead:
            return far
    return best


@helper
def agreement(
    a: Words, b: Words, alignment: Alignment, codes: tuple[int, int], mask: int, tracks: tuple[int, int]
) -> tuple[int, int]:
    """The lead and the bits of a range of codes and of tracks along an alignment, within a mask row."""
    within = (
        ~np.uint64(0)
        >> np.uint64(64 - CELL_BITS * (tracks[1] - tracks[0]))
        << np.uint64(CELL_BITS * tracks[0])
    )
    shared = differing = 0
    for sector in range(SECTORS):
        block = sector // _WIDTH
        other, slip = (sector + alignment.shifts[block]) % SECTORS, alignment.slips[block]
        both = a[mask, sector] & _slipped(b[mask, other], slip) & within
        for code in range(*codes):
            shared += popcount(both)
            differing += popcount((a[code, sector] ^ _slipped(b[code, other], slip)) & both)
    return shared - 2 * differing, shared


@kernel
def redundancy(code: Words, coarse: np.uint64) -> float:
    """How many of a code's bits it takes to make one independent bit.

    Neighbouring bits are correlated, the more so in a small or blurred image, which lets strangers agree
    further by chance. Turned well away from itself, a code is a stranger with just its own statistics, and
    the variance of that comparison measures the correlation. A blank or striped code gets a huge figure.
    """
    squares = compared = 1
    for roll in (28, 60):
        for tally in _tally(code, code, coarse, roll).ravel():
            lead, bits = _unpack(int(tally))
            squares += lead * lead
            compared += bits
    return squares / compared


@kernel
def streakiness(code: Words, coarse: np.uint64) -> float:
    """How alike neighbouring tracks are along the slants of each block: its summed squared autocorrelation.

    Smear and lashes draw streaks, whose slant changes round the ring, so `redundancy` does not see them.
    """
    squares, bits = 0.0, 1
    counts = np.empty((len(CODES) + 1, 2 * _SLANT), np.int64)
    for first in range(*_BELOW_LID, _WIDTH):
        own = 1
        for sector in range(first, first + _WIDTH):
            own += popcount(code[MASK, sector])
        for tracks in (1, 2):
            counts[:], apart = 0, np.uint64(CELL_BITS * tracks)
            for sector in range(first, first + _WIDTH):
                here, near = code[:, sector], code[:, sector - _SLANT :]
                for slant in range(counts.shape[1]):
                    both = here[MASK] & near[MASK, slant] >> apart
                    counts[MASK, slant] += popcount(both)
                    for row in range(len(CODES)):
                        counts[row, slant] += popcount((here[row] ^ near[row, slant] >> apart) & both)
            for row in range(len(CODES) - (coarse == 0)):
                for slant in range(counts.shape[1]):
                    squares += (counts[MASK, slant] - 2 * counts[row, slant]) ** 2 / own
        bits += own
    return squares / bits


@helper
def _slipped(word: np.uint64, slip: int) -> np.uint64:
    return word >> np.uint64(CELL_BITS * (slip == 0)) << np.uint64(CELL_BITS * (slip == 2))


@helper
def _unpack(tally: int) -> tuple[int, int]:
    return tally >> _LEAD_AT, tally & (1 << _LEAD_AT) - 1


@kernel
def _tally(a: Words, b: Words, coarse: np.uint64, roll: int) -> Counts:
    """By block and alignment, for the shifts round a roll."""
    # With b's slips side by side, all the alignments of one sector of a are one run of memory.
    ring = np.empty((MASK + 1, _SLIPS * SECTORS + _LANES), np.uint64)
    for row in range(len(ring)):
        for k in range(ring.shape[1] // _SLIPS):
            word = b[row, (k + roll - ROLL) & (SECTORS - 1)]
            for slip in range(_SLIPS):
                ring[row, _SLIPS * k + slip] = _slipped(word, slip)
    tally, codes = np.zeros((_BLOCKS, _LANES), np.int64), 2 + (coarse != 0)
    for sector in range(0, SECTORS, _RUN):
        totals, own = tally[sector // _WIDTH], a[:, sector:]
        start = _SLIPS * sector
        long, short, rough = ring[LONG, start:], ring[SHORT, start:], ring[COARSE, start:]
        mask = ring[MASK, start:]
        for lane in range(_LANES):
            shared = differing = 0
            for k in range(_RUN):
                at = lane + _SLIPS * k
                both = own[MASK, k] & mask[at]
                shared += popcount(both)
                differing += popcount((own[LONG, k] ^ long[at]) & both)
                differing += popcount((own[SHORT, k] ^ short[at]) & both)
                differing += popcount((own[COARSE, k] ^ rough[at]) & both & coarse)
            totals[lane] += (codes * shared - 2 * differing << _LEAD_AT) + codes * shared
    return tally


@kernel
def _best_path(tally: Counts, roll: int) -> Alignment:
    totals = np.full((_BLOCKS + 1, _LANES + 2 * _SLIPS), -_BARRED, np.int64)
    totals[0, _SLIPS:-_SLIPS] = 0
    for block in range(_BLOCKS):
        before, after = totals[block], totals[block + 1]
        for lane in range(_LANES):
            best = before[_SLIPS + lane]
            for step in range(1, len(_STEPS)):
                best = max(best, before[np.uint64(_SLIPS + lane + _STEPS[step])] - _COSTS[step, lane])
            after[_SLIPS + lane] = best + tally[block, lane] + _ENTRY[lane]
    lane = int(totals[_BLOCKS].argmax()) - _SLIPS
    lead, bits = _unpack(totals[_BLOCKS, _SLIPS + lane])
    shifts, slips = np.empty(_BLOCKS, np.int64), np.empty(_BLOCKS, np.int64)
    for block in range(_BLOCKS - 1, -1, -1):
        shifts[block], slips[block] = _SHIFT_OF[lane] + roll - ROLL, _SLIP_OF[lane]
        best, step = totals[block + 1, _SLIPS + lane] - tally[block, lane] - _ENTRY[lane], 0
        while totals[block, _SLIPS + lane + _STEPS[step]] - _COSTS[step, lane] != best:
            step += 1
        lane += _STEPS[step]
    lead -= min(_ROLL_PENALTY * abs(shifts.sum()) // _BLOCKS, _MOST_FOR_ROLL)
    return Alignment(lead, bits, shifts, slips)


@helper
def _far_roll(a: Words, b: Words, coarse: np.uint64) -> tuple[int, int, int]:
    """Of the rolls that the search by blocks cannot follow, the one with the greatest lead, and its bits."""
    best = roll = compared = 0
    for size in range(ROLL - 1, FAR_ROLL + 1):
        for shift in (size, -size):
            shared = differing = 0
            # Only the ring below the upper lid is counted, so no sector wraps round.
            start = FAR_ROLL + shift
            long, rough, mask = b[LONG, start:], b[COARSE, start:], b[MASK, start:]
            for k in range(SECTORS - 2 * FAR_ROLL):
                both = a[MASK, FAR_ROLL + k] & mask[k]
                shared += popcount(both) + popcount(both & coarse)
                differing += popcount((a[LONG, FAR_ROLL + k] ^ long[k]) & both)
                differing += popcount((a[COARSE, FAR_ROLL + k] ^ rough[k]) & both & coarse)
            if shared - 2 * differing > best:
                best, roll, compared = shared - 2 * differing, shift, shared
    return roll, best, compared
