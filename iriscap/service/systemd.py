"""Tells systemd how the service stands, by the protocol of sd_notify(3)."""

import logging
import os
import socket
import time

log = logging.getLogger("iriscap")


def notify(message: str) -> None:
    """Outside systemd this does nothing."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.setblocking(False)
            connection.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
    except OSError as error:
        log.warning("systemd could not be told %s: %s", message, error)


class Watchdog:
    """Fed only by frames, so that systemd restarts a service whose camera cannot be brought back."""

    def __init__(self) -> None:
        self._interval_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 10
        self._due = 0.0

    def feed(self) -> None:
        if self._interval_s and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval_s
            notify("WATCHDOG=1")


class JournalFormatter(logging.Formatter):
    """The journal reads each line's priority from a prefix, and adds the time itself."""

    def format(self, record: logging.LogRecord) -> str:
        priority = 3 if record.levelno >= logging.ERROR else 4 if record.levelno >= logging.WARNING else 6
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    in_journal = "JOURNAL_STREAM" in os.environ
    handler.setFormatter(JournalFormatter() if in_journal else logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
