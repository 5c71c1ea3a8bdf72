"""The backup file: a header, then numbered frames under a key that is derived from a passphrase.

A frame opens only at its own number and the last one says so, which catches any cut, swap or edit.
"""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from io import BufferedReader
from itertools import chain, count
from typing import IO

from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from iriscap.errors import BadInput
from iriscap.formats.ours import BACKUP_MAGIC as MAGIC
from iriscap.store.sealing import KEY_BYTES, Broken, Seal

FORMAT = 2
MAX_FRAME_BYTES = 64 * 2**20
_SALT_BYTES = 16
_SCRYPT_COST = 2**16  # Takes 64 MB, which a 512 MB board can spare beside the service.


class Part(Enum):
    START = b"S"
    FILE = b"F"
    PERSON = b"P"
    REMOVAL = b"R"
    LINE = b"L"
    END = b"E"


def _seal(passphrase: str, salt: bytes) -> Seal:
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Seal(Scrypt(salt, KEY_BYTES, n=_SCRYPT_COST, r=8, p=1).derive(secret))


def write_archive(file: IO[bytes], passphrase: str, parts: Iterable[tuple[Part, bytes]]) -> str:
    """Returns its salt, which no other backup has."""
    salt = os.urandom(_SALT_BYTES)
    seal = _seal(passphrase, salt)
    file.write(MAGIC + bytes([FORMAT]) + salt)
    for number, (part, content) in enumerate(chain([(Part.START, b"")], parts, [(Part.END, b"")])):
        frame = seal.close(part.value + content, f"frame {number}")
        if len(frame) > MAX_FRAME_BYTES:
            raise BadInput(f"a {part.name.lower()} of {len(frame)} bytes is too large for a backup")
        file.write(len(frame).to_bytes(4, "big") + frame)
    return salt.hex()


def salt_of(file: BufferedReader) -> str:
    """Of a backup that has just been opened. It stays at its start."""
    return file.peek()[len(MAGIC) + 1 :][:_SALT_BYTES].hex()


class Archive:
    """Reads a frame at a time, from the start on each iteration."""

    def __init__(
        self, file: IO[bytes], passphrase: str, progress: Callable[[int, int], None] | None = None
    ) -> None:
        """`progress` is told the megabytes of each pass, if there are many."""
        self._file = file
        self._progress = progress
        if file.read(len(MAGIC)) != MAGIC:
            raise BadInput("not an iriscap backup")
        if not 1 <= (found := self._read(1)[0]) <= FORMAT:
            raise BadInput(
                f"the backup has format {found}, and this iriscap reads up to {FORMAT}: upgrade iriscap"
            )
        self._seal = _seal(passphrase, self._read(_SALT_BYTES))
        self._start = file.tell()
        self._megabytes = file.seek(0, os.SEEK_END) >> 20

    def __iter__(self) -> Iterator[tuple[Part, bytes]]:
        self._file.seek(self._start)
        shown = -1
        for number in count():
            size = int.from_bytes(self._read(4), "big")
            try:
                frame = self._seal.open(self._read(min(size, MAX_FRAME_BYTES)), f"frame {number}")
            except Broken:
                cause = "the passphrase is wrong" if number == 0 else "the backup is damaged"
                raise BadInput(cause) from None
            if self._progress and self._megabytes >= 10 and (read := self._file.tell() >> 20) > shown:
                self._progress(shown := read, self._megabytes)
            part = Part(frame[:1])
            if part is Part.END:
                return
            yield part, frame[1:]

    def _read(self, size: int) -> bytes:
        if len(data := self._file.read(size)) < size:
            raise BadInput("the backup is cut off")
        return data
