"""Whoever is at the other end of a call."""

from collections.abc import Callable
from dataclasses import dataclass

from iriscap.service.wire import Facts


@dataclass(frozen=True)
class Caller:
    """Whoever waits for a long call's answer. By default they listen to nothing, and never leave."""

    on_progress: Callable[[Facts], object] = lambda _: None
    has_gone: Callable[[], bool] = lambda: False


PATIENT = Caller()
