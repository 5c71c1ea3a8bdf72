"""Starting a register in a folder, and never in the place of one that was lost."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from iriscap.errors import BadInput, DeviceFault
from iriscap.store import schema
from iriscap.store.files import locked, make_folder, sync_folder, write_private
from iriscap.store.sealing import KEY_FILE, Seal, find_key, new_key

DATABASE_FILE = "register.db"
WAL_FILE = f"{DATABASE_FILE}-wal"
KEY_NOTE = f"{KEY_FILE}-elsewhere"
KEY_CHECK = "key check"
_UNFINISHED_FILE = f"{DATABASE_FILE}-unfinished"


def traces_of_lost(folder: Path) -> list[str]:
    """The files which show that a folder once had the database that it now lacks."""
    if (folder / DATABASE_FILE).exists():
        return []
    names = (WAL_FILE,) if (folder / _UNFINISHED_FILE).exists() else (KEY_FILE, KEY_NOTE, WAL_FILE)
    return [name for name in names if (folder / name).exists()]


def has_register(folder: Path) -> bool:
    """Also if it has been lost."""
    return (folder / DATABASE_FILE).exists() or bool(traces_of_lost(folder))


def leave_trace(folder: Path) -> None:
    """Where the key is a credential, a note stands in for it as the sign of a register."""
    if not any((folder / name).exists() for name in (KEY_FILE, KEY_NOTE)):
        with suppress(DeviceFault):  # A full card must still give its backup.
            write_private(folder / KEY_NOTE, b"This folder has a register, whose key is a credential.\n")


def create_if_absent(folder: Path, replace_lost: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and a register needs a folder.")
    if not (folder / DATABASE_FILE).exists():
        make_folder(folder)
        with locked(folder):
            if not (folder / DATABASE_FILE).exists():
                _create(folder, replace_lost)


def _create(folder: Path, replace_lost: bool) -> None:
    """The database is written before its key and named after it, so no power cut leaves one alone."""
    path, traces = folder / DATABASE_FILE, traces_of_lost(folder)
    if WAL_FILE in traces:  # SQLite would play it into the new file.
        raise DeviceFault(
            f"{path} is missing, though its write-ahead log is there. Stop the service. Then put the file "
            f"back, or move {WAL_FILE} out of the folder and run `iriscap restore BACKUP`."
        )
    if traces and not replace_lost:
        raise DeviceFault(
            f"{path} is missing, though this folder had a register. Put the file back, or run "
            "`iriscap restore BACKUP`. To start an empty register on purpose, which at a reader of a site "
            f"fills again from the server, move {' and '.join(traces)} out of the folder."
        )
    found = find_key(folder)
    key = found or new_key()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
        schema.migrate(blank, to=1)  # Opening takes it on from there, as it does any older register.
        blank.execute("INSERT INTO state VALUES (?, ?)", (KEY_CHECK, Seal(key).close(b"", KEY_CHECK)))
        write_private(folder / _UNFINISHED_FILE, blank.serialize())
    if not found:
        write_private(folder / KEY_FILE, key)
    (folder / _UNFINISHED_FILE).replace(path)
    sync_folder(folder)
