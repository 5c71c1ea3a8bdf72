"""gpiozero's mock pins, with their history on the simulated clock."""

from collections import deque
from typing import NamedTuple

import numpy as np
from gpiozero.pins.mock import MockFactory, MockPin
from numpy.typing import NDArray

from iriscap.clock import Clock
from iriscap.device.panel import GAP_S, PAUSE_S, Signal

REMEMBERED_EDGES = 4096
"""A bound for each pin, so that a simulated service can run for ever."""


class Edge(NamedTuple):
    time_ns: int
    high: bool


class Pulse(NamedTuple):
    """A time for which a pin was high."""

    start_ns: int
    end_ns: int

    @property
    def seconds(self) -> float:
        """How long it lasted."""
        return (self.end_ns - self.start_ns) / 1e9


class History:
    """What one pin has done."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._edges: deque[Edge] = deque(maxlen=REMEMBERED_EDGES)

    @property
    def high(self) -> bool:
        return bool(self._edges) and self._edges[-1].high

    def note(self, high: bool) -> None:
        if high != self.high:
            self._edges.append(Edge(self._clock.now_ns(), high))

    def pulses(self, since_ns: int = 0) -> list[Pulse]:
        """Each spell at the high level that ends after `since_ns`. One that goes on is cut off at now."""
        pulses, end_ns = [], self._clock.now_ns()
        for edge in reversed(self._edges.copy()):
            if end_ns <= since_ns:
                break
            if edge.high:
                pulses.append(Pulse(edge.time_ns, end_ns))
            end_ns = edge.time_ns
        return pulses[::-1]

    def share_high(self, starts_ns: NDArray[np.int64], length_ns: int) -> NDArray[np.float64]:
        """For each of these spans, earliest first, how much of it the pin was high."""
        high_ns = np.zeros(len(starts_ns))
        for pulse in self.pulses(int(starts_ns[0])):
            overlap = np.minimum(starts_ns + length_ns, pulse.end_ns) - np.maximum(starts_ns, pulse.start_ns)
            high_ns += np.maximum(overlap, 0)
        return high_ns / length_ns

    def signals(self, since_ns: int = 0) -> list[Signal]:
        """The signals that this pin has played to their end, read from its pulses alone."""
        pulses = self.pulses(since_ns)
        followers = [*(pulse.start_ns for pulse in pulses[1:]), self._clock.now_ns()]
        signals, lengths = [], []
        for pulse, next_ns in zip(pulses, followers, strict=False):
            lengths.append(pulse.seconds)
            if (next_ns - pulse.end_ns) / 1e9 > (GAP_S + PAUSE_S) / 2:
                signals.append(_signal_with(lengths))
                lengths = []
        return [signal for signal in signals if signal]


class WatchedPin(MockPin):  # type: ignore[misc]
    def __init__(self, factory: "WatchedFactory", info: object) -> None:
        self.history = History(factory.clock)
        super().__init__(factory, info)

    def _change_state(self, value: bool) -> bool:
        changed: bool = super()._change_state(value)
        self.history.note(bool(value))
        self.clear_states()  # gpiozero's own history is on the real clock, and has no bound.
        return changed


class WatchedFactory(MockFactory):  # type: ignore[misc]
    def __init__(self, clock: Clock) -> None:
        super().__init__(pin_class=WatchedPin)
        self.clock = clock


def _signal_with(lengths_s: list[float]) -> Signal | None:
    for signal in Signal:
        if len(signal.value) == len(lengths_s) and np.allclose(lengths_s, signal.value, atol=GAP_S / 3):
            return signal
    return None
