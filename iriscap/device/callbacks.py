"""Calls to the application, each on a thread of its own, so that a slow one holds up nothing."""

import inspect
import logging
import threading
from collections.abc import Callable

log = logging.getLogger("iriscap")

MOST_UNFINISHED = 16
"""A callback with this many calls unfinished is dead, and gets no more until some return."""


class Callbacks:
    def __init__(self) -> None:
        self._running: list[tuple[Callable[..., object], threading.Thread]] = []

    def call(self, callback: Callable[..., object] | None, event: object) -> None:
        """As in gpiozero, a callback may take the event or no argument at all."""
        if callback is None:
            return
        self._running = [(called, thread) for called, thread in self._running if thread.is_alive()]
        if sum(called == callback for called, _ in self._running) >= MOST_UNFINISHED:
            log.error("The callback %r never returns, and was not called", callback)
            return
        thread = threading.Thread(target=_run, args=(callback, event), name="iriscap callback", daemon=True)
        thread.start()
        self._running.append((callback, thread))

    def join(self, timeout_s: float) -> None:
        """Wait for the calls made so far, up to `timeout_s` of real time for each."""
        for _, thread in self._running:
            thread.join(timeout_s)


def _run(callback: Callable[..., object], event: object) -> None:
    try:
        callback() if _needs_no_argument(callback) else callback(event)
    except Exception:
        log.exception("The callback %r failed", callback)


def _needs_no_argument(callback: Callable[..., object]) -> bool:
    """True for `relay.on` and also for `relay.blink`, whose optional arguments are not meant for an event."""
    try:
        parameters = inspect.signature(callback).parameters.values()
    except ValueError:  # Some built-ins, such as print, have no signature.
        return False
    return all(
        parameter.kind is not parameter.VAR_POSITIONAL
        and (parameter.default is not parameter.empty or parameter.kind is parameter.VAR_KEYWORD)
        for parameter in parameters
    )
