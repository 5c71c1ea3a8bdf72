"""Everyone's record, kept in memory and in step, so that a search of thousands opens none of them."""

import threading
from dataclasses import dataclass

from iriscap.access import Person
from iriscap.access.names import plain
from iriscap.store import Damage, PersonRecord, Removal, Store


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    name: str
    """The id, if the name is lost too."""
    words: str
    """What a search looks through: the names, and any numbers."""
    order: str
    person: Person | None
    """None if the record is damaged."""


class Roster:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[str, Entry] = {}
        self._change = 0
        self._lock = threading.Lock()

    def entries(self) -> list[Entry]:
        """In order of name. Raises Damage if the register cannot even say who should be there."""
        with self._lock:
            if (change := self._store.people.last_change) != self._change:
                for found in self._store.scan(self._change):
                    self._take(found)
                self._entries = dict(sorted(self._entries.items(), key=lambda item: item[1].order))
                self._change = change
            return list(self._entries.values())

    def afresh(self, entry: Entry) -> Entry:
        """From the disk, since damage comes without notice."""
        with self._lock:
            self._take(self._store.people.read(entry.id, with_samples=False))
            return self._entries.get(entry.id, entry)

    def _take(self, found: object) -> None:
        if isinstance(found, PersonRecord):
            person = found.person
            self._entries[person.id] = Entry(
                person.id, person.name, person.known_by, plain(person.name), person
            )
        elif isinstance(found, Removal):
            self._entries.pop(found.id, None)
        elif isinstance(found, Damage):
            if (id := found.person_id) is None:
                raise found
            name = self._store.people.name_of(id) or id
            self._entries[id] = Entry(id, name, name, plain(name), None)
