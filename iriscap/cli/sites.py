"""What a command does for a reader that belongs to a site."""

from typing import TYPE_CHECKING

from iriscap.cli.output import warn
from iriscap.cli.progress import progress_bar
from iriscap.errors import Error

if TYPE_CHECKING:
    from iriscap.access import Register
    from iriscap.store import Store


def sync_site(register: "Register") -> None:
    from iriscap.site.link import Link
    from iriscap.site.sync import sync

    with Link(register.store) as link, progress_bar("Getting in step") as show:
        sync(register, link, show)


def tell_site(register: "Register") -> None:
    """After a change, since a station need not run the service. Nothing happens outside a site."""
    from iriscap.access.terms import MEMBERSHIP_FILE

    if (register.store.folder / MEMBERSHIP_FILE).exists():
        try:
            sync_site(register)
        except Error as error:
            warn(f"The doors do not know yet: the service or `iriscap site sync` will tell them. {error}")


def warn_of_doorless(store: "Store") -> None:
    """After a change to the doors: name the groups that people are in, and no door is."""
    from iriscap.access.health import roll
    from iriscap.site.groups import doubt_about

    if doubt := doubt_about(store, {group for person in roll(store).people for group in person.groups}):
        warn(doubt)
