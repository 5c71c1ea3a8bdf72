"""The audit log. A line points at its name, which is kept once, so that a name can be taken out."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from iriscap.store.damage import Damage
from iriscap.store.database import Database
from iriscap.store.head import Heads
from iriscap.store.keyring import Keyring
from iriscap.store.records import Line, dump, name_digest, new_id
from iriscap.store.sealing import Broken, Seal

KEPT_LINES = 50_000
"""Of attempts, and as many of other lines, so that no number of presses pushes an enrolment out."""
_PAGE = 500
_A_NAME = "a name in the log"
_SELECT = "SELECT number, turn, name, sealed FROM log NOT INDEXED"


class Audit:
    """Attempts and other lines each count their turns, by which old lines go and missing ones show."""

    def __init__(self, database: Database, seal: Seal, heads: Heads, keyring: Keyring) -> None:
        self._db, self._seal, self._heads, self._keyring = database, seal, heads, keyring

    @property
    def last_number(self) -> int:
        return self._heads.get().lines

    def add(self, *lines: Line) -> None:
        with self._db.writing():
            slots = self._name_slots({line.name for line in lines if line.name is not None})
            head = self._heads.get()
            number, turns = head.lines, list(head.turns)
            for line in lines:
                slot, attempt = None if line.name is None else slots[line.name], line.is_attempt
                number += 1
                turns[attempt] += 1
                sealed = self._seal.close(dump(replace(line, name=None)), f"log line {number} {slot}")
                self._db.put("log", number, attempt, turns[attempt], slot, sealed)
                if (too_old := turns[attempt] - KEPT_LINES) > 0:
                    self._db.rows("DELETE FROM log WHERE attempt = ? AND turn = ?", attempt, too_old)
            self._heads.update(lines=number, turns=tuple(turns))

    def lines(self, *, name: str | None = None, last: int | None = None) -> list[Line | Damage]:
        """Oldest first, with a Damage in the place of each line that does not open."""
        with self._db.reading():
            slots = None if name is None else self._slots(self._seal.tag(name_digest(name)))
            which = "1" if slots is None else f"name IN ({', '.join(map(str, slots))})"
            rows = (row for start in self._page_starts(0)[::-1] for row in self._page(start, which)[::-1])
            newest = list(islice(rows, None if last is None else min(last, self.last_number)))
            return [item for _, item in self._opened(newest[::-1])]

    def after(self, number: int) -> Iterator[list[tuple[int, Line]]]:
        """Pages of the later lines that are whole, with their numbers."""
        for page in self._pages(number):
            if whole := [(row[0], item) for row, item in page if isinstance(item, Line)]:
                yield whole

    def scan(self) -> Iterator[Line | Damage]:
        """Every whole line, each damaged name, and at the end how many lines are damaged or missing."""
        newest, seen = self._heads.get().turns, set()
        for page in self._pages(0):
            for (_, turn, *_), item in page:
                if isinstance(item, Line):
                    seen.add((item.is_attempt, turn))
                if isinstance(item, Line) or item.record == _A_NAME:
                    yield item
        # Lines that were added meanwhile have pushed out as many old ones.
        oldest = [max(turn - KEPT_LINES, 0) + 1 for turn in self._heads.get().turns]
        expected = {(kind, turn) for kind in (0, 1) for turn in range(oldest[kind], newest[kind] + 1)}
        if missing := len(expected - seen):
            yield Damage(self._db.path, f"{missing} line{'s' * (missing > 1)} of the log")

    def name_tagged(self, tag: str) -> str | None:
        with suppress(Damage):
            return next(iter(self._whole_names(self._slots(tag)).values()), None)
        return None

    def forget(self, digest: str) -> bool:
        """Take a name out of every line. False if no line had it."""
        with self._db.writing():
            for slot in (slots := self._whole_names(self._slots(self._seal.tag(digest)))):
                self._db.rows("DELETE FROM names WHERE slot = ?", slot)
                self._keyring.destroy(slot)
            return bool(slots)

    def drop_damaged(self) -> set[int]:
        """In a sound file, delete the lines and names that do not open. Returns the slots of the rest."""
        turns = [0, 0]
        for row in self._db.rows(_SELECT):
            if line := self._line(row):
                turns[line.is_attempt] += 1
                values = (line.is_attempt, turns[line.is_attempt], row[0])
                self._db.rows("UPDATE log SET attempt = ?, turn = ? WHERE number = ?", *values)
            else:
                self._db.rows("DELETE FROM log WHERE number = ?", row[0])
        slots = [slot for (slot,) in self._db.rows("SELECT slot FROM names")]
        for slot in set(slots) - (whole := set(self._whole_names(slots))):
            self._db.rows("DELETE FROM names WHERE slot = ?", slot)
        self.recount()
        return whole

    def recount(self) -> bool:
        """Tell the head what the log holds. Returns whether every line opens."""
        last, turns, whole = self.last_number, [0, 0], True
        for row in self._db.rows(_SELECT):
            if (line := self._line(row)) and isinstance(row[1], int):
                last, turns[line.is_attempt] = max(last, row[0]), row[1]
            else:
                whole = False
        self._heads.update(lines=last, turns=tuple(turns))
        return whole

    def _page_starts(self, after: int) -> range:
        return range(after + 1, self.last_number + 1, _PAGE)

    def _pages(self, after: int) -> Iterator[list[tuple[Any, Line | Damage]]]:
        """Each is read in its own short transaction."""
        for start in self._page_starts(after):
            with self._db.reading():
                page = list(self._opened(self._page(start)))
            yield page

    def _page(self, start: int, which: str = "1") -> list[Any]:
        statement = f"{_SELECT} WHERE number BETWEEN ? AND ? AND {which}"
        try:
            return self._db.rows(statement, start, start + _PAGE - 1)
        except Damage:
            numbers = range(start, start + _PAGE)
            return [row for number in numbers for row in self._db.readable_rows(statement, number, number)]

    def _opened(self, rows: list[Any]) -> Iterator[tuple[Any, Line | Damage]]:
        """A line whose name is damaged comes without it, after the Damage."""
        name_in = cache(self._name)
        for row in rows:
            if (line := self._line(row)) is None:
                yield row, Damage(self._db.path, "a line of the log")
                continue
            try:
                line = line if row[2] is None else replace(line, name=name_in(row[2]))
            except (Broken, Damage):
                yield row, Damage(self._db.path, _A_NAME)
            yield row, line

    def _line(self, row: Any) -> Line | None:
        number, _, slot, sealed = row
        return self._seal.record(Line, sealed, f"log line {number} {slot}")

    def _slots(self, *tags: str, how: str = "NOT INDEXED") -> list[int]:
        statement = f"SELECT rowid FROM names {how} WHERE tag IN (SELECT value FROM json_each(?))"
        return [slot for (slot,) in self._db.rows(statement, json.dumps(tags))]

    def _whole_names(self, slots: list[int]) -> dict[int, str]:
        """A damaged row is left out, since it may point at someone else's key."""
        names = {}
        for slot in slots:
            with suppress(Broken):
                if name := self._name(slot):
                    names[slot] = name
        return names

    def _name_slots(self, names: set[str]) -> dict[str, int]:
        tags, slots = {name: self._seal.tag(name_digest(name)) for name in names}, dict[str, int]()
        for how in ("", "NOT INDEXED"):  # The index is quick, and is believed only where it is right.
            if sought := [tag for name, tag in tags.items() if name not in slots]:
                slots |= {
                    name: slot for slot, name in self._whole_names(self._slots(*sought, how=how)).items()
                }
        return {name: slots.get(name) or self._add_name(name, tag) for name, tag in tags.items()}

    def _add_name(self, name: str, tag: str) -> int:
        # A damaged row makes way, but stays, or its lines would pass for those of a forgotten name.
        self._db.rows("UPDATE names SET tag = ? WHERE tag = ?", new_id(), tag)
        slot = self._keyring.add()
        sealed = self._keyring.seal(slot).close(name.encode(), "logged name")
        self._db.put("names", slot, tag, sealed)
        return slot

    def _name(self, slot: int) -> str | None:
        """None if it was forgotten, which also destroyed its key."""
        for tag, sealed in self._db.rows("SELECT tag, sealed FROM names WHERE slot = ?", slot):
            name = self._keyring.seal(slot).open(sealed, "logged name").decode()
            if self._seal.tag(name_digest(name)) == tag:  # Or else `forget` would not find it.
                return name
        if self._keyring.find(slot):
            raise Broken(_A_NAME)
        return None
