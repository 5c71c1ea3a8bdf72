"""The SQLite file: opening it under its key, transactions and erasure."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from iriscap.errors import BadInput, DeviceFault
from iriscap.store import schema
from iriscap.store.creation import DATABASE_FILE, KEY_CHECK, KEY_NOTE, WAL_FILE, create, leave_trace
from iriscap.store.files import locked, make_folder
from iriscap.store.sealing import KEY_FILE, Broken, Seal, find_key

BUSY_TIMEOUT_S = 30
REMEDY = (
    "`iriscap restore BACKUP` mends a damaged person, as `iriscap site sync` does in a site, and "
    "`iriscap people remove` erases one, by name or by id."
)
_SETTINGS_BESIDE = ("config.toml", "console", "site")
_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "journal_size_limit = 8000000")


class Damage(DeviceFault):
    """One record cannot be read. The others may well be whole."""

    def __init__(self, path: Path, record: str) -> None:
        super().__init__(f"The register {path} is damaged or was tampered with ({record}). {REMEDY}")
        self.path, self.record = path, record


@contextmanager
def skipping_damage(skipped: list[str] | None) -> Iterator[None]:
    """Pass over a damaged record and add it to the list. With no list, it stays a fault."""
    try:
        yield
    except Damage as damage:
        if skipped is None:
            raise
        skipped.append(damage.record)


class Database:
    """One connection, on which threads take turns. Whatever goes wrong with it is a DeviceFault."""

    def __init__(self, folder: Path, replace_lost: bool = False) -> None:
        self.path = folder / DATABASE_FILE
        self.lock = threading.RLock()
        self._wal = folder / WAL_FILE
        self._must_erase = False
        with self.faults():
            if folder.exists() and not folder.is_dir():
                raise BadInput(f"{folder} is a file, and a register needs a folder.")
            make_folder(folder)
            with locked(folder):
                if not self.path.exists():
                    create(folder, replace_lost)
                self._file = self.path.stat()
                self._connection = self._connect()
                try:
                    self.seal = self._unlock()
                    self._prepare()
                except BaseException:
                    self._connection.close()
                    raise

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def require_not_own(self, path: Path) -> None:
        """For a file that a user asks to have written."""
        names = (KEY_FILE, KEY_NOTE, DATABASE_FILE, WAL_FILE, f"{DATABASE_FILE}-shm", *_SETTINGS_BESIDE)
        if any(path.resolve().is_relative_to(self.path.with_name(name).resolve()) for name in names):
            raise BadInput(f"{path} is part of the register, so it will not be overwritten.")

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self.lock, self.faults():
            return self._connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(statement, *values)
        return rows[0][0] if rows else None

    def reading(self) -> AbstractContextManager[None]:
        """See one state of the register throughout. Keep it short: erasure waits for readers."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[None]:
        """All or nothing, alone among all writers, and on the disk when it ends. Nests."""
        with self.faults():
            # SQLite would go on with a deleted file, and whatever it acknowledged would be lost.
            if not (self.path.exists() and os.path.samestat(self._file, self.path.stat())):
                raise DeviceFault(f"{self.path} was deleted or replaced while in use: restart iriscap.")
        return self._transaction("BEGIN IMMEDIATE")

    def erase_on_commit(self) -> None:
        """Empty the write-ahead log, which holds older copies of pages, once this transaction ends."""
        self._must_erase = True

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.lock, self.faults():
            if self._connection.in_transaction:
                yield
                return
            self._must_erase = False
            self._connection.execute(begin)
            try:
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()
            if self._must_erase and not self._empty_wal(BUSY_TIMEOUT_S):
                raise DeviceFault(
                    f"The removal is in force, but another program is reading {self.path}, so the data is "
                    "not yet erased. Close that program and run any iriscap command on the register."
                )

    def _empty_wal(self, patience_s: float = 0) -> bool:
        """SQLite waits for readers, but not for another program's checkpoint, such as every opening makes."""
        deadline = time.monotonic() + patience_s
        while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        return True

    @contextmanager
    def faults(self) -> Iterator[None]:
        """Turn what the file or a seal raises into a DeviceFault."""
        try:
            yield
        except Broken as error:
            raise Damage(self.path, str(error)) from error
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:
                raise Damage(self.path, "a page of the file") from error
            hint = " Is the disk full or worn out?" if "disk I/O" in str(error) else ""
            raise DeviceFault(f"The register {self.path} cannot be used: {error}.{hint}") from error

    def _connect(self) -> sqlite3.Connection:
        self._writable = os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK)
        # A worn SD card turns read-only, which is just when its owner needs a backup from it.
        mode = "mode=rw" if self._writable else "mode=ro" if self._wal.exists() else "immutable=1"
        return sqlite3.connect(
            f"{self.path.absolute().as_uri()}?{mode}",
            uri=True,
            timeout=BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )

    def _unlock(self) -> Seal:
        """Check the format and the key before anything is written."""
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise DeviceFault(f"{self.path} is damaged, or is not an iriscap register.")
        if (found := schema.format_of(self._connection)) > len(schema.MIGRATIONS):
            raise DeviceFault(
                f"{self.path} has format {found}, newer than this iriscap reads "
                f"({len(schema.MIGRATIONS)}). Upgrade iriscap."
            )
        key = find_key(self.path.parent)
        if key is None:
            raise DeviceFault(
                f"The key of {self.path} is missing. Put {KEY_FILE} back beside it, supply it as a systemd "
                "credential, or restore a backup into an empty folder."
            )
        seal = Seal(key)
        try:
            seal.open(self.value("SELECT sealed FROM state WHERE key = ?", KEY_CHECK), KEY_CHECK)
        except Broken:
            raise DeviceFault(f"{KEY_FILE} is the wrong key for {self.path}.") from None
        return seal

    def _prepare(self) -> None:
        if self._writable:
            leave_trace(self.path.parent)
            for setting in _SETTINGS:
                self.rows(f"PRAGMA {setting}")
            # Finish any erasure that a power cut interrupted, but wait for nobody.
            self.rows("PRAGMA busy_timeout = 0")
            self._empty_wal()
            self.rows(f"PRAGMA busy_timeout = {round(BUSY_TIMEOUT_S * 1000)}")
        if schema.format_of(self._connection) < len(schema.MIGRATIONS):
            with self.writing():
                schema.migrate(self._connection)
