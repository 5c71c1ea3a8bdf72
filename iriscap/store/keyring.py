"""A key for each thing that may have to be erased.

SQLite zeroes a deleted row, but can leave stray copies of rows that it once moved between pages. These
rows are only appended, or overwritten at the same size, so they never move. Destroying one makes every
copy of what it sealed unreadable.
"""

from iriscap.store.database import Database
from iriscap.store.sealing import Broken, Seal, new_key


class Keyring:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self) -> int:
        """Make a key, and return its slot. No slot is used twice."""
        slot: int = self._db.value("SELECT coalesce(max(slot), 0) + 1 FROM keys")
        self._write(slot)
        return slot

    def seal(self, slot: int) -> Seal:
        sealed = self._db.value("SELECT sealed FROM keys WHERE slot = ?", slot)
        return Seal(self._db.seal.open(sealed, f"key {slot}"))

    def renew_if_damaged(self, slot: int) -> None:
        """For a caller who is about to write afresh all that the key sealed."""
        try:
            self.seal(slot)
        except Broken:
            self._write(slot)

    def destroy(self, slot: int) -> None:
        self._db.rows("UPDATE keys SET sealed = zeroblob(length(sealed)) WHERE slot = ?", slot)
        self._db.erase_on_commit()

    def _write(self, slot: int) -> None:
        statement = "INSERT INTO keys VALUES (?, ?) ON CONFLICT (slot) DO UPDATE SET sealed = excluded.sealed"
        self._db.rows(statement, slot, self._db.seal.close(new_key(), f"key {slot}"))
