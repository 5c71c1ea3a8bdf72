import struct
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from iriscap import check_enrolment, compare, encode
from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.images import read_image, read_images
from iriscap.formats.iso import Encoding, IrisImage, Kind, Side, read_record, write_record
from iriscap.formats.iso_kinds import cut
from iriscap.iris import find_eye
from iriscap.values import Circle, Eye
from tests.access.visitors import picture
from tests.formats.damage import damaged, seeded

GREY = np.array([[0, 50, 100], [150, 200, 250]], np.uint8)
TEXTURE = np.random.default_rng(0).integers(0, 100, (200, 260), np.uint8)
EYE = Eye(TEXTURE, (1000, 500), Circle(1120, 590, 20), Circle(1120, 590, 60))
WHOLE = Eye(TEXTURE[16:, 16:], (16, 16), Circle(120, 90, 20), Circle(120, 90, 60), frame=TEXTURE)


def by_the_table(
    payload, *, encoding=2, properties=0x40, size=(3, 2), depth=8, quality_blocks=0, x=0, time=b"\xff" * 9
):
    """A record of a left eye, laid out field by field without the writer's help."""
    header = time + bytes(5) + bytes([quality_blocks]) + b"\x50\0\1\0\2" * quality_blocks
    header += bytes([0, 1, 2, 1, encoding, properties]) + struct.pack(">HHB", *size, depth)
    header += b"\0\0\xff\xff\xff\xff" + struct.pack(">6HI", *[x] * 6, len(payload))
    image = struct.pack(">I", 4 + len(header) + len(payload)) + header + payload
    return b"IIR\x00020\x00" + struct.pack(">IHBB", 16 + len(image), 1, 0, 1) + image


def test_the_writer_follows_the_standard_layout():
    captured = datetime.fromisoformat("2027-01-02T01:04:05.260+02:00")
    record = write_record([IrisImage(GREY, Side.LEFT)], encoding=Encoding.RAW, captured=captured)
    assert record == by_the_table(GREY.tobytes(), time=bytes([7, 235, 1, 1, 23, 4, 5, 1, 4]))
    assert len(record) == 16 + 52 + GREY.size


def test_a_record_states_the_present_time_unless_told_another():
    before = datetime.now(UTC).replace(microsecond=0)
    stated = datetime(*struct.unpack_from(">H5B", write_record([GREY]), 20), tzinfo=UTC)
    assert before <= stated <= datetime.now(UTC)


@pytest.mark.parametrize(
    "record",
    [
        by_the_table(GREY.tobytes(), quality_blocks=3),
        by_the_table(GREY.tobytes()) + b"\r\n",
        by_the_table(GREY[:, ::-1].tobytes(), properties=0b0110),
        by_the_table(GREY[::-1].tobytes(), properties=0b1001),
        by_the_table((GREY.astype(np.uint16) * 4).astype(">u2").tobytes(), depth=10),
        by_the_table((GREY.astype(np.uint16) * 4).astype(">u2").tobytes(), depth=16),
        by_the_table(pixels.encode(GREY, "JPEG2000", no_jp2=True), encoding=10),
    ],
    ids=["quality", "padded", "mirrored", "upside down", "10 bits", "10 in 16 bits", "bare codestream"],
)
def test_records_as_others_write_them(record):
    (read,) = read_record(record)
    assert np.array_equal(read.image, GREY) and read.side == Side.LEFT and read.iris is None


def test_a_stated_iris_is_mirrored_with_its_image():
    (read,) = read_record(by_the_table(GREY.tobytes(), properties=2, x=2))
    assert read.iris == Circle(0, 2, 1)


