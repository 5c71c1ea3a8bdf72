"""The audit log. A line points at its name, which is kept once, so that a name can be taken out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from iriscap.store.database import Database, skipping_damage
from iriscap.store.keyring import Keyring
from iriscap.store.records import Line, dump, load, name_digest

KEPT_LINES = 50_000
"""Of attempts, and as many of other lines, so that no number of presses pushes an enrolment out."""
_PAGE = 500


class Audit:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._db = database
        self._keyring = keyring

    @property
    def last_number(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number), 0) FROM log"))

    def add(self, line: Line) -> None:
        with self._db.writing():
            number, attempt = self.last_number + 1, line.is_attempt
            turn = self._db.value("SELECT coalesce(max(turn), 0) + 1 FROM log WHERE attempt = ?", attempt)
            slot = None if line.name is None else self._name_slot(line.name)
            sealed = self._db.seal.close(dump(replace(line, name=None)), f"log line {number} {slot}")
            self._db.rows("INSERT INTO log VALUES (?, ?, ?, ?, ?)", number, attempt, turn, slot, sealed)
            self._db.rows("DELETE FROM log WHERE attempt = ? AND turn <= ?", attempt, turn - KEPT_LINES)

    def lines(
        self, *, name: str | None = None, last: int | None = None, skipped: list[str] | None = None
    ) -> list[Line]:
        """Oldest first. With `skipped`, damaged lines are listed there and are no fault."""
        with self._db.reading():
            which, values = ("1", []) if name is None else ("name = ?", [self._slot(name_digest(name))])
            rows = self._rows(which, "DESC", last, *values)
            return [line for _, line in self._opened(rows[::-1], skipped)]

    def after(self, number: int, skipped: list[str] | None = None) -> Iterator[list[tuple[int, Line]]]:
        """Pages of later lines with their numbers, each read in its own short transaction."""
        while rows := self._rows("number > ?", "ASC", _PAGE, number):
            if page := self._opened(rows, skipped):
                yield page
            number = rows[-1][0]

    def name_tagged(self, tag: str) -> str | None:
        with self._db.reading():
            name = self._name(self._db.value("SELECT slot FROM names WHERE tag = ?", tag))
            return name if name and self._db.seal.tag(name_digest(name)) == tag else None

    def forget(self, digest: str) -> bool:
        """Take a name out of every line. False if no line had it."""
        with self._db.writing():
            if (slot := self._slot(digest)) is None:
                return False
            self._db.rows("DELETE FROM names WHERE slot = ?", slot)
            self._keyring.destroy(slot)
            return True

    def _rows(self, condition: str, order: str, limit: int | None, *values: object) -> list[Any]:
        statement = f"SELECT number, name, sealed FROM log WHERE {condition} ORDER BY number {order} LIMIT ?"
        return self._db.rows(statement, *values, -1 if limit is None else limit)

    def _opened(self, rows: list[Any], skipped: list[str] | None) -> list[tuple[int, Line]]:
        name_in, lines = cache(self._name), []
        with self._db.reading():
            for number, slot, sealed in rows:
                with skipping_damage(skipped), self._db.faults():
                    line = load(Line, self._db.seal.open(sealed, f"log line {number} {slot}"))
                    lines.append((number, replace(line, name=name_in(slot))))
        return lines

    def _slot(self, digest: str) -> int | None:
        slot: int | None = self._db.value("SELECT slot FROM names WHERE tag = ?", self._db.seal.tag(digest))
        return slot

    def _name_slot(self, name: str) -> int:
        if slot := self._slot(digest := name_digest(name)):
            return slot
        slot = self._keyring.add()
        sealed = self._keyring.seal(slot).close(name.encode(), "logged name")
        self._db.rows("INSERT INTO names VALUES (?, ?, ?)", slot, self._db.seal.tag(digest), sealed)
        return slot

    def _name(self, slot: int | None) -> str | None:
        sealed = self._db.value("SELECT sealed FROM names WHERE slot = ?", slot)
        return (
            None
            if slot is None or sealed is None
            else self._keyring.seal(slot).open(sealed, "logged name").decode()
        )
