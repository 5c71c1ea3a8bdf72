"""Acquisition: bursts, one after another, until one shows a usable eye or the time is up."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from iriscap.capture import Findings, examine
from iriscap.config import Config
from iriscap.device import exposure, faults
from iriscap.device.bursts import FRAME_TIMEOUT_S, BurstSource, burst_of, take_frames
from iriscap.device.camera import Camera, Frame, Settings, camera_faults
from iriscap.device.illuminator import Illuminator, Light
from iriscap.device.timers import Timers
from iriscap.errors import DeviceFault, Reason, Retry
from iriscap.iris.patterns import pattern_behind
from iriscap.optics import EYE_LEVEL, SKIN_LEVEL
from iriscap.values import Burst, Eye

T = TypeVar("T")

SETTLING_FRAMES = 12
"""More than the seven or so frames that new settings take to pass through libcamera's queues."""
MOST_RETAKES = 15
BURSTS_TO_EXPOSE = 4
SIGHTINGS_OF_A_FAULT = 3
"""Someone who steps in during a burst can make an LED look dead, but not in this many bursts running."""
BURSTS_FOR_A_SWAY = 8
"""Over a second, in which a head moves far enough to show what stays on the same pixels."""
LIVENESS_TRIES = 3
"""One odd burst must not turn a person away, and a forgery must not get a try in every burst."""


@dataclass(frozen=True)
class Capture:
    """A burst, and what was found in it."""

    burst: Burst
    findings: Findings


class Imager:
    """The camera and the LEDs as one instrument, which takes a burst and says what is in it."""

    def __init__(self, camera: Camera, illuminator: Illuminator, clock: Timers, config: Config) -> None:
        self.illuminator, self.clock, self.config = illuminator, clock, config
        self.settings = exposure.resting(config)
        self.when_alive: Callable[[], object] = lambda: None
        """Called whenever the camera has shown that it still delivers."""
        self.blackout = faults.Blackout(config.rig, config.pins)
        self._camera = camera
        self._rows = config.rig.lit_rows

    def reopen(self) -> None:
        self.settings = exposure.resting(self.config)
        with camera_faults("opening"):
            self._camera.close()
            self._camera.open(self.settings)
        self.frame()

    def close(self) -> None:
        with suppress(Exception):  # Nothing more can be done for a camera that fails as it closes.
            self._camera.close()

    def frame(self) -> Frame:
        """One frame, with the LEDs off."""
        with camera_faults("reading"):
            frame = self._camera.read(FRAME_TIMEOUT_S)
        self.when_alive()
        return frame

    def adjust(self, settings: Settings) -> None:
        if settings != self.settings:
            with camera_faults("adjusting"):
                self._camera.adjust(settings)
            self.settings = settings

    def adapt(self, capture: Capture) -> None:
        """Follow the eye: set the exposure, the focus and the rows to light for the next burst."""
        self._rows = _rows_to_light(capture.findings)
        self.adjust(exposure.following(self.settings, capture.burst, capture.findings, self.config))

    def rest(self) -> None:
        self._rows = self.config.rig.lit_rows
        self.adjust(exposure.resting(self.config))

    def settle(self) -> Frame:
        """Wait until new settings have surely arrived, and give the frame that has them."""
        for _ in range(SETTLING_FRAMES):
            frame = self.frame()
        return frame

    def try_capture(self, interrupted: Callable[[], bool] = lambda: False) -> Capture | None:
        """One try at a burst, once the LEDs have had the rest that they need."""
        camera, illuminator, rig = self._camera, self.illuminator, self.config.rig
        self.clock.sleep(illuminator.rest_s())
        if isinstance(camera, BurstSource):
            with illuminator.lit(Light.OFF):
                burst = camera.take_burst(illuminator)
        else:
            frames = take_frames(camera, illuminator, self.clock, self._rows, interrupted)
            burst = burst_of(frames) if frames else None
        self.when_alive()
        return Capture(burst, examine(burst, rig)) if burst else None

    def capture(self) -> Capture:
        """A whole burst, taken again if frames are lost."""
        for _ in range(MOST_RETAKES):
            if capture := self.try_capture():
                return capture
        measured = f"{MOST_RETAKES} bursts in a row had lost or mixed frames"
        raise DeviceFault(measured, part="camera", fix="run `iriscap doctor`")

    def fault_in(self, capture: Capture) -> DeviceFault | None:
        """What is wrong with the hardware, going by this one burst."""
        rig, pins = self.config.rig, self.config.pins
        levels = faults.Levels.of(capture.burst, rig)
        return (
            faults.frozen(capture.burst, rig)
            or faults.flickering(capture.burst, rig)
            or faults.not_switching("right", levels, pins)
            or faults.not_switching("left", levels, pins)
            or faults.in_wrong_order(capture.findings, pins)
            or faults.marked(capture.findings)
        )


