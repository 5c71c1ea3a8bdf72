"""One round with the server: take in its changes, hand over our own, and say whether we are in step.

A record that cannot be taken in or handed over stops no other. It keeps the cursor from passing it, so that
every round meets it again, and it keeps the reader from being in step.

The server is never waited for inside a transaction of the local copy, so it cannot hold up a press.
"""

from dataclasses import dataclass, replace

from iriscap.access import Register
from iriscap.access.results import Progress
from iriscap.access.site_policy import Contact, SitePolicy
from iriscap.actors import Origin, acting
from iriscap.errors import DeviceFault
from iriscap.site import audit, records
from iriscap.site.admin import share_settings
from iriscap.site.link import Link
from iriscap.site.pull import Inbox
from iriscap.site.push import push


@dataclass(frozen=True)
class Standing:
    """How a round ended."""

    hold_up: str
    """Why this reader is not in step. Empty if it is."""
    sent: bool
    """Whether the server has everything that was done at this reader."""
    mended: tuple[str, ...]
    """The names of those who were damaged here, and have been replaced by the server's copy."""

    def require_sent(self) -> None:
        if not self.sent:
            raise DeviceFault(f"The site has only the changes that this station can read. {self.hold_up}")


def sync(
    register: Register, link: Link, progress: Progress | None = None, thorough: bool = False
) -> Standing:
    """Only a round that ends in step renews the reader's offline limit.

    A `thorough` round reads every record again, and checks the samples both here and on the server.
    """
    with link.turn(), acting("", Origin.SITE):
        contact = Contact.now(register.clock)
        inbox, unsent = Inbox(register, link, progress, thorough), []
        inbox.mend()
        inbox.pull()
        if link.own:
            share_settings(link)  # First, so that the time zone reaches the doors before any hours.
        if link.membership.me.station:
            unsent = push(register, link, inbox, progress)
            inbox.pull()
        if hold_up := " ".join(dict.fromkeys([*inbox.hold_ups(), *map(str, unsent)])):
            link.next_scan = 0.0
        if link.own:
            news = {} if hold_up else _check_in(link, contact)
            link.membership.keep_policy(link.store, hold_up=hold_up, **news)
            audit.send(link)
    return Standing(hold_up, not unsent, tuple(inbox.mended))


def _check_in(link: Link, contact: Contact) -> dict[str, object]:
    """Returns what is new in the reader's policy. The server hears first, so that stations reckon safely."""
    policy, membership = SitePolicy.of(link.store), link.membership
    strangers = policy.strangers
    if not membership.me.station and (link.cursor.comparing or strangers or not policy.contact):
        ours = link.store.people.changed_since(0)
        strangers = tuple(sorted(records.unknown(link.connection, ours, or_removed=True)))
        link.advance(comparing=False)
    audit.tell_offline_hours(link)
    link.connection.execute("SELECT iriscap.check_in(%s)", [link.cursor.pulled])
    stations = {each.name: report.time for each, report in link.manifest.of(membership.roster.stations)}
    return {"contact": replace(contact, stations=stations), "strangers": strangers}
