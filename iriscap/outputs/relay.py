"""A relay that is pulled for a moment, to release a strike."""

import atexit
import threading

from gpiozero import Factory, OutputDevice

from iriscap.config import RelayOptions
from iriscap.device.board import gpio_faults
from iriscap.device.timers import Timers
from iriscap.errors import DeviceFault
from iriscap.outputs.output import Event, Output, is_grant


class Relay(Output):
    """It starts released. A grant during a pulse starts the pulse's time afresh, and a fault ends it."""

    name = "relay"

    def __init__(self, options: RelayOptions, factory: Factory, clock: Timers) -> None:
        self._pulse_s, self._clock = options.pulse_s, clock
        self._lock = threading.RLock()
        self._pulses = 0
        with gpio_faults():
            self._coil = OutputDevice(
                options.pin, active_high=options.active_high, initial_value=False, pin_factory=factory
            )
        atexit.register(self.close)  # The timer dies with the program, and the pin would keep its level.

    def tell(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, DeviceFault):
                self._drive(False)
            elif is_grant(event):
                self._pulses = pulse = self._pulses + 1
                # The timer comes first, so that the coil is never pulled without one.
                self._clock.call_later(self._pulse_s, lambda: self._end(pulse))
                self._drive(True)

    def close(self) -> None:
        with self._lock:
            self._drive(False)
            self._coil.close()
        atexit.unregister(self.close)

    def _end(self, pulse: int) -> None:
        with self._lock:
            if pulse == self._pulses:
                self._drive(False)

    def _drive(self, pulled: bool) -> None:
        if not self._coil.closed:
            self._coil.value = pulled
