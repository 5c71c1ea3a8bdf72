"""The camera and the LEDs as one instrument, which takes a burst and says what is in it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from iriscap.capture import Findings, examine
from iriscap.config import Config
from iriscap.device import exposure, wiring
from iriscap.device.camera import Camera, Frame, Settings
from iriscap.device.guard import Guard
from iriscap.device.sequencer import FRAME_TIMEOUT_S, take_burst
from iriscap.device.thinning import thinned
from iriscap.device.timers import Timers
from iriscap.errors import DeviceFault
from iriscap.values import Burst

SETTLING_FRAMES = 12
MOST_RETAKES = 15
BURSTS_TO_EXPOSE = 4
SIGHTINGS_OF_A_FAULT = 3
"""Someone who steps in during a burst can make an LED look dead, but not in this many bursts running."""


@dataclass(frozen=True)
class Look:
    burst: Burst
    findings: Findings


class Imager:
    def __init__(self, camera: Camera, guard: Guard, clock: Timers, config: Config) -> None:
        self.guard, self.clock, self.config = guard, clock, config
        self.settings = exposure.resting(config)
        self.when_alive: Callable[[], object] = lambda: None
        """Called whenever the camera has shown that it still delivers."""
        self.blackout = wiring.Blackout(config.rig, config.pins)
        self._camera = camera

    def reopen(self) -> None:
        self._camera.close()
        self.settings = exposure.resting(self.config)
        self._camera.open(self.settings)
        self.frame()

    def close(self) -> None:
        with suppress(DeviceFault):  # Nothing more can be done for a camera that hangs as it closes.
            self._camera.close()

    def frame(self) -> Frame:
        """One frame, with the LEDs off."""
        frame = self._camera.read(FRAME_TIMEOUT_S)
        self.when_alive()
        return frame

    def adjust(self, settings: Settings) -> None:
        if settings != self.settings:
            self._camera.adjust(settings)
            self.settings = settings

    def settle(self) -> Frame:
        """Wait until new settings have surely arrived, and give the frame that has them."""
        for _ in range(SETTLING_FRAMES):
            frame = self.frame()
        return frame

    def rest(self) -> None:
        self.adjust(exposure.resting(self.config))

    def glance(self, interrupted: Callable[[], bool] = lambda: False) -> Look | None:
        """One try at a burst, once the LEDs have had the rest that they need."""
        self.clock.sleep(self.guard.rest_s())
        rig = self.config.rig
        burst = take_burst(
            self._camera, self.guard, self.clock, rig.lit_rows, interrupted, partial(thinned, rig)
        )
        self.when_alive()
        return Look(burst, examine(burst.frames, rig)) if burst else None

    def look(self) -> Look:
        """A whole burst, taken again if frames are lost."""
        for _ in range(MOST_RETAKES):
            if look := self.glance():
                return look
        raise DeviceFault(
            f"camera: {MOST_RETAKES} bursts in a row had lost or mixed frames; run `iriscap doctor`"
        )

    def adapt(self, look: Look) -> None:
        """Set exposure and focus for the next burst."""
        self.adjust(exposure.following(self.settings, look.burst, look.findings, self.config))

    def find(self) -> Findings:
        """What the next burst shows, or a later one if its eyes are too badly exposed to be judged."""
        for _ in range(BURSTS_TO_EXPOSE - 1):
            look = self._sound_look()
            if not (look.findings.eyes and exposure.far_from(self.settings, look.burst)):
                return look.findings
            del look  # Two bursts of a large sensor do not fit a small board.
        return self._sound_look().findings

    def _sound_look(self) -> Look:
        """A broken LED is a fault, never a refusal of the person."""
        for _ in range(SIGHTINGS_OF_A_FAULT):
            look = self.look()
            fault = wiring.fault_in(look.burst, look.findings, self.config.rig, self.config.pins)
            if fault is None:
                self.blackout.note(look.burst, look.findings)
                self.adapt(look)
                return look
            del look
        raise DeviceFault(str(fault))
