"""Two quick looks at the templates of a gallery, to shortlist a few for the full comparison.

A screening code is 1,536 bits: every other track of every third sector, away from the upper lid. The first
look takes them from the long code, whose waves are long enough to try only every third roll. The second
tries every roll, with both codes, on the few per cent that are left.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel, popcount
from iriscap.match.hamming import ROLL, Counts
from iriscap.template import CELL_BITS, LONG, MASK, SHORT, Words

TILE = 128
"""Codes lie side by side in tiles, so that one vector instruction counts bits for many at once."""

_WORDS = 24
_FIRST_SECTOR, _STRIDE = 56, 3
_EVEN_TRACKS = np.uint64(0x0F0F_0F0F_0F0F_0F0F)
_ZONES = 3  # each may roll a step more or less than the others, for a toll
_ZONE_WORDS = _WORDS // _ZONES

# Arbitrary bits stand in for masked ones, which then count for nothing on average and need no mask.
_FILLER = np.arange(1, _WORDS + 1, dtype=np.uint64) * np.uint64(0x9E37_79B9_7F4A_7C15)


class _Look(NamedTuple):
    partner: int
    """The code that fills the other half of each word, beside the long one."""
    step: int
    """Sectors between the rolls that are tried."""
    toll: int

    def code(self, words: Words) -> Words:
        code, mask = _thinned(words, self.partner, 0, 1)[:, 0]
        return np.asarray(code & mask | _FILLER & ~mask)

    def best(self, probe: Words, tiles: Words, count: int, kept: int) -> Counts:
        """Which of the first `count` codes in the tiles agree most with a probe."""
        leads = np.empty((-(-count // tiles.shape[2]), tiles.shape[2]), np.int16)
        codes, masks = _thinned(probe, self.partner, ROLL, self.step)
        _screen(codes, masks, tiles, self.toll, leads)
        return np.argpartition(leads.ravel()[:count], -kept)[-kept:]


_COARSE = _Look(LONG, 3, 20)
_FINE = _Look(SHORT, 1, 4)


class ScreeningCodes:
    """The screening codes of a gallery, by row."""

    def __init__(self) -> None:
        self._coarse = np.empty((0, _WORDS, TILE), np.uint64)
        self._fine = np.empty((0, _WORDS), np.uint64)

    def resize(self, tiles: int) -> None:
        self._coarse.resize((tiles, _WORDS, TILE), refcheck=False)
        self._fine.resize((tiles * TILE, _WORDS), refcheck=False)

    def put(self, row: int, words: Words) -> None:
        self._coarse[row // TILE, :, row % TILE] = _COARSE.code(words)
        self._fine[row] = _FINE.code(words)

    def shortlist(self, probe: Words, count: int, least: int = 1) -> Counts:
        """The rows, among the first `count`, that might be nearest to the probe: `least` of them or more."""
        many, few = max(768 + count // 100, least), max(24 + count // 5000, least)
        rows = _COARSE.best(probe, self._coarse, count, many) if count > many else np.arange(count)
        if count <= few:
            return rows
        return rows[_FINE.best(probe, self._fine[rows].T.copy()[None], len(rows), few)]


@kernel
def _thinned(words: Words, partner: int, reach: int, step: int) -> Words:
    """The code and the mask at each roll within reach, with the even tracks of two sectors in each word."""
    thinned = np.empty((2, 2 * reach // step + 1, _WORDS), np.uint64)
    for part, (own, other) in enumerate(((LONG, partner), (MASK, MASK))):
        for roll in range(thinned.shape[1]):
            for k in range(_WORDS):
                sector = _FIRST_SECTOR + 2 * _STRIDE * k + roll * step - reach
                low, high = words[own, sector] & _EVEN_TRACKS, words[other, sector + _STRIDE] & _EVEN_TRACKS
                thinned[part, roll, k] = low | high << np.uint64(CELL_BITS)
    return thinned


@kernel
def _screen(codes: Words, masks: Words, tiles: Words, toll: int, leads: NDArray[np.int16]) -> None:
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
                    total[lane] += max(here[lane], np.int16(max(less[lane], more[lane]) - toll))
            for lane in range(lanes):
                best[lane] = max(best[lane], total[lane])
