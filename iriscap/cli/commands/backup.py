"""`iriscap backup`, `iriscap restore` and `iriscap repair`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.context import Simulated, open_register, register_meant, sync_site, tell_site
from iriscap.cli.output import AsJson, Status, report
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput

commands = typer.Typer()

PassphraseFile = Annotated[
    Path | None, typer.Option(help="Read the passphrase from this file's first line, instead of asking.")
]


@commands.command()
def backup(
    file: Path, passphrase_file: PassphraseFile = None, sim: Simulated = False, as_json: AsJson = False
) -> None:
    """Write the register, configuration and calibration to one encrypted file."""
    from iriscap.access.backup import settings_files

    with open_register(sim, must_exist=True) as register, progress_bar("Backing up") as show:
        passphrase = read_passphrase(passphrase_file, twice=True)
        people = register.backup(file, passphrase, files=settings_files(sim), progress=show)
    report(f"Backed up to {file}. People: {people}.", {"file": str(file), "people": people}, as_json)


@commands.command()
def restore(
    file: Path,
    passphrase_file: PassphraseFile = None,
    bring_back: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Restore this person though they were removed here."),
    ] = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Add a backup's people to the register, and put back its configuration and calibration."""
    from iriscap.access import Register
    from iriscap.access.backup import require_whole, settings_files
    from iriscap.access.site_policy import MEMBERSHIP_FILE, in_site
    from iriscap.store.creation import traces_of_lost

    passphrase, files, folder = read_passphrase(passphrase_file), settings_files(sim), register_meant(sim)
    if lost := bool(traces_of_lost(folder)):
        require_whole(file, passphrase)  # Or a mistyped passphrase would leave an empty register for good.
    with (
        progress_bar("Restoring") as show,
        Register.open(folder, progress=show, replace_lost=lost) as register,
    ):
        if lost and in_site(register.store):
            sync_site(register)  # The site's removals must be known first.
        if register.store.people.last_change or in_site(register.store):
            files.pop(MEMBERSHIP_FILE, None)  # Only a blank card takes another reader's place in a site.
        done = register.restore(file, passphrase, files=files, bring_back=bring_back or (), progress=show)
        if MEMBERSHIP_FILE not in done.files:
            tell_site(register)
    text = [f"People restored: {len(done.people)}. Already here: {len(done.already_here)}."]
    text += [f"Left out {name}: {why}." for name, why in done.skipped.items()]
    text += [f"Removed {name}, as the backup records." for name in done.removed]
    text += [f"{name} has no card, since someone else now has its number." for name in done.without_card]
    text += [f"Suspended {name}. {why}" for name, why in done.suspended.items()]
    text += [f"Put back {label}: restart the service to use it." for label in done.files]
    report("\n".join([*text, *done.notices]), done.as_dict(), as_json)


@commands.command()
def repair(sim: Simulated = False, as_json: AsJson = False) -> None:
    """Write a damaged register afresh from all that is whole. Presses wait while it runs."""
    with open_register(sim, must_exist=True) as register:
        done = register.repair()
    text = [f"Rewritten from its spare copy, or else dropped: {record}." for record in done.dealt_with]
    if done.may_have_lost:
        text.append("People may be lost: restore the latest backup, and check the list of people.")
    if done.still_damaged:
        text.append(
            f"Still damaged: {', '.join(done.still_damaged)}. `iriscap restore BACKUP` mends them, as "
            "`iriscap site sync` does in a site, and `iriscap people remove` erases them."
        )
    else:
        text.append("The register is whole.")
    report("\n".join(text), asdict(done), as_json, Status.DEVICE_FAULT if done.still_damaged else Status.DONE)


def read_passphrase(file: Path | None, twice: bool = False) -> str:
    if file is not None:
        text = file.read_text("utf-8-sig", "surrogateescape")
        if "\0" in text:  # UTF-16, as PowerShell writes it: nobody could type that passphrase to restore.
            raise BadInput(f"{file}: save the passphrase as UTF-8 text.")
        return text.partition("\n")[0]
    if sys.stdin.isatty():
        return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))
    if not (piped := sys.stdin.readline().rstrip("\r\n")):
        raise BadInput("There is no terminal to ask for the passphrase: give --passphrase-file.")
    return piped
