"""The signed list of a site's readers, which also carries the site's keys to each of them.

A roster is signed with the key that the one before it names, so a reader can follow any number of
rotations from the roster that it joined with.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from iriscap.access.settings import Settings
from iriscap.errors import BadInput
from iriscap.site.keys import Keys, require_signed
from iriscap.store.records import dump, load
from iriscap.store.sealing import Broken

_PURPOSE = b"iriscap roster\n"


@dataclass(frozen=True)
class Member:
    name: str
    role: str
    station: bool
    groups: tuple[str, ...]
    public_key: str
    wrapped_keys: str


@dataclass(frozen=True)
class Revocation:
    """A revoked reader cannot answer, so until its offline limit it may be deciding without having heard."""

    name: str
    last_contact: datetime
    decides_until: datetime


@dataclass(frozen=True)
class Roster:
    version: int
    epoch: int
    """How often the keys have been rotated."""
    verifying_key: str
    members: tuple[Member, ...]
    revoked: tuple[Revocation, ...] = ()
    settings: Settings = field(default_factory=Settings)

    @property
    def stations(self) -> list[Member]:
        return [member for member in self.members if member.station]

    def named(self, name: str) -> Member:
        for member in self.members:
            if member.name == name:
                return member
        raise BadInput(f"The site has no reader named {name}.")


@dataclass(frozen=True)
class SignedRoster:
    body: str
    signature: str

    @staticmethod
    def of(roster: Roster, keys: Keys) -> "SignedRoster":
        body = dump(roster)
        return SignedRoster(body.decode(), keys.sign(_PURPOSE + body).hex())

    @cached_property
    def roster(self) -> Roster:
        return load(Roster, self.body.encode())


Chain = tuple[SignedRoster, ...]
"""The first roster of each epoch, then the newest."""


def extended(chain: Chain, signed: SignedRoster) -> Chain:
    """Raises Broken unless a station signed this roster, and it is newer."""
    last = chain[-1].roster
    require_signed(last.verifying_key, bytes.fromhex(signed.signature), _PURPOSE + signed.body.encode())
    if signed.roster.version <= last.version:
        raise Broken("it is an older roster")
    starts_epoch = len(chain) == 1 or chain[-2].roster.epoch != last.epoch
    return (*(chain if starts_epoch else chain[:-1]), signed)
