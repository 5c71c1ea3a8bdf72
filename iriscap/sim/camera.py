"""A free-running camera that learns the LEDs' state from the mock pins, never from the controller."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from iriscap.clock import Clock
from iriscap.device.camera import Frame, Settings, no_frame
from iriscap.errors import DeviceFault
from iriscap.optics import Rig
from iriscap.sim.faults import Fault
from iriscap.sim.pins import WatchedPin
from iriscap.values import Grey

IR_CUT_TRANSMISSION = 0.03
LENS_ERROR_DIOPTRES = 0.75


@dataclass(frozen=True)
class Delivery:
    """How frames travel from the sensor to the reader."""

    delay_s: float = 0.010
    """From the end of a frame's readout until it can be read."""
    jitter_s: float = 0.003
    """Each frame is later still, by up to this much."""
    stamp_jitter_s: float = 0.0001
    """A time stamp is wrong by up to this much, either way."""
    loss: float = 0.0
    """The share of frames that vanish without a trace."""
    settings_lag: int = 7
    """How many frames pass before new settings arrive."""
    seed: int = 0


@dataclass(frozen=True)
class Parts:
    """How the parts that were fitted differ from what the rig states, each as a factor."""

    right_led: float = 1.0
    """On a typical LED's intensity."""
    left_led: float = 1.0
    efficiency: float = 1.0


@dataclass(frozen=True)
class Shot:
    """What one frame is a picture of."""

    time_ns: int
    right: NDArray[np.float64]
    """For each row, how much of its exposure the right LED lit."""
    left: NDArray[np.float64]
    exposure: float
    """Relative to the rig's nominal one."""
    focus_mm: float | None
    gain: float


Film = Callable[[Shot], Callable[[], Grey]]
"""Called as each frame is delivered. What it returns draws the frame, should anyone want its pixels."""


class SimulatedCamera:
    def __init__(
        self,
        rig: Rig,
        clock: Clock,
        leds: tuple[WatchedPin, WatchedPin],
        film: Film,
        delivery: Delivery,
        faults: set[Fault],
    ) -> None:
        self.film, self.delivery = film, delivery
        self.parts = Parts()
        self.openings = 0
        self._rig, self._clock, self._leds, self._faults = rig, clock, leds, faults
        self._period_ns, self._line_ns = rig.frame_period_us * 1000, round(rig.line_us * 1000)
        self._row_delays_ns = np.arange(rig.height, dtype=np.int64) * self._line_ns
        self._random = random.Random(delivery.seed)
        self._settings: list[tuple[int, Settings]] = []
        """Each with the number of the first frame that has it. Empty while the camera is closed."""
        self._first_ns = self._next = 0
        self._frozen: Callable[[], Grey] | None = None

    def open(self, settings: Settings) -> None:
        if Fault.CAMERA_UNPLUGGED in self._faults:
            raise DeviceFault("none was found", part="camera", fix="check its cable")
        self._faults -= {Fault.CAMERA_STALL, Fault.CAMERA_FROZEN}
        self._first_ns, self._next = self._clock.now_ns() + self._period_ns, 0
        self._settings = [(0, settings)]
        self.openings += 1

    def adjust(self, settings: Settings) -> None:
        if Fault.EXPOSURE_IGNORED in self._faults:
            kept = self._settings[-1][1]
            settings = Settings(kept.exposure_us, kept.gain, settings.dioptres)
        exposing = (self._clock.now_ns() - self._first_ns) // self._period_ns
        self._settings.append((exposing + self.delivery.settings_lag, settings))

    def read(self, timeout_s: float) -> Frame:
        now_ns, delivery = self._clock.now_ns(), self.delivery
        latency_ns = self._rig.height * self._line_ns + round(delivery.delay_s * 1e9)
        # Like picamera2, it holds only the newest finished frame.
        number = max(self._next, (now_ns - self._first_ns - latency_ns) // self._period_ns)
        silent = not self._settings or self._faults & {Fault.CAMERA_STALL, Fault.CAMERA_UNPLUGGED}
        while not silent:
            time_ns = self._first_ns + number * self._period_ns
            wait_s = (time_ns + latency_ns - now_ns) / 1e9 + self._random.uniform(0, delivery.jitter_s)
            if wait_s > timeout_s:
                break
            if not self._lost(number):
                self._clock.sleep(max(wait_s, 0))
                self._next = number + 1
                return self._frame(number, time_ns)
            number += 1
        self._clock.sleep(timeout_s)
        raise no_frame(timeout_s)

    def close(self) -> None:
        self._settings = []

    def _lost(self, number: int) -> bool:
        return self._random.random() < self.delivery.loss or (
            Fault.LOST_FRAMES in self._faults and number % 3 == 0
        )

    def _frame(self, number: int, time_ns: int) -> Frame:
        while len(self._settings) > 1 and self._settings[1][0] <= number:
            del self._settings[0]
        settings = self._settings[0][1]
        exposure = settings.exposure_us * settings.gain / self._rig.nominal_light_us * self.parts.efficiency
        right, left = self._light(number, time_ns, settings)
        pixels = self.film(Shot(time_ns, right, left, exposure, self._focus_mm(settings), settings.gain))
        self._frozen = (self._frozen or cache(pixels)) if Fault.CAMERA_FROZEN in self._faults else None
        error_ns = round(self._random.uniform(-1e9, 1e9) * self.delivery.stamp_jitter_s)
        return Frame(
            self._frozen or pixels,
            time_ns + error_ns,
            self._period_ns,
            self._line_ns,
            settings.exposure_us,
            settings.gain,
        )

    def _light(
        self, number: int, time_ns: int, settings: Settings
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        exposure_ns = settings.exposure_us * 1000
        starts_ns = time_ns - exposure_ns + self._row_delays_ns
        right, left = (pin.history.share_high(starts_ns, exposure_ns) for pin in self._leds)
        if Fault.LEDS_SWAPPED in self._faults:
            right, left = left, right
        for share, dead, stuck in (
            (right, Fault.RIGHT_LED_DEAD, Fault.RIGHT_LED_STUCK),
            (left, Fault.LEFT_LED_DEAD, Fault.LEFT_LED_STUCK),
        ):
            if self._faults & {dead, stuck}:
                share[:] = stuck in self._faults
        passed = IR_CUT_TRANSMISSION if Fault.IR_CUT_FILTER in self._faults else 1.0
        if Fault.LEDS_FLICKER in self._faults:
            passed *= self._random.uniform(0.1, 1)
        if Fault.LEDS_STROBE in self._faults:
            passed *= number % 2
        return right * passed * self.parts.right_led, left * passed * self.parts.left_led

    def _focus_mm(self, settings: Settings) -> float | None:
        if settings.dioptres is None:
            return None
        error = LENS_ERROR_DIOPTRES if Fault.LENS_OFF_SCALE in self._faults else 0
        return 1000 / max(settings.dioptres - error, 0.01)
