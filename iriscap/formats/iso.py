"""ISO/IEC 19794-6:2011 iris image records."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from io import BytesIO
from typing import Any, NamedTuple, TypeVar

import numpy as np

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.values import Circle, Grey

MAGIC = b"IIR\0"
MAX_BYTES = 2 * pixels.MAX_PIXELS + 2**20
VGA = (640, 480)

_VERSION = b"020\0"
_VERSION_2005 = b"010\0"
_GENERAL = struct.Struct(">4s4sIHxB")  # Magic, version, length, images, eyes.
_CAPTURE = struct.Struct(">I9s5xB")  # Length, time, (sensor,) count of quality blocks.
_QUALITY_BLOCK_BYTES = 5
_DESCRIPTION = struct.Struct(">HBBBBHHBHHH6HI")
_TIME = struct.Struct(">H5BH")  # In UTC, from the year down to the millisecond.
_UNKNOWN_ANGLE = 0xFFFF
_FLIPPED = 2
_LOSSLESS = 1 << 6


class Side(IntEnum):
    """Which of a person's eyes an image shows."""

    UNKNOWN = 0
    RIGHT = 1
    LEFT = 2


class Kind(IntEnum):
    """How an image is framed round the iris."""

    UNCROPPED = 1
    VGA = 2
    CROPPED = 3
    CROPPED_AND_MASKED = 7


class Encoding(IntEnum):
    """How the images in a record are compressed."""

    RAW = 2
    JPEG2000 = 10
    PNG = 14


@dataclass(frozen=True, eq=False)
class IrisImage:
    """One image of a record. `iso_kinds.cut` makes each kind from an eye."""

    image: Grey = field(repr=False)
    side: Side = Side.UNKNOWN
    kind: Kind = Kind.UNCROPPED
    iris: Circle | None = None


class _Description(NamedTuple):
    """The fields that follow an image's quality blocks, in the order of `_DESCRIPTION`."""

    number: int
    side: int
    kind: int
    encoding: int
    properties: int
    width: int
    height: int
    depth: int
    range_mm: int
    roll: int
    roll_uncertainty: int
    least_x: int
    greatest_x: int
    least_y: int
    greatest_y: int
    least_diameter: int
    greatest_diameter: int
    length: int


def write_record(
    images: Sequence[Grey | IrisImage], *, encoding: Encoding = Encoding.PNG, captured: datetime | None = None
) -> bytes:
    """A lossless record of one or both eyes of one person. A plain array is an uncropped image.

    A record must state when its images were `captured`. By default it states the present time.
    """
    if not 0 < len(images) <= 0xFFFF:
        raise BadInput(f"a record holds 1 to 65535 images, not {len(images)}")
    described = [each if isinstance(each, IrisImage) else IrisImage(each) for each in images]
    moment = (captured or datetime.now(UTC)).astimezone(UTC)
    time = _TIME.pack(*moment.timetuple()[:6], moment.microsecond // 1000)
    body = b"".join(_pack(each, number, encoding, time) for number, each in enumerate(described, 1))
    sides = {each.side for each in described}
    eyes = 0 if Side.UNKNOWN in sides else len(sides)
    return _GENERAL.pack(MAGIC, _VERSION, _GENERAL.size + len(body), len(images), eyes) + body


def read_record(data: bytes) -> list[IrisImage]:
    """A record's images, turned the right way round."""
    if not data.startswith(MAGIC):
        raise BadInput("not an ISO/IEC 19794-6 iris record")
    _, version, length, count, _ = _unpack(_GENERAL, data, 0)
    if version != _VERSION:
        edition = "the 2005 edition" if version == _VERSION_2005 else f"version {version!r}"
        raise BadInput(f"the record follows {edition} of ISO/IEC 19794-6; only the 2011 edition is read")
    if length > len(data):
        raise BadInput(f"the record is cut off: {len(data)} of its {length} bytes are there")
    if count == 0:
        raise BadInput("the record holds no image")

    parts: list[tuple[_Description, bytes]] = []
    start = _GENERAL.size
    for _ in range(count):
        length, _, quality_blocks = _unpack(_CAPTURE, data, start)
        offset = start + _CAPTURE.size + quality_blocks * _QUALITY_BLOCK_BYTES
        description = _Description(*_unpack(_DESCRIPTION, data, offset))
        offset += _DESCRIPTION.size
        start += length
        if not offset + description.length <= start <= len(data):
            raise BadInput(f"image {len(parts) + 1} does not fit the lengths that the record states")
        parts.append((description, data[offset : offset + description.length]))
    if sum(each.width * each.height for each, _ in parts) > pixels.MAX_PIXELS:
        raise BadInput(f"the record's images are {pixels.TOO_LARGE}")
    return [_unpack_image(*part) for part in parts]


def _pack(each: IrisImage, number: int, encoding: Encoding, time: bytes) -> bytes:
    image = pixels.check_array(each.image)
    height, width = image.shape
    if max(width, height) > 0xFFFF or (each.kind == Kind.VGA and (width, height) != VGA):
        raise BadInput(f"a record's {each.kind.name} image cannot measure {width} x {height}")
    payload = image.tobytes() if encoding == Encoding.RAW else pixels.encode(image, encoding.name)
    iris = each.iris or Circle(0, 0, 0)
    x, y, diameter = (min(max(round(value), 0), 0xFFFF) for value in (iris.x, iris.y, 2 * iris.radius))
    description = _DESCRIPTION.pack(
        *(number, each.side, each.kind, encoding, _LOSSLESS, width, height, 8),
        *(0, _UNKNOWN_ANGLE, _UNKNOWN_ANGLE, x, x, y, y, diameter, diameter, len(payload)),
    )
    length = _CAPTURE.size + len(description) + len(payload)
    return _CAPTURE.pack(length, time, 0) + description + payload


def _unpack(layout: struct.Struct, data: bytes, offset: int) -> tuple[Any, ...]:
    if offset + layout.size > len(data):
        raise BadInput("the record is cut off inside a header")
    return layout.unpack_from(data, offset)


def _unpack_image(description: _Description, payload: bytes) -> IrisImage:
    width, height = description.width, description.height
    if _code(Encoding, description.encoding) == Encoding.RAW:
        image = _raw(description, payload)
    else:
        image = pixels.decode(BytesIO(payload), (width, height))
    x = (description.least_x + description.greatest_x) / 2
    y = (description.least_y + description.greatest_y) / 2
    radius = (description.least_diameter + description.greatest_diameter) / 4
    located = x and y and radius
    if description.properties & 3 == _FLIPPED:
        image, x = image[:, ::-1], width - 1 - x
    if description.properties >> 2 & 3 == _FLIPPED:
        image, y = image[::-1], height - 1 - y
    side, kind = _code(Side, description.side), _code(Kind, description.kind)
    return IrisImage(pixels.check_array(image), side, kind, Circle(x, y, radius) if located else None)


def _raw(description: _Description, payload: bytes) -> Grey:
    width, height, depth = description.width, description.height, description.depth
    pixels.check_size(width, height)
    sample = np.dtype(">u2" if depth > 8 else "u1")
    if not 8 <= depth <= 16 or len(payload) != width * height * sample.itemsize:
        raise BadInput(f"{len(payload)} bytes are no raw image of {width} x {height} at {depth} bits")
    return pixels.to_eight_bits(np.frombuffer(payload, sample).reshape(height, width))


_Code = TypeVar("_Code", Side, Kind, Encoding)


def _code(codes: type[_Code], value: int) -> _Code:
    try:
        return codes(value)
    except ValueError:
        raise BadInput(f"the record states an unknown image {codes.__name__.lower()}, {value}") from None
