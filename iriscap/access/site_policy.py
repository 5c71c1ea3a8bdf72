"""Whom a member of a site admits, and for how long alone. The site writes it, and it binds every caller."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime

from iriscap.access.timekeeping import Moment, boot_id, clock_is_set, wall_time
from iriscap.clock import Clock
from iriscap.errors import BadInput, DeviceFault
from iriscap.store import Person, Store

MEMBERSHIP_FILE = "site/membership.json"
HOUR_S = 3600
_KEY = "terms"


@dataclass(frozen=True)
class Contact:
    """When this reader was last in step with its site.

    Two clocks measure the time since, and the longer answer holds. The monotonic clock is certain, but
    misses time with the power off. The wall clock sees that time, but may jump, so it is read afresh.
    """

    time: datetime
    clock_set: bool
    counted_s: float
    """The time that had certainly passed by `counted_at`. Adding to it carries it across reboots."""
    counted_at: Moment
    wall_s: float | None = None
    """What the wall clock made of it at `counted_at`, if it was asked."""
    stations: dict[str, datetime] = field(default_factory=dict)
    """For each station, the time up to which this reader has everything that the station did."""

    @staticmethod
    def now(clock: Clock) -> "Contact":
        return Contact(wall_time(), clock_is_set(), 0.0, Moment.now(clock))

    def counted(self, clock: Clock) -> "Contact":
        """The same contact, with both clocks read now."""
        rebooted, counted_s, wall_s = self.counted_at.boot != boot_id(), self.counted_s, None
        if rebooted and not clock_is_set():  # The reboot may have put the wall clock back.
            counted_s = max(counted_s, self.wall_s or 0.0)
        # Until a reboot, a clock that was unset at the contact could only mistake being set for time passing.
        if self.clock_set or rebooted or self.wall_s is not None:
            wall_s = (wall_time() - self.time).total_seconds()
        counted_s += self.counted_at.age_s(clock)
        return replace(self, counted_s=counted_s, counted_at=Moment.now(clock), wall_s=wall_s)

    def age_s(self, clock: Clock) -> float:
        now = self.counted(clock)
        return max(now.counted_s, now.wall_s or 0.0)


@dataclass(frozen=True)
class SitePolicy:
    """By default, that of a reader that stands alone."""

    may_enrol: bool = True
    groups: tuple[str, ...] | None = None
    """The groups that this door is in. None for a reader that has never been in a site."""
    offline_limit_s: float | None = None
    contact: Contact | None = None
    hold_up: str = ""
    """Why the last attempt to get in step failed, if it did."""
    strangers: tuple[str, ...] = ()
    """The ids of people whom this door has and its site has lost, so that no station could remove them."""

    @staticmethod
    def of(store: Store) -> "SitePolicy":
        if policy := store.recall(_KEY, SitePolicy):
            return policy
        return _RESTORED if in_site(store) else SitePolicy()

    def keep(self, store: Store) -> None:
        store.keep(_KEY, self)

    def admits(self, person: Person) -> bool:
        if person.id in self.strangers:
            return False
        return self.groups is None or not person.groups or not set(self.groups).isdisjoint(person.groups)

    def require_station(self) -> None:
        if self.offline_limit_s == SUSPENDED.offline_limit_s:
            raise BadInput(f"This reader can change nobody until it is in step with its site. {self._advice}")
        if not self.may_enrol:
            raise BadInput("This reader is not an enrolment station of its site: make the change at one.")

    def require_restorable(self) -> None:
        """A restore that failed half way has put back the membership, and must be able to run again."""
        if replace(self, hold_up="") != _RESTORED:
            self.require_station()

    def require_groups(self, groups: Collection[str]) -> None:
        """Refuse a limit that this reader would not enforce."""
        if groups and self.groups is None:
            raise BadInput(
                "Groups limit a person to some doors of a site, and this reader belongs to no site. "
                "Give the groups after `iriscap site init` or `iriscap site join`."
            )

    def require_contact(self, clock: Clock) -> None:
        if self.offline_limit_s is None:
            return
        if self.contact is None:
            raise DeviceFault(f"This reader is not in step with its site. {self._advice}")
        if (age_s := self.contact.age_s(clock)) > self.offline_limit_s:
            raise DeviceFault(
                f"This reader has not been in step with its site for {age_s / HOUR_S:.3g} h, and may decide "
                f"alone for {self.offline_limit_s / HOUR_S:.3g} h. {self._advice}"
            )

    @property
    def _advice(self) -> str:
        return self.hold_up or "`iriscap site sync` gets in step, or says why it cannot."


SUSPENDED = SitePolicy(may_enrol=False, groups=(), offline_limit_s=0.0)
"""The policy of a reader that is revoked, or half way through joining or leaving."""
_RESTORED = replace(SUSPENDED, may_enrol=True)
"""The policy of a member that its site has not yet given one, as after a restore."""


def in_site(store: Store) -> bool:
    return (store.folder / MEMBERSHIP_FILE).exists()


def count_time_offline(store: Store, clock: Clock) -> None:
    """Write down the time without contact, so that a reboot cannot take it back."""
    with store.writing():
        policy = SitePolicy.of(store)
        if policy.contact:
            replace(policy, contact=policy.contact.counted(clock)).keep(store)
