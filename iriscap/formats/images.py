"""Files, bytes and arrays to the one form of image that kernels take."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_END, BufferedReader, BytesIO, TextIOBase
from os import PathLike
from pathlib import Path
from typing import IO, TypeGuard

from iriscap.errors import BadInput
from iriscap.formats import iso, pixels, records, video
from iriscap.formats.files import opened
from iriscap.values import Encoded, Grey, ImageSource

_USUAL_SUFFIXES = {".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_MAX_PIPED_BYTES = 8 * pixels.MAX_PIXELS + 2**20  # The largest image, raw, in four channels of 16 bits.


def read_image(source: ImageSource) -> Grey:
    """A 2-D, C-contiguous, writeable uint8 array. Of a record, its first image."""
    return read_images(source)[0]


def read_images(source: ImageSource) -> list[Grey]:
    """Every image that a source holds. A file is known by its content, never by its name."""
    return [each.image for each in read_described(source)]


def read_described(source: ImageSource) -> list[iso.IrisImage]:
    """As `read_images`, with what a record says of each."""
    if not is_encoded(source):
        return [iso.IrisImage(pixels.from_memory(source))]
    with opened_image(source) as file:
        return _described_in(file)


def is_encoded(source: object) -> TypeGuard[Encoded]:
    """Whether a source is a file or a file's bytes, rather than pixels."""
    return isinstance(source, str | PathLike | bytes | bytearray | memoryview) or hasattr(source, "read")


@contextmanager
def opened_image(source: Encoded) -> Iterator[BufferedReader]:
    """A file object is read from its start, as Pillow reads one, and is left open."""
    if isinstance(source, str | PathLike):
        with opened(source) as file:
            yield file
        return
    data = source if isinstance(source, bytes | bytearray | memoryview) else _content(source)
    if not data:
        raise BadInput("the image has no bytes")
    yield BufferedReader(BytesIO(data))


def looks_like_image(path: Path) -> bool:
    """Whether a file is meant as an image or a record: by its name, or failing that by its content."""
    if not path.is_file():
        return False
    if path.suffix.lower() in _USUAL_SUFFIXES:
        return True
    try:
        return bool(read_images(path))
    except BadInput:
        return False


def _content(file: IO[bytes]) -> bytes:
    if isinstance(file, TextIOBase):
        raise BadInput("an image's file must be opened in binary mode")
    content = BytesIO()
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        while content.tell() <= _MAX_PIPED_BYTES and (chunk := file.read(2**20)):
            content.write(chunk)
    except (OSError, TypeError, ValueError) as error:
        raise BadInput(f"the image's file cannot be read: {error}") from error
    if content.tell() > _MAX_PIPED_BYTES:
        raise BadInput(f"the image's file is past the limit of {_MAX_PIPED_BYTES // 10**6} MB")
    return content.getvalue()


def _described_in(file: BufferedReader) -> list[iso.IrisImage]:
    head = file.peek()
    if video.is_video(head):
        raise BadInput("this is a video, and one image is needed. Enrol, verify and identify take its path")
    if not records.is_record(head):
        return [iso.IrisImage(pixels.decode(file))]
    if file.seekable():
        records.check_length(file.seek(0, SEEK_END))
        file.seek(0)
    return records.read_any_record(file.read(iso.MAX_BYTES + 1))
