"""A serial port as libosdp's channel. The adapter may be absent at the start, or pulled out later."""

from collections.abc import Iterator
from contextlib import contextmanager

from osdp import Channel
from serial import Serial

from iriscap.clock import Clock

REOPEN_S = 2.0


class SerialLine(Channel):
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
