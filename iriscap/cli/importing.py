"""`iriscap people import`."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.context import Simulated, deciding_register, tell_site
from iriscap.cli.output import AsJson, Status, report
from iriscap.cli.progress import progress_bar


def import_(
    source: Annotated[Path, typer.Argument(help="A folder with a folder for each person, or a CSV file.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Make every check, and store nothing.")] = False,
    encoding: Annotated[str | None, typer.Option(help="Of the CSV file, if names come out wrong.")] = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Enrol many people from files. It can be run again, and exits with 1 if anyone was left out."""
    from iriscap.access.importing import import_people

    with deciding_register(sim, create=not dry_run) as register:
        try:
            with progress_bar("Checking" if dry_run else "Enrolling") as show:
                imported = import_people(register, source, dry_run=dry_run, encoding=encoding, progress=show)
        except KeyboardInterrupt as interrupt:
            interrupt.__notes__ = (
                [] if dry_run else ["Those enrolled so far stay. Run it again for the rest."]
            )
            raise
        if not dry_run:
            tell_site(register)
    lines = [f"{name}: left out {each}" for name, skipped in imported.skipped.items() for each in skipped]
    lines += [f"{name}: a duplicate of {other}." for name, other in imported.duplicates.items()]
    lines += [f"{name}: refused. {why}" for name, why in imported.refused.items()]
    if imported.encoding and not imported.encoding.startswith("utf"):
        accented = [name for name in imported.enrolled if not name.isascii()][:3]
        such_as = f", with names such as {', '.join(accented)}" if accented else ""
        lines.append(f"The file was read as {imported.encoding}{such_as}. If that is wrong, give --encoding.")
    if imported.unused_columns:
        lines.append(f"These columns were not used, and limit nobody: {', '.join(imported.unused_columns)}.")
    lines.append(
        f"{'Would enrol' if dry_run else 'Enrolled'}: {len(imported.enrolled):,}. "
        f"Already here: {len(imported.already_here):,}. Duplicates: {len(imported.duplicates):,}. "
        f"Refused: {len(imported.refused):,}."
    )
    facts = imported.as_dict() | {"dry_run": dry_run}
    report("\n".join(lines), facts, as_json, Status.DONE if imported else Status.NO_MATCH)
