"""`iriscap settings` and `iriscap clock`: the time by which people's terms are judged, and the log's age."""

from typing import Annotated

import typer

from iriscap.cli.context import Simulated, open_register, tell_site
from iriscap.cli.output import AsJson, report
from iriscap.errors import BadInput

commands = typer.Typer()


@commands.command()
def settings(
    time_zone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/Oslo.")] = None,
    log_days: Annotated[
        int | None, typer.Option(metavar="DAYS", help="Erase lines of the log at this age, starting now.")
    ] = None,
    keep_log: Annotated[bool, typer.Option("--keep-log", help="Erase no lines for their age.")] = False,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Show or set the time zone, and the age at which the log expires. A site shares both."""
    from iriscap.access.settings import Choices

    if keep_log and log_days is not None:
        raise BadInput("Give --log-days or --keep-log, not both.")
    choices = Choices() if time_zone is None else Choices(time_zone=time_zone)
    if keep_log or log_days is not None:
        choices["log_days"] = log_days
    with open_register(sim, create=bool(choices)) as register:
        if choices:
            register.configure(**choices)
            tell_site(register)
        chosen = register.settings()
    report(str(chosen), {"time_zone": chosen.time_zone, "log_days": chosen.log_days}, as_json)


@commands.command()
def clock(
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Vouch for the system's clock until the next boot.")
    ] = False,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Show the time by which dates and hours are judged, and whether the reader trusts it."""
    with open_register(sim, must_exist=confirm, create=False) as register:
        if confirm:
            register.confirm_time()
        now = register.now()
    text = f"It is {now.time:%A %Y-%m-%d %H:%M} in {now.zone}."
    if not now.known:
        text += (
            " Nothing has set this clock, so everybody with dates or hours is refused."
            " If it is right, run `iriscap clock --confirm`."
        )
    facts = {"time": now.time.isoformat(timespec="seconds"), "time_zone": now.zone, "known": now.known}
    report(text, facts, as_json)
