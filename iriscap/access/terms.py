"""Whether a person's terms admit them now: their suspension, their dates and their hours."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from iriscap.access.dates import end_of, start_of
from iriscap.access.hours import read_hours
from iriscap.access.settings import Settings
from iriscap.access.timekeeping import time_is_known, wall_time
from iriscap.store import Damage, Person, Store
from iriscap.store.records import spelled

_UNSET_CLOCK = (
    "The reader does not know the time, so it admits nobody who has dates or hours. "
    "Connect it to a network, or set its clock and run `iriscap clock --confirm`."
)
_NO_ZONE = (
    "The reader does not know the time zone, so it admits nobody who has dates or hours. "
    "Run `iriscap settings --time-zone ZONE`, or in a site `iriscap site sync` at a station."
)


@dataclass(frozen=True)
class Bar:
    """Why someone is refused although they are recognised."""

    kind: Literal["suspended", "not_yet", "expired", "outside_hours", "time_unknown"]
    reason: str
    """A sentence that names nobody."""


@dataclass(frozen=True)
class SiteTime:
    """One reading of the clock, by which any number of people can be judged."""

    time: datetime
    """In the site's time zone."""
    zone: str
    known: bool
    """False while the clock may be wrong, as after a power cut on a board without a clock battery."""
    lacks_zone: bool = False
    """True if the zone of people's terms is lost, unknown to this system, or yet to come from the site."""

    @staticmethod
    def of(store: Store) -> "SiteTime":
        """Now."""
        with store.reading():
            settings, known = Settings.of(store), time_is_known(store)
        zone = settings.in_force().time_zone
        with suppress(ZoneInfoNotFoundError):  # It may have been set on a system with a newer list of zones.
            return SiteTime(wall_time().astimezone(ZoneInfo(zone)), zone, known, not settings.time_zone)
        return SiteTime(wall_time(), "UTC", known, lacks_zone=True)

    @staticmethod
    def for_display(store: Store) -> "SiteTime":
        """Now, in UTC if the settings are damaged: the log and the list of people are needed most then."""
        with suppress(Damage):
            return SiteTime.of(store)
        return SiteTime(wall_time(), "UTC", known=False)

    def bar(self, person: Person) -> Bar | None:
        """Why their terms refuse them at this time, or None if they do not."""
        if person.suspended:
            return Bar("suspended", "Their access is suspended.")
        if not person.is_timed:
            return None
        if not self.known or self.lacks_zone:
            return Bar("time_unknown", _NO_ZONE if self.known else _UNSET_CLOCK)
        if person.valid_from and self.time < start_of(person.valid_from, self.time.tzinfo):
            return Bar("not_yet", f"Their access begins on {spelled(person.valid_from)}.")
        if person.valid_until and self.time >= end_of(person.valid_until, self.time.tzinfo):
            return Bar("expired", f"Their access ended on {spelled(person.valid_until)}.")
        if person.hours and self.time not in read_hours(person.hours):
            return Bar("outside_hours", f"It is outside their hours, which are {person.hours}.")
        return None
