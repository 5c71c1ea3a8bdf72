"""Backups on their way to and from a browser. They may be larger than memory, so they pass by the disk."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from iriscap.access import Restored
from iriscap.access.backup import settings_files
from iriscap.errors import BadInput, DeviceFault
from iriscap.home import home
from iriscap.reader import Reader
from iriscap.site import publish
from iriscap.store import Damage
from iriscap.store.files import make_folder

SPARE_BYTES = 100_000_000
"""What a transfer leaves free on the card, for the door to go on writing its log."""


class Transfers:
    """One at a time, in a folder that is emptied after each, and as the console starts after a crash."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._register = reader, reader.register
        self._folder = home() / "transfer"
        self._one_at_a_time = threading.Lock()
        self.share_done: float | None = None
        """Of the backup or the restore that is under way."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def back_up(self, passphrase: str) -> IO[bytes]:
        """The backup as an open file, which has no name left."""
        files = settings_files(simulated=self._reader.simulator is not None)
        with self._passing(self._register.store.path.stat().st_size) as path:
            try:
                self._register.backup(path, passphrase, files=files, progress=self._note)
            except DeviceFault as fault:
                if not isinstance(damage := fault.__cause__, Damage):
                    raise
                rescue = "`iriscap backup`, run on the reader, saves all that is whole."
                raise DeviceFault(f"No backup was made. {rescue} {damage}") from fault
            return path.open("rb")

    def restore(self, pieces: Iterable[bytes], size: int, passphrase: str) -> Restored:
        """People, removals and the log. No page may choose the pins or the LEDs' limits."""
        with self._passing(2 * size) as path:  # The file, and what the register takes from it.
            with path.open("wb") as file:
                file.writelines(pieces)
            try:
                restored = self._register.restore(path, passphrase, progress=self._note)
            except BadInput as error:
                raise BadInput(str(error).replace(str(path), "That file")) from error
        publish(self._register)
        return restored

    def _note(self, done: int, total: int) -> None:
        self.share_done = done / max(total, 1)

    @contextmanager
    def _passing(self, size: int) -> Iterator[Path]:
        if not self._one_at_a_time.acquire(blocking=False):
            raise BadInput("Another backup or restore is under way. Try again when it has ended.")
        try:
            make_folder(self._folder)
            if (lacking := size + SPARE_BYTES - shutil.disk_usage(self._folder).free) > 0:
                raise BadInput(f"The reader's card has {lacking / 1e6:.0f} MB too little room for this.")
            self.share_done = 0
            yield self._folder / "backup"
        except OSError as error:
            raise DeviceFault(f"{self._folder}: {error.strerror or error}") from error
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
            self.share_done = None
            self._one_at_a_time.release()
