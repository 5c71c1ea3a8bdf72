"""Takes one burst from a free-running camera: switches the LEDs, and labels each frame by its time stamp."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from iriscap.device.camera import Camera, Frame
from iriscap.device.illuminator import Illuminator, Light
from iriscap.device.timers import Timers
from iriscap.values import BURST_LIGHTS, Burst

SEQUENCE = tuple(Light.RIGHT if right else Light.LEFT if left else Light.OFF for right, left in BURST_LIGHTS)
"""The light for each frame of a burst."""

FRAME_TIMEOUT_S = 1.0

MARGIN_NS = 1_000_000
"""How far a time stamp may be wrong. A frame with a switch this close to it counts as mixed."""

JITTER_NS = 500_000
"""How much later than predicted the next frame may be stamped, without spoiling the burst."""

MOST_FRAMES = 16
"""A burst that has not come together in this many frames never will."""


@runtime_checkable
class BurstSource(Camera, Protocol):
    """A camera that takes whole bursts by itself, such as one that is triggered for each frame."""

    def take_burst(self, illuminator: Illuminator) -> Burst | None:
        """Five frames lit as `SEQUENCE` says, by way of `illuminator.set`, or None if one was lost."""


def label(frame: Frame, rows: tuple[int, int], illuminator: Illuminator) -> Light | None:
    """Which light these rows saw, or None for a mixed frame."""
    start_ns, end_ns = frame.exposed_ns(rows)
    return illuminator.light_during(start_ns - MARGIN_NS, end_ns + MARGIN_NS)


def lost_between(earlier: Frame, later: Frame) -> int:
    return round((later.timestamp_ns - earlier.timestamp_ns) / later.period_ns) - 1


def take_frames(
    camera: Camera,
    illuminator: Illuminator,
    clock: Timers,
    rows: tuple[int, int],
    interrupted: Callable[[], bool] = lambda: False,
) -> list[Frame] | None:
    """Five frames with the right lights, or None if one was lost or the exposure changed among them."""
    kept: list[Frame] = []
    previous = None
    with illuminator.lit(SEQUENCE[0]):
        for _ in range(MOST_FRAMES):
            frame = camera.read(FRAME_TIMEOUT_S)
            if interrupted() or (kept and previous and not _follows(previous, frame)):
                return None
            previous = frame
            if label(frame, rows, illuminator) is SEQUENCE[len(kept)]:
                kept.append(frame)
            elif illuminator.light is not SEQUENCE[len(kept)]:
                return None  # The light has moved on without the frame that it was meant for.
            if len(kept) == len(SEQUENCE):
                return kept
            _switch_after_next(frame, len(kept), illuminator, clock, rows)
    return None


def burst_of(frames: list[Frame]) -> Burst:
    images = tuple(frame.pixels() for frame in frames)
    return Burst(images, tuple(frame.timestamp_ns for frame in frames), frames[0].exposure_us, frames[0].gain)


def _follows(previous: Frame, frame: Frame) -> bool:
    same_exposure = (frame.exposure_us, frame.gain) == (previous.exposure_us, previous.gain)
    return same_exposure and lost_between(previous, frame) == 0


def _switch_after_next(
    frame: Frame, index: int, illuminator: Illuminator, clock: Timers, rows: tuple[int, int]
) -> None:
    """If the next frame is the last that this light must serve, switch as soon as it is exposed.

    Waiting for its delivery instead would spoil the frame after it.
    """
    light, following = (*SEQUENCE, Light.OFF)[index : index + 2]
    start_ns, end_ns = (moment + frame.period_ns for moment in frame.exposed_ns(rows))
    slack_ns = MARGIN_NS + JITTER_NS
    if following is not light and illuminator.light_during(start_ns - MARGIN_NS, end_ns + slack_ns) is light:
        clock.sleep(max(0, end_ns + slack_ns - clock.now_ns()) / 1e9)
        illuminator.set(following)
