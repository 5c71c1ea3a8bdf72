"""Takes one burst: switches the LEDs between frames, and labels each frame by its time stamp."""

from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from iriscap.device.camera import Camera, Frame
from iriscap.device.guard import Guard
from iriscap.device.lights import Light
from iriscap.device.timers import Timers
from iriscap.values import BURST_LIGHTS, Burst

SEQUENCE = tuple(Light.RIGHT if right else Light.LEFT if left else Light.OFF for right, left in BURST_LIGHTS)

FRAME_TIMEOUT_S = 1.0

MARGIN_NS = 1_000_000
"""How far a time stamp may be wrong. A frame with a switch this close to it counts as mixed."""

JITTER_NS = 500_000
"""How much later than predicted the next frame may be stamped, without spoiling the burst."""

MOST_FRAMES = 16
"""A burst that has not come together in this many frames never will."""


def label(frame: Frame, rows: tuple[int, int], guard: Guard) -> Light | None:
    """Which light these rows saw, or None for a mixed frame."""
    start_ns, end_ns = frame.exposed_ns(rows)
    return guard.light_during(start_ns - MARGIN_NS, end_ns + MARGIN_NS)


def lost_between(earlier: Frame, later: Frame) -> int:
    return round((later.timestamp_ns - earlier.timestamp_ns) / later.period_ns) - 1


def take_burst(
    camera: Camera,
    guard: Guard,
    clock: Timers,
    rows: tuple[int, int],
    interrupted: Callable[[], bool] = lambda: False,
    thin: Callable[[int, Frame], Frame] = lambda _, frame: frame,
) -> Burst | None:
    """Five frames with the right lights, or None if one was lost or the exposure changed among them."""
    kept: list[Frame] = []
    previous = None
    with guard.lit(SEQUENCE[0]):
        for _ in range(MOST_FRAMES):
            frame = camera.read(FRAME_TIMEOUT_S)
            if interrupted() or (kept and previous and not _follows(previous, frame)):
                return None
            previous = replace(frame, pixels=_gone)
            if wanted := label(frame, rows, guard) is SEQUENCE[len(kept)]:
                kept.append(frame)
            elif guard.light is not SEQUENCE[len(kept)]:
                return None  # The light has moved on without the frame that it was meant for.
            if len(kept) == len(SEQUENCE):
                break
            _switch_after_next(frame, len(kept), guard, clock, rows)
            if wanted:  # Only now, since a copy must not delay the switch.
                kept[-1] = thin(len(kept) - 1, frame)
            del frame  # Or its pixels would stay while the next are read.
        else:
            return None
    images = tuple(frame.pixels() for frame in kept)
    return Burst(images, tuple(frame.timestamp_ns for frame in kept), kept[0].exposure_us, kept[0].gain)


def _gone() -> NoReturn:
    raise AssertionError("only the timing of this frame was kept")


def _follows(previous: Frame, frame: Frame) -> bool:
    same_exposure = (frame.exposure_us, frame.gain) == (previous.exposure_us, previous.gain)
    return same_exposure and lost_between(previous, frame) == 0


def _switch_after_next(frame: Frame, index: int, guard: Guard, clock: Timers, rows: tuple[int, int]) -> None:
    """If the next frame is the last that this light must serve, switch as soon as it is exposed.

    Waiting for its delivery instead would spoil the frame after it.
    """
    light, following = (*SEQUENCE, Light.OFF)[index : index + 2]
    start_ns, end_ns = (moment + frame.period_ns for moment in frame.exposed_ns(rows))
    slack_ns = MARGIN_NS + JITTER_NS
    if following is not light and guard.light_during(start_ns - MARGIN_NS, end_ns + slack_ns) is light:
        clock.sleep(max(0, end_ns + slack_ns - clock.now_ns()) / 1e9)
        guard.set(following)
