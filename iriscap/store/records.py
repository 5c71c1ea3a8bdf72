"""What the register keeps, and its form as bytes: the same on disk, in a backup and on a site's server."""

import hashlib
import secrets
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from iriscap.values import Circle

T = TypeVar("T")
IRIS = "iris"
_LENGTH = struct.Struct(">I")


def new_id() -> str:
    return secrets.token_hex(16)


def name_digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


@dataclass(frozen=True)
class Person:
    """One enrolment. Enrolling a name again after its removal makes another, with another id."""

    id: str
    name: str
    enrolled: datetime
    eyes: int
    samples: int
    groups: tuple[str, ...] = ()
    """The groups of doors that admit them. With none, every door does."""
    version: int = 1
    follows: tuple[str, ...] = ()
    """The orders to remove this name that were known at enrolment. Any other order applies to it too."""
    card: int | None = None
    """The number by which an access panel knows them."""
    groups_version: int = 0
    """Counts the changes of groups alone, so that a change of card at one station undoes none at another."""

    def as_dict(self) -> dict[str, object]:
        """What a keeper is shown of the person, ready for JSON."""
        return {
            "name": self.name,
            "enrolled": self.enrolled.isoformat(timespec="seconds"),
            "eyes": self.eyes,
            "samples": self.samples,
            "groups": list(self.groups),
            "card": self.card,
        }


@dataclass(frozen=True)
class Sample:
    """One picture of a trait. The fields after `part` are those of an `Eye`, and only an iris has them."""

    trait: str
    content: bytes = field(default=b"", repr=False)
    """A file. That of an iris is a JPEG or a PNG."""
    part: int = 0
    """Samples of one eye, or one ear, share this number."""
    origin: tuple[int, int] = (0, 0)
    pupil: Circle | None = None
    iris: Circle | None = None
    distance_mm: float | None = None
    glints: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Codes:
    """What an encoder made of a person's iris samples. They can always be made again."""

    encoder: str
    screening: bytes = field(repr=False)
    """The little that a search must see of everybody."""
    templates: list[bytes] = field(repr=False)

    def pieces(self) -> list[bytes]:
        return [self.encoder.encode(), self.screening, *self.templates]

    @staticmethod
    def of_pieces(encoder: bytes, screening: bytes = b"", *templates: bytes) -> "Codes":
        return Codes(encoder.decode(), screening, list(templates))


@dataclass(frozen=True)
class PersonRecord:
    """A whole person, as a scan gives them. Only a deep scan reads the samples and the codes."""

    person: Person
    samples: list[Sample]
    codes: Codes | None = None


@dataclass(frozen=True)
class Removal:
    """All that stays of a removed person: enough to know them again in a backup or from another station."""

    id: str
    name_digest: str
    forget: bool = False
    orders: tuple[str, ...] = ()
    """An id for each time that an administrator asked for it."""


@dataclass(frozen=True)
class Line:
    """One line of the audit log."""

    id: str
    time: datetime
    clock_set: bool
    """False if the time was read before the clock had been set, so that it may be wrong."""
    event: str
    outcome: str
    name: str | None = None
    reason: str = ""
    distance: float | None = None
    liveness_checked: bool = False

    @property
    def is_attempt(self) -> bool:
        """Whether someone tried to be recognised. Any other line records an administrator's act."""
        return self.event in ("verify", "identify", "likeness")

    def as_dict(self) -> dict[str, object]:
        """The same facts as plain values, ready for JSON."""
        facts = {key: value for key, value in vars(self).items() if key != "id"}
        return facts | {"time": self.time.isoformat(timespec="seconds")}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(record: object) -> bytes:
    return _adapter(cast(Any, type(record))).dump_json(record)


def load(kind: type[T], data: bytes) -> T:
    """Raises ValueError if the bytes are not such a record."""
    return cast(T, _adapter(cast(Any, kind)).validate_json(data))


def pack(pieces: Iterable[bytes]) -> bytes:
    return b"".join(part for piece in pieces for part in (_LENGTH.pack(len(piece)), piece))


def unpack(data: bytes) -> list[bytes]:
    pieces, end = [], 0
    while end < len(data):
        start = end + _LENGTH.size
        end = start + int.from_bytes(data[end:start], "big")
        if end > len(data):
            raise ValueError("a record is cut off")
        pieces.append(data[start:end])
    return pieces


def dump_samples(samples: Sequence[Sample]) -> bytes:
    return pack(piece for sample in samples for piece in (dump(replace(sample, content=b"")), sample.content))


def load_samples(data: bytes) -> list[Sample]:
    pieces = unpack(data)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [replace(load(Sample, label), content=content) for label, content in pairs]


def dump_enrolment(record: PersonRecord) -> bytes:
    return pack(
        [dump(record.person), dump_samples(record.samples), *(record.codes.pieces() if record.codes else ())]
    )


def load_enrolment(data: bytes) -> PersonRecord:
    person, samples, *codes = unpack(data)
    return PersonRecord(
        load(Person, person), load_samples(samples), Codes.of_pieces(*codes) if codes else None
    )
