"""A key for each thing that may have to be erased.

SQLite zeroes a deleted row, but can leave stray copies of rows that it once moved between pages. These
rows are only appended, or overwritten at the same size, so they never move. Destroying one makes every
copy of what it sealed unreadable.
"""

from contextlib import suppress

from iriscap.store.database import Database
from iriscap.store.head import LARGEST_COUNT, Heads
from iriscap.store.sealing import Broken, Seal, new_key


class Keyring:
    def __init__(self, database: Database, seal: Seal, heads: Heads) -> None:
        self._db, self._seal, self._heads = database, seal, heads

    def add(self) -> int:
        """Make a key, and return its slot. No slot is used twice."""
        self._heads.update(slots=(slot := self._heads.get().slots + 1))
        self.renew(slot)
        return slot

    def seal(self, slot: int) -> Seal:
        sealed = self._db.value("SELECT sealed FROM keys WHERE slot = ?", slot)
        return Seal(self._seal.open(sealed, f"key {slot}"))

    def find(self, slot: int) -> Seal | None:
        """None for a key that was destroyed or is damaged."""
        with suppress(Broken):
            return self.seal(slot)
        return None

    def seals(self, slots: list[int]) -> dict[int, Seal]:
        """Many at once, without those that were destroyed or are damaged."""
        seals, statement = {}, "SELECT slot, sealed FROM keys WHERE slot IN {}"
        for slot, sealed in self._db.readable_rows_among(statement, slots):
            with suppress(Broken):
                seals[slot] = Seal(self._seal.open(sealed, f"key {slot}"))
        return seals

    def renew(self, slot: int) -> None:
        """For a caller who is about to write afresh all that the key sealed."""
        statement = "INSERT INTO keys VALUES (?, ?) ON CONFLICT (slot) DO UPDATE SET sealed = excluded.sealed"
        self._db.rows(statement, slot, self._seal.close(new_key(), f"key {slot}"))

    def destroy(self, slot: int) -> None:
        self._db.rows("UPDATE keys SET sealed = zeroblob(length(sealed)) WHERE slot = ?", slot)
        self._db.erase_on_commit()

    def last_slot(self) -> int:
        """For a register without a head."""
        in_use = "SELECT slot FROM keys UNION SELECT slot FROM people UNION SELECT slot FROM names"
        return int(
            self._db.value(f"SELECT coalesce(max(slot), 0) FROM ({in_use}) WHERE slot < ?", LARGEST_COUNT)
        )

    def keep_only(self, slots: set[int]) -> None:
        for (slot,) in self._db.rows("SELECT slot FROM keys"):
            if slot not in slots:
                self.destroy(slot)
