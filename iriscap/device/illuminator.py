"""The two infrared LEDs, and the one way to them, which limits their on-time and logs every switch."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from gpiozero import DigitalOutputDevice, Factory

from iriscap.config import LightLimits
from iriscap.device.timers import Timer, Timers
from iriscap.errors import DeviceFault

RESERVE_S = 4.0
"""On-time that may be spent ahead of the duty limit, so that one whole attempt needs no rest."""
SWITCHES_KEPT = 32
"""Far more than lie between a frame's exposure and its delivery: a burst makes four."""


class Light(Enum):
    """Which LED is on. "Right" is the one whose glint lies further right in the image."""

    OFF = "off"
    RIGHT = "right"
    LEFT = "left"


class Lights(Protocol):
    """Implement this to drive the LEDs other than by two GPIO pins."""

    def set(self, light: Light) -> None:
        """Switch, and return once the LEDs have followed."""

    def close(self) -> None:
        """Let go of the hardware. Both LEDs are off by then."""


class GpioLights:
    def __init__(self, right_pin: int, left_pin: int, factory: Factory) -> None:
        self._leds = {
            Light.RIGHT: DigitalOutputDevice(right_pin, pin_factory=factory),
            Light.LEFT: DigitalOutputDevice(left_pin, pin_factory=factory),
        }

    def set(self, light: Light) -> None:
        # Off before on, so that the two never shine together.
        for other in self._leds.keys() - {light}:
            self._leds[other].off()
        if light is not Light.OFF:
            self._leds[light].on()

    def close(self) -> None:
        for led in self._leds.values():
            led.close()


@dataclass(frozen=True)
class Switch:
    """The LEDs changed to `light` at some moment between these two."""

    before_ns: int
    after_ns: int
    light: Light


class Illuminator:
    """In any span of T seconds the LEDs are on for at most `RESERVE_S + max_duty * T`."""

    def __init__(self, lights: Lights, clock: Timers, limits: LightLimits) -> None:
        self._lights, self._clock, self._limits = lights, clock, limits
        self._lock = threading.RLock()
        self._cut_off: Timer | None = None
        self._closed = False
        self._credit_s = RESERVE_S
        lights.set(Light.OFF)
        self._switches = deque([Switch(clock.now_ns(), clock.now_ns(), Light.OFF)], maxlen=SWITCHES_KEPT)

    @property
    def light(self) -> Light:
        """Which LED is on now."""
        return self._switches[-1].light

    def credit_s(self) -> float:
        """How much of the reserve is left."""
        with self._lock:
            elapsed_s = (self._clock.now_ns() - self._switches[-1].after_ns) / 1e9
            rate = self._limits.max_duty - (self.light is not Light.OFF)
            return min(RESERVE_S, self._credit_s + rate * elapsed_s)

    def rest_s(self) -> float:
        """How long the LEDs must stay off before both may have their longest turn."""
        return max(0.0, 2 * self._limits.max_on_s - self.credit_s()) / self._limits.max_duty

    @contextmanager
    def lit(self, light: Light) -> Iterator[None]:
        """Start with this light. However the block ends, the LEDs go off."""
        try:
            self.set(light)
            yield
        finally:
            self.set(Light.OFF)

    def set(self, light: Light) -> None:
        """Switch an LED on, or both off. Raises `DeviceFault` if the LEDs need a rest first."""
        with self._lock:
            if light is not Light.OFF and self._closed:
                raise DeviceFault("they have been shut down", part="LEDs")
            if self._closed or (light is self.light and light is not Light.OFF):
                return
            if light is not Light.OFF and self.credit_s() < self._limits.max_on_s:
                raise DeviceFault(f"their duty of {self._limits.max_duty:.0%} is used up", part="LEDs")
            before_ns = self._clock.now_ns()
            self._lights.set(light)
            if light is not self.light:
                self._log(Switch(before_ns, self._clock.now_ns(), light))

    def light_during(self, start_ns: int, end_ns: int) -> Light | None:
        """The one light that shone all through a span, or None if it changed or is not known.

        For a span that has yet to end, this is what will hold if nothing is switched.
        """
        with self._lock:
            for switch in reversed(self._switches):
                if switch.before_ns <= end_ns:
                    return switch.light if switch.after_ns <= start_ns else None
            return None

    def close(self) -> None:
        """Switch off for good. Any thread may call this, in the middle of a burst too."""
        with self._lock:
            if not self._closed:
                self.set(Light.OFF)
                self._closed = True
                self._lights.close()

    def _log(self, switch: Switch) -> None:
        self._credit_s = self.credit_s()
        self._switches.append(switch)
        if self._cut_off:
            self._cut_off.cancel()
        if switch.light is not Light.OFF:
            self._cut_off = self._clock.call_later(self._limits.max_on_s, lambda: self._cut(switch))

    def _cut(self, switch: Switch) -> None:
        with self._lock:
            if self._switches[-1] is switch:
                self.set(Light.OFF)
