import os
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from io import BytesIO, StringIO

import cv2
import numpy as np
import pytest
from hypothesis import given
from PIL import Image

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.images import read_image
from tests.formats.damage import damaged, seeded

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
GREY[0, 0] = 255
FORMATS = ["PNG", "BMP", "TIFF", "PPM", "JPEG", "JPEG2000", "GIF", "WEBP"]


@pytest.mark.parametrize("image_format", ["PNG", "BMP", "TIFF", "PPM", "JPEG2000", "GIF", "WEBP"])
def test_any_format_is_read_whatever_its_name(tmp_path, image_format):
    path = tmp_path / os.fsdecode("ojo 目 ".encode() + b"\xff.jpg")
    path.write_bytes(pixels.encode(GREY, image_format, lossless=True))
    assert np.array_equal(read_image(path), GREY)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "CMYK", "I", "F"])
def test_any_mode_gives_the_same_pixels(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "eye.tiff")
    assert np.array_equal(read_image(tmp_path / "eye.tiff"), GREY)


@pytest.mark.filterwarnings("error")
def test_a_shuffled_palette_with_transparency(tmp_path):
    image = Image.fromarray(255 - GREY)
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    image.save(tmp_path / "eye.png", transparency=bytes(range(256)))
    assert np.array_equal(read_image(tmp_path / "eye.png"), GREY)


def test_floats_from_zero_to_one(tmp_path):
    Image.fromarray(GREY / np.float32(255)).save(tmp_path / "eye.tiff")
    assert np.array_equal(read_image(tmp_path / "eye.tiff"), GREY)


@pytest.mark.parametrize("tint", [(1, 0, 0), (0, 0, 1), (1, 0.6, 0.9)])
def test_a_tint_does_not_darken(tmp_path, tint):
    Image.fromarray(np.rint(GREY[..., None] * np.array(tint)).astype(np.uint8)).save(tmp_path / "eye.png")
    assert np.abs(read_image(tmp_path / "eye.png") - GREY.astype(int)).max() <= 1


@pytest.mark.parametrize("bits", range(8, 17))
@pytest.mark.parametrize(
    ("suffix", "channels"),
    [("png", 1), ("tiff", 1), ("pgm", 1), ("png", 3), ("png", 4), ("tiff", 3), ("ppm", 3)],
)
def test_deep_data_reads_alike_however_little_of_its_container_it_fills(tmp_path, bits, suffix, channels):
    low_bits = np.random.default_rng(1).integers(0, 1 << (bits - 8), GREY.shape, np.uint16)
    deep = GREY.astype(np.uint16) << (bits - 8) | low_bits
    cv2.imwrite(str(tmp_path / f"eye.{suffix}"), np.dstack([deep] * channels))
    rounding = suffix == "ppm"  # Where the other formats drop the low bits.
    assert np.abs(read_image(tmp_path / f"eye.{suffix}") - GREY.astype(int)).max() <= rounding


def test_a_dark_colour_image_is_not_taken_for_deep_data(tmp_path):
    Image.fromarray(GREY // 4).convert("RGB").save(tmp_path / "eye.png")
    assert np.array_equal(read_image(tmp_path / "eye.png"), GREY // 4)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, GREY[:, ::-1]), (3, GREY[::-1, ::-1]), (5, GREY.T), (6, np.rot90(GREY)), (8, np.rot90(GREY, -1))],
)
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / f"eye.{suffix}", exif=exif)
    assert np.array_equal(read_image(tmp_path / f"eye.{suffix}"), GREY)


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, pixels.encode(GREY, "PNG"))
    os.close(writing)
    assert np.array_equal(read_image(f"/dev/fd/{reading}"), GREY)
    os.close(reading)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"some notes", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n%%EndComments\n", "not an image"),
        *((pixels.encode(GREY, each)[:-200], "cut off") for each in FORMATS),
    ],
    ids=["empty", "text", "program", *FORMATS],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "eye.png").write_bytes(content)
    with pytest.raises(BadInput, match=rf"eye\.png: .*{cause}"):
        read_image(tmp_path / "eye.png")


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.png", "No such file"), ("", "directory"), ("a\0b", "null")]
)
def test_a_bad_path_is_named(tmp_path, name, cause):
    with pytest.raises(BadInput, match=f"{tmp_path.name}.*{cause}"):
        read_image(tmp_path / name)


@pytest.mark.parametrize("side", [8001, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    png = bytearray(pixels.encode(GREY, "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    program = (
        "import resource, sys; from iriscap.formats.images import read_image;"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize();"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 40_000_000,) * 2); read_image(sys.argv[1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "huge.png"], capture_output=True, text=True
    )
    assert "huge.png" in done.stderr and done.stderr.endswith("past the limit of 64 megapixels\n")


@pytest.mark.parametrize(
    "array", [GREY[::2, ::-3], np.asfortranarray(GREY), np.broadcast_to(GREY[0], (9, 32)), np.ma.array(GREY)]
)
def test_arrays_are_made_fit_for_kernels(array):
    image = read_image(array)
    assert type(image) is np.ndarray and image.flags.c_contiguous and image.flags.writeable
    assert np.array_equal(image, array)


@pytest.mark.parametrize(
    "source",
    [
        np.dstack([GREY] * 2),
        b"",
        StringIO("text"),
        GREY[0],
        GREY / 255,
        GREY[:0],
        np.broadcast_to(np.uint8(0), (9000, 9000)),
        None,
        3,
        [[1]],
    ],
)
def test_other_arrays_and_objects_are_refused(source):
    with pytest.raises(BadInput, match="image"):
        read_image(source)


@pytest.mark.filterwarnings("ignore")
@seeded
@given(damaged([pixels.encode(GREY[:8, :8], each) for each in FORMATS]))
def test_damage_gives_an_image_or_bad_input(data):
    with suppress(BadInput):
        image = pixels.decode(BytesIO(data))
        assert image.ndim == 2 and image.dtype == np.uint8 and image.size


TINTED = np.dstack([GREY, GREY // 2, GREY // 3])


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        TINTED,
        np.dstack([TINTED, GREY[::-1]]),
        GREY.astype(np.uint16) * 4,
        TINTED.astype(np.uint16) * 4,
        TINTED.astype(np.uint16) * 257,
    ],
    ids=["grey", "RGB", "RGBA", "10 bits", "10-bit RGB", "16-bit RGB"],
)
def test_an_image_in_memory_reads_as_its_file_does(tmp_path, array):
    path = tmp_path / "eye.png"
    cv2.imwrite(str(path), array if array.ndim == 2 else array[..., [2, 1, 0, 3][: array.shape[2]]])
    expected, data = read_image(path), path.read_bytes()
    unwound = BytesIO()
    unwound.write(data)
    with path.open("rb") as file, Image.open(path) as image:
        sources = [array, data, bytearray(data), memoryview(data), file, unwound]
        for source in sources + [image] * (array.ndim == 2 or array.dtype == np.uint8):
            assert np.array_equal(read_image(source), expected)
        assert not file.closed
    assert np.ptp(expected) > 150
