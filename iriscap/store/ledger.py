"""The ledger: the authenticated account of who is enrolled, and who was removed.

It has one entry for each id, and the head has their number and checksum, so that a missing entry is
noticed. The rows of `people` and `removals` say the same again, and stand in for an entry that is lost.
Every look-up is answered from memory, so that no answer depends on an index of SQLite's.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from iriscap.store.database import Database
from iriscap.store.head import LARGEST_COUNT, Heads
from iriscap.store.keyring import Keyring
from iriscap.store.records import Person, Removal, dump
from iriscap.store.sealing import Seal


@dataclass(frozen=True, slots=True)
class Entry:
    """An enrolled person, or with `removal` a removed one."""

    id: str
    tag: str
    change: int
    """Each enrolment, amendment and removal takes the next number, by which other processes catch up."""
    mark: int
    """Of the sealed record, so that an earlier one cannot pass for it."""
    slot: int = 0
    version: int = 0
    removal: Removal | None = None


def mark_of(sealed: object) -> int:
    """The start of its random nonce."""
    return int.from_bytes(sealed[:7], "big") if isinstance(sealed, bytes) else 0


class Ledger:
    def __init__(self, database: Database, seal: Seal, heads: Heads, keyring: Keyring) -> None:
        self._db, self._seal, self._heads, self._keyring = database, seal, heads, keyring
        self._followed: int | None = None
        self._reset([])

    @property
    def lost(self) -> int:
        """How many entries are gone along with their second copy."""
        with self._db.reading():
            self._follow()
            return max(self._heads.get().entries - len(self._entries), 0)

    def get(self, id: str) -> Entry | None:
        with self._db.reading():
            self._follow()
            return self._entries.get(id)

    def among(self, ids: Iterable[str]) -> list[Entry]:
        with self._db.reading():
            self._follow()
            return [self._entries[id] for id in ids if id in self._entries]

    def tagged(self, tag: str) -> list[Entry]:
        with self._db.reading():
            self._follow()
            return [self._entries[id] for id in self._ids_by_tag.get(tag, ())]

    def since(self, change: int) -> list[Entry]:
        """Oldest first."""
        with self._db.reading():
            self._follow()
            newest_first = reversed(self._entries.values())
            return list(takewhile(lambda entry: entry.change > change, newest_first))[::-1]

    def next_change(self) -> int:
        return self._heads.get().changes + 1

    def add(self, entry: Entry) -> None:
        """In the place of any earlier entry for its id."""
        with self._db.writing():
            self._follow()
            if earlier := self._entries.get(entry.id):
                self._db.rows("DELETE FROM ledger WHERE change = ?", earlier.change)
            if entry.removal:
                sealed = self._seal.close(dump(entry.removal), f"removal {entry.id} {entry.tag}")
                entry = replace(entry, mark=mark_of(sealed))
                self._db.put("removals", entry.id, entry.tag, entry.change, sealed)
            self._db.put("ledger", entry.change, self._seal.close(dump(entry), f"entry {entry.change}"))
            head = self._heads.get()
            self._followed = head.checksum ^ entry.mark ^ (earlier.mark if earlier else 0)
            changes = max(head.changes, entry.change)
            self._heads.update(changes=changes, entries=head.entries + (not earlier), checksum=self._followed)
            self._take(entry)

    def is_whole(self) -> bool:
        """Whether every entry is on the disk twice, with both copies alike."""
        with self._db.reading():
            self._follow()
            entries = set(self._entries.values())
            return set(self._stored()) == entries and set(self._from_rows()) == entries

    def rewrite(self) -> None:
        """Write both copies afresh from whatever is left of them, and account for exactly that."""
        with self._db.writing():
            entries = self._recovered()
            for table in ("ledger", "removals"):
                self._db.rows(f"DELETE FROM {table}")
            self._heads.update(entries=0, checksum=0)
            self._reset([])
            self._followed = 0
            for entry in entries:
                self.add(entry)
                row = (entry.id, entry.tag, entry.change, entry.slot)
                self._db.rows("UPDATE OR REPLACE people SET id = ?, tag = ?, change = ? WHERE slot = ?", *row)

    def _follow(self) -> None:
        """Bring the entries in memory up to the head, inside the caller's transaction."""
        if (checksum := self._heads.get().checksum) != self._followed:
            self._followed = None
            for entry in self._stored(after=self._change):
                self._take(entry)
            if self._checksum != checksum:  # After damage, a repair or a change that was undone.
                self._reset(self._recovered())
            self._followed = checksum

    def _recovered(self) -> list[Entry]:
        """The stored entries, and if any is missing, what the other copy has for it."""
        head = self._heads.get()
        self._reset(self._stored())
        entries = dict(self._entries)
        if self._checksum != head.checksum or not head.entries:
            slots = {entry.slot for entry in entries.values()}
            for entry in self._from_rows():
                if entry.removal:  # It overrules an entry from before the removal.
                    is_missing = entry.id not in entries or not entries[entry.id].removal
                else:
                    is_missing = entry.id not in entries and entry.slot not in slots
                if is_missing:
                    entries[entry.id] = entry
        return _numbered(entries.values(), head.changes)

    def _stored(self, after: int = 0) -> list[Entry]:
        rows = self._db.readable_rows("SELECT change, sealed FROM ledger WHERE change > ?", after)
        opened = (self._seal.record(Entry, sealed, f"entry {change}") for change, sealed in rows)
        return list(filter(None, opened))

    def _from_rows(self) -> Iterator[Entry]:
        """A row that does not open still counts, as a damaged person or as a removal by its id."""
        rows = self._db.rows("SELECT slot, id, tag, change, sealed FROM people")
        for slot, id, tag, change, sealed in rows:
            seal = self._keyring.find(slot)
            person = seal.record(Person, sealed, f"person {id} {tag}") if seal else None
            yield Entry(str(id), str(tag), change, mark_of(sealed), slot, person.version if person else 0)
        for id, tag, change, sealed in self._db.rows("SELECT id, tag, change, sealed FROM removals"):
            removal = self._seal.record(Removal, sealed, f"removal {id} {tag}") or Removal(str(id), "")
            yield Entry(str(id), str(tag), change, mark_of(sealed), removal=removal)

    def _reset(self, entries: Iterable[Entry]) -> None:
        self._entries: dict[str, Entry] = {}
        self._ids_by_tag: dict[str, list[str]] = {}
        self._checksum = self._change = 0
        for entry in entries:
            self._take(entry)

    def _take(self, entry: Entry) -> None:
        if earlier := self._entries.pop(entry.id, None):
            self._checksum ^= earlier.mark
            self._ids_by_tag[earlier.tag].remove(entry.id)
        self._entries[entry.id] = entry
        self._ids_by_tag.setdefault(entry.tag, []).append(entry.id)
        self._checksum ^= entry.mark
        self._change = max(self._change, entry.change)


def _numbered(entries: Iterable[Entry], last_change: int) -> list[Entry]:
    """In order. An entry whose own number is damaged or taken counts as a new change."""
    by_change, unnumbered = dict[int, Entry](), []
    for entry in entries:
        is_sane = isinstance(entry.change, int) and 0 < entry.change < LARGEST_COUNT
        if is_sane and entry.change not in by_change:
            by_change[entry.change] = entry
        else:
            unnumbered.append(entry)
    for change, entry in enumerate(unnumbered, max([last_change, *by_change]) + 1):
        by_change[change] = replace(entry, change=change)
    return [by_change[change] for change in sorted(by_change)]
