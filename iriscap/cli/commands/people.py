"""`iriscap people`: the register."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli import details
from iriscap.cli.context import Simulated, open_register, tell_site
from iriscap.cli.importing import import_
from iriscap.cli.output import AsJson, report, table, warn
from iriscap.errors import BadInput

people = typer.Typer(help="List, change, suspend, import, remove and export people.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(people, name="people")
people.command("import")(import_)
people.command("set")(details.set_details)
for command in (details.show, details.suspend, details.resume, details.rename):
    people.command()(command)


@people.command("list")
def list_people(
    search: Annotated[str, typer.Argument(help="Part of a name or of a number.")] = "",
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """List everyone who is enrolled, with their terms, and why any of them would be refused now."""
    from iriscap.access.names import finder
    from iriscap.store.damage import REMEDY
    from iriscap.store.records import spelled

    with open_register(sim, create=False) as register:
        roll, now, finds = register.roll(), register.now(), finder(search)
    found = [(each, now.bar(each)) for each in roll.people if finds(each.known_by)]
    rows: list[tuple[str, ...]] = [
        (
            person.name,
            str(person.eyes),
            str(person.samples),
            f"{person.enrolled.astimezone(now.time.tzinfo):%Y-%m-%d}",
            ", ".join(person.groups) or "all",
            person.member_number,
            spelled(person.valid_from) or "",
            spelled(person.valid_until) or "",
            person.hours,
            bar.kind.replace("_", " ") if bar else "",
        )
        for person, bar in found
    ]
    rows += [(name, "-", "-", "damaged", "none", *[""] * 5) for name in roll.damaged]
    titles = (
        "Name",
        "Eyes",
        "Samples",
        "Enrolled",
        "Doors",
        "Number",
        "From",
        "Until",
        "Hours",
        "Refused now",
    )
    used = [column for column in zip(titles, *rows, strict=True) if any(column[1:])]
    text = table(list(zip(*used, strict=True))) or (
        "Nobody matches." if roll.people else "Nobody is enrolled."
    )
    facts: dict[str, object] = {
        "people": [each.as_dict() | {"barred": bar and bar.kind} for each, bar in found]
    }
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
    from iriscap.access.backup import last_backup

    with open_register(sim, must_exist=True) as register:
        register.remove(name, forget)
        tell_site(register)
        backed_up = last_backup(register.store) is not None
    text = f"Removed {name}, and took the name out of the log." if forget else f"Removed {name}."
    if backed_up:
        text += " A blank card would get them back from an earlier backup, so back up again."
    report(text, {"removed": name, "forgotten": forget}, as_json)


@people.command()
def export(
    name: str,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write: NAME.html, or NAME.iso for a record.")
    ],
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Write everything that is held about a person as one page to read, unencrypted.

    If the file's name does not end in .html, write their irises as one ISO/IEC 19794-6 record instead, with
    any ear or face beside it.
    """
    from iriscap.formats.files import replacing
    from iriscap.formats.iso import Kind, write_record
    from iriscap.formats.iso_kinds import cut
    from iriscap.formats.suffixes import suffix_of_sample

    if output.suffix.lower() in (".html", ".htm"):
        with open_register(sim, must_exist=True) as register, replacing(output) as page:
            page.write(register.dossier(name))
        text = f"Wrote everything that is held about {name} to {output}, unencrypted."
        report(text, {"name": name, "file": str(output)}, as_json)
    with open_register(sim, must_exist=True) as register, ExitStack() as outputs:
        record = outputs.enter_context(replacing(output))
        eyes = register.eyes(name)
        photos = {
            Path(f"{output}.{trait}-{number}{suffix_of_sample(content)}"): content
            for trait, contents in register.photos(name).items()
            for number, content in enumerate(contents, 1)
        }
        if photos and output.exists() and not output.is_file():
            raise BadInput(
                f"{name} has an ear or a face too, which go beside the record: give the name of a file."
            )
        for path, content in photos.items():
            outputs.enter_context(replacing(path)).write(content)
        person = register.person(name)
        lossy = any(
            suffix_of_sample(each.content) == ".jpg" for each in register.store.people.samples(person.id)
        )
        images = [replace(cut(eye, Kind.CROPPED), lossy=lossy) for eye in eyes]
        record.write(write_record(images, captured=person.enrolled))
    facts = {"name": name, "file": str(output), "images": len(eyes), "photos": list(map(str, photos))}
    report(
        f"Wrote the samples of {name} to {', '.join(map(str, [output, *photos]))}, unencrypted. "
        "For everything that is held about them, export to a file whose name ends in .html.",
        facts,
        as_json,
    )


@people.command()
def groups(
    name: str,
    groups: Annotated[list[str] | None, typer.Argument(help="With none, show their groups.")] = None,
    every_door: Annotated[bool, typer.Option("--every-door", help="Lift their limits.")] = False,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Show which groups of a site's doors admit a person, or limit them to the groups given."""
    from iriscap.site.groups import warning_about

    if groups and every_door:
        raise BadInput("Give groups or --every-door, not both.")
    with open_register(sim, must_exist=True) as register:
        if groups or every_door:
            register.set_groups(name, groups or ())
            tell_site(register, name)
        person = register.person(name)
        warning = warning_about(register.store, person.groups)
    text = f"{person.name} is limited to: {', '.join(person.groups)}."
    facts = person.as_dict()
    if warning:
        facts["warning"] = warning
        warn(warning)
    report(text if person.groups else f"{person.name} is admitted at every door.", facts, as_json)
