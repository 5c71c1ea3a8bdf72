"""Texture to bits: the phase of a long and a short Gabor filter, each leaning both ways from the radius."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from iriscap.iris.fixed import Ints, Samples
from iriscap.iris.texture import Texture
from iriscap.iris.unwrap import DEPTH
from iriscap.kernel import kernel
from iriscap.template import CELL_BITS, LONG, MASK, SECTORS, SHORT, TRACKS, Template, Words

_CENTRES = [1 + 43 * track / (TRACKS - 1) for track in range(TRACKS)]  # in samples of a spoke
_CLEAR = 83  # per cent of what a cell's filters cover must be iris
_LOUDEST = 22  # tenths of its track's mean energy: a cell above it has a lash or a glint's edge in it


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


_LONG = _gabor(10, 3.0, 7, 2.3)
_SHORT = _gabor(5.5, 2.2, 14, 1.5)
_BELL = _taps(math.inf, 2.7, math.inf, 1.3)
_FOOTPRINT = _Taps(_BELL.radial[:, :TRACKS].copy(), _BELL.angular[:1])  # it has no odd parts
_LEAST_COVER = 2 * _FOOTPRINT.radial.sum(0) * _FOOTPRINT.angular.sum() * _CLEAR // 100


def phase_code(texture: Texture) -> Template:
    long, short = (_respond(texture.values, *taps) for taps in (_LONG, _SHORT))
    cover = _respond(texture.usable * np.int16(64), *_FOOTPRINT)[0]
    words = np.zeros((3, SECTORS), np.uint64)
    _quantise(long, short, cover, words)
    return Template(words)


@kernel
def _respond(values: Samples, radial: Ints, angular: Ints) -> Ints:
    """A filter's responses, over 64: by angular part, by radial part and track, and by sector."""
    width, reach = radial.shape[1], angular.shape[1] // 2
    sectors = np.empty((DEPTH, SECTORS), np.int32)
    for sector in range(SECTORS):
        for i in range(DEPTH):
            sectors[i, sector] = values[2 * sector, i] + values[2 * sector + 1, i]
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
def _quantise(long: Ints, short: Ints, cover: Ints, words: Words) -> None:
    energy = np.empty(SECTORS, np.int64)
    for track in range(TRACKS):
        shift = np.uint64(CELL_BITS * track)
        energy[:] = 0
        for code in (LONG, SHORT):
            responses = long if code == LONG else short
            for sector in range(SECTORS):
                # Products of even and odd parts combine into the real and imaginary parts of both leanings.
                ee, eo = responses[0, track, sector], responses[0, TRACKS + track, sector]
                oe, oo = responses[1, track, sector], responses[1, TRACKS + track, sector]
                cell = (ee > oo) | (oe > -eo) << 1 | (ee > -oo) << 2 | (oe > eo) << 3
                words[code, sector] |= np.uint64(cell) << shift
                energy[sector] += abs(ee) + abs(eo) + abs(oe) + abs(oo)
        total = count = 0
        for sector in range(SECTORS):
            clear = cover[track, sector] > _LEAST_COVER[track]
            energy[sector] *= clear
            total, count = total + energy[sector], count + clear
        for sector in range(SECTORS):
            if 0 < 10 * count * energy[sector] < _LOUDEST * total:
                words[MASK, sector] |= np.uint64((1 << CELL_BITS) - 1) << shift
