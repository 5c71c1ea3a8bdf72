"""Texture to bits: the phase of long and short Gabor filters, each in two mirrored diagonal directions."""

import math
from typing import NamedTuple

import numpy as np

from iriscap.iris.fixed import Ints, Samples
from iriscap.iris.texture import Texture
from iriscap.iris.unwrap import DEPTH
from iriscap.kernel import kernel
from iriscap.template import CELL_BITS, MASK, SECTORS, TRACKS, Template, Words

P = dict(l1=120, s1=30, r1=20, f1=12, l2=60, s2=35, r2=15, f2=9, r0=10, rn=440, cover=75, hiq=30, cs=3, cr=18)


class _Taps(NamedTuple):
    """A separable filter. The last axis of each table holds its even part and then its odd part."""

    radial: Ints
    angular: Ints


def _bell(offset: float, sigma: float) -> float:
    return math.exp(-0.5 * (offset / sigma) ** 2)


def _gabor(wavelength: float, sigma: float, radial_frequency: float, radial_sigma: float) -> _Taps:
    """Lengths round the iris are in sectors, and those across it in samples of a spoke."""
    centres = [(P["r0"] + (P["rn"] - P["r0"]) * track / (TRACKS - 1)) / 10 for track in range(TRACKS)]
    radial = [
        [
            round(256 * _bell(i - centre, radial_sigma) * wave(math.tau * radial_frequency * (i - centre)))
            for wave in (math.cos, math.sin)
            for centre in centres
        ]
        for i in range(DEPTH)
    ]
    offsets = range(-round(2.6 * sigma), round(2.6 * sigma) + 1)
    angular = np.array(
        [
            [round(512 * _bell(k, sigma) * wave(math.tau * k / wavelength)) for wave in (math.cos, math.sin)]
            for k in offsets
        ],
        np.int32,
    )
    # The even part must sum to exactly nothing, or brightness would leak into the phase.
    bell = np.array([round(512 * _bell(k, sigma)) for k in offsets], np.int32)
    angular[:, 0] -= bell * angular[:, 0].sum() // bell.sum()
    angular[len(offsets) // 2, 0] -= angular[:, 0].sum()
    return _Taps(np.array(radial, np.int32), angular)


def build():
    global _LONG, _SHORT, _REACH
    _LONG = _gabor(P["l1"] / 10, P["l1"] * P["s1"] / 1000, P["f1"] / 100, P["r1"] / 10)
    _SHORT = _gabor(P["l2"] / 10, P["l2"] * P["s2"] / 1000, P["f2"] / 100, P["r2"] / 10)
    g = _gabor(1e9, P["cs"], 0, P["cr"] / 10)
    _REACH = _Taps(
        g.radial,
        np.array(
            [[round(64 * _bell(k, P["cs"])), 0] for k in range(-2 * P["cs"], 2 * P["cs"] + 1)], np.int32
        ),
    )
    global _FULL
    _FULL = _respond(np.full((2 * SECTORS, DEPTH), 256, np.int16), *_REACH)[0, 0, :TRACKS]


def phase_code(texture: Texture) -> Template:
    long, short = (_respond(texture.values, *taps) for taps in (_LONG, _SHORT))
    cover = _respond(texture.usable * np.int16(256), *_REACH)[:, 0, :TRACKS]
    usable = cover > _FULL * P["cover"] // 100
    words = np.zeros((3, SECTORS), np.uint64)
    _quantise(long, short, usable, P["hiq"], words)
    return Template(words)


@kernel
def _respond(values: Samples, radial: Ints, angular: Ints) -> Ints:
    """Responses by sector, by even or odd angular part, and by track of the even and the odd radial part."""
    width, reach = radial.shape[1], len(angular) // 2
    tracks = np.zeros((SECTORS + 2 * reach, width), np.int32)
    for row in range(len(tracks)):
        spoke = 2 * ((row - reach) % SECTORS)
        for i in range(DEPTH):
            value = np.int32(values[spoke, i] + values[spoke + 1, i])
            for k in range(width):
                tracks[row, k] += value * radial[i, k]
    flat = tracks.ravel()
    for k in range(len(flat)):
        flat[k] = flat[k] + 32 >> 6
    responses = np.zeros((2, SECTORS * width), np.int32)
    for part in range(2):
        total = responses[part]
        for tap in range(len(angular)):
            weight, source = angular[tap, part], flat[tap * width :]
            for k in range(len(total)):
                total[k] += weight * source[k]
    return responses.reshape(2, SECTORS, width).transpose(1, 0, 2)


@kernel
def _quantise(long: Ints, short: Ints, usable, outlier: int, words: Words) -> None:
    energy = np.zeros((SECTORS, TRACKS), np.int64)
    for code, responses in enumerate((long, short)):
        for sector in range(SECTORS):
            word = 0
            for track in range(TRACKS):
                ee, eo = responses[sector, 0, track], responses[sector, 0, TRACKS + track]
                oe, oo = responses[sector, 1, track], responses[sector, 1, TRACKS + track]
                cell = (ee > oo) | (oe > -eo) << 1 | (ee > -oo) << 2 | (oe > eo) << 3
                word |= cell << CELL_BITS * track
                energy[sector, track] += abs(ee) + abs(eo) + abs(oe) + abs(oo)
            words[code, sector] = word
    for track in range(TRACKS):
        total = count = 0
        for sector in range(SECTORS):
            total += energy[sector, track] * usable[sector, track]
            count += usable[sector, track]
        for sector in range(SECTORS):
            if usable[sector, track] and 0 < 10 * count * energy[sector, track] < outlier * total:
                words[MASK, sector] |= np.uint64(15) << np.uint64(CELL_BITS * track)


build()
