"""Measuring how far a picture is out of focus, and undoing that.

A lens out of focus spreads each point over a disc. That wipes out some waves and turns the next finer ones
upside down, which reverses their bits. The missing waves leave dark rings in the picture's spectrum, and the
rings give the disc's diameter.

This is the one stage in floating point. It has 64 bits and rounds to whole grey levels, so processors agree.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.iris.fixed import PIXEL, Disc, median, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.values import Grey

Spectrum = NDArray[np.float64]

_ACROSS_EDGE = 13  # stops across the pupil's edge
_EDGE_STEPS_TO_RADIUS = 40  # of the iris
_WIDEST_SHARP_EDGE = 27  # tenths of those steps: 0.4 mm, which blur circles from 0.5 mm exceed

_SIDE = 160  # points: the square whose spectrum is measured
_IRIS_RADIUS = 56  # in those points
_DIAMETERS = np.arange(3, 22, 0.15)  # that are tried: 0.3 to 2.3 mm on an iris. The first stands for none.
_WAVES = np.arange(5, 64)  # across the square: fewer are the eye's shape, and more are only noise
_COARSE, _FINEST = _WAVES < 14, np.s_[-10:]  # where the scene's power is fitted, and where the noise's is
_SLOPES = np.arange(2, 4.6, 0.4)  # the power of the wavelength by which a scene's spectrum may grow
_NOISE_SHARES = np.array([0.3, 0.7, 1])  # of the finest waves' power
_RING_FLOOR = 0.002  # No real ring is quite black.
_BETTER_FIT = 0.6  # A blur is believed if it leaves this share of the misfit, or less.

_NOISE_TO_SIGNAL = 0.02  # of the Wiener filter, chosen for the most matches among real eyes


def _transfer_table(reach: float = 160, points: int = 8192) -> tuple[Spectrum, Spectrum]:
    """What a disc leaves of a wave, by the waves across its diameter. It is the transform of its chords."""
    chords = np.sqrt(1 - np.linspace(-1, 1, 401) ** 2)
    padded = np.roll(np.pad(chords / chords.sum(), (0, points * 4 - len(chords))), -(len(chords) // 2))
    waves = np.fft.rfftfreq(len(padded)) * (len(chords) - 1)
    return waves[waves < reach], np.fft.rfft(padded).real[waves < reach]


_TABLE = _transfer_table()


def _transfer(shape: tuple[int, ...], diameter: float) -> Spectrum:
    return np.asarray(np.interp(_frequencies(shape) * diameter, *_TABLE))


def _frequencies(shape: tuple[int, ...]) -> Spectrum:
    return np.asarray(np.sqrt(np.fft.fftfreq(shape[0])[:, None] ** 2 + np.fft.rfftfreq(shape[1]) ** 2))


_RINGS = np.rint(_frequencies((_SIDE, _SIDE)) * _SIDE).astype(int).ravel()
_WINDOW = np.sqrt(np.outer(np.hanning(_SIDE), np.hanning(_SIDE)))
# The window spreads each wave over its neighbours.
_PASSED = np.mean(
    [np.interp(np.outer(_DIAMETERS, _WAVES + by) / _SIDE, *_TABLE) ** 2 for by in (-0.7, 0, 0.7)], 0
)
_MODELS = _WAVES ** -_SLOPES[:, None, None] * (_PASSED + _RING_FLOOR)
_MODEL_LEVELS = np.log(_MODELS[..., _COARSE]).mean(-1, keepdims=True)


def has_soft_edge(pyramid: Pyramid, pupil: Disc, iris: Disc) -> bool:
    """Whether the lower edge of the pupil is wide enough for the picture to be worth measuring."""
    step = iris.radius // _EDGE_STEPS_TO_RADIUS
    reach = min(step * (_ACROSS_EDGE // 2) / pupil.radius, 0.9)
    rays = pyramid.rays(pupil, 32, ratios(1 - reach, 1 + reach, _ACROSS_EDGE), PIXEL)[:17]
    steepest = np.diff(rays).max(1)
    return 10 * median(rays[:, -1] - rays[:, 0]) > _WIDEST_SHARP_EDGE * median(steepest)


def blur_diameter(image: Grey, iris: Disc | None) -> float:
    """Of the blur circle in pixels, round an iris or else in the whole image. 0 if no rings show."""
    height, width = image.shape
    circle = iris.circle() if iris else None
    side = round(circle.radius * _SIDE / _IRIS_RADIUS) if circle else min(height, width)
    centre = (round(circle.x), round(circle.y)) if circle else (width // 2, height // 2)
    square = cv2.getRectSubPix(image, (side | 1, side | 1), centre)
    points = cv2.resize(square.astype(np.float64), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    power = np.abs(np.fft.rfft2((points - points.mean()) * _WINDOW)).ravel() ** 2
    rings = (np.bincount(_RINGS, power) / np.bincount(_RINGS))[_WAVES] + 1
    noise = np.exp(np.log(rings[_FINEST]).mean())
    level = np.log(np.maximum(rings - 0.8 * noise, 0.1 * noise))[_COARSE].mean()
    expected = _MODELS * np.exp(level - _MODEL_LEVELS) + noise * _NOISE_SHARES[:, None, None, None]
    misfits = (np.log(expected / rings) ** 2).mean(-1).min((0, 1))
    best = misfits.argmin()
    return float(_DIAMETERS[best] * (side | 1) / _SIDE) if misfits[best] < _BETTER_FIT * misfits[0] else 0.0


def deblurred(image: Grey, diameter: float, smear: complex = 0) -> Grey:
    """The image after Wiener deconvolution. A `smear` is how far it moved, down being the imaginary part."""
    height, width = image.shape
    margin = round(2 * diameter + abs(smear))
    below, beside = (cv2.getOptimalDFTSize(side + 2 * margin) - side - margin for side in image.shape)
    padded = cv2.copyMakeBorder(image, margin, below, margin, beside, cv2.BORDER_REFLECT)
    passed = _transfer(padded.shape, diameter)
    if smear:
        down, across = np.fft.fftfreq(len(padded))[:, None], np.fft.rfftfreq(padded.shape[1])
        passed *= np.sinc(down * smear.imag + across * smear.real)
    gain = passed * (1 + _NOISE_TO_SIGNAL) / (passed * passed + _NOISE_TO_SIGNAL)
    sharp = np.fft.irfft2(np.fft.rfft2(padded.astype(np.float64)) * gain, padded.shape)
    return np.rint(sharp[margin : margin + height, margin : margin + width]).clip(0, 255).astype(np.uint8)
