"""Files and arrays to the one form of image that kernels take."""

from io import BufferedReader
from os import PathLike, fstat
from pathlib import Path

from iriscap.errors import BadInput
from iriscap.formats import iso, pixels
from iriscap.formats.files import opened
from iriscap.values import Grey, ImageSource

_USUAL_SUFFIXES = {".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def read_image(source: ImageSource) -> Grey:
    """A 2-D, C-contiguous, writeable uint8 array. Of an ISO record, its first image."""
    return read_images(source)[0]


def read_images(source: ImageSource) -> list[Grey]:
    """Every image that a source holds. A file is known by its content, never by its name."""
    return [each.image for each in read_described(source)]


def read_described(source: ImageSource) -> list[iso.IrisImage]:
    """As `read_images`, with what an ISO record says of each."""
    if not isinstance(source, str | PathLike):
        return [iso.IrisImage(pixels.check_array(source))]
    with opened(source) as file:
        return _described_in(file)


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


def images_in(file: BufferedReader) -> list[Grey]:
    return [each.image for each in _described_in(file)]


def _described_in(file: BufferedReader) -> list[iso.IrisImage]:
    if file.peek().startswith(iso.MAGIC):
        if fstat(file.fileno()).st_size > iso.MAX_BYTES:
            raise BadInput(f"the record is past the limit of {iso.MAX_BYTES // 10**6} MB")
        return iso.read_record(file.read())
    return [iso.IrisImage(pixels.decode(file))]
