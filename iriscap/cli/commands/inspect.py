"""`iriscap inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.output import AsJson, report

commands = typer.Typer()


@commands.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="An image, an iris record or a recording.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Draw every stage in this picture.")] = None,
    burst: Annotated[int, typer.Option(min=1, help="Which burst of a recording.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Show how an eye is found and encoded, and its quality."""
    from iriscap.cli.inspection import inspect_file

    inspection = inspect_file(file, burst)
    if out:
        inspection.save(out)
    if not inspection.eyes:
        raise inspection.refusals[0]
    text = inspection.describe() + (f"\nWrote {out}" if out else "")
    report(text, inspection.as_dict(), as_json)
