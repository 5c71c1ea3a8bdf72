"""Test an application on a whole simulated reader.

With `pytest_plugins = ["iriscap.testing"]` in a conftest.py, each test can ask for the `bench` fixture.
"""

import sys
from collections.abc import Iterator
from typing import Any, Self

from iriscap.access import Decision, Enrolled
from iriscap.config import Config
from iriscap.device import Signal
from iriscap.device.panel import DEBOUNCE_S
from iriscap.errors import BadInput, DeviceFault
from iriscap.reader import Reader
from iriscap.sim import Person, Print, Scene, Screen, Subject
from iriscap.sim.camera import Delivery, Parts
from iriscap.sim.faults import Fault
from iriscap.sim.pins import History, Pulse
from iriscap.sim.visitor import Visitor

__all__ = ["Bench", "Delivery", "Fault", "Parts", "Person", "Print", "Pulse", "Scene", "Screen", "Signal"]

CALLBACK_TIMEOUT_S = 10.0


class Bench:
    """A simulated reader that runs only while the test presses its button or advances its clock."""

    def __init__(self, reader: Reader | None = None) -> None:
        self.reader = reader or Reader.simulated()
        if self.reader.simulator is None:
            raise BadInput("a Bench needs a reader from Reader.simulated or Reader.replaying")
        self.simulator = self.reader.simulator
        self.clock = self.simulator.clock
        self.present, self.inject, self.repair = (
            self.simulator.present,
            self.simulator.inject,
            self.simulator.repair,
        )
        self.answered_in_s: float | None = None
        """The simulated time from the last press to its answer."""
        self.forget_history()

    @classmethod
    def of(cls, *, delivery: Delivery | None = None, **settings: Any) -> Self:
        """A bench with other settings, such as `rig="gs16"` or `access={"owner": "visitor-1"}`."""
        return cls(Reader.simulated(Config(**settings), delivery=delivery))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.reader.close()

    def enrol(self, name: str, subject: Subject | Scene, **conditions: Any) -> Enrolled:
        """Enrol someone, who then stays before the reader."""
        self.present(subject, **conditions)
        enrolled = self.reader.enrol(name)
        self.advance(1.1)  # Until the panel is quiet.
        return enrolled

    def press(self, hold_s: float = 0.15, *, follow_signals: bool = False) -> Decision | None:
        """Press the button, and run until the reader has answered and its callbacks have returned.

        Gives None for a press that does not count, and raises the DeviceFault that spoils one. With
        `follow_signals`, whoever stands there moves as the buzzer says.
        """
        self.forget_history()
        clock, visitor = self.clock, Visitor(self.simulator) if follow_signals else None
        self.simulator.press(hold_s)
        released_ns = clock.now_ns() + round((hold_s + 3 * DEBOUNCE_S) * 1e9)
        clock.wait(self.reader.controller.button.pressed, 3 * DEBOUNCE_S)
        event = self.reader.step() if self.reader.controller.button.pressed.is_set() else None
        self.answered_in_s = None if event is None else (clock.now_ns() - self._since_ns) / 1e9
        if visitor:
            visitor.leave()
        self.advance((released_ns - clock.now_ns()) / 1e9)
        if isinstance(event, DeviceFault):
            raise event
        return event

    def advance(self, seconds: float) -> list[Decision | DeviceFault]:
        """Let the reader run for this much simulated time, and give whatever came of it."""
        clock, events = self.clock, []
        until_ns = clock.now_ns() + round(seconds * 1e9)
        while clock.now_ns() < until_ns:
            if (event := self.reader.step()) is not None:
                events.append(event)
        self.reader.callbacks.join(CALLBACK_TIMEOUT_S)
        return events

    def forget_history(self) -> None:
        """Make `pulses` and `signals` start from now, as each press does."""
        self._since_ns = self.clock.now_ns()

    def history(self, pin: str | int) -> History:
        """All that a pin has done, by its key in the configuration or by its BCM number."""
        return self.simulator.pin(pin).history

    def pulses(self, pin: str | int) -> list[Pulse]:
        """When a pin has been high since the last press began."""
        return self.history(pin).pulses(self._since_ns)

    def signals(self) -> list[Signal]:
        """Let the panel finish, and give what the status LED has shown since the last press began."""
        self.clock.wait(self.reader.controller.indicator.finished, 5)
        return self.history("status_led").signals(self._since_ns)


if "pytest" in sys.modules:  # Bench needs no pytest.
    import pytest

    @pytest.fixture
    def bench() -> Iterator[Bench]:
        """A simulated reader with the default settings and an empty register."""
        with Bench() as made:
            yield made
