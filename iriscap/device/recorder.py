"""Saves the bursts that the reader takes."""

from collections.abc import Iterator
from os import PathLike

from iriscap.device.imager import Imager
from iriscap.formats.recording import write_recording
from iriscap.values import Burst


def record(imager: Imager, path: str | PathLike[str], count: int) -> list[str]:
    """Exposure and focus adapt between bursts as they do in an attempt."""
    seen = []

    def bursts() -> Iterator[Burst]:
        for _ in range(count):
            look = imager.look()
            imager.adapt(look)
            eyes = len(look.findings.eyes)
            seen.append(f"{eyes} usable eye{'s' * (eyes > 1)}." if eyes else str(look.findings.retry))
            yield look.burst
            del look  # Two bursts of a large sensor do not fit a small board.

    write_recording(path, bursts(), imager.config.rig)
    return seen
