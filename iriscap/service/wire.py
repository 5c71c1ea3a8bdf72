"""What passes over the socket, in lines of JSON: a call; then any progress, and a result or a failure."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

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


def to_json(facts: Mapping[str, object]) -> str:
    """Strict JSON, as a browser needs: numpy's numbers become Python's, and infinity and NaN become null."""
    loose = json.dumps(facts, default=lambda number: number.item())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None))


def line(message: Facts) -> bytes:
    return to_json(message).encode() + b"\n"


@dataclass(frozen=True)
class Failure:
    """An error on its way to another process. Only the console refuses, before a call is made."""

    kind: Literal["refused", "bad_input", "retry", "device_fault"]
    message: str
    # Those of a retry
    reason: str | None = None
    hint: str | None = None
    metric: str = ""
    value: float | None = None
    limit: float | None = None
    advice: str = ""
    # Those of a device fault
    part: str = ""
    measured: str = ""
    fix: str = ""

    @classmethod
    def of(cls, error: Error) -> Self:
        if isinstance(error, Retry):
            reason, hint = error.reason.name.lower(), error.hint
            value, limit = float(error.value), float(error.limit)
            return cls("retry", str(error), reason, hint, error.metric, value, limit, error.advice)
        if isinstance(error, DeviceFault):
            return cls("device_fault", str(error), part=error.part, measured=error.measured, fix=error.fix)
        return cls("bad_input", str(error))

    def as_error(self) -> Error:
        if self.reason:
            value, limit = (math.inf if each is None else each for each in (self.value, self.limit))
            return Retry(Reason[self.reason.upper()], self.metric, value, limit, self.advice, self.hint or "")
        if self.kind == "device_fault":
            return DeviceFault(self.measured or self.message, part=self.part, fix=self.fix)
        return BadInput(self.message)

    def as_answer(self) -> Facts:
        return {"failure": asdict(self)}
