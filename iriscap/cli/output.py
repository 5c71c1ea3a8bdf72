"""What every command shares: its exit statuses and its two ways of reporting."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Annotated, NoReturn

import typer

from iriscap.service.wire import to_json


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
