"""The fault for a part of a register that cannot be read, and what to do about it."""

import sqlite3
from pathlib import Path

from iriscap.errors import DeviceFault
from iriscap.store.sealing import Broken

REMEDY = (
    "Run `iriscap repair`. Whoever is still damaged is then mended by `iriscap restore BACKUP`, or in a site "
    "by `iriscap site sync`, or erased by `iriscap people remove`."
)
LAST_RESORT = (
    "If the register is past mending, stop the service, move the files named register.* out of the folder "
    "and run `iriscap restore BACKUP`. Then repeat the enrolments and changes of groups since that backup."
)
STRUCTURE = "the structure of the file"
# Our statements are fixed and keep every constraint, so only a changed file can bring these.
_SIGNS_OF_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_TOOBIG,
)
_PRIMARY_CODE = 0xFF


class Damage(DeviceFault):
    """One record is changed or missing. The others may well be whole."""

    def __init__(self, path: Path, record: str, person_id: str | None = None) -> None:
        super().__init__(f"The register {path} is damaged or was tampered with ({record}). {REMEDY}")
        self.path, self.record, self.person_id = path, record, person_id

    def __reduce__(self) -> tuple[object, ...]:
        return Damage, (self.path, self.record, self.person_id)

    @staticmethod
    def of_all(found: "list[Damage]") -> "Damage":
        """One fault that lists several, each once."""
        return Damage(found[0].path, "; ".join(dict.fromkeys(each.record for each in found)))


class faults:
    """Turns what a register's file or a seal raises into a DeviceFault. Every statement runs in one."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None:
            return
        if isinstance(error, Broken):
            raise Damage(self._path, str(error)) from error
        if isinstance(error, UnicodeDecodeError):  # SQLite's own message quotes the damaged text.
            raise Damage(self._path, STRUCTURE) from error
        if isinstance(error, sqlite3.Error | OSError):
            code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE
            if code in _SIGNS_OF_DAMAGE:
                raise Damage(self._path, STRUCTURE) from error
            hint = {
                sqlite3.SQLITE_IOERR: " Is the disk full or worn out?",
                sqlite3.SQLITE_NOTADB: f" {LAST_RESORT}",
                sqlite3.SQLITE_READONLY: f" Check that the disk can be written. {LAST_RESORT}",
            }.get(code, "")
            raise DeviceFault(f"The register {self._path} cannot be used: {error}.{hint}") from error
