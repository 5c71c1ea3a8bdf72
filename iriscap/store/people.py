"""People with their samples and cached codes, and what stays of those who were removed.

Each enrolment, amendment and removal takes the next change number, by which other processes catch up.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from iriscap.store.audit import Audit
from iriscap.store.database import Damage, Database, skipping_damage
from iriscap.store.keyring import Keyring
from iriscap.store.records import (
    Person,
    Removal,
    Sample,
    dump,
    dump_samples,
    load,
    load_samples,
    name_digest,
    pack,
    unpack,
)

_CODES = "people JOIN codes USING (slot)"


class People:
    def __init__(self, database: Database, keyring: Keyring, audit: Audit) -> None:
        self._db = database
        self._keyring = keyring
        self._audit = audit

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM people"))

    def __iter__(self) -> Iterator[Person]:
        """In short transactions, so that a long walk holds up no other process."""
        return (person for id in self.changed_since(0) if (person := self.get(id)))

    @property
    def last_change(self) -> int:
        statement = """SELECT max(coalesce((SELECT max(change) FROM people), 0),
                                  coalesce((SELECT max(change) FROM removals), 0))"""
        return int(self._db.value(statement))

    def changed_since(self, change: int) -> list[str]:
        return [
            id for (id,) in self._db.rows("SELECT id FROM people WHERE change > ? ORDER BY change", change)
        ]

    def id_of(self, name: str) -> str | None:
        """Opens no record, so that a damaged one can still be removed."""
        return self.id_of_digest(name_digest(name))

    def id_of_digest(self, digest: str) -> str | None:
        id: str | None = self._db.value("SELECT id FROM people WHERE tag = ?", self._db.seal.tag(digest))
        return id

    def named(self, name: str) -> Person | None:
        with self._db.reading():
            id = self.id_of(name)
            return self.get(id) if id else None

    def get(self, id: str) -> Person | None:
        with self._reading("record", id):
            return self._get(id)

    def name_of(self, id: str) -> str | None:
        """Even if their record is damaged, so long as the log has their name."""
        with suppress(Damage), self._db.reading():
            return person.name if (person := self._get(id)) else None
        with suppress(Damage):
            return self._audit.name_tagged(self._db.value("SELECT tag FROM people WHERE id = ?", id))
        return None

    def is_damaged(self, id: str) -> bool:
        """Reads everything of theirs."""
        try:
            self.get(id)
            self.samples(id)
        except Damage:
            return True
        return False

    def mend(self, person: Person, samples: Sequence[Sample]) -> None:
        """Store someone from another copy. A record that still opens here may be newer, so it stays."""
        with self._db.writing():
            with suppress(Damage):
                person = self.get(person.id) or person
            self.put(person, samples)

    def put(self, person: Person, samples: Sequence[Sample] | None = None) -> None:
        """Add a person, or amend one. Without `samples`, those that are stored stay."""
        with self._db.writing():
            slot = self._slot(person.id) or self._keyring.add()
            if samples is not None:
                self._keyring.renew_if_damaged(slot)
            seal, tag = self._keyring.seal(slot), self._db.seal.tag(name_digest(person.name))
            self._db.rows(
                """INSERT INTO people VALUES (?, ?, ?, ?, ?) ON CONFLICT (slot)
                   DO UPDATE SET tag = excluded.tag, change = excluded.change, sealed = excluded.sealed""",
                *(slot, person.id, tag, self.last_change + 1),
                seal.close(dump(person), f"person {person.id} {tag}"),
            )
            if samples is not None:
                sealed = seal.close(dump_samples(samples), f"samples {person.id}")
                self._db.rows("REPLACE INTO samples VALUES (?, ?)", slot, sealed)
                self._db.rows("DELETE FROM codes WHERE slot = ?", slot)

    def samples(self, id: str) -> list[Sample]:
        """None at all for someone who has just been removed."""
        with self._reading("samples", id):
            if (slot := self._slot(id)) is None:
                return []
            sealed = self._db.value("SELECT sealed FROM samples WHERE slot = ?", slot)
            return load_samples(self._keyring.seal(slot).open(sealed, f"samples {id}"))

    def codes(self, id: str, trait: str, encoder: str) -> list[bytes] | None:
        """The cached codes, if this encoder made them and they are whole."""
        statement = f"SELECT slot, codes.sealed FROM {_CODES} WHERE id = ? AND trait = ? AND encoder = ?"
        with suppress(Damage), self._db.reading():
            for slot, sealed in self._db.rows(statement, id, trait, encoder):
                return unpack(self._keyring.seal(slot).open(sealed, f"codes {id} {trait} {encoder}"))
        return None

    def put_codes(self, id: str, trait: str, encoder: str, codes: Sequence[bytes]) -> None:
        with self._db.writing():
            if (slot := self._slot(id)) is not None:
                sealed = self._keyring.seal(slot).close(pack(codes), f"codes {id} {trait} {encoder}")
                self._db.rows("REPLACE INTO codes VALUES (?, ?, ?, ?)", slot, trait, encoder, sealed)

    def remove(self, removal: Removal) -> None:
        """Erase the person, if they are here, and keep the removal."""
        with self._db.writing():
            tag, change = self._db.seal.tag(removal.name_digest), self.last_change + 1
            sealed = self._db.seal.close(dump(removal), f"removal {removal.id} {tag}")
            self._db.rows("REPLACE INTO removals VALUES (?, ?, ?, ?)", removal.id, tag, change, sealed)
            if (slot := self._slot(removal.id)) is not None:
                for table in ("people", "samples", "codes"):
                    self._db.rows(f"DELETE FROM {table} WHERE slot = ?", slot)
                self._keyring.destroy(slot)

    def removals(self, since: int = 0, skipped: list[str] | None = None) -> list[Removal]:
        """With `skipped`, damaged ones are listed there and are no fault."""
        return self._removals("change > ? ORDER BY change", since, skipped)

    def removal(self, id: str) -> Removal | None:
        return next(iter(self._removals("id = ?", id)), None)

    def removals_of(self, name: str) -> list[Removal]:
        return self._removals("tag = ?", self._db.seal.tag(name_digest(name)))

    def orders_against(self, name: str) -> tuple[str, ...]:
        return tuple(sorted({order for removal in self.removals_of(name) for order in removal.orders}))

    def _removals(self, condition: str, value: object, skipped: list[str] | None = None) -> list[Removal]:
        removals = []
        for id, tag, sealed in self._db.rows(
            f"SELECT id, tag, sealed FROM removals WHERE {condition}", value
        ):
            with skipping_damage(skipped), self._db.faults():
                removals.append(load(Removal, self._db.seal.open(sealed, f"removal {id} {tag}")))
        return removals

    def _slot(self, id: str) -> int | None:
        slot: int | None = self._db.value("SELECT slot FROM people WHERE id = ?", id)
        return slot

    def _get(self, id: str) -> Person | None:
        for slot, tag, sealed in self._db.rows("SELECT slot, tag, sealed FROM people WHERE id = ?", id):
            return load(Person, self._keyring.seal(slot).open(sealed, f"person {id} {tag}"))
        return None

    @contextmanager
    def _reading(self, part: str, id: str) -> Iterator[None]:
        """Names the person, if a part of them turns out to be damaged."""
        try:
            with self._db.reading():
                yield
        except Damage as damage:
            raise Damage(damage.path, f"the {part} of {self.name_of(id) or id}") from None
