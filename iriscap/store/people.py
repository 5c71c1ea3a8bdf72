"""People with their samples and cached codes, and what stays of those who were removed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from iriscap.store import records
from iriscap.store.audit import Audit
from iriscap.store.damage import Damage, faults
from iriscap.store.database import Database
from iriscap.store.keyring import Keyring
from iriscap.store.ledger import Entry, Ledger, mark_of
from iriscap.store.records import IRIS, Codes, Person, PersonRecord, Removal, Sample, dump, load, name_digest
from iriscap.store.removed import list_as_removed
from iriscap.store.sealing import Broken, Seal

_TABLES = ("people", "samples", "codes")
_SCREENING = "iris screening"
"""Takes the place of a trait in the rows of `codes` that a search reads for everybody."""


@dataclass(eq=False)
class People:
    """The ledger says who is here. Reading someone whose rows are changed or missing raises Damage."""

    _db: Database
    _seal: Seal
    _keyring: Keyring
    _ledger: Ledger
    _audit: Audit
    _numbers: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Each person's id and member number, by the mark of their record."""

    def __len__(self) -> int:
        return len(self.changed_since(0))

    def __iter__(self) -> Iterator[Person]:
        """In short transactions, so that a long walk holds up no other process."""
        return (person for id in self.changed_since(0) if (person := self.get(id)))

    def member_numbers(self) -> dict[str, str]:
        """By id. Only records that have changed since the last call are opened, which keeps imports quick."""
        with self._db.reading():
            known, self._numbers = self._numbers, {}
            for entry in self._ledger.since(0):
                if entry.mark in known:
                    self._numbers[entry.mark] = known[entry.mark]
                elif isinstance(found := self.read(entry.id, with_samples=False), PersonRecord):
                    self._numbers[entry.mark] = entry.id, found.person.member_number
            return dict(self._numbers.values())

    @property
    def last_change(self) -> int:
        return self._ledger.next_change() - 1

    @property
    def lost(self) -> int:
        """How many people or removals are gone without a trace of who they were."""
        return self._ledger.lost

    def changed_since(self, change: int) -> list[str]:
        return [entry.id for entry in self._ledger.since(change) if not entry.removal]

    def id_of(self, name: str) -> str | None:
        """Opens no record, so that a damaged one can still be removed."""
        return self.id_of_digest(name_digest(name))

    def id_of_digest(self, digest: str) -> str | None:
        entries = self._ledger.tagged(self._seal.tag(digest))
        return next((entry.id for entry in entries if not entry.removal), None)

    def named(self, name: str) -> Person | None:
        with self._db.reading():
            id = self.id_of(name)
            return self.get(id) if id else None

    def get(self, id: str) -> Person | None:
        with self._reading("record", id) as entry:
            return self._record(entry) if entry else None

    def name_of(self, id: str) -> str | None:
        """Even if their record is damaged, so long as the log has their name."""
        with self._db.reading():
            if not (entry := self._entry(id)):
                return None
            with suppress(Broken, Damage):
                return self._record(entry).name
            return self._audit.names.tagged(entry.tag)

    def knows(self, id: str) -> bool:
        """As enrolled, whether whole or not, or as removed."""
        return self._ledger.get(id) is not None

    def version_of(self, id: str) -> int:
        """Even if their record is damaged."""
        return entry.version if (entry := self._entry(id)) else 0

    def read(self, id: str, with_samples: bool = True) -> PersonRecord | Damage | None:
        """What a scan finds of one person."""
        try:
            with self._db.reading():
                if (person := self.get(id)) and with_samples:
                    return PersonRecord(person, self.samples(id), self.codes(id))
                return PersonRecord(person, []) if person else None
        except Damage as damage:
            return damage

    def is_damaged(self, id: str) -> bool:
        return isinstance(self.read(id), Damage)

    def mend(self, person: Person, samples: Sequence[Sample]) -> None:
        """Store someone from another copy. A record that still opens here may be newer, so it stays."""
        with self._db.writing():
            with suppress(Damage):
                person = self.get(person.id) or person
            self.put(person, samples)

    def put(self, person: Person, samples: Sequence[Sample] | None = None) -> None:
        """Add a person, or amend one. Without `samples`, those that are stored stay."""
        with self._db.writing():
            slot = known.slot if (known := self._entry(person.id)) else self._keyring.add()
            if known and samples is not None:  # With their key, every copy of the old samples is gone.
                self._keyring.renew(slot)
                self._db.erase_on_commit()
            seal, tag = self._keyring.seal(slot), self._seal.tag(name_digest(person.name))
            sealed = seal.close(dump(person), f"person {person.id} {tag}")
            entry = Entry(person.id, tag, self._ledger.next_change(), mark_of(sealed), slot, person.version)
            self._db.rows("DELETE FROM people WHERE slot = ?", slot)
            row = (slot, person.id, tag, entry.change, sealed)
            self._db.rows("INSERT INTO people VALUES (?, ?, ?, ?, ?)", *row)  # It must push out nobody's.
            self._ledger.add(entry)
            if known and known.tag != tag:
                self._audit.names.rename(known.tag, person.name)
            if samples is not None:
                sealed = seal.close(records.dump_samples(samples), f"samples {person.id}")
                self._db.put("samples", slot, sealed)
                self._db.rows("DELETE FROM codes WHERE slot = ?", slot)

    def samples(self, id: str) -> list[Sample]:
        """None at all for someone who has just been removed."""
        with self._reading("samples", id) as entry:
            if not entry:
                return []
            sealed = self._db.value("SELECT sealed FROM samples WHERE slot = ?", entry.slot)
            return records.load_samples(self._keyring.seal(entry.slot).open(sealed, f"samples {id}"))

    def codes(self, id: str) -> Codes | None:
        """The cached codes, if they are whole."""
        statement = "SELECT encoder, sealed FROM codes WHERE slot = ? AND trait = ?"
        with self._db.reading(), suppress(Broken, Damage):
            if entry := self._entry(id):
                for encoder, templates in self._db.rows(statement, entry.slot, IRIS):
                    seal = self._keyring.seal(entry.slot)
                    for _, screening in self._db.rows(statement, entry.slot, _SCREENING):
                        return Codes(
                            encoder,
                            seal.open(screening, _codes_place(id, _SCREENING, encoder)),
                            records.unpack(seal.open(templates, _codes_place(id, IRIS, encoder))),
                        )
        return None

    def screening(self, ids: Sequence[str], encoder: str) -> dict[str, bytes]:
        """That part of many people's codes, wherever this encoder made it and it is whole."""
        found = {}
        with self._db.reading():
            owners = {entry.slot: entry.id for entry in self._ledger.among(ids) if not entry.removal}
            seals = self._keyring.seals(list(owners))
            statement = "SELECT slot, sealed FROM codes WHERE trait = ? AND slot IN {}"
            for slot, sealed in self._db.readable_rows_among(statement, list(seals), _SCREENING):
                with suppress(Broken, KeyError):  # A damaged index may give a row that was not asked for.
                    id = owners[slot]
                    found[id] = seals[slot].open(sealed, _codes_place(id, _SCREENING, encoder))
        return found

    def put_codes(self, id: str, codes: Codes) -> None:
        with self._db.writing():
            if entry := self._entry(id):
                seal = self._keyring.seal(entry.slot)
                for trait, plain in ((IRIS, records.pack(codes.templates)), (_SCREENING, codes.screening)):
                    sealed = seal.close(plain, _codes_place(id, trait, codes.encoder))
                    self._db.put("codes", entry.slot, trait, codes.encoder, sealed)

    def remove(self, removal: Removal) -> None:
        """Erase the person, if they are here, and keep the removal."""
        with self._db.writing():
            known = self._ledger.get(removal.id)
            # It is filed under the name that was removed, which another station may have changed since.
            tag = known.tag if known and not removal.has_name else self._seal.tag(removal.name_digest)
            self._ledger.add(Entry(removal.id, tag, self._ledger.next_change(), mark=0, removal=removal))
            self._db.after_commit(self.list_removals)
            if known and not known.removal:
                for table in _TABLES:
                    self._db.rows(f"DELETE FROM {table} WHERE slot = ?", known.slot)
                self._keyring.destroy(known.slot)
                self._audit.names.retire(known.tag)

    def list_removals(self) -> None:
        with self._db.alone():
            list_as_removed(self._db.path.parent, self.removals())

    def removals(self, since: int = 0) -> list[Removal]:
        return [entry.removal for entry in self._ledger.since(since) if entry.removal]

    def removal(self, id: str) -> Removal | None:
        return entry.removal if (entry := self._ledger.get(id)) else None

    def removals_of(self, name: str) -> list[Removal]:
        entries = self._ledger.tagged(self._seal.tag(name_digest(name)))
        return [entry.removal for entry in entries if entry.removal]

    def orders_against(self, name: str) -> tuple[str, ...]:
        return tuple(sorted({order for removal in self.removals_of(name) for order in removal.orders}))

    def drop_strays(self) -> set[int]:
        """Delete the rows that are nobody's. Returns the slots of the keys that are still needed."""
        slots = {entry.slot for entry in self._ledger.since(0) if not entry.removal}
        for table in _TABLES:
            for row, slot in self._db.rows(f"SELECT rowid, slot FROM {table}"):
                if slot not in slots:
                    self._db.rows(f"DELETE FROM {table} WHERE rowid = ?", row)
        return slots

    def _entry(self, id: str) -> Entry | None:
        entry = self._ledger.get(id)
        return None if entry is None or entry.removal else entry

    def _record(self, entry: Entry) -> Person:
        place = f"person {entry.id} {entry.tag}"
        sealed = self._db.value("SELECT sealed FROM people WHERE slot = ?", entry.slot)
        if mark_of(sealed) != entry.mark:
            raise Broken(place)
        return load(Person, self._keyring.seal(entry.slot).open(sealed, place))

    @contextmanager
    def _reading(self, part: str, id: str) -> Iterator[Entry | None]:
        """Names the person, if a part of them turns out to be damaged."""
        with self._db.reading():
            entry = self._entry(id)
            try:
                with faults(self._db.path):
                    yield entry
            except Damage:
                raise Damage(self._db.path, f"the {part} of {self.name_of(id) or id}", id) from None


def _codes_place(id: str, trait: str, encoder: str) -> str:
    return f"codes {id} {trait} {encoder}"
