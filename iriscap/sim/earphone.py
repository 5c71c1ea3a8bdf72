"""An earphone with a microphone in it, on an ear of a given impulse response."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from iriscap.formats.sounds import Sound

_MICROPHONE_FULL_SCALE_DB = 120.0
_MICROPHONE_NOISE_DB = 35.0
"""Sound pressure levels. The noise is white."""
_ROOM_FROM_HZ = 50
"""The room's noise is pink from here up."""
_HUM_HZ, _HUM_DB = 50, 45.0
_BITS = 16


@dataclass
class Earphone:
    """Pass it to `ear.listen` as the device. It needs the `acoustic` extra.

    The defaults are assumptions for a cheap earphone in an office. None comes from a data sheet.
    """

    ear: Sound
    """The impulse response of one ear or two under it."""
    full_scale_db: float = 105.0
    """The sound pressure level of a full-scale tone of 1 kHz."""
    room_db: float = 50.0
    """The level of the room's noise at the microphone, so after what the earphone keeps out."""
    delay_s: float = 0.12
    drift_ppm: float = 100.0
    """How much faster the microphone's clock runs than the loudspeaker's."""
    distortion: float = 0.01
    """The second and the third harmonic, each as a share of the tone, at whatever level it is played."""
    crosstalk: float = 0.01
    seed: int = 0
    levels_db: list[float] = field(default_factory=list, init=False)
    """The greatest sound pressure level of each sound that was played."""

    def __call__(self, samples: NDArray[np.float64], rate_hz: int) -> NDArray[np.float64]:
        from scipy.signal import fftconvolve, resample_poly

        response = resample_poly(self.ear.samples, rate_hz, round(self.ear.rate_hz))
        at_1_khz = np.abs(np.exp(-2j * np.pi * 1000 / rate_hz * np.arange(len(response))) @ response).mean()
        ears = min(samples.shape[1], response.shape[1])
        driven = self._driven(samples[:, :ears])
        pressure = fftconvolve(driven, response[:, :ears] / at_1_khz, axes=0) * _amplitude(self.full_scale_db)
        pressure = pressure + self.crosstalk * pressure[:, ::-1]
        self.levels_db.append(_MICROPHONE_FULL_SCALE_DB + 20 * np.log10(np.abs(pressure).max() + 1e-12))
        heard = self._noise(samples.shape, rate_hz)
        heard[:, :ears] += self._sampled(pressure, len(samples), rate_hz)
        steps = 2 ** (_BITS - 1)
        return np.asarray(np.round(heard.clip(-1, 1) * steps) / steps)

    def _driven(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """Distorted at four times the rate, so that no harmonic folds back."""
        from scipy.signal import resample_poly

        peak = np.abs(samples).max() + 1e-12
        tone = resample_poly(samples / peak, 4, 1)
        return np.asarray(peak * resample_poly(tone + self.distortion * (2 * tone**2 + 4 * tone**3), 1, 4))

    def _sampled(self, pressure: NDArray[np.float64], count: int, rate_hz: int) -> NDArray[np.float64]:
        from scipy.ndimage import map_coordinates

        places = np.arange(count) / (1 + 1e-6 * self.drift_ppm) - self.delay_s * rate_hz
        return np.transpose([map_coordinates(each, [places], order=5) for each in pressure.T])

    def _noise(self, shape: tuple[int, ...], rate_hz: int) -> NDArray[np.float64]:
        random = np.random.default_rng((self.seed, len(self.levels_db)))
        slope = np.fft.rfftfreq(shape[0], 1 / rate_hz).clip(min=_ROOM_FROM_HZ)[:, None] ** -0.5
        room = np.fft.irfft(np.fft.rfft(random.normal(size=shape), axis=0) * slope, shape[0], axis=0)
        hiss = _amplitude(self.room_db) * room / room.std()
        hiss += _amplitude(_MICROPHONE_NOISE_DB) * random.normal(size=shape)
        hum = _amplitude(_HUM_DB) * np.sin(2 * np.pi * _HUM_HZ / rate_hz * np.arange(shape[0]))
        return np.asarray(hiss / np.sqrt(2) + hum[:, None])


def _amplitude(level_db: float) -> float:
    """Of a tone of this sound pressure level, as a share of the microphone's full scale."""
    return float(10 ** ((level_db - _MICROPHONE_FULL_SCALE_DB) / 20))
