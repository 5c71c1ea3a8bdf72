"""Everything that one register keeps."""

from pathlib import Path
from typing import TypeVar

from iriscap.store.audit import Audit
from iriscap.store.database import Database
from iriscap.store.keyring import Keyring
from iriscap.store.people import People
from iriscap.store.records import dump, load

T = TypeVar("T")


class Store(Database):
    """People, the audit log, and small sealed records of state under a key of the caller's choice."""

    def __init__(self, folder: Path, replace_lost: bool = False) -> None:
        self.folder = folder.absolute()
        super().__init__(self.folder, replace_lost)
        keyring = Keyring(self)
        self.audit = Audit(self, keyring)
        self.people = People(self, keyring, self.audit)

    def recall(self, key: str, kind: type[T]) -> T | None:
        with self.reading():
            sealed = self.value("SELECT sealed FROM state WHERE key = ?", key)
            return None if sealed is None else load(kind, self.seal.open(sealed, f"state {key}"))

    def keep(self, key: str, record: object) -> None:
        self.rows("REPLACE INTO state VALUES (?, ?)", key, self.seal.close(dump(record), f"state {key}"))

    def drop(self, pattern: str) -> None:
        """Delete the state whose keys match a glob pattern."""
        self.rows("DELETE FROM state WHERE key GLOB ?", pattern)
