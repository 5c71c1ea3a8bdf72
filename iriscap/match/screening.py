"""A quick first look at every template of a large gallery, to shortlist a few for the full comparison.

A screening code is 1,536 bits of the short code: every other track of every third sector, away from the
upper lid. Codes lie side by side in tiles, so that one vector instruction counts bits for many at once.
"""

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel, popcount
from iriscap.match.hamming import Counts
from iriscap.template import CELL_BITS, MASK, SHORT, Words

TILE = 128
WORDS = 24

_SECTORS = np.arange(56, 200, 3)
_SHIFTS = np.arange(-14, 15)[:, None]
_EVEN_TRACKS = np.uint64(0x0F0F_0F0F_0F0F_0F0F)
_ZONES = 3  # each may shift a sector more or less than the others, for a toll
_ZONE_WORDS = WORDS // _ZONES
_TOLL = 4

# Arbitrary bits stand in for masked ones, which then count for nothing on average and need no mask.
_FILLER = np.arange(1, WORDS + 1, dtype=np.uint64) * np.uint64(0x9E37_79B9_7F4A_7C15)


def screening_code(words: Words) -> Words:
    code, mask = _thinned(words[:, _SECTORS])
    return np.asarray(code & mask | _FILLER & ~mask)


def shortlist(probe: Words, tiles: Words, count: int) -> Counts:
    """The rows, among the first `count` in the tiles, that might be nearest to the probe."""
    length = 64 + count // 250
    if count <= length:
        return np.arange(count)
    leads = np.empty((-(-count // TILE), TILE), np.int16)
    _screen(*_thinned(probe[:, _SECTORS + _SHIFTS]), tiles, leads)
    return np.argpartition(leads.ravel()[:count], -length)[-length:]


def _thinned(sectors: Words) -> tuple[Words, Words]:
    """The short code and the mask, with the even tracks of two sectors in each word."""
    even = sectors[[SHORT, MASK]] & _EVEN_TRACKS
    code, mask = np.ascontiguousarray(even[..., ::2] | even[..., 1::2] << np.uint64(CELL_BITS))
    return code, mask


@kernel
def _screen(codes: Words, masks: Words, tiles: Words, leads: NDArray[np.int16]) -> None:
    """Each template's agreeing bits less its differing ones, at the best of the probe's shifts."""
    shifts, lanes = len(codes), tiles.shape[2]
    zones = np.full((_ZONES, shifts + 2, lanes), -(1 << 12), np.int16)
    total = np.empty(lanes, np.int16)
    for tile in range(len(leads)):
        for zone in range(_ZONES):
            first = zone * _ZONE_WORDS
            for shift in range(shifts):
                code, mask, theirs = codes[shift, first:], masks[shift, first:], tiles[tile, first:]
                compared, lead = 0, zones[zone, shift + 1]
                for k in range(_ZONE_WORDS):
                    compared += popcount(mask[k])
                for lane in range(lanes):
                    differing = 0
                    for k in range(_ZONE_WORDS):
                        differing += popcount((code[k] ^ theirs[k, lane]) & mask[k])
                    lead[lane] = compared - 2 * differing
        best = leads[tile]
        best[:] = 0
        for shift in range(shifts):
            total[:] = 0
            for zone in range(_ZONES):
                less, here, more = zones[zone, shift], zones[zone, shift + 1], zones[zone, shift + 2]
                for lane in range(lanes):
                    total[lane] += max(here[lane], np.int16(max(less[lane], more[lane]) - _TOLL))
            for lane in range(lanes):
                best[lane] = max(best[lane], total[lane])
