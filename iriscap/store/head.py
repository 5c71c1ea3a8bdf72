"""The head: one sealed record that says what all the rest should hold. It is stored twice."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from iriscap.store.damage import Damage
from iriscap.store.database import Database
from iriscap.store.records import dump
from iriscap.store.sealing import Seal

TABLES = ("head", "spare_head")
PLACE = "head"
LARGEST_COUNT = 2**48
"""A larger number in a row is damage, and would leave no room to count on."""


@dataclass(frozen=True)
class Head:
    serial: int = 0
    """Of two copies that differ, the one with the higher number is the later."""
    changes: int = 0
    entries: int = 0
    checksum: int = 0
    """The exclusive or of the marks of the ledger's entries."""
    slots: int = 0
    lines: int = 0
    turns: tuple[int, int] = (0, 0)
    """How many other lines, and how many attempts, the log has been given."""
    expired: int = 0
    """How many of the lines that the log has room for were erased for their age."""
    state: Mapping[str, str] = field(default_factory=dict)
    """Small records as JSON."""
    lost_state: bool = False
    was_damaged: bool = False
    """These two say what the migration from format 1 found, until a repair."""


class Heads:
    """Reads the head once in a transaction, and writes it once as that ends."""

    def __init__(self, database: Database, seal: Seal) -> None:
        self._db, self._seal = database, seal
        self._open = lru_cache(len(TABLES))(lambda sealed: seal.record(Head, sealed, PLACE))
        self._head = Head()
        self._transaction = -1

    def get(self) -> Head:
        with self._db.reading():
            if self._transaction != self._db.transactions:
                if not (copies := self.copies()):
                    raise Damage(self._db.path, "both copies of the head")
                self._head = max(copies, key=lambda head: head.serial)
                self._transaction = self._db.transactions
            return self._head

    def update(self, **fields: Any) -> None:
        with self._db.writing():
            self.put(replace(self.get(), **fields))

    def put(self, head: Head) -> None:
        with self._db.writing():
            self._head, self._transaction = head, self._db.transactions
            self._db.before_commit = self._write

    def copies(self) -> list[Head]:
        """Those that are whole."""
        rows = (row for table in TABLES for row in self._db.readable_rows(f"SELECT sealed FROM {table}"))
        return [head for (sealed,) in rows if (head := self._open(sealed))]

    def _write(self) -> None:
        sealed = self._seal.close(dump(replace(self._head, serial=self._head.serial + 1)), PLACE)
        for table in TABLES:
            self._db.rows(f"DELETE FROM {table}")
            self._db.put(table, sealed)
