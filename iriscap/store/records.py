"""What the register keeps, and its form as bytes: the same on disk, in a backup and on a site's server."""

import hashlib
import secrets
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

from iriscap.values import Circle

T = TypeVar("T")
IRIS = "iris"
_LENGTH = struct.Struct(">I")


def new_id() -> str:
    return secrets.token_hex(16)


def name_digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def spelled(when: date | None) -> str | None:
    """A day, or a day and a time, as it is shown and as it can be typed again."""
    return when.strftime("%Y-%m-%d %H:%M" if isinstance(when, datetime) else "%Y-%m-%d") if when else None


@dataclass(frozen=True)
class Consent:
    """A keeper's record that a person agreed to be enrolled."""

    time: datetime
    by: str
    """Who recorded it."""
    how: str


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
    """Counts every change but those of the card, so that neither kind undoes the other."""
    valid_from: datetime | date | None = None
    """A day, or a moment on the site's own clock, as `valid_until` is. A day counts in full."""
    valid_until: datetime | date | None = None
    hours: str = ""
    member_number: str = ""
    note: str = ""
    consent: Consent | None = None
    former_names: tuple[str, ...] = ()
    suspensions: tuple[str, ...] = ()
    """An id for each. Those that a keeper has ended are in `lifted` too."""
    lifted: tuple[str, ...] = ()
    sample_set: str = ""
    """Changes whenever their samples do."""
    edits: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False, repr=False)
    """For each part of the record, an id for each time that it was edited."""

    @property
    def suspended(self) -> bool:
        """Whether they are refused everywhere until a keeper resumes them."""
        return not set(self.suspensions) <= set(self.lifted)

    @property
    def is_timed(self) -> bool:
        """Whether they have dates or hours, so that a door must know the time."""
        return bool(self.valid_from or self.valid_until or self.hours)

    @property
    def known_by(self) -> str:
        """What a search for people looks through: their names and their numbers."""
        card = "" if self.card is None else str(self.card)
        return " ".join((self.name, *self.former_names, self.member_number, card))

    def as_dict(self) -> dict[str, object]:
        """What a keeper is shown of the person, ready for JSON."""
        return {
            "name": self.name,
            "enrolled": self.enrolled.isoformat(timespec="seconds"),
            "eyes": self.eyes,
            "samples": self.samples,
            "groups": list(self.groups),
            "card": self.card,
            "valid_from": spelled(self.valid_from),
            "valid_until": spelled(self.valid_until),
            "hours": self.hours,
            "suspended": self.suspended,
            "member_number": self.member_number,
            "note": self.note,
            "consent": self.consent
            and vars(self.consent) | {"time": self.consent.time.isoformat(timespec="seconds")},
            "former_names": list(self.former_names),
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
    former: tuple[str, ...] = ()
    """The digests of their former names, which are to be forgotten along with the last."""

    @property
    def has_name(self) -> bool:
        """False if damage had taken the name, before or after the removal."""
        return self.name_digest not in ("", name_digest(self.id))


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
    source: str = ""
    """The value of an `Origin`. Lines that an earlier release wrote have none."""
    by: str = ""
    """Who did it. Nobody is named for a press, or for what a site did by itself."""

    def changed(self, **fields: Any) -> "Line":
        """As `dataclasses.replace` does, in half the time, which counts for a full log."""
        return Line(**vars(self) | fields)

    @property
    def detail(self) -> str:
        """The reason, or else how close the match was."""
        if self.reason or self.distance is None:
            return self.reason
        return f"Distance {self.distance:.3f}{'' if self.liveness_checked else ', liveness not checked'}."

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


@cache
def _validator(kind: Any) -> SchemaValidator:
    """By default pydantic keeps thousands of the strings that it has read, names of removed people too."""
    return SchemaValidator(_adapter(kind).core_schema, {"cache_strings": "keys"})


def dump(record: object) -> bytes:
    return _adapter(cast(Any, type(record))).dump_json(record)


def load(kind: type[T], data: bytes) -> T:
    """Raises ValueError if the bytes are not such a record."""
    return cast(T, _validator(cast(Any, kind)).validate_json(data))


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
