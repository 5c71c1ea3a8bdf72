"""`iriscap inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.methods import MethodName, MethodOptions, TraitName, by_name, trait_meant
from iriscap.cli.output import AsJson, report

commands = typer.Typer()


@commands.command()
def inspect(
    file: Annotated[
        Path, typer.Argument(help="An image, an iris record, a recording, or an ear's scan or sound.")
    ],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Draw every stage in this picture.")] = None,
    burst: Annotated[int, typer.Option(min=1, help="Which burst of a recording.")] = 1,
    trait: TraitName = None,
    method: MethodName = None,
    options: MethodOptions = None,
    as_json: AsJson = False,
) -> None:
    """Show how an eye is found and encoded, and its quality, or what is found of an ear or a face."""
    from iriscap.cli.inspection import inspect_file, inspect_second_trait

    if (trait := trait_meant(trait, method, options, file)) == "iris":
        inspection = inspect_file(file, burst)
    else:
        inspection = inspect_second_trait(file, trait, method, by_name(options))
    if out:
        inspection.save(out)
    if trait == "iris" and not inspection.eyes:
        raise inspection.refusals[0]
    text = inspection.describe() + (f"\nWrote {out}" if out else "")
    report(text, inspection.as_dict(), as_json)
