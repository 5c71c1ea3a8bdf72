"""What makes a reader a member: one private file. An invitation is that file, before it is put in place."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from iriscap.access.site_policy import HOUR_S, MEMBERSHIP_FILE, SUSPENDED, SitePolicy, in_site
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened
from iriscap.site.keys import Keys, unwrap
from iriscap.site.roster import Chain, Member, Roster
from iriscap.store import Store
from iriscap.store.files import locked, make_folder, write_private
from iriscap.store.records import dump, load

DEFAULT_OFFLINE_HOURS = 72.0
LOCK_PATIENCE_S = 30.0
"""Long enough for a round that meets a silent server to give up."""


class Revoked(DeviceFault):
    def __str__(self) -> str:
        return "The site no longer knows this reader: it has been revoked, or the server has lost its role."


@dataclass(frozen=True)
class Address:
    conninfo: str
    """The server, in libpq's form, with no user or password."""
    authority: str | None
    """The certificate that vouches for the server, in PEM."""


@dataclass(frozen=True)
class Membership:
    offline_hours: float
    address: Address
    role: str
    password: str = field(repr=False)
    private_key: str = field(repr=False)
    rosters: Chain = field(repr=False)

    def __post_init__(self) -> None:
        if not 0 < self.offline_hours < math.inf:
            raise BadInput(f"The offline limit must be a finite time above 0, not {self.offline_hours}.")

    @property
    def roster(self) -> Roster:
        return self.rosters[-1].roster

    @cached_property
    def me(self) -> Member:
        for member in self.roster.members:
            if member.role == self.role:
                return member
        raise Revoked

    @property
    def other_stations(self) -> list[Member]:
        return [station for station in self.roster.stations if station.role != self.role]

    @cached_property
    def keys(self) -> Keys:
        return unwrap(self.me.wrapped_keys, self.private_key)

    @staticmethod
    def read(path: Path) -> "Membership":
        with opened(path) as file:
            try:
                membership = load(Membership, file.read())
                membership.roster  # noqa: B018  Parsed now, so that damage is laid to this file.
            except (ValueError, IndexError):  # Their messages would quote the secrets.
                raise BadInput("not a valid invitation or membership of a site") from None
        return membership

    @staticmethod
    def of(folder: Path) -> "Membership":
        if not (folder / MEMBERSHIP_FILE).exists():
            raise BadInput("This reader belongs to no site: see `iriscap site --help`.")
        return Membership.read(folder / MEMBERSHIP_FILE)

    def keep(self, store: Store) -> None:
        write_private(_folder(store) / Path(MEMBERSHIP_FILE).name, dump(self))
        self.keep_policy(store)

    def keep_policy(self, store: Store, **changes: Any) -> None:
        """Write into the register what binds all of its callers."""
        with store.writing():
            policy = replace(SitePolicy.of(store), offline_limit_s=self.offline_hours * HOUR_S, **changes)
            replace(policy, may_enrol=self.me.station, groups=self.me.groups).keep(store)


def shown_limit(hours: float) -> timedelta:
    """A limit may be any number, but a date must have a year of four digits."""
    return timedelta(hours=min(hours, 1e7))


def set_offline_hours(store: Store, hours: float) -> None:
    with site_lock(store):
        replace(Membership.of(store.folder), offline_hours=hours).keep(store)


def require_no_site(store: Store) -> None:
    if in_site(store):
        raise BadInput("This reader already belongs to a site: run `iriscap site leave` first.")


def leave(store: Store) -> None:
    """The door keeps its groups, so that leaving opens it to nobody whom it refused."""
    with site_lock(store):
        policy = SitePolicy.of(store)
        with store.writing():  # If this is cut short, the reader refuses to decide.
            SUSPENDED.keep(store)
            store.drop("site *")
        (store.folder / MEMBERSHIP_FILE).unlink(missing_ok=True)
        SitePolicy(groups=policy.groups, strangers=policy.strangers).keep(store)


def site_lock(store: Store) -> AbstractContextManager[None]:
    """Held by whichever of the service and a command is using the membership."""
    return locked(_folder(store), LOCK_PATIENCE_S)


def _folder(store: Store) -> Path:
    make_folder(path := (store.folder / MEMBERSHIP_FILE).parent)
    return path
