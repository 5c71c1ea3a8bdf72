"""Measuring an ear through an earphone that has a microphone in it."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.sounds import Sound
from iriscap.traits.ear.acoustic.probe import GREATEST_LEVEL_DB, impulse_response, probe_sound
from iriscap.traits.ear.acoustic.response import cut_out
from iriscap.traits.methods import require_extra

Earphone: TypeAlias = Callable[[NDArray[np.float64], int], NDArray[np.floating]]
"""It plays a column for each ear at a rate, and gives what it heard meanwhile. Full scale is 1."""

_LEVELS_DB = (-50.0, -40.0, -30.0, GREATEST_LEVEL_DB)
"""We cannot know how loud an earphone is, so the probe starts faint and grows only while it must."""
_GOOD_CLARITY_DB, _USABLE_CLARITY_DB = 55.0, 35.0
_CLIPPED = 0.99
_LOUD = 0.25
"""Of the microphone's full scale. The next level would clip it."""


def listen(ears: int = 2, device: int | str | Earphone | None = None, rate_hz: int = 48_000) -> Sound:
    """Play the probe into one ear or two, no louder than it must be, and give the impulse response.

    `device` is a number or part of a name as sounddevice knows it, or a function such as `sim.Earphone`.
    Raises DeviceFault if the sound card fails, or no clear response comes back.
    """
    if ears not in (1, 2):
        raise BadInput(f"ears must be 1 or 2, not {ears}")
    require_extra("acoustic", "listening to an ear")
    play = device if callable(device) else partial(_play_and_record, device)
    for level_db in _LEVELS_DB:
        heard = play(np.tile(probe_sound(rate_hz, level_db).samples, ears), rate_hz)
        if (peak := np.abs(heard).max()) >= _CLIPPED:
            raise DeviceFault("the microphone clips", part="earphone", fix="lower the volume or its gain")
        response = cut_out(impulse_response(Sound(heard.astype(np.float64), rate_hz)))
        whole = response.sound.samples.shape[1] == ears
        if peak > _LOUD or (whole and response.clarity_db >= _GOOD_CLARITY_DB):
            break
    if response.clarity_db < _USABLE_CLARITY_DB:
        raise DeviceFault(
            f"the response is {response.clarity_db:.0f} dB above the noise, limit {_USABLE_CLARITY_DB:.0f}",
            part="earphone",
            fix="seat it well, find a quiet place, and check that it is not muted",
        )
    if not whole:
        raise DeviceFault(
            "only one microphone answers", part="earphone", fix="check the other, or use one ear"
        )
    return response.sound


def _play_and_record(
    device: int | str | None, samples: NDArray[np.float64], rate_hz: int
) -> NDArray[np.floating]:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceFault(str(error), part="earphone", fix="install the package libportaudio2") from error
    try:
        heard: NDArray[np.float32] = sounddevice.playrec(
            samples.astype(np.float32), rate_hz, channels=samples.shape[1], device=device, blocking=True
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        raise DeviceFault(
            str(error), part="earphone", fix="choose a device that `python -m sounddevice` lists"
        ) from error
    if (status := sounddevice.get_status()).input_overflow or status.output_underflow:
        raise DeviceFault("the sound card dropped samples", part="earphone", fix="try again")
    return heard
