"""`iriscap log` and `iriscap unlock`: what happened at the reader, and lifting its waits."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iriscap.cli.context import Simulated, open_register
from iriscap.cli.output import MOST_LINES, AsJson, log_table, report

if TYPE_CHECKING:
    from iriscap.access import Register

commands = typer.Typer()


@commands.command()
def log(
    name: Annotated[str | None, typer.Option(help="A person's name, or part of it in any case.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help='Such as today, 7d, 2027-03-01 or "2027-03-01 18:00".')
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="A day counts in full.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(help="Such as accepted, denied or fault.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Such as button, test, file or console.")] = None,
    event: Annotated[list[str] | None, typer.Option(help="Such as identify, enrol or suspend.")] = None,
    last: Annotated[
        int | None, typer.Option("--last", "-n", min=1, max=MOST_LINES, help="Only the newest lines.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Export to this CSV file, or with - to stdout.")] = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Show attempts and changes, oldest first. --outcome, --source and --event may be repeated."""
    from iriscap.access.audit import Filters, to_csv
    from iriscap.formats.files import replacing

    with open_register(sim, create=False) as register:
        filters = Filters(since=since, until=until, outcome=outcome, source=source, event=event)
        if name is None or _is_whole_name(register, name):
            lines = register.log(name=name, last=last, **filters)
        else:
            lines = register.log(last=last, **filters | Filters(search=name))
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


def _is_whole_name(register: "Register", name: str) -> bool:
    """So that the lines of visitor-1 never come with those of visitor-10, even once they are forgotten."""
    from iriscap.access.names import clean_name

    return name in register or bool(register.store.people.removals_of(clean_name(name)))
