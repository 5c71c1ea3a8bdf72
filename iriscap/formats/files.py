"""Opening the user's files, and writing ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from iriscap.errors import BadInput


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


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Write a private file, which takes the place of `path` only once it is whole and on the disk."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device must never be replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        with NamedTemporaryFile(dir=target.parent, prefix=".iriscap-", delete=False) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                Path(file.name).replace(target)
            finally:
                Path(file.name).unlink(missing_ok=True)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror or error}") from error
