"""The force-field transform: each pixel attracts the others, by brightness over distance squared."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.traits.ear.locate import SIZE, normalised
from iriscap.traits.methods import Features, euclidean, unit
from iriscap.traits.photos import Floats, blurred
from iriscap.values import Grey

_SHIFTS = range(-6, 7, 2)


def force(image: Floats) -> NDArray[np.complex128]:
    """The force on each pixel, as x + iy."""
    rows, columns = image.shape
    spectrum = np.fft.fft2(image, (2 * rows, 2 * columns))  # Padded, or the far edge would pull from nearby.
    return np.fft.ifft2(spectrum * _unit_force_spectrum(rows, columns))[:rows, :columns]


def convergence(image: Floats) -> Floats:
    """Minus the divergence of the force's direction. Its ridges are channels, and its peaks are wells."""
    direction = np.exp(1j * np.angle(force(image)))
    divergence: Floats = np.gradient(direction.real, axis=1) + np.gradient(direction.imag, axis=0)
    return -divergence.astype(np.float32)


def describe(cut_out: Grey) -> Floats:
    pixels = normalised(cut_out).astype(np.float32)
    # The mean brightness would only pull everything to the middle of the frame.
    channels = blurred(convergence(pixels - pixels.mean()), 1.0)
    return unit(channels - channels.mean())


def compare(probes: Features, references: Features) -> Floats:
    """Template matching of the convergence maps, at the best of some shifts."""
    gallery = np.array(references)
    nearest = np.full((len(probes), len(references)), np.inf, np.float32)
    for dy in _SHIFTS:
        for dx in _SHIFTS:
            shift = np.array([[1, 0, dx], [0, 1, dy]], np.float32)
            moved = [cv2.warpAffine(probe.reshape(SIZE[::-1]), shift, SIZE) for probe in probes]
            nearest = np.minimum(nearest, euclidean([unit(np.asarray(each)) for each in moved], gallery))
    return nearest


@cache
def _unit_force_spectrum(rows: int, columns: int) -> NDArray[np.complex128]:
    y, x = (np.fft.fftfreq(2 * side, 1 / (2 * side)) for side in (rows, columns))
    offset = x + 1j * y[:, None]
    return np.fft.fft2(-offset / np.maximum(abs(offset), 1) ** 3)
