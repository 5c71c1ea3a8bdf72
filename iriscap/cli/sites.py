"""What a command does for a reader that belongs to a site."""

import iriscap
from iriscap import site
from iriscap.cli.output import warn
from iriscap.cli.progress import progress_bar
from iriscap.errors import DeviceFault


def sync_site(register: "iriscap.Register", thorough: bool = False) -> tuple[str, ...]:
    """Get in step, or fail with what holds it up. Returns the names of those who were mended."""
    with site.link.Link(register.store) as link, progress_bar("Getting in step") as show:
        standing = site.sync.sync(register, link, show, thorough)
    if standing.hold_up:
        raise DeviceFault(f"This reader is not in step with its site. {standing.hold_up}")
    return standing.mended


def tell_site(register: "iriscap.Register", name: str | None = None) -> None:
    """After a change, to the person with this name if it is given. Fails unless the change is in force."""
    with progress_bar("Telling the site") as show:
        if hold_up := site.publish(register, name, show):
            warn(f"The server has this change, but the site is not in step. {hold_up}")
