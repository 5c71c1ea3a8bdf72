"""A clock that can also act later, so that blinks and cut-offs run in simulated time too."""

import threading
from collections.abc import Callable
from typing import Protocol

from iriscap.clock import Clock, SystemClock


class Timer(Protocol):
    def cancel(self) -> None: ...


class Timers(Clock, Protocol):
    def call_later(self, seconds: float, action: Callable[[], object]) -> Timer:
        """Run `action` after a delay, even if the caller is blocked by then."""

    def wait(self, event: threading.Event, seconds: float) -> bool:
        """Sleep until the event is set or the time is up, and tell whether it is set."""


class SystemTimers(SystemClock):
    def call_later(self, seconds: float, action: Callable[[], object]) -> Timer:
        timer = threading.Timer(seconds, action)
        timer.daemon = True
        timer.start()
        return timer

    def wait(self, event: threading.Event, seconds: float) -> bool:
        return event.wait(seconds)
