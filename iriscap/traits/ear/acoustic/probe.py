"""The sound that is played into an ear, and the ear's impulse response from a recording of it."""

import numpy as np

from iriscap.errors import BadInput
from iriscap.formats.sounds import RATES_HZ, Sound, SoundSource, read_sound

SWEEP_S = 1.5
GREATEST_LEVEL_DB = -20.0
"""Of full scale. An earphone that gives 110 dB SPL at full scale then gives 90."""

_SWEEP_HZ = (200, 19_000)
"""Wider than the bands that are compared, so that its ends leave no ripple in them."""
_FADE_S = 0.02
_SILENCE_S = 0.5
"""After the sweep. It covers the delay of a sound card or a wireless link."""
_HIGHEST_SHARE = 0.47
"""Of the sample rate. The sweep is the same at every rate, and fades out here if it gets so far."""
_LEAST_POWER = 1e-4
"""Of the probe's greatest. Where it has less, dividing by it would only raise noise."""


def probe_sound(rate_hz: int = 48_000, level_db: float = -30) -> Sound:
    """A sweep that rises from 200 Hz to 19 kHz in 1.5 s, and then silence. `level_db` is at most -20.

    A sweep carries the most energy for its loudness, and keeps an earphone's distortion out of the response.
    """
    if not level_db <= GREATEST_LEVEL_DB:
        raise BadInput(f"the probe's level may be {GREATEST_LEVEL_DB:g} dB at most, to spare the ear")
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise BadInput(f"the sample rate must be from {RATES_HZ[0]} to {RATES_HZ[1]} Hz")
    lowest, highest = _SWEEP_HZ
    times = np.arange(round((SWEEP_S + _SILENCE_S) * rate_hz)) / rate_hz
    growth_s = SWEEP_S / np.log(highest / lowest)
    end_s = min(SWEEP_S, growth_s * np.log(_HIGHEST_SHARE * rate_hz / lowest))
    fade = np.sin(np.pi / 2 * np.clip(np.minimum(times, end_s - times) / _FADE_S, 0, 1)) ** 2
    sweep = np.sin(2 * np.pi * lowest * growth_s * np.expm1(times / growth_s))
    return Sound(10 ** (level_db / 20) * fade * sweep, rate_hz)


def impulse_response(recording: SoundSource, probe: SoundSource | None = None) -> Sound:
    """The response whose spectrum is the recording's over the probe's. Either may be a file or a `Sound`.

    By default the probe is `probe_sound`. The recording may start early, and have any level and rate.
    """
    from scipy.fft import irfft, next_fast_len, rfft
    from scipy.signal import resample_poly

    heard = read_sound(recording)
    played = probe_sound(round(heard.rate_hz)) if probe is None else read_sound(probe)
    samples = resample_poly(played.samples, round(heard.rate_hz), round(played.rate_hz))
    if not samples.any():
        raise BadInput("the probe is silent")
    size = next_fast_len(len(heard.samples) + len(samples), real=True)
    sent, received = rfft(samples[:, : heard.samples.shape[1]], size, 0), rfft(heard.samples, size, 0)
    power = np.abs(sent) ** 2
    response = irfft(received * sent.conj() / (power + _LEAST_POWER * power.max()), size, 0)
    # What comes before time 0 has wrapped round, and a recording that began late has its peak there.
    early = round(_FADE_S * heard.rate_hz)
    return Sound(np.roll(response, early, axis=0)[: len(heard.samples)], heard.rate_hz)
