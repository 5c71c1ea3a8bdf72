"""`iriscap site`: many doors, one register."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from iriscap import site
from iriscap.cli.context import open_register, sync_site
from iriscap.cli.output import MOST_LINES, AsJson, Status, log_table, report, warn
from iriscap.cli.progress import progress_bar

group = typer.Typer(help="Share one register among many doors, on PostgreSQL.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(group, name="site")

Groups = Annotated[list[str] | None, typer.Option("--group", help="A group that the door is in. May repeat.")]


@contextmanager
def _link() -> Iterator["site.link.Link"]:
    with open_register(create=False) as register, site.link.Link(register.store) as link:
        yield link


def _warn_of_doorless(link: "site.link.Link") -> None:
    """After a change to the doors: name the groups that people are in, and no door is."""
    if warning := site.groups.warning_about(link.store, site.groups.in_use(link.store)):
        warn(warning)


def _ask_password() -> str | None:
    if "PGPASSWORD" in os.environ or not sys.stdin.isatty():
        return None
    return getpass("Password of the database's owner: ") or None


@group.command()
def init(
    url: Annotated[str, typer.Argument(help="postgresql://owner@host/database")],
    name: Annotated[str, typer.Option(help="This reader's name in the site.")] = "station",
    as_json: AsJson = False,
) -> None:
    """Make a site, with this reader as its first enrolment station."""
    with open_register() as register:
        site.admin.init(register.store, url, name, _ask_password)
        sync_site(register)
        people = len(register.store.people)
    text = f"Made the site, with {name} as its station. People: {people}."
    report(text, {"reader": name, "people": people}, as_json)


@group.command()
def invite(
    name: str,
    output: Annotated[Path, typer.Option("--output", "-o", help="The invitation to write. Keep it secret.")],
    station: Annotated[bool, typer.Option("--station", help="Let it enrol and remove people.")] = False,
    groups: Groups = None,
    url: Annotated[
        str | None, typer.Option(help="How it reaches the server, if not as this station does.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """At a station: give a new reader its own role and keys."""
    with _link() as link:
        site.admin.invite(link, name, output, station=station, groups=groups or (), url=url)
    text = f"Take {output} to {name}, run `iriscap site join` on it there, and delete it."
    report(text, {"reader": name, "file": str(output)}, as_json)


@group.command()
def join(
    invitation: Path,
    station_credentials: Annotated[
        Path | None,
        typer.Option(help="A station's site/membership.json, to merge this reader's people. Not kept."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """At a new reader: join the site and catch up."""
    with open_register() as register, progress_bar("Catching up") as show:
        joined = site.joining.join(
            register, invitation, station_credentials=station_credentials, progress=show
        )
    text = [
        f"Joined as {joined.reader}. People: {joined.people}, of whom merged from here: {len(joined.merged)}."
    ]
    text += [f"Withdrew {name}, whom the site already has or has removed." for name in joined.withdrawn]
    if joined.hold_up:
        text.append(f"It admits nobody until it is in step. {joined.hold_up}")
    report("\n".join(text), asdict(joined), as_json, Status.DEVICE_FAULT if joined.hold_up else Status.DONE)


@group.command()
def sync(as_json: AsJson = False) -> None:
    """Get in step once, checking and mending every record. The service keeps in step by itself."""
    from iriscap.cli.site_status import of_stations

    with open_register(create=False) as register:
        mended = sync_site(register, thorough=True)
        people, (detail, facts) = len(register.store.people), of_stations(register)
    text = [f"In step with the site. People: {people}.", detail, *(f"Mended {name}." for name in mended)]
    report("\n".join(filter(None, text)), {"people": people, "mended": mended, **facts}, as_json)


@group.command()
def status(as_json: AsJson = False) -> None:
    """Show each reader's last contact and lag. A door shows its own, and needs no server for it."""
    from iriscap.cli import site_status

    with open_register(create=False) as register:
        text, facts = site_status.of(register)
    report(text, facts, as_json)


@group.command()
def log(
    last: Annotated[int, typer.Option("--last", "-n", min=1, max=MOST_LINES, help="How many lines.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """At a station: show the newest audit lines of all readers."""
    with _link() as link:
        lines = site.audit.read(link, last)
    facts = {"lines": [{"reader": reader, **line.as_dict()} for reader, line in lines]}
    report(log_table([line for _, line in lines], [reader for reader, _ in lines]), facts, as_json)


@group.command("groups")
def set_groups(
    reader: str, groups: Annotated[list[str] | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """At a station: set the groups that a door is in."""
    with _link() as link:
        site.admin.set_groups(link, reader, groups or ())
        _warn_of_doorless(link)
    text = f"Groups of {reader}: {', '.join(groups or ['none'])}."
    report(text, {"reader": reader, "groups": groups or []}, as_json)


@group.command()
def revoke(reader: str, as_json: AsJson = False) -> None:
    """At a station: shut a reader out, and rotate the keys."""
    from iriscap.cli.site_status import of_revocation

    with _link() as link:
        revocation = site.admin.revoke(link, reader)
        _warn_of_doorless(link)
    text, facts = of_revocation(revocation) if revocation else ("", {})
    facts = {"revoked": reader, "decides_until": facts.get("decides_until")}
    report(f"Revoked {reader}, and rotated the keys. {text}".strip(), facts, as_json)


@group.command()
def rotate(as_json: AsJson = False) -> None:
    """At a station: replace the site key and the signing key."""
    with _link() as link:
        site.admin.rotate(link)
    report("Rotated the keys.", {"epoch": link.membership.roster.epoch}, as_json)


@group.command("offline-limit")
def offline_limit(hours: float, as_json: AsJson = False) -> None:
    """Set how many hours this reader may decide without contact. Readers that it invites inherit it."""
    with open_register(create=False) as register:
        site.membership.set_offline_hours(register.store, hours)
    report(f"This reader may decide alone for {hours:g} h.", {"offline_hours": hours}, as_json)


@group.command()
def leave(
    force: Annotated[
        bool, typer.Option("--force", help="Even as the only station, or with the server out of reach.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Stand alone again, with the people of this copy. The site's removals then no longer reach it."""
    with open_register(create=False) as register:
        if not force:
            site.joining.hand_over(register)
        site.membership.leave(register.store)
    report("This reader stands alone. Revoke it at a station too.", {"left": True}, as_json)
