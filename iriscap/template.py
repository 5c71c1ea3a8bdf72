"""`Template`: the iris code of one eye, and its form as bytes."""

import struct
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput

Words: TypeAlias = NDArray[np.uint64]

ENCODER_VERSION = 3
"""Raised whenever the same image would give other bits."""

SECTORS = 256
TRACKS = 16
CELL_BITS = 4
ROWS = LONG, SHORT, COARSE, MASK, QUIET, BRIGHT, DARK = range(7)
CODES = (LONG, SHORT, COARSE)

MAP_SIDE = 128
"""The detail map is a square of this many points each way, centred on the iris."""
MAP_RADIUS = 48
"""The iris's radius, in those points."""
MAP_PUPIL_MARGIN = 4
"""The points that are left out on each side of the pupil's edge, which every eye has."""

OUTLINE_POINTS = 64
RADIUS, PUPIL, CONTRAST, OUTLINE = range(4)
"""Where each of the `Measures` begins, once they are laid in a row."""
MEASURES = OUTLINE + OUTLINE_POINTS

FEWEST_BITS = 3000
"""A comparison of fewer usable bits never matches, so no template with fewer is made."""

_SHAPE = (len(ROWS), SECTORS)
_MAGIC = b"IRISCAPT"
_HEADER = struct.Struct("<8sII")  # magic, encoder version, CRC-32 of the rest
_BODY = np.dtype([("words", "<u8", _SHAPE), ("measures", "<i4", MEASURES)])
_BODIES = {1: np.dtype([("words", "<u8", (3, SECTORS))]), 2: _BODY, 3: _BODY}


class Measures(NamedTuple):
    """What a comparison must know of an eye besides its bits. The defaults stand in for encoder 1."""

    radius: int = 0
    """Of the iris, in 1/256 of a pixel. 0 if there is no detail map."""
    pupil: int = 20
    """Its radius, in points of the detail map."""
    contrast: int = 500
    """Of the outer iris: the mean response of the long filter, in thousands. Most eyes have 300 to 900."""
    outline: tuple[int, ...] = (0,) * OUTLINE_POINTS
    """How the pupil's edge departs from a circle."""

    def row(self) -> tuple[int, ...]:
        return self.radius, self.pupil, self.contrast, *self.outline


@dataclass(frozen=True, eq=False)
class Template:
    """What `encode` keeps of an eye. No two captures give the same bits, so compare them with `compare`.

    `words` has seven rows of 64-bit words. In the first five, a word is one sector, clockwise from 12
    o'clock, with four bits for each track from the pupil outwards. So head roll is an offset in the row, and
    a slip along the radius is a shift of the word. They are the long, the short and the coarse code, the
    mask of usable cells, and the mask of those where the texture is quiet.

    The last two rows are the detail map, which is not unwrapped: a bitmap of where pupil and iris are
    brighter than close by, and one of where they are darker. A plain point is set in both, and a hidden one
    in neither.
    """

    words: Words = field(repr=False)
    measures: Measures = field(default=Measures(), repr=False)

    def __post_init__(self) -> None:
        words = self.words
        if not isinstance(words, np.ndarray) or words.dtype != np.uint64 or words.shape != _SHAPE:
            raise BadInput(f"a template's words must be a uint64 array of shape {_SHAPE}")
        object.__setattr__(self, "words", np.array(words, order="C"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self.to_bytes() == other.to_bytes()

    def __hash__(self) -> int:
        return hash(self.to_bytes())

    @property
    def bits(self) -> int:
        """How many bits of its codes are usable."""
        codes = len(CODES) - (not np.count_nonzero(self.words[COARSE]))
        return codes * int.from_bytes(self.words[MASK].tobytes()).bit_count()

    @property
    def code(self) -> NDArray[np.bool_]:
        """The bits, by code (long, short, coarse), track (outwards), sector (clockwise) and place."""
        return _unpacked(self.words[list(CODES)])

    @property
    def mask(self) -> NDArray[np.bool_]:
        """True where `code`, whose shape it has, is usable."""
        mask = _unpacked(self.words[[MASK] * len(CODES)])
        mask[COARSE] &= self.words[COARSE].any()  # Encoder 1 had no coarse code.
        return mask

    def to_bytes(self) -> bytes:
        """The template with its encoder's version and a checksum, for `from_bytes`."""
        body = np.array((self.words, self.measures.row()), _BODY).tobytes()
        return _HEADER.pack(_MAGIC, ENCODER_VERSION, zlib.crc32(body)) + body

    @staticmethod
    def is_serialised(data: bytes) -> bool:
        """Whether bytes begin as those of `to_bytes` do."""
        return data[: len(_MAGIC)] == _MAGIC

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        """Load a template that this release or an earlier one saved."""
        if not isinstance(data, bytes | bytearray | memoryview):
            raise BadInput(f"a serialised template is bytes, not {type(data).__name__}")
        if len(data) < _HEADER.size or not cls.is_serialised(data):
            raise BadInput("these bytes are not an iriscap template")
        _, version, checksum = _HEADER.unpack_from(data)
        if version not in _BODIES:
            raise BadInput(
                f"the template is from encoder {version} and this is encoder {ENCODER_VERSION}: "
                "upgrade iriscap, or encode its image again"
            )
        body = data[_HEADER.size :]
        if len(body) != _BODIES[version].itemsize or zlib.crc32(body) != checksum:
            raise BadInput("the template is cut off or damaged")
        saved = np.frombuffer(body, _BODIES[version])[0]
        if version == 1:
            words = np.zeros(_SHAPE, np.uint64)
            words[[LONG, SHORT, MASK, QUIET]] = saved["words"][[0, 1, 2, 2]]
            return cls(words)
        row = saved["measures"].tolist()
        return cls(saved["words"], Measures(row[RADIUS], row[PUPIL], row[CONTRAST], tuple(row[OUTLINE:])))


def _unpacked(rows: Words) -> NDArray[np.bool_]:
    bits = np.unpackbits(rows.astype("<u8").view(np.uint8), axis=1, bitorder="little")
    return bits.reshape(len(rows), SECTORS, TRACKS, CELL_BITS).swapaxes(1, 2).astype(np.bool_)
