"""The life of the service, from a cold start to SIGTERM."""

import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from iriscap.service import systemd

if TYPE_CHECKING:
    from iriscap.reader import Reader

log = logging.getLogger("iriscap")

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class _Stop(BaseException):
    """Unwinds the main thread from wherever it is, which turns the LEDs off on the way."""


def run(open_reader: Callable[[], "Reader"]) -> None:
    """Serve presses and the socket until a signal ends it. Call it on the main thread."""
    systemd.log_to_stderr()
    for number in ENDING_SIGNALS:
        signal.signal(number, _stop)
    with suppress(_Stop), ExitStack() as running:
        # Imported only now, so that a SIGTERM during these slow imports ends the service cleanly too.
        from iriscap.service.api import Api
        from iriscap.service.server import listening, sole_service

        running.enter_context(sole_service())
        reader = running.enter_context(open_reader())
        running.enter_context(listening(Api(reader)))
        running.callback(reader.controller.imager.guard.close)  # First of all, at the end.
        reader.controller.imager.when_alive = systemd.Watchdog().feed
        kind = "simulated" if reader.simulator else "real"
        log.info(
            "Ready: a %s %s reader, with %d enrolled",
            kind,
            reader.config.rig.name,
            len(reader.register.people()),
        )
        systemd.notify("READY=1")
        running.callback(systemd.notify, "STOPPING=1")
        reader.run()
    log.info("Stopped")


def _stop(*_: object) -> None:
    for number in ENDING_SIGNALS:  # A second signal must not break off the clean-up.
        signal.signal(number, signal.SIG_IGN)
    raise _Stop
