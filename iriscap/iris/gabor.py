"""Texture to bits: the phase of a long and a short Gabor filter, each leaning both ways from the radius."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from iriscap.iris.fixed import Flags, Ints, Samples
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
_FOOTPRINT = _taps(math.inf, 2.7, math.inf, 1.3)
_FULL_COVER = 2 * _FOOTPRINT.radial[:, :TRACKS].sum(0) * _FOOTPRINT.angular[0].sum()


def phase_code(texture: Texture) -> Template:
    long, short = (_respond(texture.values, *taps) for taps in (_LONG, _SHORT))
    cover = _respond(texture.usable * np.int16(64), *_FOOTPRINT)[0, :, :TRACKS]
    words = np.zeros((3, SECTORS), np.uint64)
    _quantise(long, short, cover > _FULL_COVER * _CLEAR // 100, words)
    return Template(words)


@kernel
def _respond(values: Samples, radial: Ints, angular: Ints) -> Ints:
    """A filter's responses, over 64: by angular part, by sector, and by radial part and track."""
    width, reach = 2 * TRACKS, angular.shape[1] // 2
    tracks = np.zeros((SECTORS + 2 * reach) * width, np.int32)
    for row in range(SECTORS + 2 * reach):
        spoke, total = 2 * ((row - reach) % SECTORS), tracks[row * width :]
        for i in range(0, DEPTH, 4):
            for k in range(radial.shape[1]):
                for j in range(i, i + 4):
                    total[k] += (values[spoke, j] + values[spoke + 1, j]) * radial[j, k]
    for k in range(len(tracks)):
        tracks[k] = tracks[k] + 32 >> 6
    responses = np.zeros((2, SECTORS * width), np.int32)
    for part in range(2):
        total = responses[part]
        for tap in range(angular.shape[1]):
            weight, source = angular[part, tap], tracks[tap * width :]
            for k in range(len(total)):
                total[k] += weight * source[k]
    return responses.reshape(2, SECTORS, width)


@kernel
def _quantise(long: Ints, short: Ints, clear: Flags, words: Words) -> None:
    energy = np.zeros((SECTORS, TRACKS), np.int64)
    for code in (LONG, SHORT):
        responses = long if code == LONG else short
        for sector in range(SECTORS):
            word = 0
            for track in range(TRACKS):
                # Products of even and odd parts combine into the real and imaginary parts of both leanings.
                ee, eo = responses[0, sector, track], responses[0, sector, TRACKS + track]
                oe, oo = responses[1, sector, track], responses[1, sector, TRACKS + track]
                cell = (ee > oo) | (oe > -eo) << 1 | (ee > -oo) << 2 | (oe > eo) << 3
                word |= cell << CELL_BITS * track
                energy[sector, track] += abs(ee) + abs(eo) + abs(oe) + abs(oo)
            words[code, sector] = word
    for track in range(TRACKS):
        total = count = 0
        for sector in range(SECTORS):
            total += energy[sector, track] * clear[sector, track]
            count += clear[sector, track]
        for sector in range(SECTORS):
            if clear[sector, track] and 0 < 10 * count * energy[sector, track] < _LOUDEST * total:
                words[MASK, sector] |= np.uint64((1 << CELL_BITS) - 1) << np.uint64(CELL_BITS * track)
