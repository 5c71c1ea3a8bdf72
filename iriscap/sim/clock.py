"""A clock that moves only when someone waits on it."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(order=True)
class _Timer:
    due_ns: int
    number: int
    action: Callable[[], object] | None = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class SimulatedClock:
    """Timers run, in order, on the thread that waits. A `paced` clock never runs ahead of the real one."""

    def __init__(self, paced: bool = False) -> None:
        self._paced = paced
        self._now_ns = time.monotonic_ns() if paced else 1_000_000_000
        self._timers: list[_Timer] = []
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def now_ns(self) -> int:
        return self._now_ns

    def sleep(self, seconds: float) -> None:
        self.wait(threading.Event(), seconds)

    def call_later(self, seconds: float, action: Callable[[], object]) -> _Timer:
        with self._lock:
            timer = _Timer(self._now_ns + round(seconds * 1e9), next(self._numbers), action)
            heapq.heappush(self._timers, timer)
        return timer

    def wait(self, event: threading.Event, seconds: float) -> bool:
        until_ns = self._now_ns + round(seconds * 1e9)
        while not event.is_set():
            with self._lock:
                due = self._timers and self._timers[0].due_ns <= until_ns
                timer = heapq.heappop(self._timers) if due else None
            self._advance_to(timer.due_ns if timer else until_ns)
            if timer is None:
                break
            if timer.action:
                timer.action()
        return event.is_set()

    def _advance_to(self, moment_ns: int) -> None:
        if self._paced:
            time.sleep(max(0, moment_ns - time.monotonic_ns()) / 1e9)
        self._now_ns = max(self._now_ns, moment_ns)
