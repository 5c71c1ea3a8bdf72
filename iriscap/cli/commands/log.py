"""`iriscap log` and `iriscap unlock`: what happened at the reader, and lifting its waits."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.context import Simulated, open_register
from iriscap.cli.output import MOST_LINES, AsJson, log_table, report

commands = typer.Typer()


@commands.command()
def log(
    name: Annotated[str | None, typer.Option(help="Only this person's lines.")] = None,
    last: Annotated[
        int | None, typer.Option("--last", "-n", min=1, max=MOST_LINES, help="Only the newest lines.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Export to this CSV file, or with - to stdout.")] = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Show enrolments, removals and attempts, oldest first."""
    from iriscap.access.audit import to_csv
    from iriscap.formats.files import replacing

    with open_register(sim, create=False) as register:
        lines = register.log(name=name, last=last)
    if csv is None:
        report("" if as_json else log_table(lines), {"lines": [line.as_dict() for line in lines]}, as_json)
    if csv == Path("-"):
        typer.echo(to_csv(lines), nl=False)
        return
    with replacing(csv) as file:
        file.write(to_csv(lines).encode("utf-8-sig"))  # Without the mark, Excel garbles other scripts.
    report(f"Wrote {len(lines)} lines to {csv}.", {"file": str(csv), "lines": len(lines)}, as_json)


@commands.command()
def unlock(
    name: Annotated[str | None, typer.Argument(help="With none, everyone and the reader.")] = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Clear the wait that follows failures in a row."""
    with open_register(sim, must_exist=True) as register:
        register.unlock(name)
    report(f"Unlocked {name or 'everyone and the reader'}.", {"unlocked": True, "name": name}, as_json)
