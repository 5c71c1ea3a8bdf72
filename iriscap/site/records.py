"""A person or a removal as the server holds it: a signed, sealed header, and for a person a sealed body.

The body has a key of its own in the header, so rotating the site's key rewrites only headers.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from iriscap.site.keys import Keys, new_secret, require_signed
from iriscap.site.membership import Membership
from iriscap.site.server import Connection, next_change, one
from iriscap.store import Person, Removal, Sample
from iriscap.store.records import Codes, dump, dump_samples, load, load_samples, pack, unpack
from iriscap.store.sealing import Broken, Seal

PAGE = 32
"""People at a time, which is about 5 MB. It bounds memory, and how long either database is locked."""
NO_DOOR = ("(needs a newer iriscap)",)
"""The groups of a stand-in. An older station that edits the person sends it back as their record."""


class Row(NamedTuple):
    id: str
    change: int
    header: bytes
    signature: bytes


@dataclass(frozen=True)
class Header:
    """With neither a person nor a removal, it stands in for a refused record, which no station may delete."""

    person: Person | None = None
    removal: Removal | None = None
    body_key: str = field(default="", repr=False)
    body_digest: str = ""
    in_full: Person | None = None
    """Only in a sealed header: the true record, where `person` is a stand-in for older readers."""


@dataclass(frozen=True)
class Body:
    samples: list[Sample]
    codes: Codes
    """They spare a reader with the same encoder the work of making them."""


def select(connection: Connection, condition: str, *values: object) -> list[Row]:
    statement = f"SELECT id, change, header, signature FROM iriscap.records WHERE {condition}"
    return [Row(*row) for row in connection.execute(statement, values, binary=True)]


def unknown(connection: Connection, ids: list[str], or_removed: bool = False) -> set[str]:
    """The ids of which the server has no record. Only a person's record has a body."""
    statement = "SELECT id FROM iriscap.records WHERE id = ANY(%s) AND (body IS NOT NULL OR NOT %s)"
    return set(ids) - {id for (id,) in (connection.execute(statement, [ids, or_removed]) if ids else ())}


def seal_header(keys: Keys, id: str, header: Header) -> tuple[bytes, bytes]:
    """An older reader would ignore terms and keep old samples, so it is shown a stand-in."""
    if (person := header.person) and (person.suspended or person.is_timed or person.sample_set):
        header = replace(header, person=replace(person, groups=NO_DOOR), in_full=person)
    sealed = keys.seal.close(dump(header), f"record {id}")
    return sealed, keys.sign(_signed_part(id, sealed))


def open_header(membership: Membership, row: Row) -> Header:
    require_signed(membership.roster.verifying_key, row.signature, _signed_part(row.id, row.header))
    header = load(Header, membership.keys.seal.open(row.header, f"record {row.id}"))
    return replace(header, person=header.in_full, in_full=None) if header.in_full else header


def signed_headers(membership: Membership, rows: list[Row]) -> Iterator[tuple[str, Header]]:
    """By id, leaving out any that no station signed."""
    for row in rows:
        with suppress(Broken):
            yield row.id, open_header(membership, row)


def read_header(connection: Connection, membership: Membership, id: str) -> Header:
    return dict(signed_headers(membership, select(connection, "id = %s", id))).get(id, Header())


def sealed_bodies(connection: Connection, ids: list[str]) -> dict[str, bytes]:
    """Empty for an id that has none."""
    statement = "SELECT id, body FROM iriscap.records WHERE id = ANY(%s) AND body IS NOT NULL"
    return dict.fromkeys(ids, b"") | dict(connection.execute(statement, [ids], binary=True) if ids else ())


def open_body(id: str, header: Header, sealed: bytes) -> Body:
    _require_signed_body(hashlib.sha256(sealed).digest(), header)
    samples, *codes = unpack(Seal(bytes.fromhex(header.body_key)).open(sealed, f"body {id}"))
    return Body(load_samples(samples), Codes.of_pieces(*codes))


def check_body(connection: Connection, id: str, header: Header) -> None:
    """Raises Broken as `open_body` would, but moves no samples."""
    _require_signed_body(
        one(connection, "SELECT sha256(body) FROM iriscap.records WHERE id = %s", id), header
    )


def write(connection: Connection, keys: Keys, id: str, header: Header, body: bytes | None = None) -> None:
    """A person's header without a body keeps the body that is there."""
    connection.execute(
        """INSERT INTO iriscap.records VALUES (%s, %s, %b, %b, %b) ON CONFLICT (id) DO UPDATE SET
           change = excluded.change, header = excluded.header, signature = excluded.signature,
           body = CASE WHEN %s THEN coalesce(excluded.body, records.body) END""",
        [id, next_change(connection), *seal_header(keys, id, header), body, header.person is not None],
    )


def write_person(connection: Connection, keys: Keys, person: Person, body: Body) -> None:
    key = new_secret()
    plain = pack([dump_samples(body.samples), *body.codes.pieces()])
    sealed = Seal(bytes.fromhex(key)).close(plain, f"body {person.id}")
    write(connection, keys, person.id, Header(person, None, key, hashlib.sha256(sealed).hexdigest()), sealed)


def _signed_part(id: str, header: bytes) -> bytes:
    return pack([b"iriscap record", id.encode(), header])


def _require_signed_body(digest: bytes | None, header: Header) -> None:
    """Every door knows the body's key, so only the signed digest shows that a station wrote it."""
    if digest != bytes.fromhex(header.body_digest):
        raise Broken("its samples are not those that were signed")
