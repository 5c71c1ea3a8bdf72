"""What a command does for a reader that belongs to a site."""

from typing import TYPE_CHECKING

from iriscap.cli.output import warn
from iriscap.cli.progress import progress_bar

if TYPE_CHECKING:
    from iriscap.access import Register
    from iriscap.site.sync import Standing
    from iriscap.store import Store


def sync_site(register: "Register", thorough: bool = False) -> "Standing":
    """Get in step, or fail with what holds it up."""
    from iriscap.site.link import Link
    from iriscap.site.sync import sync

    with Link(register.store) as link, progress_bar("Getting in step") as show:
        standing = sync(register, link, show, thorough=thorough)
    standing.require_in_step()
    return standing


def tell_site(register: "Register", name: str | None = None) -> None:
    """After a change, to the person with this name if it is given. Fails unless the change is in force."""
    from iriscap.site import publish

    with progress_bar("Telling the site") as show:
        if hold_up := publish(register, name, show):
            warn(f"The server has this change, but the site is not in step. {hold_up}")


def warn_of_doorless(store: "Store") -> None:
    """After a change to the doors: name the groups that people are in, and no door is."""
    from iriscap.site.groups import doubt_about
    from iriscap.store.records import PersonRecord

    people = (each.person for each in store.scan() if isinstance(each, PersonRecord))
    if doubt := doubt_about(store, {group for person in people for group in person.groups}):
        warn(doubt)
