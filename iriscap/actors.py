"""Who is acting, and by what means. Each line of the log records both."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Origin(StrEnum):
    """Where a line of the log came from."""

    BUTTON = "button"
    TEST = "test"
    FILE = "file"
    STREAM = "stream"
    PROGRAM = "program"
    COMMAND = "command"
    CONSOLE = "console"
    SITE = "site"


_acting = ContextVar[tuple[str | None, Origin]]("acting", default=(None, Origin.PROGRAM))


@contextmanager
def acting(by: str | None = None, source: Origin | str | None = None) -> Iterator[None]:
    """Put a name and a source on the lines that this thread logs in the block. None changes neither."""
    outer_by, outer_source = _acting.get()
    token = _acting.set((outer_by if by is None else by, Origin(source or outer_source)))
    try:
        yield
    finally:
        _acting.reset(token)


def actor() -> str:
    """Who is acting: the name given to `acting`, or else the login name of whoever started the program."""
    if (by := _acting.get()[0]) is not None:
        return by
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"user {os.getuid()}"


def origin() -> Origin:
    """The source given to `acting`, or else `PROGRAM`."""
    return _acting.get()[1]
