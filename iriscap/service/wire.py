"""What passes over the socket, in lines of JSON: a call; then any progress, and a result or a failure."""

import json
import os
from pathlib import Path
from typing import Any

from iriscap.errors import BadInput, DeviceFault, Error, Reason, Retry
from iriscap.home import home

Facts = dict[str, Any]

LONGEST_PATH = 100
"""In bytes. The kernel has room for little more in a socket's address."""


def socket_path() -> Path:
    return home() / "service.sock"


def address() -> str:
    path = socket_path()
    if len(os.fsencode(path)) > LONGEST_PATH:
        raise BadInput(f"{path} is too long for a socket: give IRISCAP_HOME a shorter path.")
    return str(path)


def line(message: Facts) -> bytes:
    return json.dumps(message, default=lambda number: number.item()).encode() + b"\n"


def failure_to_facts(error: Error) -> Facts:
    if isinstance(error, Retry):
        measured = {
            "metric": error.metric,
            "value": error.value,
            "limit": error.limit,
            "advice": error.advice,
        }
        reason = {"reason": error.reason.name.lower(), "hint": error.reason.value}
        return {"kind": "retry", "message": str(error), **reason, **measured}
    return {"kind": "bad_input" if isinstance(error, BadInput) else "device_fault", "message": str(error)}


def failure_from_facts(facts: Facts) -> Error:
    if facts["kind"] == "retry":
        return Retry(
            Reason[facts["reason"].upper()], facts["metric"], facts["value"], facts["limit"], facts["advice"]
        )
    return (BadInput if facts["kind"] == "bad_input" else DeviceFault)(facts["message"])
