"""The life of the service, from a cold start to SIGTERM."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from iriscap.errors import BadInput
from iriscap.service import systemd
from iriscap.service.console import settings

if TYPE_CHECKING:
    from iriscap.reader import Reader
    from iriscap.service.api import Api

log = logging.getLogger("iriscap")

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class _Stop(BaseException):
    """Unwinds the main thread from wherever it is, which turns the LEDs off on the way."""


def run(
    open_reader: Callable[[], "Reader"],
    console: settings.Endpoint | None = None,
    simulated_mqtt: bool = False,
) -> None:
    """Serve presses, the socket and any console until a signal ends it. Call it on the main thread.

    Without `console`, the console is served where `iriscap setup` has enabled it, if it has.
    """
    systemd.log_to_stderr()
    stopping = _stop_on_signals()
    with suppress(_Stop), ExitStack() as running:
        # Imported only now, so that a SIGTERM during these slow imports ends the service cleanly too.
        from iriscap.service.api import Api
        from iriscap.service.server import listening, sole_service
        from iriscap.site import SiteSync

        running.enter_context(sole_service())
        reader = running.enter_context(open_reader())
        if reader.simulator:
            _start_simulators_outputs(reader, simulated_mqtt)
        reader.controller.imager.when_alive = systemd.Watchdog().feed
        site = None if reader.simulator else running.enter_context(SiteSync(reader.register))
        running.enter_context(listening(api := Api(reader, site)))
        _start_console(running, api, console)
        running.callback(reader.controller.imager.illuminator.close)  # First of all, at the end.

        kind, people = "simulated" if reader.simulator else "real", len(reader.register.store.people)
        log.info("Ready: a %s %s reader, with %d enrolled", kind, reader.config.rig.name, people)
        systemd.notify("READY=1")
        running.callback(systemd.notify, "STOPPING=1")
        while not stopping.is_set():
            reader.step()
    log.info("Stopped")


def _start_simulators_outputs(reader: "Reader", mqtt: bool) -> None:
    from iriscap.outputs.configured import configured, start_mqtt

    if mqtt:
        if not (options := reader.config.mqtt):
            raise BadInput("--mqtt needs an [mqtt] table in the configuration.")
        reader.attach(start_mqtt(options, simulated=True))
        log.info("MQTT: presses go to simulated-iriscap/%s/event", options.name)
    for table in configured(reader.config):
        if table != "mqtt":
            log.warning("[%s] is not used: a simulator opens no door.", table)
        elif not mqtt:
            log.warning("[mqtt] is not used. With --mqtt, the simulator publishes under a name of its own.")


def _start_console(running: ExitStack, api: "Api", asked: settings.Endpoint | None) -> None:
    try:
        if endpoint := asked or settings.enabled():
            settings.require_extra()
            from iriscap.service.console.server import serving

            running.enter_context(serving(api, endpoint))
    except Exception as error:
        if asked:
            raise
        # A door must open, whatever has become of its console.
        log.error("The console is not served. %s", error, exc_info=not isinstance(error, BadInput))


def _stop_on_signals() -> threading.Event:
    """Also sets the event, since Python swallows an exception that lands in a finaliser or a C callback."""
    stopping = threading.Event()

    def stop(*_: object) -> None:
        if not stopping.is_set():  # A second signal must not break off the clean-up.
            stopping.set()
            raise _Stop

    for number in ENDING_SIGNALS:
        signal.signal(number, stop)
    return stopping
