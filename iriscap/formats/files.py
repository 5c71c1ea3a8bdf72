"""Opening the user's files, and writing ours whole or not at all."""

import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO

from iriscap.errors import BadInput
from iriscap.formats.ours import FileKind, kind_of

_PARTIAL = ".iriscap-{}.partial"
_PRIVATE = 0o600
_TIME_TO_LOCK_S = 10
"""An empty partial file that is younger may be one that its writer is about to lock."""


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[BufferedReader]:
    """Open a file that is not empty. Whatever is wrong with it comes out as a BadInput that names it."""
    try:
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise BadInput("the file is empty")
            yield file
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from error


def replacing(
    path: str | os.PathLike[str], kind: FileKind | None = None
) -> AbstractContextManager[IO[bytes]]:
    """Write an output file as `writing_whole` does, but never over a file of ours of another `kind`."""
    with _cannot_write(path):
        if (found := kind_of(Path(path))) not in (None, kind):
            raise BadInput(f"{path} is {found and found.value}, so it will not be overwritten.")
    return writing_whole(Path(path))


@contextmanager
def writing_whole(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file, which takes the place of `path` only once it is whole and on the disk.

    Until then it has no name, so that not even SIGKILL leaves any of it behind. Where the file system
    cannot do that, as on a FAT stick, the next write to the folder deletes what was left.
    """
    with _cannot_write(path):
        if path.exists() and not path.is_file():  # A pipe or a device must never be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        partial = partial_in(target.parent)
        _delete_abandoned(target.parent)
        with opened_folder(target.parent) as folder, open(_create(partial), "wb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if not partial.exists():
                    os.link(f"/proc/self/fd/{file.fileno()}", partial.name, dst_dir_fd=folder)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
            os.fsync(folder)


def partial_in(folder: Path) -> Path:
    """A name for a file on its way elsewhere. If it stays, the next write to the folder deletes it."""
    return folder / _PARTIAL.format(secrets.token_hex(8))


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _create(partial: Path) -> int:
    with suppress(AttributeError, OSError):  # Only Linux has files without a name, and not on every disk.
        return os.open(partial.parent, os.O_TMPFILE | os.O_WRONLY, _PRIVATE)
    return os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, _PRIVATE)


def _delete_abandoned(folder: Path) -> None:
    """A writer that is alive holds the lock on its file."""
    for partial in folder.glob(_PARTIAL.format("*")):
        with suppress(OSError), partial.open("rb") as file:
            if (status := partial.stat()).st_size or time.time() - status.st_mtime > _TIME_TO_LOCK_S:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                partial.unlink()


@contextmanager
def _cannot_write(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror or error}") from error
