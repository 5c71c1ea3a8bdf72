"""ISO/IEC 19794-6:2011 iris image records."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import IntEnum
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.values import Circle, Grey

MAGIC = b"IIR\0"
MAX_BYTES = 2 * pixels.MAX_PIXELS + 2**20
MAX_IMAGES = 1000
VGA = (640, 480)

_VERSION = b"020\0"
_GENERAL = struct.Struct(">4s4sIHxB")  # Magic, version, length, images, eyes.
_CAPTURE = struct.Struct(">I9s5xB")  # Length, time, (sensor,) count of quality blocks.
_QUALITY_BLOCK_BYTES = 5
_DESCRIPTION = struct.Struct(">HBBBBHHBHHH6HI")
_TIME = struct.Struct(">H5BH")  # In UTC, from the year down to the millisecond.
_UNKNOWN_ANGLE = 0xFFFF
_FLIPPED = 2
_LOSSLESS, _LOSSY = 1 << 6, 2 << 6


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
    lossy: bool = False
    """Whether a record that is written must say that the image was once compressed with loss."""


class Packed(NamedTuple):
    """An image as it lies in a record of any standard, before it is decoded."""

    payload: bytes
    size: tuple[int, int]
    """Width and height, or zeros if the record leaves them to the payload."""
    depth: int
    raw_channels: int | None
    """None unless the payload is bare pixels."""
    side: Side
    kind: Kind = Kind.UNCROPPED
    properties: int = 0
    """Two bits for each of the horizontal and the vertical orientation."""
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
    if not 0 < len(images) <= MAX_IMAGES:
        raise BadInput(f"a record holds 1 to {MAX_IMAGES} images, not {len(images)}")
    described = [each if isinstance(each, IrisImage) else IrisImage(each) for each in images]
    moment = (captured or datetime.now(UTC)).astimezone(UTC)
    time = _TIME.pack(*moment.timetuple()[:6], moment.microsecond // 1000)
    body = b"".join(_pack(each, number, encoding, time) for number, each in enumerate(described, 1))
    sides = {each.side for each in described}
    eyes = 0 if Side.UNKNOWN in sides else len(sides)
    return _GENERAL.pack(MAGIC, _VERSION, _GENERAL.size + len(body), len(images), eyes) + body


def read_record(data: bytes) -> list[IrisImage]:
    """A record's images, turned the right way round. `records.read_any_record` reads older ones too."""
    return unpack_images(packed_images(data))


def packed_images(data: bytes) -> Iterator[Packed]:
    if not data.startswith(MAGIC):
        raise BadInput("not an ISO/IEC 19794-6 iris record")
    _, version, length, count, _ = unpack_header(_GENERAL, data, 0)
    if version != _VERSION:
        raise BadInput(f"the record has version {version!r}, which is not that of the 2011 edition")
    if length > len(data):
        raise BadInput(f"the record is cut off: {len(data)} of its {length} bytes are there")
    start = _GENERAL.size
    for number in range(1, count + 1):
        length, _, quality_blocks = unpack_header(_CAPTURE, data, start)
        offset = start + _CAPTURE.size + quality_blocks * _QUALITY_BLOCK_BYTES
        stated = _Description(*unpack_header(_DESCRIPTION, data, offset))
        offset += _DESCRIPTION.size
        start = max(start + length, offset + stated.length)  # NIST's own sample understates its length.
        if start > len(data):
            raise BadInput(f"image {number} does not fit the lengths that the record states")
        x, y = (stated.least_x + stated.greatest_x) / 2, (stated.least_y + stated.greatest_y) / 2
        radius = (stated.least_diameter + stated.greatest_diameter) / 4
        yield Packed(
            data[offset : offset + stated.length],
            (stated.width, stated.height),
            stated.depth,
            1 if member(Encoding, stated.encoding) == Encoding.RAW else None,
            member(Side, stated.side),
            member(Kind, stated.kind),
            stated.properties,
            Circle(x, y, radius) if x and y and radius else None,
        )


def unpack_images(packed: Iterable[Packed]) -> list[IrisImage]:
    """Decode the images of one record, once their number and their sizes are known to be within limits."""
    parts = list(islice(packed, MAX_IMAGES + 1))
    check_count(len(parts))
    if not parts:
        raise BadInput("the record holds no image of an iris")
    sizes = (each.size if all(each.size) else pixels.size_of(BytesIO(each.payload)) for each in parts)
    if sum(width * height for width, height in sizes) > pixels.MAX_PIXELS:
        raise BadInput(f"the record's images are {pixels.TOO_LARGE}")
    return list(map(_unpack_image, parts))


def check_count(parts: int) -> None:
    if parts > MAX_IMAGES:
        raise BadInput(f"the record is past the limit of {MAX_IMAGES:,} parts")


def _pack(each: IrisImage, number: int, encoding: Encoding, time: bytes) -> bytes:
    image = pixels.from_memory(each.image)
    height, width = image.shape
    if max(width, height) > 0xFFFF or (each.kind == Kind.VGA and (width, height) != VGA):
        raise BadInput(f"a record's {each.kind.name} image cannot measure {width} x {height}")
    payload = image.tobytes() if encoding == Encoding.RAW else pixels.encode(image, encoding.name)
    iris = each.iris or Circle(0, 0, 0)
    x, y, diameter = (min(max(round(value), 0), 0xFFFF) for value in (iris.x, iris.y, 2 * iris.radius))
    description = _DESCRIPTION.pack(
        *(number, each.side, each.kind, encoding, _LOSSY if each.lossy else _LOSSLESS, width, height, 8),
        *(0, _UNKNOWN_ANGLE, _UNKNOWN_ANGLE, x, x, y, y, diameter, diameter, len(payload)),
    )
    length = _CAPTURE.size + len(description) + len(payload)
    return _CAPTURE.pack(length, time, 0) + description + payload


def unpack_header(layout: struct.Struct, data: bytes, offset: int) -> tuple[Any, ...]:
    if offset + layout.size > len(data):
        raise BadInput("the record is cut off inside a header")
    return layout.unpack_from(data, offset)


def _unpack_image(packed: Packed) -> IrisImage:
    if packed.raw_channels:
        image = _raw(packed, packed.raw_channels)
    else:
        image = pixels.decode(BytesIO(packed.payload), packed.size if all(packed.size) else None)
    (height, width), iris = image.shape, packed.iris
    if packed.properties & 3 == _FLIPPED:
        image, iris = image[:, ::-1], iris and replace(iris, x=width - 1 - iris.x)
    if packed.properties >> 2 & 3 == _FLIPPED:
        image, iris = image[::-1], iris and replace(iris, y=height - 1 - iris.y)
    return IrisImage(pixels.from_memory(image), packed.side, packed.kind, iris)


def _raw(packed: Packed, channels: int) -> Grey:
    width, height = packed.size
    pixels.check_size(width, height)
    depth = packed.depth // channels if packed.depth > 16 else packed.depth  # Some state a whole pixel's.
    sample = np.dtype(">u2" if depth > 8 else "u1")
    if not 8 <= depth <= 16 or len(packed.payload) != width * height * channels * sample.itemsize:
        raise BadInput(f"{len(packed.payload)} bytes are no raw image of {width} x {height} at {depth} bits")
    return pixels.from_memory(np.frombuffer(packed.payload, sample).reshape(height, width, channels))


_Code = TypeVar("_Code", Side, Kind, Encoding)


def member(codes: type[_Code], value: int) -> _Code:
    try:
        return codes(value)
    except ValueError:
        raise BadInput(f"the record states an unknown image {codes.__name__.lower()}, {value}") from None
