"""`iriscap people`: the register."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.output import AsJson, report, table, warn
from iriscap.cli.registers import Simulated, open_register
from iriscap.cli.sites import tell_site

people = typer.Typer(help="List, remove and export enrolled people.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(people, name="people")


@people.command("list")
def list_people(sim: Simulated = False, as_json: AsJson = False) -> None:
    """List everyone who is enrolled."""
    from iriscap.store.database import REMEDY

    with open_register(sim) as register:
        roll = register.roll()
    rows = [
        (
            person.name,
            str(person.eyes),
            str(person.samples),
            f"{person.enrolled.astimezone():%Y-%m-%d}",
            ", ".join(person.groups) or "all",
        )
        for person in roll.people
    ]
    rows += [(name, "-", "-", "damaged", "none") for name in roll.damaged]
    text = table([("Name", "Eyes", "Samples", "Enrolled", "Doors"), *rows]) if rows else "Nobody is enrolled."
    facts: dict[str, object] = {"people": [person.as_dict() for person in roll.people]}
    if roll.damaged:
        facts["damaged"] = roll.damaged
        warn(f"Damaged, and so never admitted: {', '.join(roll.damaged)}. {REMEDY}")
    report(text, facts, as_json)


@people.command()
def remove(
    name: str,
    forget: Annotated[bool, typer.Option("--forget", help="Also take the name out of the log.")] = False,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Erase a person's samples and codes. A damaged record that has lost its name goes by its id."""
    with open_register(sim) as register:
        register.remove(name, forget)
        tell_site(register)
    text = f"Removed {name}, and took the name out of the log." if forget else f"Removed {name}."
    report(text, {"removed": name, "forgotten": forget}, as_json)


@people.command()
def export(
    name: str,
    output: Annotated[Path, typer.Option("--output", "-o", help="The record to write.")],
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Write a person's samples as one ISO/IEC 19794-6 record. The record is not encrypted."""
    from iriscap.formats.files import replacing
    from iriscap.formats.iso import Kind, write_record
    from iriscap.formats.iso_kinds import cut

    with open_register(sim) as register, replacing(output) as file:
        register.store.require_not_own(output)
        eyes = register.eyes(name)
        file.write(write_record([cut(eye, Kind.CROPPED) for eye in eyes]))
    facts = {"name": name, "file": str(output), "images": len(eyes)}
    report(f"Wrote the samples of {name} to {output}, unencrypted.", facts, as_json)


@people.command()
def groups(
    name: str,
    groups: Annotated[list[str] | None, typer.Argument(help="With none, every door admits them.")] = None,
    as_json: AsJson = False,
) -> None:
    """Limit a person to some groups of a site's doors."""
    from iriscap.site.groups import doubt_about

    with open_register() as register:
        person = register.set_groups(name, groups or ())
        tell_site(register)
        doubt = doubt_about(register.store, person.groups)
    text = f"{person.name} is limited to: {', '.join(person.groups)}."
    facts = person.as_dict()
    if doubt:
        facts["warning"] = doubt
        warn(doubt)
    report(text if person.groups else f"{person.name} is admitted at every door.", facts, as_json)
