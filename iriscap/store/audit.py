"""The audit log. A line points at its name, which is kept once, so that a name can be taken out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from iriscap.store.database import Database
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

    def lines(self, *, name: str | None = None, last: int | None = None) -> list[Line]:
        """Oldest first."""
        with self._db.reading():
            if name is None:
                return [line for _, line in self._select("1", "DESC", last)][::-1]
            return [
                line for _, line in self._select("name = ?", "DESC", last, self._slot(name_digest(name)))
            ][::-1]

    def after(self, number: int) -> Iterator[list[tuple[int, Line]]]:
        """Pages of later lines with their numbers, each read in its own short transaction."""
        while page := self._select("number > ?", "ASC", _PAGE, number):
            yield page
            number = page[-1][0]

    def forget(self, digest: str) -> bool:
        """Take a name out of every line. False if no line had it."""
        with self._db.writing():
            if (slot := self._slot(digest)) is None:
                return False
            self._db.rows("DELETE FROM names WHERE slot = ?", slot)
            self._keyring.destroy(slot)
            return True

    def _select(
        self, condition: str, order: str, limit: int | None, *values: object
    ) -> list[tuple[int, Line]]:
        statement = f"SELECT number, name, sealed FROM log WHERE {condition} ORDER BY number {order} LIMIT ?"
        name_in, lines = cache(self._name), []
        with self._db.reading():
            for number, slot, sealed in self._db.rows(statement, *values, -1 if limit is None else limit):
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
