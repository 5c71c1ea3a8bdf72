"""Two quick looks at the templates of a gallery, to shortlist a few for the full comparison.

A screening code is a thin sample of a template's cells, away from the upper lid. The first look takes 1,024
bits from the coarse code, which outlasts blur and noise, and whose waves are long enough to try only every
third roll. The second takes 2,048 bits from all three codes, for the few per cent that are left.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel, popcount
from iriscap.match.hamming import FAR_ROLL, Counts
from iriscap.template import CELL_BITS, COARSE, LONG, MASK, SHORT, Words

TILE = 128
"""Codes lie side by side in tiles, so that one vector instruction counts bits for many at once."""

_FIRST_SECTOR, _SPAN = 46, 166
_ZONE_WORDS = 8  # Each zone of so many words may roll a step more or less than the others, for a toll.
# A word takes every fourth track from each of four sectors.
_QUARTERS = np.array([0x000F_000F_000F_000F << CELL_BITS * track for track in (0, 2, 1, 3)], np.uint64)


class _Look(NamedTuple):
    codes: tuple[int, int, int, int]
    """The code that each quarter of a word comes from."""
    words: int
    reach: int
    step: int
    """Sectors to the furthest roll that is tried, and between two of them."""
    toll: int

    def code(self, words: Words) -> Words:
        code, mask = _thinned(words, self.codes, self.words, 0, 1)[:, 0]
        # Arbitrary bits stand in for masked ones, which then count for nothing on average and need no mask.
        filler = np.arange(1, self.words + 1, dtype=np.uint64) * np.uint64(0x9E37_79B9_7F4A_7C15)
        return np.asarray(code & mask | filler & ~mask)

    def leads(self, probe: Words, tiles: Words) -> NDArray[np.int16]:
        """How well each code in the tiles agrees with a probe."""
        leads = np.empty((len(tiles), TILE), np.int16)
        codes, masks = _thinned(probe, self.codes, self.words, self.reach, self.step)
        _screen(codes, masks, tiles, self.toll, leads)
        return leads.ravel()


_FIRST = _Look((COARSE, COARSE, COARSE, COARSE), words=16, reach=FAR_ROLL, step=3, toll=20)
# The full comparison follows a roll a little past its furthest. The coarse code allows for that by itself.
_SECOND = _Look((LONG, SHORT, COARSE, COARSE), words=32, reach=FAR_ROLL + 6, step=2, toll=10)
_GREATEST_LEAD = 64 * _SECOND.words

SCREENING_VERSION = 1
"""Raised whenever the same template would give another screening code, since a register stores them."""
SCREENING_WORDS = _FIRST.words + _SECOND.words + 1


def screening_code(words: Words) -> Words:
    """All that a shortlist needs of a template: a code for each look, and whether it has a coarse code."""
    return np.concatenate([_FIRST.code(words), _SECOND.code(words), [np.uint64(words[COARSE].any())]])


class ScreeningCodes:
    """The screening codes of a gallery, by row."""

    def __init__(self) -> None:
        self._first = np.empty((0, _FIRST.words, TILE), np.uint64)
        self._second = np.empty((0, _SECOND.words), np.uint64)
        self._has_coarse = np.empty(0, np.bool_)

    def resize(self, tiles: int) -> None:
        self._first.resize((tiles, _FIRST.words, TILE), refcheck=False)
        self._second.resize((tiles * TILE, _SECOND.words), refcheck=False)
        self._has_coarse.resize(tiles * TILE, refcheck=False)

    def put(self, rows: int | Counts, codes: Words) -> None:
        """Set one row to a `screening_code`, or many rows to a stack of them."""
        self._first[rows // TILE, :, rows % TILE] = codes[..., : _FIRST.words]
        self._second[rows] = codes[..., _FIRST.words : -1]
        self._has_coarse[rows] = codes[..., -1]

    def move(self, source: int, row: int) -> None:
        """Put one row in the place of another, and wipe it."""
        first = self._first[source // TILE, :, source % TILE]
        self.put(row, np.concatenate([first, self._second[source], self._has_coarse[source, None]]))
        self.put(source, np.zeros(SCREENING_WORDS, np.uint64))

    def shortlist(self, probe: Words, count: int, least: int = 1) -> Counts:
        """The rows, among the first `count`, that might be nearest to the probe: `least` of them or more."""
        many, few = max(384 + count // 100, least), max(10 + count // 5000, least)
        coarse = self._has_coarse[:count] & probe[COARSE].any()
        if count > many:
            rows = _highest(_FIRST.leads(probe, self._first[: -(-count // TILE)]), coarse, many)
        else:
            rows = np.flatnonzero(coarse)
        rows = self._narrowed(rows, few, _SECOND, probe)
        if coarse.all():
            return rows
        # Templates of encoder 1 have no coarse code, so they are ranked among themselves by the other two.
        without = probe.copy()
        without[COARSE] = 0
        older = self._narrowed(np.flatnonzero(~coarse), 4 * few, _SECOND._replace(step=1), without)
        return np.concatenate([rows, older])

    def _narrowed(self, rows: Counts, kept: int, look: _Look, probe: Words) -> Counts:
        if len(rows) <= kept:
            return rows
        leads = look.leads(probe, _tiled(self._second, rows))
        return rows.take(_highest(leads, np.ones(len(rows), np.bool_), kept))


@kernel
def _highest(leads: NDArray[np.int16], eligible: NDArray[np.bool_], kept: int) -> Counts:
    """The places of the highest leads among the eligible. Leads are so small that counting beats sorting."""
    counts = np.zeros(_GREATEST_LEAD + 1, np.int32)
    for i in range(len(eligible)):
        counts[np.uint16(leads[i])] += eligible[i]
    cut, room = _GREATEST_LEAD, kept
    while cut > 0 and counts[cut] < room:
        cut, room = cut - 1, room - counts[cut]
    places, found = np.empty(kept, np.int64), 0
    for i in range(len(eligible)):
        if leads[i] >= cut and eligible[i] and (leads[i] > cut or room > 0):
            places[found] = i
            found, room = found + 1, room - (leads[i] == cut)
    return places[:found]


@kernel
def _thinned(words: Words, codes: tuple[int, ...], count: int, reach: int, step: int) -> Words:
    """The screening code and its mask, of `count` words each, at each roll within reach."""
    thinned = np.zeros((2, 2 * reach // step + 1, count), np.uint64)
    for quarter, code in enumerate(codes):
        tracks = _QUARTERS[quarter] * np.uint64(words[code].any())
        for k in range(count):
            sector = _FIRST_SECTOR + _SPAN * (len(codes) * k + quarter) // (len(codes) * count) - reach
            for roll in range(thinned.shape[1]):
                thinned[0, roll, k] |= words[code, sector + roll * step] & tracks
                thinned[1, roll, k] |= words[MASK, sector + roll * step] & tracks
    return thinned


@kernel
def _tiled(codes: Words, rows: Counts) -> Words:
    tiles = np.zeros((-(-len(rows) // TILE), codes.shape[1], TILE), np.uint64)
    for i, row in enumerate(rows):
        for k in range(codes.shape[1]):
            tiles[i // TILE, k, i % TILE] = codes[row, k]
    return tiles


@kernel
def _screen(codes: Words, masks: Words, tiles: Words, toll: int, leads: NDArray[np.int16]) -> None:
    """Each template's agreeing bits less its differing ones, at the best of the probe's shifts."""
    shifts = len(codes)
    zones = np.full((codes.shape[1] // _ZONE_WORDS, shifts + 2, TILE), -(1 << 12), np.int16)
    total = np.empty(TILE, np.int16)
    for tile in range(len(leads)):
        for zone in range(len(zones)):
            first = zone * _ZONE_WORDS
            for shift in range(shifts):
                code, mask, theirs = codes[shift, first:], masks[shift, first:], tiles[tile, first:]
                compared, lead = 0, zones[zone, shift + 1]
                for k in range(_ZONE_WORDS):
                    compared += popcount(mask[k])
                for lane in range(len(lead)):
                    differing = 0
                    for k in range(_ZONE_WORDS):
                        differing += popcount((code[k] ^ theirs[k, lane]) & mask[k])
                    lead[lane] = compared - 2 * differing
        best = leads[tile]
        best[:] = 0
        for shift in range(shifts):
            total[:] = 0
            for zone in range(len(zones)):
                less, here, more = zones[zone, shift], zones[zone, shift + 1], zones[zone, shift + 2]
                for lane in range(len(total)):
                    total[lane] += max(here[lane], np.int16(max(less[lane], more[lane]) - toll))
            for lane in range(len(total)):
                best[lane] = max(best[lane], total[lane])
