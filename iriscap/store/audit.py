"""The audit log: sealed lines, read a page at a time. The last line of a page carries its summary."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from iriscap.store.damage import Damage
from iriscap.store.database import Database
from iriscap.store.head import Heads
from iriscap.store.keyring import Keyring
from iriscap.store.log_names import A_NAME, LogNames
from iriscap.store.log_search import Query, Summary
from iriscap.store.records import Line, dump, name_digest
from iriscap.store.sealing import Broken, Seal

KEPT_LINES = 50_000
"""Of attempts, and as many of other lines, so that no number of presses pushes an enrolment out."""
_PAGE = 500
_SELECT = "SELECT number, turn, name, sealed FROM log NOT INDEXED"


class Audit:
    """Attempts and other lines each count their turns, by which old lines go and missing ones show."""

    def __init__(self, database: Database, seal: Seal, heads: Heads, keyring: Keyring) -> None:
        self._db, self._seal, self._heads = database, seal, heads
        self.names = LogNames(database, seal, keyring)

    @property
    def last_number(self) -> int:
        return self._heads.get().lines

    def add(self, *lines: Line) -> None:
        with self._db.writing():
            slots = self.names.slots_for({line.name for line in lines if line.name is not None})
            head = self._heads.get()
            number, turns, expired = head.lines, list(head.turns), head.expired
            for line in lines:
                if line.name is not None and line.name not in slots:
                    slots |= self.names.slots_for({line.name})
                slot, attempt = None if line.name is None else slots[line.name], line.is_attempt
                number += 1
                turns[attempt] += 1
                sealed = self._seal.close(dump(line.changed(name=None)), f"log line {number} {slot}")
                self._db.put("log", number, attempt, turns[attempt], slot, sealed, None)
                if (too_old := turns[attempt] - KEPT_LINES) > 0:
                    statement = "DELETE FROM log WHERE attempt = ? AND turn = ? RETURNING number"
                    expired -= not self._db.rows(statement, attempt, too_old)
                if line.event == "remove" and line.name:  # Any later lines are a namesake's.
                    self.names.retire(self._seal.tag(name_digest(line.name)))
                    del slots[line.name]
                if number % _PAGE == 0:
                    self._summarise(number - _PAGE + 1)
            self._heads.update(lines=number, turns=tuple(turns), expired=max(expired, 0))

    def lines(self, query: Query | None = None, last: int | None = None) -> list[Line | Damage]:
        """The newest that match, oldest first, with a Damage for each that does not open."""
        found = self._newest_first(query or Query())
        return list(islice(found, None if last is None else min(last, self.last_number)))[::-1]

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
                if isinstance(item, Line) or item.record == A_NAME:
                    yield item
        # Lines that were added meanwhile have pushed out as many old ones.
        head = self._heads.get()
        oldest = [max(turn - KEPT_LINES, 0) + 1 for turn in head.turns]
        expected = {(kind, turn) for kind in (0, 1) for turn in range(oldest[kind], newest[kind] + 1)}
        if (missing := len(expected - seen) - head.expired) > 0:
            yield Damage(self._db.path, f"{missing} line{'s' * (missing > 1)} of the log")

    def expire(self, before: datetime) -> int:
        """Erase the older lines, and the names that only they had. Returns how many lines.

        A line whose clock was not set may be much younger than it says, so it goes with the next that was.
        """
        count, is_old, query = 0, False, Query(before=before)
        for start in reversed(self._page_starts()):
            with self._db.reading():
                rows = self._page(start) if is_old or self._may_hold(start, query) else []
            numbers = []
            for row in reversed(rows):
                if line := self._line(row):
                    is_old = line.time < before if line.clock_set else is_old
                    numbers += [row[0]] if is_old else []
            count += self._erase(start, numbers) if numbers else 0
        if count:
            with self._db.writing():
                statement = "SELECT slot FROM names WHERE slot NOT IN (SELECT coalesce(name, 0) FROM log)"
                self.names.erase(list(self.names.whole([slot for (slot,) in self._db.rows(statement)])))
                self._db.erase_on_commit()
        return count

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
        self.recount()
        self.summarise()
        return self.names.drop_damaged()

    def recount(self) -> bool:
        """Tell the head what the log holds. Returns whether every line opens."""
        last, turns, whole = self.last_number, [0, 0], True
        for row in self._db.rows(_SELECT):
            if (line := self._line(row)) and isinstance(row[1], int):
                last, turns[line.is_attempt] = max(last, row[0]), row[1]
            else:
                whole = False
        self._heads.update(lines=last, turns=tuple(turns), expired=0)
        return whole

    def summarise(self) -> None:
        """Write the summary of every full page afresh."""
        for start in self._page_starts():
            self._summarise(start)

    def _newest_first(self, query: Query) -> Iterator[Line | Damage]:
        """Each page is read in its own short transaction."""
        with self._db.reading():
            which, starts = self._which_names(query), self._page_starts()
        name_in = cache(self.names.get)
        for start in reversed(starts):
            with self._db.reading():
                rows = self._page(start, which) if self._may_hold(start, query) else []
                found = [item for _, item in self._opened(rows, name_in, query)]
            yield from reversed(found)

    def _which_names(self, query: Query) -> str:
        """As a condition in SQL."""
        choices = [] if query.name is None else [self.names.slots_of(query.name, in_use=query.holder_only)]
        if named := query.named:
            choices.append([slot for slot, name in self.names.every().items() if named(name)])
        return " AND ".join(f"name IN ({', '.join(map(str, slots))})" for slots in choices) or "1"

    def _may_hold(self, start: int, query: Query) -> bool:
        """A summary only saves time: without one that opens, the page is read."""
        for (sealed,) in self._db.readable_rows("SELECT summary FROM log WHERE number = ?", _end(start)):
            if summary := self._seal.record(Summary, sealed, f"log page {start}"):
                return query.may_take_from(summary)
        return True

    def _summarise(self, start: int) -> None:
        if lines := list(filter(None, map(self._line, self._page(start)))):
            sealed = self._seal.close(dump(Summary.of(lines)), f"log page {start}")
            self._db.rows("UPDATE log SET summary = ? WHERE number = ?", sealed, _end(start))

    def _erase(self, start: int, numbers: list[int]) -> int:
        with self._db.writing():
            statement = "DELETE FROM log WHERE number IN (SELECT value FROM json_each(?)) RETURNING number"
            count = len(self._db.rows(statement, json.dumps(numbers)))
            self._heads.update(expired=self._heads.get().expired + count)
            self._summarise(start)
        return count

    def _page_starts(self, after: int = 0) -> range:
        return range(after + 1, self.last_number + 1, _PAGE)

    def _pages(self, after: int) -> Iterator[list[tuple[Any, Line | Damage]]]:
        """Each is read in its own short transaction."""
        name_in = cache(self.names.get)
        for start in self._page_starts(after):
            with self._db.reading():
                page = list(self._opened(self._page(start), name_in, Query()))
            yield page

    def _page(self, start: int, which: str = "1") -> list[Any]:
        statement = f"{_SELECT} WHERE number BETWEEN ? AND ? AND {which}"
        try:
            return self._db.rows(statement, start, _end(start))
        except Damage:
            numbers = range(start, start + _PAGE)
            return [row for number in numbers for row in self._db.readable_rows(statement, number, number)]

    def _opened(
        self, rows: Iterable[Any], name_in: Callable[[int], str | None], query: Query
    ) -> Iterator[tuple[Any, Line | Damage]]:
        """A line whose name is damaged comes without it, after the Damage."""
        for row in rows:
            if (line := self._line(row)) is None:
                yield row, Damage(self._db.path, "a line of the log")
            elif query.takes(line):
                try:
                    line = line if row[2] is None else line.changed(name=name_in(row[2]))
                except (Broken, Damage):
                    yield row, Damage(self._db.path, A_NAME)
                yield row, line

    def _line(self, row: Any) -> Line | None:
        number, _, slot, sealed = row
        return self._seal.record(Line, sealed, f"log line {number} {slot}")


def _end(start: int) -> int:
    return start + _PAGE - 1
