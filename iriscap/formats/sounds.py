"""Sounds and impulse responses, from WAV and SOFA files."""

import warnings
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriscap.errors import BadInput
from iriscap.formats.images import is_encoded, opened_image
from iriscap.values import Encoded

RATES_HZ = (8_000, 384_000)
MAX_SECONDS = 30

_MAX_VALUES = 2**25
_DRIVEN = 0.01
"""With less of its greatest energy than this, a microphone heard only the other ear's earphone."""


@dataclass(frozen=True, eq=False)
class Sound:
    """A recording or an impulse response, of one ear or of two. Raises BadInput if it is neither."""

    samples: NDArray[np.float64] = field(repr=False)
    """A column for each ear, the left first. It may be given as any array of one or two channels."""
    rate_hz: float
    suffix: ClassVar[str] = ".wav"
    """It chooses the same method as such a file does."""

    def __post_init__(self) -> None:
        if not RATES_HZ[0] <= self.rate_hz <= RATES_HZ[1]:
            raise BadInput(f"the sample rate is {self.rate_hz:g} Hz, not from {RATES_HZ[0]} to {RATES_HZ[1]}")
        samples = np.asarray(self.samples)
        if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2) or not samples.size:
            raise BadInput("a sound must be a real array of one channel or two, and not empty")
        samples = samples.reshape(len(samples), -1)
        samples = samples.T if len(samples) < samples.shape[1] else samples
        if samples.shape[1] > 2:
            raise BadInput(f"the sound has {samples.shape[1]} channels: give one for each ear")
        if len(samples) > MAX_SECONDS * self.rate_hz:
            raise BadInput(f"the sound is past the limit of {MAX_SECONDS} seconds")
        if not np.isfinite(samples).all():
            raise BadInput("the sound holds values that are not numbers")
        object.__setattr__(self, "samples", samples.astype(np.float64))

    def to_wav(self) -> bytes:
        """A WAV file's content, in 32-bit floats."""
        from scipy.io import wavfile

        wavfile.write(file := BytesIO(), round(self.rate_hz), self.samples.astype(np.float32))
        return file.getvalue()


SoundSource: TypeAlias = Encoded | Sound | ArrayLike


def read_sound(source: SoundSource, rate_hz: float | None = None, measurement: int | None = None) -> Sound:
    """A file is known by its content. `rate_hz` is for a bare array, and `measurement` for a SOFA file."""
    if isinstance(source, Sound):
        return source
    if not is_encoded(source):
        if rate_hz is None or not isinstance(source, np.ndarray):
            raise BadInput("give a WAV or SOFA file, a Sound, or an array with the option `rate_hz`")
        return Sound(source, rate_hz)
    with opened_image(source) as file:
        if file.peek().startswith(b"\x89HDF"):
            return _read_sofa(file, measurement)
        if file.peek().startswith((b"RIFF", b"RIFX", b"RF64")):
            return _read_wav(file)
        raise BadInput("this is neither a WAV nor a SOFA file")


def _read_wav(file: IO[bytes]) -> Sound:
    from scipy.io import wavfile

    if len(content := file.read(4 * _MAX_VALUES + 1)) > 4 * _MAX_VALUES:
        raise BadInput(f"the sound is past the limit of {MAX_SECONDS} seconds")
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):  # Of editors' notes.
            rate_hz, samples = wavfile.read(BytesIO(content))
    except Exception as error:  # The reader raises many kinds.
        raise BadInput(f"the WAV file is damaged or compressed ({error})") from error
    return Sound(samples - 128.0 if samples.dtype == np.uint8 else samples, rate_hz)


def _read_sofa(file: IO[bytes], measurement: int | None) -> Sound:
    """Each ear's response is counted among those in which that ear was played to."""
    import h5py

    try:
        with h5py.File(file) as sofa:
            if (stored := sofa["Data.IR"]).ndim != 3 or not 0 < stored.size <= _MAX_VALUES:
                raise BadInput(
                    f"the SOFA file's responses, of shape {stored.shape}, are too many or no ears'"
                )
            responses, rate_hz = stored[()].astype(np.float64), float(np.ravel(sofa["Data.SamplingRate"])[0])
            order = _front_first(sofa, len(responses)) if measurement is None else slice(None)
    except BadInput:
        raise
    except (IndexError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise BadInput(f"the SOFA file is damaged, or holds no impulse responses ({error})") from error
    ears = []
    for of_ear in responses[order].transpose(1, 0, 2):
        energies = (of_ear**2).sum(axis=1)
        driven = of_ear[~(energies < _DRIVEN * energies.max())]
        if (measurement or 1) > len(driven):
            raise BadInput(f"there is no measurement {measurement}, as the file holds {len(driven)}")
        ears.append(driven[(measurement or 1) - 1])
    return Sound(np.transpose(ears), rate_hz)


def _front_first(sofa: Any, count: int) -> NDArray[np.intp]:
    """Of responses to a loudspeaker in many places, that from straight ahead is the one to compare."""
    places = sofa.get("SourcePosition")
    if places is None or places.shape != (count, 3):
        return np.arange(count)
    first, second, third = places[()].T
    if places.attrs.get("Type") in ("cartesian", b"cartesian"):
        return np.argsort(np.arctan2(np.hypot(second, third), first), kind="stable")
    return np.argsort(-np.cos(np.radians(first)) * np.cos(np.radians(second)), kind="stable")
