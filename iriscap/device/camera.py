"""What the reader asks of a camera. Implement `Camera` to plug in other hardware."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from iriscap.errors import DeviceFault
from iriscap.values import Grey


@dataclass(frozen=True)
class Settings:
    """What the reader asks of a camera for the frames to come."""

    exposure_us: int
    gain: float = 1.0
    dioptres: float | None = None
    """Where a motorised lens should stand: 1 / metres, on the lens's own scale."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame, with the settings that the sensor reports for it, whatever was asked."""

    pixels: Callable[[], Grey] = field(repr=False)
    """Called only for the frames that are kept, so a simulator need not draw the others."""
    timestamp_ns: int
    """On the monotonic clock: the end of the first row's exposure."""
    period_ns: int
    line_ns: int
    """How much later each row is exposed than the row above it: 0 for a global shutter."""
    exposure_us: int
    gain: float

    def exposed_ns(self, rows: tuple[int, int]) -> tuple[int, int]:
        """When the first of these rows began to gather light, and when the last one stopped."""
        top, bottom = rows
        start = self.timestamp_ns + top * self.line_ns - self.exposure_us * 1000
        return start, self.timestamp_ns + bottom * self.line_ns


class Camera(Protocol):
    """A free-running camera. Every failure is a `DeviceFault`, and no call blocks for ever."""

    def open(self, settings: Settings) -> None:
        """Start the stream. A closed camera can be opened again."""

    def adjust(self, settings: Settings) -> None:
        """Ask for other settings, which may take many frames to arrive."""

    def read(self, timeout_s: float) -> Frame:
        """The oldest frame that the camera still holds, or else the next."""

    def close(self) -> None:
        """Stop the stream. This is also called on a camera that is not open."""


@contextmanager
def camera_faults(doing: str) -> Iterator[None]:
    """Turn whatever a driver raises into a `DeviceFault`."""
    try:
        yield
    except DeviceFault:
        raise
    except Exception as error:
        raise DeviceFault(f"{doing} failed: {error}", part="camera") from error


def no_frame(timeout_s: float) -> DeviceFault:
    return DeviceFault(f"no frame came for {timeout_s:g} s", part="camera", fix="check its cable")
