"""One burst as every stage sees it: its frames, when they were taken, and the rig that took them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from iriscap.capture.frames import DARK, RIGHT, Frames, band_sample, check_frames
from iriscap.capture.limits import Limits, limits_of
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import BadInput
from iriscap.optics import SKIN_LEVEL, Rig
from iriscap.values import Burst, Grey


@dataclass(frozen=True, eq=False)
class Footage:
    frames: Frames
    rig: Rig
    limits: Limits
    times_s: list[float]
    """Of each frame, from the second. A camera may have to skip a frame at each switch of the LEDs."""
    exposure_s: float
    light_us: float | None
    """The exposure time, times the gain, if that is known."""
    watch: Stopwatch = field(default_factory=Stopwatch)

    @staticmethod
    def of(burst: Burst | Iterable[Grey], rig: Rig) -> "Footage":
        """Bare frames are taken to follow one another, at the rig's exposure time."""
        frames = check_frames(burst, rig)
        stamps_ns: tuple[int, ...] = (0,) * len(frames)
        exposure_us, light_us = rig.exposure_us, None
        if isinstance(burst, Burst):
            stamps_ns, exposure_us, light_us = (
                burst.timestamps_ns,
                burst.exposure_us,
                burst.exposure_us * burst.gain,
            )
            if not light_us > 0:
                raise BadInput("a burst's exposure_us and gain must be above 0")
        if len(stamps_ns) != len(frames):
            raise BadInput(f"a burst needs five time stamps, not {len(stamps_ns)}")
        period_s = rig.frame_period_us / 1e6
        gaps = (max(round((later - earlier) / 1e9 / period_s), 1) for earlier, later in pairwise(stamps_ns))
        numbers = list(accumulate(gaps, initial=0))
        times_s = [(number - numbers[RIGHT]) * period_s for number in numbers]
        return Footage(frames, rig, limits_of(rig), times_s, exposure_us / 1e6, light_us)

    @cached_property
    def distance_by_light_mm(self) -> float:
        """How far away a face would be that sends back this much of an LED's light. Infinite if unknown.

        Skin and sensors differ, so it is rough. But it needs no glints, and no eye in the frame.
        """
        rig = self.rig
        lit, dark = (rig.tone.mean_light(band_sample(self.frames[index], rig)) for index in (RIGHT, DARK))
        if self.light_us is None or lit <= dark:
            return math.inf
        at_ideal = rig.tone.to_light(SKIN_LEVEL) * self.light_us / rig.nominal_light_us
        return rig.ideal_distance_mm * math.sqrt(at_ideal / (lit - dark))
