"""Keeping SQLite connections out of a fork.

A child inherits a connection without its file locks. It would read a register that is out of date and
write into a log that nobody reads, and so would any connection that it opened to the same file. So every
connection is closed before a fork, and each process opens its own on first use.
"""

import os
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from weakref import WeakSet

from iriscap.errors import DeviceFault

_connections: "WeakSet[ForkSafeConnection]" = WeakSet()
_held: list["ForkSafeConnection"] = []
_listing = threading.RLock()


class ForkSafeConnection:
    """Opens on demand. Threads take turns by holding `lock`."""

    def __init__(self, path: Path, connect: Callable[[], sqlite3.Connection]) -> None:
        self.lock = threading.RLock()
        self._path, self._connect = path, connect
        self._connection: sqlite3.Connection | None = None
        self._opened_by = os.getpid()
        self._closed = False
        with _listing:
            for other in _connections:
                if other._path == path:
                    other._require_own()
            _connections.add(self)

    def get(self) -> sqlite3.Connection:
        if self._closed:
            raise DeviceFault(f"The register {self._path} has been closed.")
        self._require_own()
        if self._connection is None:
            self._connection, self._opened_by = self._connect(), os.getpid()
        return self._connection

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection and self._opened_by == os.getpid():
            self._connection.close()
            self._connection = None

    def _require_own(self) -> None:
        """For a fork in the middle of a transaction, or one that C code made without telling Python."""
        if self._connection and self._opened_by != os.getpid():
            raise DeviceFault(
                f"{self._path} was in use when this process was forked. Open the register after the fork."
            )


def _before_fork() -> None:
    _listing.acquire()
    for each in list(_connections):
        each.lock.acquire()
        _held.append(each)
        if each._connection and not each._connection.in_transaction:
            each._disconnect()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()
    _listing.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
