"""Recognising the files of iriscap's own that no output may replace."""

from enum import Enum
from pathlib import Path

from iriscap.home import home

BACKUP_MAGIC = b"iriscap backup\n"
_REGISTER_FILES = ("register.db", "register.key")
"""Their companions, such as the write-ahead log, have these names and a suffix."""
_SETTINGS = ("config.toml", "console", "site", "service.lock", "removed-ids")
_INSTALLED_SETTINGS = Path("/etc/iriscap")
_KEY_BYTES = 32
_START_BYTES = 4096


class FileKind(Enum):
    REGISTER = "part of a register"
    SETTINGS = "one of a reader's own files"
    KEY = "a key"
    BACKUP = "a backup"
    RECORDING = "a recording"
    TEMPLATE = "a saved template"


def kind_of(path: Path) -> FileKind | None:
    """By its place, whether it exists yet or not, and otherwise by its content."""
    places = {path.absolute(), path.resolve()}
    # An open register must never be opened again here: closing it would drop SQLite's locks.
    if any(place.name.partition("-")[0] in _REGISTER_FILES for place in places):
        return FileKind.REGISTER
    if any(map(_is_setting, places)):
        return FileKind.SETTINGS
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return _kind_by_start(file.read(_START_BYTES))


def _is_setting(path: Path) -> bool:
    return path.is_relative_to(_INSTALLED_SETTINGS) or any(
        each.name in _SETTINGS and _is_data_folder(each.parent) for each in (path, *path.parents)
    )


def _is_data_folder(folder: Path) -> bool:
    return folder.resolve() == home().resolve() or any((folder / name).exists() for name in _REGISTER_FILES)


def _kind_by_start(start: bytes) -> FileKind | None:
    is_sqlite, application_id = start.startswith(b"SQLite format 3\0"), start[68:72]
    is_zip, first_member = start.startswith(b"PK\3\4"), start[30:]
    is_invitation = start.startswith(b"{") and b'"role":' in start and b'"password":' in start
    is_pem_key = start.startswith(b"-----BEGIN") and b"PRIVATE KEY-----" in start
    signs = {
        FileKind.BACKUP: start.startswith(BACKUP_MAGIC),
        FileKind.REGISTER: is_sqlite and application_id == b"IRIS",
        FileKind.RECORDING: is_zip and first_member.startswith(b"0000/0.png"),
        FileKind.TEMPLATE: start.startswith(b"IRISCAPT"),
        FileKind.KEY: is_invitation or is_pem_key or (len(start) == _KEY_BYTES and not start.isascii()),
    }
    return next((kind for kind, shown in signs.items() if shown), None)
