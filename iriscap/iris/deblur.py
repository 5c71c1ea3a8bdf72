"""Measuring how far a picture is out of focus, and undoing that.

A lens out of focus spreads each point over a disc. That wipes out some waves and turns the next finer ones
upside down, which reverses their bits. The missing waves leave dark rings in the picture's spectrum, and the
rings give the disc's diameter.

This is the one stage in floating point. It has 64 bits and rounds to whole grey levels, so processors agree.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.iris.fixed import GREY, PIXEL, Disc, Samples, median, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.kernel import kernel
from iriscap.values import Grey

Spectrum = NDArray[np.float64]

_ACROSS_EDGE = ratios(0, 1, 13)
_EDGE_STEPS_TO_RADIUS = 40  # of the iris
_WIDEST_SHARP_EDGE = 27  # tenths of those steps: 0.4 mm, which blur circles from 0.5 mm exceed

_SIDE = 160  # points: the square whose spectrum is measured
_IRIS_RADIUS = 56  # in those points
_DIAMETERS = np.arange(3, 22, 0.15)  # that are tried: 0.3 to 2.3 mm on an iris. The first stands for none.
_STRIDE = 3  # Every third is tried first, and then those round the best.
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


_TABLE = _, _PASSED_BY_DISC = _transfer_table()
_WAVE_STEP = _TABLE[0][1]


def _frequencies(shape: tuple[int, ...]) -> Spectrum:
    return np.asarray(np.sqrt(np.fft.fftfreq(shape[0])[:, None] ** 2 + np.fft.rfftfreq(shape[1]) ** 2))


_RINGS = np.rint(_frequencies((_SIDE, _SIDE)) * _SIDE).astype(int).ravel()
_RING_SIZES = np.bincount(_RINGS)
_WINDOW = np.sqrt(np.outer(np.hanning(_SIDE), np.hanning(_SIDE)))
# The window spreads each wave over its neighbours.
_PASSED = np.mean(
    [np.interp(np.outer(_DIAMETERS, _WAVES + by) / _SIDE, *_TABLE) ** 2 for by in (-0.7, 0, 0.7)], 0
)
_MODELS = _WAVES ** -_SLOPES[:, None, None] * (_PASSED + _RING_FLOOR)
_MODEL_LEVELS = np.log(_MODELS[..., _COARSE]).mean(-1, keepdims=True)


def has_soft_edge(pyramid: Pyramid, pupil: Disc, iris: Disc) -> bool:
    """Whether the lower edge of the pupil is wide enough for the picture to be worth measuring."""
    reach = min(iris.radius // _EDGE_STEPS_TO_RADIUS * (len(_ACROSS_EDGE) // 2), pupil.radius * 9 // 10)
    inside, outside = (Disc(pupil.x, pupil.y, pupil.radius + by) for by in (-reach, reach))
    rises, steepest = _slopes(pyramid.across(inside, outside, 32, range(17), _ACROSS_EDGE, PIXEL))
    return 10 * median(rises) > _WIDEST_SHARP_EDGE * median(steepest)


@kernel
def _slopes(rays: Samples) -> Samples:
    """The whole rise of each ray, and its steepest step."""
    slopes = np.zeros((2, len(rays)), np.int16)
    for i, ray in enumerate(rays):
        slopes[0, i] = ray[-1] - ray[0]
        for stop in range(1, len(ray)):
            slopes[1, i] = max(slopes[1, i], ray[stop] - ray[stop - 1])
    return slopes


def blur_diameter(pyramid: Pyramid, iris: Disc | None) -> float:
    """Of the blur circle in pixels, round an iris or else in the whole image. 0 if no rings show."""
    height, width = (side * PIXEL for side in pyramid.level(0).shape)
    x, y = (iris.x, iris.y) if iris else (width // 2, height // 2)
    step = iris.radius // _IRIS_RADIUS if iris else min(height, width) // _SIDE
    points = pyramid.square(x, y, _SIDE, step) / GREY
    power = np.abs(np.fft.rfft2((points - points.mean()) * _WINDOW)).ravel() ** 2
    rings = (np.bincount(_RINGS, power) / _RING_SIZES)[_WAVES] + 1
    noise = np.exp(np.log(rings[_FINEST]).mean())
    level = np.log(np.maximum(rings - 0.8 * noise, 0.1 * noise))[_COARSE].mean()

    def misfits(tried: slice) -> Spectrum:
        scene = _MODELS[:, tried] * np.exp(level - _MODEL_LEVELS[:, tried])
        errors = np.log((scene + noise * _NOISE_SHARES[:, None, None, None]) / rings)
        return np.asarray(np.einsum("...i,...i", errors, errors).min((0, 1)))

    roughly = misfits(np.s_[::_STRIDE])
    first = max(_STRIDE * (int(roughly.argmin()) - 1) + 1, 0)
    closely = misfits(np.s_[first : first + 2 * _STRIDE - 1])
    diameter = _DIAMETERS[first + closely.argmin()] * step / PIXEL
    return float(diameter) if closely.min() < _BETTER_FIT * roughly[0] else 0.0


def deblurred(image: Grey, diameter: float, smear: complex = 0, shrink: int = 1) -> Grey:
    """The image after Wiener deconvolution. A `smear` is how far it moved, down being the imaginary part.

    It is worked at a size `shrink` times smaller, which is far quicker and loses the finest detail.
    """
    height, width = image.shape
    margin = round(diameter + abs(smear))
    rows, columns = (cv2.getOptimalDFTSize(-(-(side + 2 * margin) // shrink)) for side in image.shape)
    below, beside = rows * shrink - height - margin, columns * shrink - width - margin
    padded = cv2.copyMakeBorder(image, margin, below, margin, beside, cv2.BORDER_REFLECT)
    small = cv2.resize(padded, (columns, rows), interpolation=cv2.INTER_AREA)
    sharp = np.fft.irfft2(
        np.fft.rfft2(small) * _gain(small.shape, diameter / shrink, smear / shrink), small.shape
    )
    levels = np.rint(sharp).clip(0, 255).astype(np.uint8)
    whole = cv2.resize(levels, padded.shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT)
    return np.ascontiguousarray(whole[margin : margin + height, margin : margin + width])


def _gain(shape: tuple[int, ...], diameter: float, smear: complex) -> Spectrum:
    """The Wiener filter."""
    passed: Spectrum = _PASSED_BY_DISC.take(
        (_frequencies(shape) * (diameter / _WAVE_STEP) + 0.5).astype(int), mode="clip"
    )
    if smear:
        down, across = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
        passed *= np.sinc(down * smear.imag + across * smear.real)
    return passed * (1 + _NOISE_TO_SIGNAL) / (passed * passed + _NOISE_TO_SIGNAL)
