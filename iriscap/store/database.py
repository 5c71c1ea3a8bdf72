"""The SQLite file: transactions, erasure, and working on a copy."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from iriscap.errors import DeviceFault
from iriscap.store import schema
from iriscap.store.creation import DATABASE_FILE, WAL_FILE
from iriscap.store.damage import Damage, faults
from iriscap.store.files import locked
from iriscap.store.forks import ForkSafeConnection
from iriscap.store.salvage import copy_readable

BUSY_TIMEOUT_S = 30
_SETTINGS = ("synchronous = FULL", "secure_delete = ON", "journal_size_limit = 8000000")


class Database:
    """One connection, on which threads take turns. Whatever goes wrong with it is a DeviceFault."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DATABASE_FILE
        self.writable = os.access(folder, os.W_OK) and os.access(self.path, os.W_OK)
        self.transactions = 0
        """How many have begun, by which others tell whether what they read still holds."""
        self.before_commit: Callable[[], None] | None = None
        self._after_commit: list[Callable[[], None]] = []
        self._file = self.path.stat()
        self._file_connection = ForkSafeConnection(self.path, self._connect)
        self.lock = self._file_connection.lock
        self._copy: sqlite3.Connection | None = None
        self._is_alone = self._must_erase = False
        self._transacting: int | None = None
        """The thread that is in a transaction, and so holds the lock."""
        self._faults = faults(self.path)

    def close(self) -> None:
        self._file_connection.close()
        if self._copy:
            self._copy.close()

    @property
    def connection(self) -> sqlite3.Connection:
        connection = self._copy or self._file_connection.get()
        if self._transacting and not connection.in_transaction:
            raise DeviceFault(f"A change to {self.path} failed, and was undone.")
        return connection

    @property
    def format(self) -> int:
        with self.lock, self._faults:
            return schema.format_of(self.connection)

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self.lock, self._faults:
            return self.connection.execute(statement, values).fetchall()

    def readable_rows(self, statement: str, *values: object) -> list[Any]:
        """No rows from a ruined table. For callers who know what should be there, and so will miss it."""
        try:
            return self.rows(statement, *values)
        except Damage:
            return []

    def readable_rows_among(self, statement: str, keys: Sequence[int], *values: object) -> list[Any]:
        """The statement ends in `IN {}`, for the keys. A ruined page costs only the rows that are on it."""
        try:
            return self.rows(statement.format(f"({', '.join('?' * len(keys))})"), *values, *keys)
        except Damage:
            return [row for key in keys for row in self.readable_rows(statement.format("(?)"), *values, key)]

    def put(self, table: str, *row: object) -> None:
        """In the place of any row with the same key."""
        self.rows(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(statement, *values)
        return rows[0][0] if rows else None

    def unsound_tables(self) -> set[str]:
        """Those that are malformed, at odds with their indexes or their definition, or not there."""
        unsound = set()
        for table, columns in {**schema.tables_of(self.format), "sqlite_schema": ["sql"]}.items():
            try:
                self.rows(f"SELECT {', '.join(columns)} FROM {table} LIMIT 1")
                # The samples would make this a long transaction. With the schema, the free pages are checked.
                if (
                    table != "samples"
                    and self.value("SELECT * FROM pragma_integrity_check(?)", table) != "ok"
                ):
                    unsound.add(table)
            except Damage:
                unsound.add(table)
        return unsound

    def reading(self) -> AbstractContextManager[None]:
        """See one state of the register throughout. Keep it short: erasure waits for readers."""
        return self._faults if self._is_nested() else self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[None]:
        """All or nothing, alone among all writers, and on the disk when it ends. Nests."""
        return self._faults if self._is_nested() and self._is_alone else self._writing_alone()

    @contextmanager
    def alone(self, patience_s: float | None = None) -> Iterator[None]:
        """Every commit and checkpoint happens in here.

        SQLite lets one connection checkpoint while another commits, and versions before 3.51.3 can then
        lose the commit (the WAL-reset bug).
        """
        with self.lock, self._faults:
            if self._is_alone:
                yield
                return
            with locked(self.path.parent, BUSY_TIMEOUT_S if patience_s is None else patience_s):
                self._require_same_file()
                self._is_alone = True
                try:
                    yield
                finally:
                    self._is_alone = False

    def after_commit(self, job: Callable[[], None]) -> None:
        """Do this once, when this transaction has ended well."""
        self._after_commit.append(job)

    def erase_on_commit(self) -> None:
        """Empty the write-ahead log, which holds older copies of pages, once this transaction ends."""
        self._must_erase = True

    def start_writing(self) -> None:
        """Turn the write-ahead log on, and finish any erasure that a power cut interrupted."""
        if self.value("PRAGMA journal_mode") != "wal":
            with self.alone():
                self.rows("PRAGMA journal_mode = WAL")
        with suppress(DeviceFault), self.alone(patience_s=0):
            self._empty_wal(patience_s=0)

    def use_copy(self) -> None:
        """From now on, work on a sound, temporary file with every row that can still be read."""
        with self.lock, self._faults:
            self._copy = copy_readable(self.connection)

    @contextmanager
    def rebuilding(self) -> Iterator[None]:
        """Work on a copy, and then write it over the register in one transaction.

        Other processes keep their connections, and find the new content at their next call.
        """
        with self.alone():
            self.use_copy()
            with closing(copy := self.connection):
                try:
                    yield
                finally:
                    self._copy = None
                copy.backup(self.connection)
            self._erase()

    def _is_nested(self) -> bool:
        return self._transacting == threading.get_ident()

    @contextmanager
    def _writing_alone(self) -> Iterator[None]:
        with self.alone(), self._faults if self._is_nested() else self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.lock, self._faults:
            connection = self.connection
            connection.execute(begin)
            self.transactions += 1
            self._transacting, self._must_erase = threading.get_ident(), False
            self.before_commit, self._after_commit = None, []
            try:
                yield
                if self.before_commit:
                    self.before_commit()
                if begin != "BEGIN":  # A reader that has met a ruined page cannot commit.
                    self.connection.commit()
            finally:
                self._transacting = None
                connection.rollback()
            must_erase = self._must_erase
            for job in dict.fromkeys(self._after_commit):
                job()
            if must_erase:
                self._erase()

    def _erase(self) -> None:
        if not self._empty_wal(BUSY_TIMEOUT_S):
            raise DeviceFault(
                f"The change is in force, but another program is reading {self.path}, so the data is "
                "not yet erased. Close that program and run any iriscap command on the register."
            )

    def _empty_wal(self, patience_s: float) -> bool:
        """SQLite would wait for readers but not for another program's checkpoint, so we do the waiting."""
        deadline = time.monotonic() + patience_s
        self.rows("PRAGMA busy_timeout = 0")
        try:
            while (busy := self.value("PRAGMA wal_checkpoint(TRUNCATE)")) and time.monotonic() < deadline:
                time.sleep(0.01)
            return not busy
        finally:
            self.rows(f"PRAGMA busy_timeout = {round(BUSY_TIMEOUT_S * 1000)}")

    def _require_same_file(self) -> None:
        """SQLite would go on with a deleted file, and whatever it acknowledged would be lost."""
        if not (self.path.exists() and os.path.samestat(self._file, self.path.stat())):
            raise DeviceFault(f"{self.path} was deleted or replaced while in use: restart iriscap.")

    def _connect(self) -> sqlite3.Connection:
        self._require_same_file()
        # A worn SD card turns read-only, which is just when its owner needs a backup from it.
        has_wal = self.path.with_name(WAL_FILE).exists()
        mode = "mode=rw" if self.writable else "mode=ro" if has_wal else "immutable=1"
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?{mode}",
            uri=True,
            timeout=BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.text_factory = lambda text: text.decode(errors="replace")
        try:
            try:
                with faults(self.path):
                    connection.execute("SELECT 1 FROM sqlite_schema WHERE 0")
            except Damage:  # With this, a table whose definition is damaged hides no other.
                connection.execute("PRAGMA writable_schema = ON")
            for setting in _SETTINGS:
                connection.execute(f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection
