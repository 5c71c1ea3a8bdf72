"""Find each ear's impulse response in a sound, whatever its delay and level, and cut it out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriscap.formats.sounds import Sound, SoundSource, read_sound
from iriscap.traits.ear.acoustic.probe import SWEEP_S, impulse_response
from iriscap.traits.photos import not_found

BEFORE_S, AFTER_S = 0.003, 0.027
"""What is kept around the peak. An ear under an earphone has rung out long before."""
LEAST_CLARITY_DB = 15.0
"""Steady noise and tones stay below it."""

_PEAK_S = 0.001
"""Most of a response's energy lies within this of its peak."""
_HUM_HZ = 300
_NO_NOISE = 1e-12
"""Of the peak's power. It stands for the noise of a response that is too short to show any."""
_SILENT = 1e-6
"""Of the louder channel's peak."""
_SAME_CHANNEL = 0.9999
"""The correlation of one microphone with its copy."""


@dataclass(frozen=True)
class Response:
    sound: Sound
    """A column for each ear, scaled to 1, with its peak at `BEFORE_S`."""
    clarity_db: float
    """How far the poorer ear's peak stands above the noise."""


def find_response(
    source: SoundSource,
    probe: SoundSource | None = None,
    rate_hz: float | None = None,
    measurement: int | None = None,
) -> Response:
    """The source is an impulse response, or a recording of `probe` or of our own probe."""
    sound = read_sound(source, rate_hz, measurement)
    if np.ptp(sound.samples, axis=0).max() == 0:
        raise not_found(source, "the sound is silent")
    readings = [] if probe is not None else [sound]
    if probe is not None or len(sound.samples) >= SWEEP_S * sound.rate_hz:
        readings.append(impulse_response(sound, probe))
    response = max(map(cut_out, readings), key=lambda each: each.clarity_db)
    if response.clarity_db < LEAST_CLARITY_DB:
        raise not_found(
            source,
            "this is no impulse response and no recording of the probe, or it is too noisy "
            f"(its peak is {response.clarity_db:.0f} dB above the rest, limit {LEAST_CLARITY_DB:.0f})",
        )
    return response


def cut_out(sound: Sound) -> Response:
    """A channel that is dead, or only repeats the other, is no second ear."""
    channels = (sound.samples - np.median(sound.samples, axis=0)).T
    peaks = np.abs(channels).max(axis=1)
    if not peaks.any():
        return Response(sound, 0.0)
    ears = [_around_peak(each, sound.rate_hz) for each in channels[peaks > _SILENT * peaks.max()]]
    ears = [ear for ear in ears if ear[1] >= LEAST_CLARITY_DB] or ears
    if len(ears) == 2 and np.corrcoef(ears[0][0], ears[1][0])[0, 1] > _SAME_CHANNEL:
        ears.pop()
    samples, clarities = zip(*ears, strict=True)
    return Response(Sound(np.transpose(samples), sound.rate_hz), min(clarities))


def _around_peak(channel: NDArray[np.float64], rate_hz: float) -> tuple[NDArray[np.float64], float]:
    from scipy.signal import butter, sosfilt

    before, after, near = (round(seconds * rate_hz) for seconds in (BEFORE_S, AFTER_S, _PEAK_S))
    # Hum and rumble lie below the bands that are compared, so they neither hide the peak nor count as noise.
    power = sosfilt(butter(4, _HUM_HZ, "highpass", fs=rate_hz, output="sos"), channel) ** 2
    peak = int(power.argmax())
    kept = np.pad(channel, (before, after))[peak : peak + before + after]
    # The noise is judged close by, where speech or a drum beat would still be sounding.
    places = peak + np.r_[-after : -after // 2, after // 2 : after]
    beside = power[places[(places >= 0) & (places < len(power))]]
    noise = max(beside.sum() / max(len(beside), 1), _NO_NOISE * power[peak])
    clarity_db = 10 * np.log10(power[max(peak - near, 0) : peak + near].sum() / (2 * near) / noise)
    return kept / np.abs(kept).max(), float(clarity_db)
