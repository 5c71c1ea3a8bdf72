"""What every command shares: its exit statuses and its two ways of reporting."""

import json
from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated

import typer


class Status(IntEnum):
    DONE = 0
    NO_MATCH = 1
    BAD_INPUT = 2
    NO_USABLE_EYE = 3
    DEVICE_FAULT = 4
    LOCKED_OUT = 5


AsJson = Annotated[bool, typer.Option("--json", help="Report as JSON.")]


def report(text: str, facts: Mapping[str, object], as_json: bool, status: Status = Status.DONE) -> None:
    """Print a command's result, for a person or for a program, and end with its status."""
    typer.echo(json.dumps(facts, ensure_ascii=False) if as_json else text)
    raise typer.Exit(status)
