"""libosdp's own control panel, and wires to reach it by."""

import os
import select
import threading
import tty
from contextlib import contextmanager, suppress

import pytest

from tests.outputs.helpers import KEY, PATIENCE_S

osdp = pytest.importorskip("osdp", reason="needs the `osdp` extra")


class MemoryWire(osdp.Channel):
    """One end of a pair. It keeps all that it has sent."""

    def __init__(self, other=None):
        self.sent, self._waiting, self._lock = b"", b"", threading.Lock()
        self.other = other or MemoryWire(self)

    def read(self, max_bytes):
        with self._lock:
            data, self._waiting = self._waiting[:max_bytes], self._waiting[max_bytes:]
        return data

    def write(self, buf):
        self.sent += buf
        with self.other._lock:
            self.other._waiting += buf
        return len(buf)

    def flush(self):
        pass


class Terminal(osdp.Channel):
    """The panel's end of a pseudo-terminal. The reader's end is a serial port at `path`."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        self.path.symlink_to(os.ttyname(self._ends[1]))

    def pull_out(self):
        self.path.unlink()
        for end in self._ends:
            os.close(end)

    def read(self, max_bytes):
        return os.read(self._ends[0], max_bytes) if select.select([self._ends[0]], [], [], 0)[0] else b""

    def write(self, buf):
        return os.write(self._ends[0], buf)

    def flush(self):
        pass

    def close(self):
        with suppress(FileNotFoundError):
            self.pull_out()


@contextmanager
def control_panel(channel, key=KEY, address=0, secure=True):
    """With `secure`, it has opened its secure channel by the time it is given."""
    flags = [osdp.LibFlag.EnforceSecure] if secure else []
    info = osdp.PDInfo(address, channel, scbk=key and bytes.fromhex(key), flags=flags)
    panel = osdp.ControlPanel([info], osdp.LogLevel.Emergency)
    panel.start()
    try:
        assert not secure or panel.sc_wait(address, PATIENCE_S)
        yield panel
    finally:
        panel.teardown()


def next_card(panel, address=0):
    """As a string of bits."""
    card = panel.get_event(address, PATIENCE_S)
    assert card.format is osdp.CardFormat.Wiegand
    return "".join(f"{byte:08b}" for byte in card.data)[: card.bits]


def next_number(panel):
    return int(next_card(panel)[-17:-1], 2)
