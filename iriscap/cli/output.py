"""How commands answer: their exit statuses, and their results as text or as JSON."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from iriscap.service.wire import to_json

if TYPE_CHECKING:
    from iriscap.access import Line


class Status(IntEnum):
    DONE = 0
    NO_MATCH = 1
    BAD_INPUT = 2
    NO_USABLE_EYE = 3
    DEVICE_FAULT = 4
    LOCKED_OUT = 5
    INTERNAL_ERROR = 70
    INTERRUPTED = 130
    BROKEN_PIPE = 141


AsJson = Annotated[bool, typer.Option("--json", help="Report as JSON.")]

MOST_LINES = 10**9
"""That may be asked of a log: more than any holds, and within what a database can count."""

_STATUSES = {"accepted": Status.DONE, "denied": Status.NO_MATCH, "locked_out": Status.LOCKED_OUT}
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Plain columns that line up in any script, and that grep can read."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def warn(text: str) -> None:
    typer.echo(printable(text), err=True)


def report(text: str, facts: Mapping[str, object], as_json: bool, status: Status = Status.DONE) -> NoReturn:
    """Print a command's result, for a person or for a program, and end with its status."""
    typer.echo(to_json(facts) if as_json else printable(text))
    raise typer.Exit(status)


def report_decision(facts: Mapping[str, Any], as_json: bool) -> NoReturn:
    if facts["matched"]:
        words = [f"Accepted: {facts['name']} (distance {facts['distance']:.3f})."]
    else:
        words = ["Locked out." if facts["outcome"] == "locked_out" else "Denied.", facts["reason"]]
    if facts["outcome"] == "denied" and facts["wait_s"]:
        words.append(f"The next attempt must wait {facts['wait_s']:.0f} s.")
    if facts["distance"] is not None and not facts["liveness_checked"]:
        words.append("Liveness was not checked.")
    report(" ".join(words) + where(facts), facts, as_json, _STATUSES[facts["outcome"]])


def where(facts: Mapping[str, Any]) -> str:
    return " (On the simulator.)" if facts.get("simulated") else ""


def log_table(lines: Sequence["Line"], readers: Sequence[str] = ()) -> str:
    if not lines:
        return "The log has no lines to show."
    rows = [["Time", "Event", "Outcome", "Name", "From", "By", "Detail"]]
    for line in lines:
        time = f"{line.time:%Y-%m-%d %H:%M:%S}{'' if line.clock_set else '?'}"
        who = (line.name or "-", line.source or "-", line.by or "-")
        rows.append([time, line.event, line.outcome.replace("_", " "), *who, line.detail])
    if readers:
        rows = [[reader, *row] for reader, row in zip(["Reader", *readers], rows, strict=True)]
    return table(rows) + ("" if all(line.clock_set for line in lines) else "\n? The clock had not been set.")
