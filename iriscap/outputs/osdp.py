"""The reader as an OSDP peripheral, which shows an access panel the card of whoever it accepts."""

import threading
from collections.abc import Callable

import osdp
from osdp import commands, events

from iriscap.access import Decision
from iriscap.clock import Clock
from iriscap.config import OsdpOptions
from iriscap.errors import Error
from iriscap.outputs.output import FRESH_S, Event, Output, log
from iriscap.outputs.serial_line import SerialLine
from iriscap.outputs.wiegand import card_data

REFRESH_S = 0.01


class Osdp(Output):
    """It speaks only over a secure channel. `channel` takes the place of the configured serial port."""

    name = "OSDP"
    problem = "no panel has called yet"

    def __init__(
        self,
        options: OsdpOptions,
        card_of: Callable[[str], int | None],
        clock: Clock,
        channel: osdp.Channel | None = None,
    ) -> None:
        self._options, self._card_of, self._clock = options, card_of, clock
        self._line = SerialLine(options.port, options.baud, clock)
        key = bytes.fromhex(options.key.get_secret_value())
        info = osdp.PDInfo(
            options.address,
            channel or self._line,
            scbk=key,
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=options.baud,
        )
        capabilities = osdp.PDCapabilities([(osdp.Capability.CardDataFormat, 1, 0)])  # Cards, as bits.
        # The library's log is silenced: it has a line for every bad packet, and `problem` says enough.
        self._device = osdp.PeripheralDevice(info, capabilities, osdp.LogLevel.Emergency, _answer)
        self._stale_at_ns = 0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="osdp", daemon=True)
        self._thread.start()

    def tell(self, event: Event) -> None:
        if not (isinstance(event, Decision) and event.matched and event.name):
            return
        stale_at_ns = self._clock.now_ns() + round(FRESH_S * 1e9)
        try:
            number = self._card_of(event.name)
            if number is None:
                log.warning("OSDP: the visitor has no card number; give one with `iriscap cards set`")
                return
            data = card_data(self._options.facility, number, self._options.card_bits)
        except Error as error:
            log.warning("OSDP: no card was sent. %s", error)
            return
        with self._device.lock:
            self._drop_waiting_card()
            self._stale_at_ns = stale_at_ns
            self._device.submit_event(events.CardRead(data=data, bits=self._options.card_bits))

    def close(self) -> None:
        self._closed.set()
        self._thread.join(1)

    def _serve(self) -> None:
        while not self._closed.wait(REFRESH_S):
            try:
                self._refresh()
            except Exception as error:  # Only its kind is told: a command that fails may hold a key.
                self.report(f"a message from the panel could not be handled ({type(error).__name__})")
            else:
                self.report(self._line.problem or self._link_problem())
        self._line.close()

    def _refresh(self) -> None:
        """In place of the library's own loop, so that a stale card is dropped before any poll is answered."""
        with self._device.lock:
            if self._clock.now_ns() >= self._stale_at_ns:
                self._drop_waiting_card()
            self._device.ctx.refresh()
        while self._device.get_command(timeout=-1):  # The library keeps a copy of each, without bound.
            pass

    def _drop_waiting_card(self) -> None:
        if self._device.flush_events():
            log.warning("OSDP: the panel did not fetch a card in time, and it was dropped")

    def _link_problem(self) -> str | None:
        if self._device.is_sc_active():
            return None
        if self._device.is_online():
            return "the panel has not opened a secure channel; if that lasts, check that it has osdp.key"
        return f"no panel is calling address {self._options.address} at {self._options.baud} baud"


def _answer(command: osdp.Command) -> osdp.Command | None:
    """All but a status query is refused: a new key or address would be forgotten at the next start."""
    if isinstance(command, commands.Status) and command.type is osdp.StatusReportType.Local:
        return commands.Status(type=command.type, report=bytes(2))  # No tamper, no power failure.
    raise osdp.NakError(osdp.NakCode.Record)
