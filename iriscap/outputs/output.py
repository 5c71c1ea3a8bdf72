"""What a reader asks of an output."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

from gpiozero import Factory

from iriscap.access import Decision, Register
from iriscap.device.timers import Timers
from iriscap.errors import DeviceFault

log = logging.getLogger("iriscap")

Event: TypeAlias = Decision | DeviceFault

FRESH_S = 2.0
"""A grant that cannot be handed on in this time is dropped: later, it would open for whoever comes next."""


@dataclass(frozen=True)
class Host:
    """What the reader lends to an output from another package, as it starts."""

    register: Register
    clock: Timers
    pin_factory: Factory


class Output(ABC):
    """Something that acts on presses, such as a door's relay."""

    name = "output"
    problem: str | None = None
    """Why it does not work at present, for the log and the self-test. It holds no secret and no name."""

    @abstractmethod
    def tell(self, event: Event) -> None:
        """Act on a visitor's press or a fault. Each call has a thread of its own, and may block."""

    @abstractmethod
    def close(self) -> None:
        """Come to rest, without waiting for any peer. A `tell` that comes later must do nothing."""

    def report(self, problem: str | None) -> None:
        """Set `problem`, and log it if it has changed."""
        before, self.problem = self.problem, problem
        if problem != before:
            log.log(logging.WARNING if problem else logging.INFO, "%s: %s", self.name, problem or "working")


def is_grant(event: Event) -> bool:
    """Whether the door should open."""
    return isinstance(event, Decision) and event.matched  # A fault is truthy too.
