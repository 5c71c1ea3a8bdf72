"""What a keeper sets for a whole register or site: its time zone, and how long its log is kept."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypedDict
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from iriscap.access.names import plain
from iriscap.errors import BadInput
from iriscap.store import Store

MOST_LOG_DAYS = 36_500
_KEY = "settings"


class Choices(TypedDict, total=False):
    """What `Register.configure` takes."""

    time_zone: str
    log_days: int | None


@dataclass(frozen=True)
class Settings:
    """They are kept in the register, so that they travel with its backups and through its site."""

    time_zone: str = ""
    """Such as Europe/Oslo. Until a keeper sets it, or gives someone dates or hours, the system's is used."""
    log_days: int | None = None
    """The age at which lines of the log are erased, if any."""
    versions: tuple[int, int] = (0, 0)
    """How often a keeper has set each of the two."""

    @staticmethod
    def of(store: Store) -> "Settings":
        """As they are stored."""
        return store.recall(_KEY, Settings) or Settings()

    def keep(self, store: Store) -> None:
        """Store them."""
        store.keep(_KEY, self)

    def in_force(self) -> "Settings":
        """With the system's time zone, if there is no other."""
        return self if self.time_zone else replace(self, time_zone=_system_zone())

    def changed(self, choices: Choices) -> "Settings":
        """The next version. Raises BadInput for a choice that cannot be used."""
        if unknown := choices.keys() - Choices.__annotations__.keys():
            raise BadInput(f"There is no setting {min(unknown)!r}: choose time_zone or log_days.")
        zone = _zone_named(choices["time_zone"]) if "time_zone" in choices else self.time_zone
        days = choices.get("log_days", self.log_days)
        if days is not None and not (type(days) is int and 1 <= days <= MOST_LOG_DAYS):
            raise BadInput(f"The log can be kept for 1 to {MOST_LOG_DAYS:,} days, not {days!r}.")
        zones, ages = self.versions
        return Settings(zone, days, (zones + ("time_zone" in choices), ages + ("log_days" in choices)))

    def joined(self, other: "Settings") -> "Settings":
        """Each setting from the copy in which it was set more often, or else from this one if it has it."""
        zone = max(self, other, key=lambda each: (each.versions[0], bool(each.time_zone)))
        age = max(self, other, key=lambda each: each.versions[1])
        return Settings(zone.time_zone, age.log_days, (zone.versions[0], age.versions[1]))

    def __str__(self) -> str:
        age = f"erased after {self.log_days} day{'s' * (self.log_days != 1)}" if self.log_days else "kept"
        return f"The time zone is {self.in_force().time_zone}. Old lines of the log are {age}."


def _system_zone() -> str:
    """A system whose zone is muddled must not stop a door, so that counts as UTC."""
    from tzlocal import get_localzone_name

    with suppress(ZoneInfoNotFoundError, ValueError):
        return ZoneInfo(get_localzone_name() or "UTC").key
    return "UTC"


def _zone_named(text: str) -> str:
    """By its whole name or by its city, in any case."""
    # Names such as EST keep no daylight saving, and Etc/GMT+1 lies west of Greenwich.
    zones = sorted(each for each in available_timezones() if "/" in each and not each.startswith("Etc/"))
    wanted = plain(str(text)).replace(" ", "")
    if wanted in ("utc", "etcutc"):
        return "UTC"
    for part in (slice(None), slice(-1, None)):
        for zone in zones:
            if plain("".join(zone.split("/")[part])).replace(" ", "") == wanted:
                return zone
    raise BadInput(f"There is no time zone {text!r}. Name a city's, such as Europe/Oslo or America/New_York.")
