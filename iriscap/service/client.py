"""Asks the running service to do something."""

import json
import socket
from collections.abc import Callable
from typing import Any

from iriscap.errors import DeviceFault
from iriscap.service.wire import Facts, Failure, address, line, socket_path

PATIENCE_S = 330.0
"""Longer than the longest enrolment, behind which a call may have to wait."""


def is_running() -> bool:
    """Whether a service answers. A socket that a killed one left behind does not count."""
    try:
        if not socket_path().exists():
            return False
        _connect().close()
    except (ConnectionRefusedError, FileNotFoundError):
        return False
    except OSError as error:
        fix = "run this as the service's user"
        raise DeviceFault(f"{socket_path()}: {error.strerror}", part="service", fix=fix) from error
    return True


def call(method: str, on_progress: Callable[[Facts], object] = lambda _: None, **arguments: Any) -> Facts:
    """Call a method of the service's `Api`. Its failure is raised here as the same kind."""
    try:
        with _connect() as connection, connection.makefile("rb") as replies:
            connection.sendall(line({"call": method, "arguments": arguments}))
            for reply in map(json.loads, replies):
                if "failure" in reply:
                    raise Failure(**reply["failure"]).as_error()
                if "result" in reply:
                    return dict(reply["result"])
                on_progress(reply["progress"])
    except (OSError, json.JSONDecodeError) as error:
        raise DeviceFault(f"no answer on {socket_path()}: {error}", part="service") from error
    raise DeviceFault("it stopped before it answered", part="service")


def _connect() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(PATIENCE_S)
        connection.connect(address())
    except BaseException:
        connection.close()
        raise
    return connection
