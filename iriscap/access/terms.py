"""The terms on which a member of a site decides. The site writes them, and they bind every caller."""

from dataclasses import dataclass, replace
from datetime import datetime

from iriscap.access.timekeeping import Moment, boot_id, clock_is_set, wall_time
from iriscap.clock import Clock
from iriscap.errors import BadInput, DeviceFault
from iriscap.store import Person, Store

MEMBERSHIP_FILE = "site/membership.json"
_KEY = "terms"


@dataclass(frozen=True)
class Contact:
    """When this copy was last known to hold everything that the server did."""

    time: datetime
    clock_set: bool
    counted_s: float
    """The time since then, up to `counted_at`. Adding to it as we go carries it across reboots."""
    counted_at: Moment

    @staticmethod
    def now(clock: Clock) -> "Contact":
        return Contact(wall_time(), clock_is_set(), 0.0, Moment.now(clock))

    def age_s(self, clock: Clock) -> float:
        running_s = self.counted_s + self.counted_at.age_s(clock)
        if self.counted_at.boot == boot_id() and not self.clock_set:
            return running_s  # Setting the clock would look like time without contact.
        # Only the wall clock can tell how long the power was off, and it may only add to the age.
        return max(running_s, (wall_time() - self.time).total_seconds())


@dataclass(frozen=True)
class Terms:
    """By default, those of a reader that stands alone."""

    may_enrol: bool = True
    groups: tuple[str, ...] | None = None
    """The groups that this door is in. None outside a site, where groups mean nothing."""
    offline_limit_s: float | None = None
    contact: Contact | None = None

    @staticmethod
    def of(store: Store) -> "Terms":
        if terms := store.recall(_KEY, Terms):
            return terms
        # A member that has had no terms yet, as after a restore, may do nothing.
        return SUSPENDED if (store.folder / MEMBERSHIP_FILE).exists() else Terms()

    def keep(self, store: Store) -> None:
        store.keep(_KEY, self)

    def admits(self, person: Person) -> bool:
        return self.groups is None or not person.groups or not set(self.groups).isdisjoint(person.groups)

    def require_station(self) -> None:
        if not self.may_enrol:
            raise BadInput("This reader is not an enrolment station of its site: make the change at one.")

    def require_contact(self, clock: Clock) -> None:
        if self.offline_limit_s is None:
            return
        if self.contact is None:
            raise DeviceFault("This reader is not in step with its site: see `iriscap site status`.")
        if (age_s := self.contact.age_s(clock)) > self.offline_limit_s:
            raise DeviceFault(
                f"This reader has not heard from its site for {age_s / 3600:.3g} h, and may decide alone for "
                f"{self.offline_limit_s / 3600:.3g} h."
            )


SUSPENDED = Terms(may_enrol=False, groups=(), offline_limit_s=0.0)


def count_time_offline(store: Store, clock: Clock) -> None:
    """Write down the time without contact, so that a reboot cannot take it back."""
    with store.writing():
        terms = Terms.of(store)
        if terms.contact:
            contact = replace(
                terms.contact, counted_s=terms.contact.age_s(clock), counted_at=Moment.now(clock)
            )
            replace(terms, contact=contact).keep(store)
