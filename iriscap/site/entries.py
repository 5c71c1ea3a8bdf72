"""A person or a removal as the server holds it: a signed, sealed header, and for a person a sealed body.

The body has a key of its own in the header, so rotating the site's key rewrites only headers.
"""

import hashlib
from dataclasses import dataclass, field

from iriscap.site.keys import Keys, new_secret, require_signed
from iriscap.site.membership import Membership
from iriscap.site.server import Connection, next_change, one
from iriscap.store import Person, Removal, Sample
from iriscap.store.records import dump, dump_samples, load, load_samples, pack, unpack
from iriscap.store.sealing import Broken, Seal


@dataclass(frozen=True)
class Entry:
    person: Person | None = None
    removal: Removal | None = None
    body_key: str = field(default="", repr=False)
    body_digest: str = ""


@dataclass(frozen=True)
class Body:
    samples: list[Sample]
    encoder: str
    codes: list[bytes]
    """They spare a reader with the same encoder the work of making them."""


def _signed_part(id: str, header: bytes) -> bytes:
    return pack([b"iriscap record", id.encode(), header])


def seal_header(keys: Keys, id: str, entry: Entry) -> tuple[bytes, bytes]:
    header = keys.seal.close(dump(entry), f"record {id}")
    return header, keys.sign(_signed_part(id, header))


def open_header(membership: Membership, id: str, header: bytes, signature: bytes) -> Entry:
    require_signed(membership.roster.verifying_key, signature, _signed_part(id, header))
    return load(Entry, membership.keys.seal.open(header, f"record {id}"))


def read_entry(connection: Connection, membership: Membership, id: str) -> Entry:
    """An empty entry if the server holds none that a station signed."""
    statement = "SELECT header, signature FROM iriscap.records WHERE id = %s"
    row = connection.execute(statement, [id], binary=True).fetchone()
    try:
        return open_header(membership, id, *row) if row else Entry()
    except Broken:
        return Entry()


def read_body(connection: Connection, id: str, entry: Entry) -> Body:
    sealed = one(connection, "SELECT body FROM iriscap.records WHERE id = %s", id) or b""
    _require_signed_body(hashlib.sha256(sealed).digest(), entry)
    samples, encoder, *codes = unpack(Seal(bytes.fromhex(entry.body_key)).open(sealed, f"body {id}"))
    return Body(load_samples(samples), encoder.decode(), codes)


def check_body(connection: Connection, id: str, entry: Entry) -> None:
    """Raises Broken as `read_body` would, but moves no samples."""
    _require_signed_body(one(connection, "SELECT sha256(body) FROM iriscap.records WHERE id = %s", id), entry)


def _require_signed_body(digest: bytes | None, entry: Entry) -> None:
    """Every door knows the body's key, so only the signed digest shows that a station wrote it."""
    if digest != bytes.fromhex(entry.body_digest):
        raise Broken("its samples are not those that were signed")


def write_person(connection: Connection, keys: Keys, person: Person, body: Body) -> None:
    key = new_secret()
    plain = pack([dump_samples(body.samples), body.encoder.encode(), *body.codes])
    sealed = Seal(bytes.fromhex(key)).close(plain, f"body {person.id}")
    _write(connection, keys, person.id, Entry(person, None, key, hashlib.sha256(sealed).hexdigest()), sealed)


def write_edit(connection: Connection, keys: Keys, id: str, entry: Entry) -> None:
    """A person's samples never change, so the body stays."""
    connection.execute(
        "UPDATE iriscap.records SET change = %s, header = %b, signature = %b WHERE id = %s",
        [next_change(connection), *seal_header(keys, id, entry), id],
    )


def write_blank(connection: Connection, keys: Keys, id: str) -> None:
    """Take the place of a record that is refused, since a station may not delete one."""
    _write(connection, keys, id, Entry(), None)


def write_removal(connection: Connection, keys: Keys, removal: Removal) -> None:
    _write(connection, keys, removal.id, Entry(removal=removal), None)


def _write(connection: Connection, keys: Keys, id: str, entry: Entry, body: bytes | None) -> None:
    connection.execute(
        """INSERT INTO iriscap.records VALUES (%s, %s, %b, %b, %b) ON CONFLICT (id) DO UPDATE SET
           change = excluded.change, header = excluded.header, signature = excluded.signature,
           body = excluded.body""",
        [id, next_change(connection), *seal_header(keys, id, entry), body],
    )
