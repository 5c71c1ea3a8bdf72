"""An ear's signature: where its transfer function bends, band by band.

An earphone's own response is smooth beside an ear's resonances and notches, and reseating it changes their
depth more than their place. So the signature is the spectrum's curvature, evened out to one strength.
The constants were chosen on half of the people of the ARI set, with tools/measure_sounds.py.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from iriscap.traits.ear.acoustic.response import BEFORE_S, Response
from iriscap.traits.photos import Floats

BANDS_HZ = np.geomspace(500, 16_000, 96)
LENGTH = len(BANDS_HZ) - 2
"""Of a whole signature. That of a low sample rate is shorter."""

_HIGHEST_SHARE = 0.41
"""Of the sample rate. Above it, a converter's filter shapes the spectrum."""
_WINDOW_S = (-0.0015, -0.001, 0.005, 0.010)
"""From the peak: when the window starts to open, is open, starts to close, and is closed."""
_TRANSFORM_S = 0.085
_EVENING_BANDS, _FLOOR_DB = 3, 0.03
"""The curvature is evened out over this width, down to this strength."""
_NOISE_DELAY_S, _NOISE_BANDS = 0.017, 4
"""The same window, this much later, holds only noise. Its spectrum is smoothed over this width."""
_NOISE_WEIGHT_DB = 11
"""The curvature that would be doubted in a band with as much noise as sound."""


def spectrum_db(response: Response) -> NDArray[np.float64]:
    """A row for each ear, and a column for each band that the sample rate allows."""
    return 10 * np.log10(_power(response))


def describe(response: Response) -> Floats:
    """A row for each ear. Bands in which noise could have bent the spectrum count for less."""
    power, noise = _power(response), _power(response, _NOISE_DELAY_S)
    curvature = np.diff(10 * np.log10(power), 2)
    doubt = _NOISE_WEIGHT_DB**2 * _smoothed(_smoothed(noise, _NOISE_BANDS) / power, 1)[:, 1:-1]
    strength = np.sqrt(_smoothed(curvature**2, _EVENING_BANDS) + _FLOOR_DB**2 + doubt)
    signature: Floats = (curvature / strength).astype(np.float32)
    return signature


def _power(response: Response, delay_s: float = 0) -> NDArray[np.float64]:
    samples, rate_hz = response.sound.samples.T, response.sound.rate_hz
    opening = np.interp(np.arange(samples.shape[1]) / rate_hz - BEFORE_S - delay_s, _WINDOW_S, (0, 1, 1, 0))
    spectrum = np.fft.rfft(samples * np.sin(np.pi / 2 * opening) ** 2, round(_TRANSFORM_S * rate_hz))
    power: NDArray[np.float64] = np.abs(spectrum) ** 2 @ _bands(rate_hz).T + 1e-20
    return power


def _smoothed(values: NDArray[np.float64], bands: float) -> NDArray[np.float64]:
    places = np.arange(values.shape[1])
    return values @ _bells(places, places, bands).T


@lru_cache(maxsize=8)
def _bands(rate_hz: float) -> NDArray[np.float64]:
    frequencies = np.fft.rfftfreq(round(_TRANSFORM_S * rate_hz), 1 / rate_hz).clip(min=1)
    centres = np.log(BANDS_HZ[_HIGHEST_SHARE * rate_hz >= BANDS_HZ])
    return _bells(centres, np.log(frequencies), (centres[1] - centres[0]) / 2)


def _bells(centres: NDArray[np.generic], places: NDArray[np.generic], width: float) -> NDArray[np.float64]:
    """Gaussian weights over the places, which sum to 1 for each centre."""
    weights: NDArray[np.float64] = np.exp(-0.5 * (np.subtract.outer(centres, places) / width) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