@settings(seeded, max_examples=60)
@given(
    st.lists(
        st.builds(IrisImage, arrays(np.uint8, array_shapes(min_dims=2, max_dims=2)), st.sampled_from(Side)),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(Encoding),
)
def test_what_is_written_is_read(images, encoding):
    for read, written in zip(read_record(write_record(images, encoding=encoding)), images, strict=True):
        assert np.array_equal(read.image, written.image) and read.side == written.side


def test_two_eyes_in_a_file_of_any_name(tmp_path):
    record = write_record([IrisImage(GREY, Side.RIGHT), IrisImage(TEXTURE, Side.LEFT)])
    (tmp_path / "eyes.png").write_bytes(record)
    assert record[15] == 2
    assert [image.shape for image in read_images(tmp_path / "eyes.png")] == [GREY.shape, TEXTURE.shape]
    assert np.array_equal(read_image(tmp_path / "eyes.png"), GREY)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (Kind.UNCROPPED, (200, 260)),
        (Kind.VGA, (480, 640)),
        (Kind.CROPPED, (144, 192)),
        (Kind.CROPPED_AND_MASKED, (144, 192)),
    ],
)
def test_every_kind_keeps_the_iris(kind, shape):
    (read,) = read_record(write_record([cut(WHOLE, kind, Side.RIGHT)]))
    assert (read.kind, read.image.shape, read.iris.radius) == (kind, shape, 60)
    x, y = int(read.iris.x), int(read.iris.y)
    assert np.array_equal(read.image[y - 40 : y + 40, x - 40 : x + 40], TEXTURE[50:130, 80:160])
    assert kind == Kind.UNCROPPED or (2 * y, 2 * x) == shape


@pytest.mark.parametrize("kind", [Kind.UNCROPPED, Kind.VGA])
def test_the_whole_kinds_hold_the_real_image_and_a_crop_cannot_pass_for_them(kind):
    assert np.array_equal(cut(find_eye(picture(1)), kind).image, picture(1))
    with pytest.raises(BadInput, match="only a crop"):
        cut(EYE, kind)


@pytest.mark.parametrize("seed", range(4))
def test_the_masked_kind_is_enrolable(seed):
    record = write_record([cut(find_eye(picture(seed)), Kind.CROPPED_AND_MASKED)])
    assert compare(check_enrolment(record).templates[0], encode(picture(seed, 1)))


def test_the_masked_kind_paints_sclera_and_lids():
    lids = np.zeros(TEXTURE.shape, bool)
    lids[:45] = True
    image = cut(EYE, Kind.CROPPED_AND_MASKED, lids=lids).image
    assert (image[:20] == 128).all() and (image[40:, :20] == 200).all()
    assert 128 < image[27, 5] < 200


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"IIR\x00010\x00" + bytes(60), "not that of the 2011 edition"),
        (b"FIR\x00020\x00" + bytes(60), "not an ISO/IEC 19794-6"),
        (b"IIR\0", "cut off"),
        (by_the_table(GREY.tobytes())[:-1], "cut off"),
        (by_the_table(b"12345"), "no raw image"),
        (by_the_table(b"123456", encoding=6), "unknown image encoding, 6"),
        (by_the_table(b"", size=(60_000, 60_000)), "64 megapixels"),
        (by_the_table(pixels.encode(TEXTURE, "PNG"), encoding=14), "declared as"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_explained(record, cause):
    with pytest.raises(BadInput, match=cause):
        read_record(record)


def test_a_huge_record_is_refused_unread(tmp_path):
    with (tmp_path / "huge.iso").open("wb") as file:
        file.write(by_the_table(GREY.tobytes()))
        file.truncate(2**33)
    with pytest.raises(BadInput, match=r"huge\.iso: .*limit of 129 MB"):
        read_images(tmp_path / "huge.iso")


@pytest.mark.parametrize("images", [[], [GREY / 2], [IrisImage(GREY, kind=Kind.VGA)]])
def test_what_no_record_can_hold_is_refused(images):
    with pytest.raises(BadInput):
        write_record(images)


@pytest.mark.filterwarnings("ignore")
@settings(seeded, max_examples=1000)
@given(damaged([write_record([GREY, GREY], encoding=encoding) for encoding in Encoding]))
def test_damage_gives_images_or_bad_input(data):
    with suppress(BadInput):
        assert all(each.image.ndim == 2 and each.image.size for each in read_record(data))
