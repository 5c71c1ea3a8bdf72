"""Texture to bits: the phase of a long, a short and a coarse Gabor filter, each leaning both ways."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from iriscap.iris.fixed import Ints, Samples
from iriscap.iris.texture import Texture
from iriscap.iris.unwrap import DEPTH
from iriscap.kernel import kernel
from iriscap.template import CELL_BITS, LONG, MASK, QUIET, ROWS, SECTORS, SHORT, TRACKS, Words

_CENTRES = [1 + 43 * track / (TRACKS - 1) for track in range(TRACKS)]  # in samples of a spoke
_CLEAR = 83  # per cent of what a cell's filters cover must be iris
_LOUDEST = 22  # tenths of its track's mean energy: a cell above it has a lash or a glint's edge in it
_NEAR_SECTORS = (
    3  # each way: a cell is quiet if these, on its track and the next two, have under the mean energy
)
# Where contrast is measured: on these tracks, and in these sectors, which lashes seldom reach.
_INNER, _OUTER = (0, 3), (8, 15)
_BELOW_LASHES = (72, 184)


class _Taps(NamedTuple):
    """A separable filter. Each table has its even part first and then its odd part."""

    radial: Ints
    """By sample of a spoke, and by part and track."""
    angular: Ints
    """By part and by sector."""


def _wavelet(offset: float, sigma: float, wavelength: float, wave: Callable[[float], float]) -> int:
    return round(256 * math.exp(-0.5 * (offset / sigma) ** 2) * wave(math.tau * offset / wavelength))


def _taps(wavelength: float, sigma: float, radial_wavelength: float, radial_sigma: float) -> _Taps:
    """Lengths round the iris are in sectors, and those across it in samples of a spoke."""
    waves = (math.cos, math.sin)
    radial = [
        [_wavelet(i - centre, radial_sigma, radial_wavelength, wave) for wave in waves for centre in _CENTRES]
        for i in range(DEPTH)
    ]
    offsets = range(-round(2.6 * sigma), round(2.6 * sigma) + 1)
    angular = [[_wavelet(offset, sigma, wavelength, wave) for offset in offsets] for wave in waves]
    return _Taps(np.array(radial, np.int32), np.array(angular, np.int32))


def _gabor(wavelength: float, sigma: float, radial_wavelength: float, radial_sigma: float) -> _Taps:
    taps = _taps(wavelength, sigma, radial_wavelength, radial_sigma)
    # The even part must sum to exactly nothing, or brightness would leak into the phase.
    even, bell = taps.angular[0], _taps(math.inf, sigma, math.inf, radial_sigma).angular[0]
    even -= bell * even.sum() // bell.sum()
    even[len(even) // 2] -= even.sum()
    return taps


_FILTERS = (
    _gabor(10, 3.0, 7, 2.3),
    _gabor(5.5, 2.2, 14, 1.5),
    _gabor(
        14, 4.3, 16, 3.3
    ),  # It outlasts blur and noise. Any coarser, and strangers share their lids' shade.
)
"""In the order of a template's codes."""
_BELL = _taps(math.inf, 2.7, math.inf, 1.3)
_FOOTPRINT = _Taps(_BELL.radial[:, :TRACKS].copy(), _BELL.angular[:1])  # it has no odd parts
_LEAST_COVER = 2 * _FOOTPRINT.radial.sum(0) * _FOOTPRINT.angular.sum() * _CLEAR // 100


class Code(NamedTuple):
    words: Words
    """A template's, with the detail map still empty."""
    inner_contrast: int
    outer_contrast: int
    """The mean response of the long filter near the pupil and far from it, in thousands."""


def phase_code(texture: Texture) -> Code:
    words = np.zeros((len(ROWS), SECTORS), np.uint64)
    sectors = _by_sector(texture.values)
    energy = [_quantise(_respond(sectors, *taps), words[code]) for code, taps in enumerate(_FILTERS)]
    cover = _respond(_by_sector(texture.usable * np.int16(64)), *_FOOTPRINT)[0]
    _mask(energy[LONG] + energy[SHORT], cover, words)
    quiet = words[QUIET]
    return Code(words, _contrast(energy[LONG], quiet, *_INNER), _contrast(energy[LONG], quiet, *_OUTER))


