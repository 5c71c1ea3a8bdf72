import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given

from iriscap import BadInput
from iriscap.formats import pixels
from iriscap.formats.images import read_described
from iriscap.formats.iso import Side
from tests.formats.damage import damaged, seeded

GREY = np.array([[0, 50, 100], [150, 200, 250]], np.uint8)
RAW, JP2 = GREY.tobytes(), pixels.encode(GREY, "JPEG2000")


def of_2005(payload=RAW, sides=(2,), encoding=2, size=(3, 2), depth=8, properties=0, polar=0, images=1):
    image = struct.pack(">HBHHI", 1, 50, 0xFFFF, 0xFFFF, len(payload)) + payload
    body = b"".join(struct.pack(">BH", side, images) + image * images for side in sides)
    header = struct.pack(">IHBHHHH", 45 + len(body), 0, len(sides), 45, properties, 0, encoding)
    return b"IIR\x00010\x00" + header + struct.pack(">HHBB", *size, depth, polar) + bytes(16) + body


def of_irex():
    outlines = struct.pack(">H", 8) + bytes(8) + bytes(2)
    return b"IIR\x00015\x00\x01" + of_2005()[8:48] + struct.pack(">I", len(RAW)) + bytes(50) + outlines + RAW


def of_passport(*records):
    def tagged(tag, value):
        return bytes.fromhex(tag) + b"\x82" + struct.pack(">H", len(value)) + value

    entries = b"".join(
        tagged("7f60", tagged("a1", b"\x81\x01\x10") + tagged("5f2e", each)) for each in records
    )
    return tagged("76", tagged("7f61", bytes([2, 1, len(records)]) + entries))


def of_ansi_nist(*irises):
    def record(kind, fields):
        body = b"".join(b"\x1d%d.%03d:%s" % (kind, *field) for field in fields.items()) + b"\x1c"
        return b"%d.001:%05d" % (kind, len(b"%d.001:" % kind) + 5 + len(body)) + body

    contents = b"1\x1f%d" % len(irises) + b"".join(b"\x1e17\x1f%02d" % (n + 1) for n in range(len(irises)))
    stated = {2: b"01", 3: b"2", 6: b"3", 7: b"2", 11: b"NONE", 12: b"8", 13: b"GRAY"}
    return record(1, {2: b"0400", 3: contents, 4: b"TEST"}) + b"".join(
        record(17, stated | {2: b"%02d" % number} | each) for number, each in enumerate(irises, 1)
    )


RECORDS = {
    "2005": of_2005(),
    "2005 without a size": of_2005(JP2, encoding=14, size=(0, 0)),
    "2005 in colour": of_2005(np.dstack([GREY] * 3).tobytes(), encoding=4, depth=24),
    "2005 mirrored": of_2005(GREY[:, ::-1].tobytes(), properties=2),
    "IREX": of_irex(),
    "passport": of_passport(of_2005(JP2, encoding=16)) + bytes(9),
    "ANSI/NIST": of_ansi_nist({999: RAW}),
    "ANSI/NIST with a missing eye": of_ansi_nist({3: b"1"}, {11: b"JP2L", 999: JP2}),
}


@pytest.mark.parametrize("name", RECORDS)
def test_each_kind_gives_its_image_and_side(name):
    (read,) = read_described(RECORDS[name])
    assert np.array_equal(read.image, GREY) and read.side is Side.LEFT


@pytest.mark.parametrize(
    "record",
    [
        of_2005(sides=(1, 2)),
        of_passport(of_2005(sides=(1,)), of_2005()),
        of_ansi_nist({3: b"1", 999: RAW}, {999: RAW}),
    ],
    ids=["2005", "passport", "ANSI/NIST"],
)
def test_both_eyes_are_read(record):
    assert [each.side for each in read_described(record)] == [Side.RIGHT, Side.LEFT]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        *((RECORDS[name][:-12], "cut off") for name in ("2005", "passport", "ANSI/NIST")),
        (of_2005(polar=1), "polar"),
        (of_2005(size=(60_000, 60_000)), "64 megapixels"),
        (of_2005(images=1001), "limit of 1,000"),
        (of_ansi_nist(*[{}] * 1001), "limit of 1,000"),
        (of_passport(), "no image of an iris"),
        (of_ansi_nist({}), "no image of an iris"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_explained(record, cause):
    with pytest.raises(BadInput, match=cause):
        read_described(record)


@pytest.mark.filterwarnings("ignore")
@seeded
@given(damaged(list(RECORDS.values())))
def test_damage_gives_images_or_bad_input(data):
    with suppress(BadInput):
        assert all(each.image.ndim == 2 and each.image.size for each in read_described(data))
