"""The button, the status LED and the buzzer. Nothing here blocks: timers do the waiting."""

import threading
from collections import deque
from enum import Enum

from gpiozero import Button, DigitalOutputDevice, Factory

from iriscap.config import Pins
from iriscap.device.timers import Timer, Timers
from iriscap.errors import Reason

DEBOUNCE_S = 0.02
SHORT, LONG, HELD = 0.06, 0.24, 0.8
"""The lengths of pulses, in seconds."""
GAP_S = 0.06
"""Between the pulses of one signal."""
PAUSE_S = 0.2
"""Between one signal and the next."""


class Signal(Enum):
    """Each value is the signal's pulses, in seconds."""

    NO_EYE = (SHORT,)
    CLOSER = (SHORT, SHORT)
    FURTHER = (LONG,)
    OFF_CENTRE = (SHORT, SHORT, SHORT)
    HOLD_STILL = (SHORT, LONG)
    TOO_BRIGHT = (LONG, SHORT)
    EYE_HIDDEN = (SHORT, LONG, SHORT)
    ENROLLING = (LONG, LONG)
    ACCEPTED = (HELD,)
    DENIED = (LONG, LONG, LONG)
    LOCKED_OUT = (HELD, HELD)
    FAULT = (SHORT,) * 8


_HINTS = {
    Reason.CLOSER: Signal.CLOSER,
    Reason.FURTHER: Signal.FURTHER,
    Reason.OFF_CENTRE: Signal.OFF_CENTRE,
    Reason.OFF_AXIS: Signal.OFF_CENTRE,
    Reason.TOO_BRIGHT: Signal.TOO_BRIGHT,
    Reason.GLARE: Signal.EYE_HIDDEN,
    Reason.EYE_COVERED: Signal.EYE_HIDDEN,
    Reason.OVERLAID: Signal.EYE_HIDDEN,
    Reason.NO_EYE: Signal.NO_EYE,
    Reason.NOT_LIVE: Signal.NO_EYE,  # A forger gets no coaching.
}


def hint_for(reason: Reason) -> Signal:
    return _HINTS.get(reason, Signal.HOLD_STILL)


class PushButton:
    """A level counts once it has lasted `DEBOUNCE_S`. A button that is down at the start is no press."""

    def __init__(self, pin: int, factory: Factory, clock: Timers) -> None:
        self.pressed = threading.Event()
        """Set by each press, and cleared by whoever serves it."""
        self._clock = clock
        self._settling: Timer | None = None
        self._button = Button(pin, pin_factory=factory)
        self.is_down: bool = self._button.is_pressed
        self._button.when_pressed = lambda: self._on_edge(down=True)
        self._button.when_released = lambda: self._on_edge(down=False)

    def close(self) -> None:
        self._button.close()

    def _on_edge(self, down: bool) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = self._clock.call_later(DEBOUNCE_S, lambda: self._settle(down))

    def _settle(self, down: bool) -> None:
        was_down, self.is_down = self.is_down, down
        if down and not was_down:
            self.pressed.set()


class Indicator:
    """Plays signals on the status LED and the buzzer together."""

    def __init__(self, pins: Pins, factory: Factory, clock: Timers) -> None:
        self._outputs = [
            DigitalOutputDevice(pin, pin_factory=factory) for pin in (pins.status_led, pins.buzzer)
        ]
        self._clock = clock
        self._lock = threading.RLock()
        self._steps: deque[tuple[bool, float]] | None = None
        self._hint: Signal | None = None
        self._quiet_from_ns = 0
        self._lit = False
        self.finished = threading.Event()
        """Set while nothing is playing."""
        self.finished.set()

    def hint(self, signal: Signal) -> None:
        """Repeat a signal until told otherwise. The one that is playing ends first, so each can be read."""
        with self._lock:
            self._hint = signal
            if self._steps is None:
                self._play(signal)

    def announce(self, signal: Signal) -> None:
        """Break off whatever is playing, and play this once."""
        with self._lock:
            self.silence()
            self._play(signal)

    def silence(self) -> None:
        with self._lock:
            self._hint = self._steps = None
            self._drive(False)
            self.finished.set()

    def close(self) -> None:
        with self._lock:
            self.silence()
            while self._outputs:
                self._outputs.pop().close()

    def _play(self, signal: Signal) -> None:
        self.finished.clear()
        steps = [step for pulse_s in signal.value for step in ((True, pulse_s), (False, GAP_S))]
        steps[-1] = (False, PAUSE_S)
        if (pause_s := (self._quiet_from_ns - self._clock.now_ns()) / 1e9) > 0:
            steps.insert(0, (False, pause_s))
        self._steps = deque(steps)
        self._advance(self._steps)

    def _advance(self, steps: deque[tuple[bool, float]]) -> None:
        with self._lock:
            if steps is not self._steps:
                return  # Broken off.
            if steps:
                lit, seconds = steps.popleft()
                self._drive(lit)
                self._clock.call_later(seconds, lambda: self._advance(steps))
            elif self._hint:
                self._play(self._hint)
            else:
                self.silence()

    def _drive(self, lit: bool) -> None:
        if self._lit and not lit:
            self._quiet_from_ns = self._clock.now_ns() + round(PAUSE_S * 1e9)
        self._lit = lit
        for output in self._outputs:
            output.value = lit
