"""Copying what can still be read of a damaged SQLite file into a sound one."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from iriscap.store import schema
from iriscap.store.damage import Damage, faults

_COUNTERS = ("change", "turn")
"""Unique columns in which a wrong number could push out a whole row. They are numbered again afterwards."""
_LONGEST_GAP = 20_000
"""Past a ruined page, give up after this many row numbers in a row that yield nothing."""


def copy_readable(source: sqlite3.Connection) -> sqlite3.Connection:
    """The copy has the same format, lies in the folder for temporary files, and has no name there."""
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    copy.execute(f"PRAGMA page_size = {source.execute('PRAGMA page_size').fetchone()[0]}")
    copy.execute("PRAGMA secure_delete = ON")
    copy.execute("BEGIN")
    schema.migrate(copy, to=schema.format_of(source))
    for table, columns in schema.tables_of(schema.format_of(source)).items():
        # SQLite takes the last value given for a row's number, which may also be a column.
        insert = (
            f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}, rowid) VALUES ({'?, ' * len(columns)}?)"
        )
        for number, *row in _rows(source, table):
            if len(row) == len(columns):
                values = [
                    ~number if name in _COUNTERS else each for name, each in zip(columns, row, strict=True)
                ]
                copy.execute(insert, [*values, number])
    copy.commit()
    return copy


def _rows(source: sqlite3.Connection, table: str) -> Iterator[Any]:
    """In order as far as that works, then one by one, and then from the far end. A row may come twice."""
    select, numbers = f"SELECT rowid, * FROM {table} NOT INDEXED", [0]
    with suppress(Damage), faults(Path(table)):
        for row in source.execute(select):
            numbers.append(row[0])
            yield row
        return
    number = found = min(numbers[-2:])  # The last number may be part of the ruin.
    while (number := number + 1) <= min(found + _LONGEST_GAP, sys.maxsize):
        with suppress(Damage), faults(Path(table)):
            for row in source.execute(f"{select} WHERE rowid = ?", [number]).fetchall():
                found = number
                yield row
    with suppress(Damage), faults(Path(table)):
        yield from takewhile(lambda row: row[0] > found, source.execute(f"{select} ORDER BY rowid DESC"))
