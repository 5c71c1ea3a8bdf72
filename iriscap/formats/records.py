"""Reading the records of other systems: ISO/IEC 19794-6 of 2005 or 2011, a passport's DG4 and ANSI/NIST."""

import re
import struct
from collections.abc import Iterator
from typing import Any

from iriscap.errors import BadInput
from iriscap.formats import iso
from iriscap.formats.iso import IrisImage, Kind, Packed, Side, member, unpack_header

_DG4 = re.compile(rb"\x76([\0-\x7f]|\x81.|\x82..|\x83...|\x84....)\x7f\x61", re.DOTALL)
_DG4_PATH = (0x16, 0x61, 0x60, 0x2E)  # Tag numbers: the data group, its list, an entry, and the entry's data.
_ANSI_NIST = re.compile(rb"1\.0*1:\d+\x1d")
_ANSI_NIST_LENGTH = re.compile(rb"\x1c\d+\.0*1:")
_IRIS_RECORD = 17
_SIDE, _WIDTH, _HEIGHT, _COMPRESSION, _DEPTH, _COLOURS, _DATA = 3, 6, 7, 11, 12, 13, 999  # Its fields.

# NIST's IREX trial made a draft between the two editions: a kind of image before this header, and more
# fields before each image.
_VERSIONS_2005, _VERSION_IREX = (b"010\0", b"013\0"), b"015\0"
_HEADER = struct.Struct(">6xB2xH2xHHHBB16x")  # Eyes, properties, format, width, height, depth, polar or not.
_EYE = struct.Struct(">BH")  # Side, images.
_IMAGE = struct.Struct(">7xI")  # Length.
_IREX_IMAGE = struct.Struct(">I50x")  # Length. Two outlines follow, each after its own length.
_IREX_OUTLINE = struct.Struct(">H")
_IREX_POLAR = 0x10
_RAW_CHANNELS = {2: 1, 4: 3}  # By format. The others are JPEG, JPEG-LS and JPEG 2000.


def is_record(head: bytes) -> bool:
    """Whether a file that begins with these bytes is for `read_any_record`."""
    return head.startswith(iso.MAGIC) or bool(_DG4.match(head) or _ANSI_NIST.match(head))


def read_any_record(data: bytes) -> list[IrisImage]:
    """The iris images in a record of any of these kinds, turned the right way round."""
    check_length(len(data))
    parse = _passport if _DG4.match(data) else _ansi_nist if _ANSI_NIST.match(data) else _either_edition
    return iso.unpack_images(parse(data))


def check_length(length: int) -> None:
    if length > iso.MAX_BYTES:
        raise BadInput(f"the record is past the limit of {iso.MAX_BYTES // 10**6} MB")


def _either_edition(data: bytes) -> Iterator[Packed]:
    older = data.startswith(iso.MAGIC) and data[4:8] in (*_VERSIONS_2005, _VERSION_IREX)
    return _edition_2005(data) if older else iso.packed_images(data)


def _edition_2005(data: bytes) -> Iterator[Packed]:
    irex = data[4:8] == _VERSION_IREX
    at = 8 + irex
    eyes, properties, encoding, width, height, depth, polar = unpack_header(_HEADER, data, at)
    if polar or (irex and data[8] & _IREX_POLAR):
        raise BadInput("the record holds unwrapped (polar) irises, and a picture of the eye is needed")
    kind = member(Kind, data[8]) if irex else Kind.UNCROPPED
    at += _HEADER.size
    for _ in range(max(eyes, 1)):  # 0 stands for one eye whose side is unknown.
        side, images = unpack_header(_EYE, data, at)
        at += _EYE.size
        for _ in range(images):
            layout = _IREX_IMAGE if irex else _IMAGE
            (length,) = unpack_header(layout, data, at)
            at += layout.size
            for _ in range(2 * irex):
                at += _IREX_OUTLINE.size + unpack_header(_IREX_OUTLINE, data, at)[0]
            payload, at = data[at : at + length], at + length
            if at > len(data):
                raise BadInput(f"the record is cut off: {len(data)} of at least {at} bytes are there")
            channels = _RAW_CHANNELS.get(encoding)
            yield Packed(payload, (width, height), depth, channels, member(Side, side), kind, properties)


def _passport(data: bytes) -> Iterator[Packed]:
    blocks = [data]
    for tag in _DG4_PATH:
        blocks = _values(blocks, tag)
    for block in blocks:
        yield from _either_edition(block)


def _values(blocks: list[bytes], wanted: int) -> list[bytes]:
    """Those with one tag, among the BER values that follow each other in these blocks."""
    from asn1crypto.parser import parse

    values, seen = [], 0
    for rest in blocks:
        while rest := rest.lstrip(b"\0\xff"):  # A chip's file may be padded.
            iso.check_count(seen := seen + 1)
            try:
                _, _, tag, header, value, trailer = parse(rest)
            except ValueError as error:
                raise BadInput(f"the passport's data group is damaged or cut off ({error})") from error
            values += [value] * (tag == wanted)
            rest = rest[len(header) + len(value) + len(trailer) :]
    return values


def _ansi_nist(data: bytes) -> list[Packed]:
    import nistitl

    iso.check_count(len(_ANSI_NIST_LENGTH.findall(data)))
    try:
        message = nistitl.Message()
        message.parse(data)
        irises = [each for each in message if each.type == _IRIS_RECORD]
        # A record without data says that an eye could not be captured.
        return [_type_17(each) for each in irises if each[_DATA] is not None]
    except Exception as error:  # The parser raises many kinds.
        raise BadInput(f"the ANSI/NIST file is damaged or cut off ({error})") from error


def _type_17(record: Any) -> Packed:
    tags = (_SIDE, _WIDTH, _HEIGHT, _COMPRESSION, _DEPTH, _COLOURS, _DATA)
    fields = {tag: record[tag].value for tag in tags if record[tag] is not None}
    channels = 1 if fields.get(_COLOURS, "GRAY") == "GRAY" else 3
    return Packed(
        fields[_DATA],
        (int(fields[_WIDTH]), int(fields[_HEIGHT])),
        int(fields[_DEPTH]),
        channels if fields[_COMPRESSION] == "NONE" else None,
        member(Side, int(fields.get(_SIDE) or 0)),
    )
