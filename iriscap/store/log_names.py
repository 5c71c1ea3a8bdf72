"""The names in the log. Each is kept once, under a key of its own, so that it can be changed or taken out.

A name that is in use has its bare tag. When its holder is removed, the row's slot is added to the tag, so
that the next person of that name gets a row of their own, and a search by name still finds both.
"""

import json
from contextlib import suppress

from iriscap.store.damage import Damage
from iriscap.store.database import Database
from iriscap.store.keyring import Keyring
from iriscap.store.records import name_digest, new_id
from iriscap.store.sealing import Broken, Seal

A_NAME = "a name in the log"
_PLACE = "logged name"


class LogNames:
    def __init__(self, database: Database, seal: Seal, keyring: Keyring) -> None:
        self._db, self._seal, self._keyring = database, seal, keyring
        self._opened: dict[tuple[int, bytes], str] = {}

    def get(self, slot: int) -> str | None:
        """None if it was forgotten, which also destroyed its key. Raises Broken if it is damaged."""
        for tag, sealed in self._db.rows("SELECT tag, sealed FROM names WHERE slot = ?", slot):
            name = self._keyring.seal(slot).open(sealed, _PLACE).decode()
            if str(tag).startswith(self._tag(name)):  # Or else `forget` would not find it.
                return name
        if self._keyring.find(slot):
            raise Broken(A_NAME)
        return None

    def every(self) -> dict[int, str]:
        """Those that are whole, by slot. Only those that have changed since the last call are opened."""
        rows = self._db.rows("SELECT slot, sealed FROM names")
        fresh = self.whole([row[0] for row in rows if row not in self._opened])
        self._opened = {row: name for row in rows if (name := fresh.get(row[0]) or self._opened.get(row))}
        return {slot: name for (slot, _), name in self._opened.items()}

    def whole(self, slots: list[int]) -> dict[int, str]:
        """A damaged row is left out, since it may point at someone else's key."""
        names = {}
        for slot in slots:
            with suppress(Broken):
                if name := self.get(slot):
                    names[slot] = name
        return names

    def slots_of(self, name: str, *, in_use: bool = False) -> list[int]:
        """Of everyone who has had the name, or only of whoever has it now."""
        return self._in_use([self._tag(name)]) if in_use else self._ever(self._tag(name))

    def tagged(self, tag: str) -> str | None:
        with suppress(Damage):
            return next(iter(self.whole(self._ever(tag)).values()), None)
        return None

    def slots_for(self, names: set[str]) -> dict[str, int]:
        """Adds those that are new."""
        tags, slots = {name: self._tag(name) for name in names}, dict[str, int]()
        for how in ("", "NOT INDEXED"):  # The index is quick, and is believed only where it is right.
            if sought := [tag for name, tag in tags.items() if name not in slots]:
                slots |= {name: slot for slot, name in self.whole(self._in_use(sought, how)).items()}
        return {name: slots.get(name) or self._add(name, tag) for name, tag in tags.items()}

    def retire(self, tag: str) -> None:
        self._db.rows("UPDATE names SET tag = tag || ' ' || slot WHERE tag = ?", tag)

    def rename(self, tag: str, name: str) -> None:
        """Put another name on the lines of whoever has this tag now."""
        self.retire(self._tag(name))
        for slot in self.whole(self._in_use([tag])):
            self._put(slot, name)

    def forget(self, digest: str) -> bool:
        """Take a name out of every line. False if no line had it."""
        with self._db.writing():
            self.erase(slots := list(self.whole(self._ever(self._seal.tag(digest)))))
            return bool(slots)

    def erase(self, slots: list[int]) -> None:
        for slot in slots:
            self._db.rows("DELETE FROM names WHERE slot = ?", slot)
            self._keyring.destroy(slot)

    def drop_damaged(self) -> set[int]:
        """Returns the slots of the rest."""
        slots = [slot for (slot,) in self._db.rows("SELECT slot FROM names")]
        for slot in set(slots) - (whole := set(self.whole(slots))):
            self._db.rows("DELETE FROM names WHERE slot = ?", slot)
        return whole

    def _tag(self, name: str) -> str:
        return self._seal.tag(name_digest(name))

    def _in_use(self, tags: list[str], how: str = "NOT INDEXED") -> list[int]:
        statement = f"SELECT rowid FROM names {how} WHERE tag IN (SELECT value FROM json_each(?))"
        return [slot for (slot,) in self._db.rows(statement, json.dumps(tags))]

    def _ever(self, tag: str) -> list[int]:
        statement = "SELECT rowid FROM names NOT INDEXED WHERE instr(tag, ?) = 1"
        return [slot for (slot,) in self._db.rows(statement, tag)]

    def _add(self, name: str, tag: str) -> int:
        # A damaged row makes way, but stays, or its lines would pass for those of a forgotten name.
        self._db.rows("UPDATE names SET tag = ? WHERE tag = ?", new_id(), tag)
        self._put(slot := self._keyring.add(), name)
        return slot

    def _put(self, slot: int, name: str) -> None:
        self._db.put("names", slot, self._tag(name), self._keyring.seal(slot).close(name.encode(), _PLACE))