@kernel
def _by_sector(values: Samples) -> Ints:
    sectors = np.empty((DEPTH, SECTORS), np.int32)
    for sector in range(SECTORS):
        for i in range(DEPTH):
            sectors[i, sector] = values[2 * sector, i] + values[2 * sector + 1, i]
    return sectors


@kernel
def _respond(sectors: Ints, radial: Ints, angular: Ints) -> Ints:
    """A filter's responses, over 64: by angular part, by radial part and track, and by sector."""
    width, reach = radial.shape[1], angular.shape[1] // 2
    responses = np.zeros((len(angular), width, SECTORS), np.int32)
    track, ring = np.empty(SECTORS, np.int32), np.empty(SECTORS + 2 * reach, np.int32)
    for k in range(width):
        track[:] = 32
        for i in range(DEPTH):
            weight = radial[i, k]
            if weight != 0:
                for sector in range(SECTORS):
                    track[sector] += weight * sectors[i, sector]
        middle = ring[reach:]
        for sector in range(SECTORS):
            middle[sector] = track[sector] >> 6
        for i in range(reach):
            ring[i], middle[SECTORS + i] = ring[SECTORS + i], middle[i]
        for part in range(len(angular)):
            total = responses[part, k]
            for tap in range(angular.shape[1]):
                weight, source = angular[part, tap], ring[tap:]
                for sector in range(SECTORS):
                    total[sector] += weight * source[sector]
    return responses


@kernel
def _quantise(responses: Ints, code: Words) -> Ints:
    """Set the bits of a code, and give the energy of each cell."""
    energy = np.empty((TRACKS, SECTORS), np.int32)
    for track in range(TRACKS):
        for sector in range(SECTORS):
            # Products of even and odd parts combine into the real and imaginary parts of both leanings.
            ee, eo = responses[0, track, sector], responses[0, TRACKS + track, sector]
            oe, oo = responses[1, track, sector], responses[1, TRACKS + track, sector]
            cell = (ee > oo) | (oe > -eo) << 1 | (ee > -oo) << 2 | (oe > eo) << 3
            code[sector] |= np.uint64(cell) << np.uint64(CELL_BITS * track)
            energy[track, sector] = abs(ee) + abs(eo) + abs(oe) + abs(oo)
    return energy


@kernel
def _mask(energy: Ints, cover: Ints, words: Words) -> None:
    """Mark the usable cells, and the quiet ones among them."""
    # Energy over its track's mean, in 1/256, with a margin all round. What is hidden counts as average.
    excess = np.zeros((TRACKS + 2, SECTORS + 2 * _NEAR_SECTORS), np.int32)
    for track in range(TRACKS):
        cell, total, count = np.uint64((1 << CELL_BITS) - 1) << np.uint64(CELL_BITS * track), 0, 0
        for sector in range(SECTORS):
            clear = cover[track, sector] > _LEAST_COVER[track]
            energy[track, sector] *= clear
            total, count = total + energy[track, sector], count + clear
        scale, row = (count << 40) // max(total, 1), excess[track + 1, _NEAR_SECTORS:]
        for sector in range(SECTORS):
            own = np.int64(energy[track, sector])
            words[MASK, sector] |= cell * np.uint64((own > 0) & (10 * count * own < _LOUDEST * total))
            row[sector] = ((own * scale >> 32) - 256) * (own > 0)
    across = np.empty(excess.shape[1], np.int32)
    for track in range(TRACKS):
        cell = np.uint64((1 << CELL_BITS) - 1) << np.uint64(CELL_BITS * track)
        for i in range(len(across)):
            across[i] = excess[track, i] + excess[track + 1, i] + excess[track + 2, i]
        for sector in range(SECTORS):
            near = 0
            for i in range(2 * _NEAR_SECTORS + 1):
                near += across[sector + i]
            words[QUIET, sector] |= words[MASK, sector] & cell * np.uint64(near < 0)


@kernel
def _contrast(energy: Ints, mask: Words, first: int, last: int) -> int:
    total = count = 0
    for track in range(first, last):
        for sector in range(*_BELOW_LASHES):
            usable = bool(mask[sector] >> np.uint64(CELL_BITS * track) & np.uint64(1))
            total, count = total + usable * int(energy[track, sector]), count + usable
    return total // max(1000 * count, 1)
