"""`Template`: the iris code of one eye, and its form as bytes."""

import struct
import zlib
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput

Words: TypeAlias = NDArray[np.uint64]

ENCODER_VERSION = 1
"""Raised whenever the same image would give other bits. Codes of two versions cannot be compared."""

SECTORS = 256
TRACKS = 16
CELL_BITS = 4
LONG, SHORT, MASK = range(3)

FEWEST_BITS = 2000
"""A comparison of fewer usable bits never matches, so no template with fewer is made."""

_SHAPE = (3, SECTORS)
_MAGIC = b"IRISCAPT"
_HEADER = struct.Struct("<8sII")  # magic, encoder version, CRC-32 of the words
_SIZE = _HEADER.size + 8 * 3 * SECTORS


@dataclass(frozen=True, eq=False)
class Template:
    """Three rows of 64-bit words: the long code, the short code and the mask of both.

    A word is one sector, clockwise from 12 o'clock. It holds four phase bits for each track, from the pupil
    outwards. So head roll is an offset in the row, and a slip along the radius is a shift of the word.
    """

    words: Words = field(repr=False)

    def __post_init__(self) -> None:
        words = self.words
        if not isinstance(words, np.ndarray) or words.dtype != np.uint64 or words.shape != _SHAPE:
            raise BadInput(f"a template's words must be a uint64 array of shape {_SHAPE}")
        object.__setattr__(self, "words", np.array(words, order="C"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and np.array_equal(self.words, other.words)

    def __hash__(self) -> int:
        return hash(self.words.tobytes())

    @property
    def bits(self) -> int:
        """How many bits of the two codes are usable."""
        return 2 * int.from_bytes(self.words[MASK].tobytes()).bit_count()

    def to_bytes(self) -> bytes:
        body = self.words.astype("<u8").tobytes()
        return _HEADER.pack(_MAGIC, ENCODER_VERSION, zlib.crc32(body)) + body

    @staticmethod
    def is_serialised(data: bytes) -> bool:
        """Whether bytes begin as those of `to_bytes` do."""
        return data[: len(_MAGIC)] == _MAGIC

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if not isinstance(data, bytes | bytearray | memoryview):
            raise BadInput(f"a serialised template is bytes, not {type(data).__name__}")
        if len(data) < _HEADER.size or not cls.is_serialised(data):
            raise BadInput("these bytes are not an iriscap template")
        _, version, checksum = _HEADER.unpack_from(data)
        if version != ENCODER_VERSION:
            raise BadInput(
                f"the template is from encoder {version} and this is encoder {ENCODER_VERSION}: "
                "encode its image again"
            )
        body = data[_HEADER.size :]
        if len(data) != _SIZE or zlib.crc32(body) != checksum:
            raise BadInput("the template is cut off or damaged")
        return cls(np.frombuffer(body, "<u8").reshape(_SHAPE))