class Acquisition:
    """The time that one press or one enrolment has for getting usable eyes."""

    def __init__(
        self, imager: Imager, seconds: float, on_retry: Callable[[Retry], object], quiet_s: float = 0
    ) -> None:
        """`on_retry` hears of each refusal once `quiet_s` have passed."""
        self._imager = imager
        self._on_retry = on_retry
        self._deadline_ns = imager.clock.now_ns() + round(seconds * 1e9)
        self._quiet_until_ns = imager.clock.now_ns() + round(quiet_s * 1e9)
        self._counts: Counter[Reason] = Counter()
        self._latest: dict[Reason, Retry] = {}
        self._filmed: deque[Eye] = deque(maxlen=BURSTS_FOR_A_SWAY)
        self._faults: list[DeviceFault] = []
        imager.blackout.begin()

    @property
    def expired(self) -> bool:
        return self._imager.clock.now_ns() >= self._deadline_ns

    def acquire(self, encode: Callable[[list[Eye]], T]) -> T:
        """What `encode` gives for the eyes of the next good burst. It refuses them by raising `Retry`."""
        while True:
            try:
                return encode(self._well_exposed())
            except Retry as refusal:
                retry = refusal.with_traceback(None)  # Or it would keep the burst's frames alive.
            self._counts[retry.reason] += 1
            self._latest[retry.reason] = retry
            if self.expired or self._counts[Reason.NOT_LIVE] >= LIVENESS_TRIES:
                if len(self._faults) >= self._counts.total():  # One that comes and goes, as flicker does.
                    raise self._faults[-1]
                ending = self._most_telling()
                self._imager.blackout.check(ending)
                raise ending
            if self._imager.clock.now_ns() >= self._quiet_until_ns:
                self._on_retry(retry)

    def check_camera(self) -> None:
        """Raise DeviceFault if the eyes so far show a fixed pattern, which stored samples would keep."""
        tone = self._imager.config.rig.tone
        # It is measured mostly on skin, where the tone curve shows less of it than on an iris.
        limit = round(faults.HARMFUL_PATTERN * tone.slope(SKIN_LEVEL) / tone.slope(EYE_LEVEL), 1)
        tries = 0
        # The face's own detail can line up by chance, but not as one burst after another is added.
        while fault := faults.pattern_fault(pattern_behind(self._filmed), limit):
            if (tries := tries + 1) > BURSTS_FOR_A_SWAY:
                raise fault
            self._without_fault()

    def _well_exposed(self) -> list[Eye]:
        """The eyes of the next burst, or of a later one if they are too badly exposed to be judged."""
        for _ in range(BURSTS_TO_EXPOSE):
            capture = self._without_fault()
            eyes, retry = capture.findings.eyes, capture.findings.retry
            badly_exposed = eyes and exposure.far_from(self._imager.settings, capture.burst)
            del capture  # A large sensor's burst takes 60 MB, so only one is held at a time.
            if not badly_exposed:
                break
        if retry:
            raise retry
        return eyes

    def _without_fault(self) -> Capture:
        """Broken hardware is a fault, never a refusal of the person."""
        imager, sightings = self._imager, 0
        while fault := imager.fault_in(capture := imager.capture()):
            self._faults.append(fault)
            if (sightings := sightings + 1) == SIGHTINGS_OF_A_FAULT:
                raise fault
        imager.blackout.note(capture.burst, capture.findings)
        imager.adapt(capture)
        self._filmed.extend(faults.as_filmed(capture.findings))
        return capture

    def _most_telling(self) -> Retry:
        """A failed liveness check, or else the commonest refusal while someone was in view."""

        def weight(reason: Reason) -> tuple[bool, bool, int]:
            return reason is Reason.NOT_LIVE, reason is not Reason.NO_EYE, self._counts[reason]

        return self._latest[max(self._latest, key=weight)]


def _rows_to_light(last: Findings) -> tuple[int, int]:
    """Before a slow rolling shutter the whole frame costs two more frames, so it waits until it is needed."""
    top, bottom = rows = last.rig.lit_rows
    within = [top <= each.centre[1] < bottom for each in last.sightings]
    return rows if within and all(within) else (0, last.rig.height)
