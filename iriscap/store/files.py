"""The data folder and its own files: private, and on the disk before a call returns."""

import fcntl
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened_folder, writing_whole

_LOCK_POLL_S = 0.002


def sync_folder(folder: Path) -> None:
    with opened_folder(folder) as descriptor:
        os.fsync(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def locked(folder: Path, patience_s: float | None = None) -> Iterator[None]:
    """Take turns with other threads and processes. With no `patience_s`, wait for as long as it takes."""
    deadline = time.monotonic() + (math.inf if patience_s is None else patience_s)
    with opened_folder(folder) as descriptor:
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise DeviceFault(f"Another program has kept {folder} locked for {patience_s:g} s.")
            time.sleep(_LOCK_POLL_S)
        try:
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough if a child has inherited it.


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_private(path: Path, content: bytes) -> None:
    try:
        with writing_whole(path) as file:
            if os.geteuid() == 0:  # What `sudo iriscap` writes must stay readable for the service.
                owner = path.parent.stat()
                os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            file.write(content)
    except BadInput as error:
        raise DeviceFault(str(error)) from error
