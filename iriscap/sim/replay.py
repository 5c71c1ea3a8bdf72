"""A camera that plays recorded bursts back, so that a fault seen in the field becomes a test."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from iriscap.device.camera import Camera, Frame, Settings
from iriscap.values import Burst, Grey


class ReplayCamera:
    """Each burst that the reader takes is the next recorded one, round and round.

    A recording holds only the frames that were kept, so `pacer` supplies the stream in which they lie.
    """

    def __init__(self, bursts: Sequence[Burst], pacer: Camera) -> None:
        self._pacer = pacer
        self._reel = cycle([(burst, frame) for burst in bursts for frame in burst.frames])
        self._burst, self._frame = next(self._reel)

    def open(self, settings: Settings) -> None:
        self._pacer.open(settings)

    def adjust(self, settings: Settings) -> None:
        """What was recorded cannot be exposed or focused anew."""

    def read(self, timeout_s: float) -> Frame:
        frame, burst = self._pacer.read(timeout_s), self._burst
        return replace(frame, pixels=self._next_pixels, exposure_us=burst.exposure_us, gain=burst.gain)

    def close(self) -> None:
        self._pacer.close()

    def _next_pixels(self) -> Grey:
        """The reader asks for pixels once each, in order, and only when it has a whole burst."""
        frame = self._frame
        self._burst, self._frame = next(self._reel)
        return frame
