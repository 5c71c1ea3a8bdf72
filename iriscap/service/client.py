"""Asks the running service to do something."""

import json
import socket
from collections.abc import Callable
from typing import Any

from iriscap.actors import actor
from iriscap.errors import DeviceFault
from iriscap.service.wire import Facts, Failure, address, line, socket_path

PATIENCE_S = 330.0
"""Longer than the longest enrolment, behind which a call may have to wait."""
STATUS_PATIENCE_S = 15.0
"""The status waits for no camera, and commands ask for it first, so a hung service shows at once."""


def is_running() -> bool:
    """Whether a service answers. A socket that a killed one left behind does not count."""
    try:
        if not socket_path().exists():
            return False
        _connect(STATUS_PATIENCE_S).close()
    except (ConnectionRefusedError, FileNotFoundError):
        return False
    except OSError as error:
        fix = "run this as the service's user"
        raise DeviceFault(f"{socket_path()}: {error.strerror}", part="service", fix=fix) from error
    return True


def call(method: str, on_progress: Callable[[Facts], object] = lambda _: None, **arguments: Any) -> Facts:
    """Call a method of the service's `Api`. Its failure is raised here as the same kind."""
    try:
        patience_s = STATUS_PATIENCE_S if method == "status" else PATIENCE_S
        with _connect(patience_s) as connection, connection.makefile("rb") as replies:
            connection.sendall(line({"call": method, "arguments": arguments, "by": actor()}))
            for reply in map(json.loads, replies):
                if "failure" in reply:
                    raise Failure(**reply["failure"]).as_error()
                if "result" in reply:
                    return dict(reply["result"])
                on_progress(reply["progress"])
    except (OSError, json.JSONDecodeError) as error:
        raise DeviceFault(f"no answer on {socket_path()}: {error}", part="service") from error
    raise DeviceFault("it stopped before it answered", part="service")


def _connect(patience_s: float) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(patience_s)
        connection.connect(address())
    except BaseException:
        connection.close()
        raise
    return connection
