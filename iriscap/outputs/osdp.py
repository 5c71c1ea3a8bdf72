"""The reader as an OSDP peripheral, which shows an access panel the card of whoever it accepts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import osdp
from osdp import commands, events
from serial import Serial

from iriscap.access import Decision
from iriscap.clock import Clock
from iriscap.config import OsdpOptions
from iriscap.errors import Error
from iriscap.outputs.cards import card_data
from iriscap.outputs.output import FRESH_S, Event, Output, log

REFRESH_S = 0.01
REOPEN_S = 2.0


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


class SerialLine(osdp.Channel):
    """The adapter may be absent at the start, or pulled out later."""

    def __init__(self, port: str, baud: int, clock: Clock) -> None:
        self.problem: str | None = None
        self._serial = Serial(baudrate=baud, timeout=0, write_timeout=0.2, exclusive=True)
        self._serial.port = port  # Given to the constructor, it would be opened at once.
        self._clock = clock
        self._reopen_at_ns = 0

    def read(self, max_bytes: int) -> bytes:
        with self._closing_on_error():
            if not self._serial.is_open and self._clock.now_ns() >= self._reopen_at_ns:
                self._serial.open()
                self.problem = None
            if self._serial.is_open:
                return self._serial.read(max_bytes)
        return b""

    def write(self, buf: bytes) -> int:
        """A reply that cannot be sent is lost, as on a cut wire. libosdp would keep it for later."""
        with self._closing_on_error():
            self._serial.write(buf)
        return len(buf)

    def flush(self) -> None:
        """Nothing is thrown away: on a shared bus, the next bytes may be a command for this reader."""

    def close(self) -> None:
        self._serial.close()

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pyserial lets termios.error through, besides its own.
            self.problem = f"the serial port {self._serial.port} cannot be used ({error})"
            self._reopen_at_ns = self._clock.now_ns() + round(REOPEN_S * 1e9)
            self._serial.close()


def _answer(command: osdp.Command) -> osdp.Command | None:
    """All but a status query is refused: a new key or address would be forgotten at the next start."""
    if isinstance(command, commands.Status) and command.type is osdp.StatusReportType.Local:
        return commands.Status(type=command.type, report=bytes(2))  # No tamper, no power failure.
    raise osdp.NakError(osdp.NakCode.Record)
