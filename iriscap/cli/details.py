"""A person's terms on the command line: the options that give them, and the commands that change them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn, cast

import typer

from iriscap.cli.context import Simulated, open_register, tell_site
from iriscap.cli.output import AsJson, report, table
from iriscap.errors import BadInput

if TYPE_CHECKING:
    from iriscap.access import Details, Person, Register

ValidFrom = Annotated[str | None, typer.Option(metavar="DATE", help="Their first day, such as 2027-03-01.")]
ValidUntil = Annotated[str | None, typer.Option(metavar="DATE", help="Their last day, which counts in full.")]
Hours = Annotated[str | None, typer.Option(help='Such as "Mon-Fri 08:00-18:00; Sat 10:00-14:00".')]
MemberNumber = Annotated[
    str | None, typer.Option("--member-number", "--number", help="Their number in your own records.")
]
Note = Annotated[str | None, typer.Option(help="Anything else. The person sees it in their export.")]
Consent = Annotated[str | None, typer.Option(metavar="HOW", help='How they agreed, such as "Signed form".')]


def given(**options: str | None) -> "Details":
    return cast("Details", {name: text for name, text in options.items() if text is not None})


def show(name: str, sim: Simulated = False, as_json: AsJson = False) -> None:
    """Show a person's record, and whether their terms admit them now."""
    with open_register(sim, must_exist=True) as register:
        _report(register, _named(register, name), "", as_json)


def set_details(
    name: str,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    hours: Hours = None,
    member_number: MemberNumber = None,
    note: Note = None,
    consent: Consent = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Change a person's dates, hours, member number, note or consent. An empty value, "", takes one away."""
    terms = given(valid_from=valid_from, valid_until=valid_until, hours=hours)
    if not (details := terms | given(member_number=member_number, note=note, consent=consent)):
        raise BadInput("Say what to set, such as --valid-until 2027-12-31. `people show` changes nothing.")
    _change(name, lambda register: register.amend(name, **details), "Saved.", sim, as_json)


def suspend(name: str, sim: Simulated = False, as_json: AsJson = False) -> None:
    """Refuse a person at every door, and keep their record."""
    _change(name, lambda register: register.suspend(name), f"Suspended {name}.", sim, as_json)


def resume(name: str, sim: Simulated = False, as_json: AsJson = False) -> None:
    """End a person's suspension."""
    _change(name, lambda register: register.resume(name), f"{name} is not suspended now.", sim, as_json)


def rename(old: str, new: str, sim: Simulated = False, as_json: AsJson = False) -> None:
    """Give a person another name. Their lines in the log take it too."""
    from iriscap.access.names import clean_name
    from iriscap.config import Config

    done, owner = f"Renamed {old} to {new}.", Config.load().access.owner
    if owner and clean_name(owner) == clean_name(old):
        done += " Now change access.owner in config.toml too, and restart the service, or presses will fail."
    _change(old, lambda register: register.rename(old, new), done, sim, as_json)


def _change(
    name: str, change: Callable[["Register"], "Person"], done: str, simulated: bool, as_json: bool
) -> NoReturn:
    with open_register(simulated, must_exist=True) as register:
        _named(register, name)
        name = change(register).name
        tell_site(register, name)
        _report(register, register.person(name), done, as_json)


def _named(register: "Register", name: str) -> "Person":
    """A change needs the whole name, which may have letters that the keyboard lacks, so it is offered."""
    from iriscap.access.names import finder

    try:
        return register.person(name)
    except BadInput as error:
        if alike := list(filter(finder(name), (person.name for person in register.people())))[:5]:
            raise BadInput(f"{error} Did you mean {' or '.join(alike)}?") from None
        raise


def _report(register: "Register", person: "Person", done: str, as_json: bool) -> NoReturn:
    """The whole record, so that the keeper sees how their words were understood."""
    from iriscap.access.dossier import facts_of

    now = register.now()
    rows = [(title, " / ".join(fact.splitlines())) for title, fact in facts_of(person, now).items() if fact]
    facts = person.as_dict() | {"barred": (bar := now.bar(person)) and bar.kind, "time_zone": now.zone}
    report(f"{done}\n{table(rows)}".strip(), facts, as_json)
