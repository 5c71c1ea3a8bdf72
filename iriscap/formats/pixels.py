"""Encoded pictures of any usual format and depth to 8-bit grey, and back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from iriscap.errors import BadInput
from iriscap.values import Grey

MAX_PIXELS = 64_000_000

_LUMA = np.array([0.299, 0.587, 0.114])
_CHANNELS = ((), (1,), (3,), (4,))
_DEEP_COLOUR_FORMATS = {"JPEG2000", "PNG", "PPM", "TIFF"}
TOO_LARGE = f"past the limit of {MAX_PIXELS // 10**6} megapixels"


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadInput(f"an image of {width} x {height} is {TOO_LARGE}")
    if width * height == 0:
        raise BadInput(f"an image of {width} x {height} has no pixels")


def check_array(array: object) -> Grey:
    """The array as kernels take it: 2-D, uint8, C-contiguous and writeable. Copied only if need be."""
    if not isinstance(array, np.ndarray):
        raise BadInput(f"an image must be a 2-D uint8 array, not {type(array).__name__}")
    if array.ndim != 2 or array.dtype != np.uint8:
        raise BadInput(f"an image must be a 2-D uint8 array, not {array.dtype} of shape {array.shape}")
    check_size(array.shape[1], array.shape[0])
    return np.asarray(array) if array.flags.carray else np.array(array, order="C")


def from_memory(picture: object, *, colour: bool = False) -> Grey:
    """What `decode` would give for the file of a Pillow image, or of a grey, RGB or RGBA array."""
    if isinstance(picture, Image.Image):
        with _refusing_damage():
            check_size(*picture.size)
            return _levels(ImageOps.exif_transpose(picture) or picture, colour, lambda: None)
    if not isinstance(picture, np.ndarray):
        kinds = "a path, bytes, a binary file, a Pillow image or an array"
        raise BadInput(f"an image must be {kinds}, not {type(picture).__name__}")
    if picture.ndim < 2 or picture.shape[2:] not in _CHANNELS or picture.dtype.str[1:] not in ("u1", "u2"):
        found = f"{picture.dtype} of shape {picture.shape}"
        raise BadInput(f"an image must be a uint8 or uint16 array with 1, 3 or 4 channels, not {found}")
    check_size(picture.shape[1], picture.shape[0])
    deep = picture.itemsize == 2
    if picture.shape[2:] in ((), (1,)):
        grey = picture.reshape(picture.shape[:2]) if picture.ndim == 3 else picture
        return check_array(to_eight_bits(grey) if deep else grey)
    rgb = picture[..., :3]
    high_bytes = Image.fromarray((rgb >> 8).astype(np.uint8) if deep else rgb)
    return _levels(high_bytes, colour, lambda: _deep_luma(rgb) if deep else None)


def decode(file: IO[bytes], size: tuple[int, int] | None = None, *, colour: bool = False) -> Grey:
    """The upright grey picture. Its size is checked from the header, also against `size` if given.

    With `colour`, a picture that is stored in colour comes as RGB.
    """
    with _refusing_damage(), Image.open(file) as image:
        check_size(*image.size)
        if image.format == "EPS":  # A program, which Pillow would hand to Ghostscript.
            raise UnidentifiedImageError
        if size not in (None, image.size):
            raise BadInput(f"the image measures {image.size}, but is declared as {size}")
        ImageOps.exif_transpose(image, in_place=True)
        return _levels(
            image, colour, lambda: _deep_grey(file) if image.format in _DEEP_COLOUR_FORMATS else None
        )


def decode_values(file: IO[bytes]) -> NDArray[Any]:
    """The numbers as they are stored, such as those of a depth image. Three equal channels come as one."""
    with _refusing_damage(), Image.open(file, formats=("PNG", "TIFF", "PPM", "BMP", "JPEG")) as image:
        check_size(*image.size)
        values = np.asarray(image)
    return values[..., 0] if values.ndim == 3 and (values[..., :3] == values[..., :1]).all() else values


def size_of(file: IO[bytes]) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _refusing_damage(), Image.open(file) as image:
        return image.size


def encode(image: NDArray[np.uint8], image_format: str, **options: Any) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, image_format, **options)
    return file.getvalue()


def to_eight_bits(deep: NDArray[Any]) -> Grey:
    """Keep the top eight of the bits in use, so that 10 bits read alike at either end of 16."""
    spare_bits = max(int(deep.max()).bit_length() - 8, 0)
    grey: Grey = (deep.clip(min=0) >> spare_bits).astype(np.uint8)
    return grey


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except UnidentifiedImageError as error:
        raise BadInput("not an image in a known format") from error
    except Image.DecompressionBombError as error:
        raise BadInput(f"the image is {TOO_LARGE}") from error
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise BadInput(f"the image is damaged or cut off ({error})") from error


def _levels(image: Image.Image, keep_colour: bool, deep_grey: Callable[[], NDArray[Any] | None]) -> Grey:
    """Pillow keeps only the high byte of 16-bit colour. If that is dark, `deep_grey` gives all the bits."""
    image.info.pop("transparency", None)
    if keep_colour and Image.getmodebase(image.mode) != "L":
        return np.array(image.convert("RGB"))
    if image.mode == "L":
        return np.array(image)
    if image.mode.startswith("I"):
        return to_eight_bits(np.asarray(image))
    if image.mode == "F":
        levels = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        return to_eight_bits(np.rint(levels * 255 if levels.max() <= 1 else levels).astype(np.int64))

    colour = image if image.mode == "RGB" else image.convert("RGB")
    peaks = np.array(colour.getextrema())[:, 1]
    if peaks.max() < 128 and (deep := deep_grey()) is not None:
        return to_eight_bits(deep)
    if peaks.min() == peaks.max():
        return np.array(colour.convert("L"))
    # A tint darkens the luma: weigh the channels so that highlights stay as bright as they were.
    weights = _LUMA * peaks.max() / (_LUMA @ peaks)
    return np.array(colour.convert("L", (*weights.tolist(), 0.0)))


def _deep_grey(file: IO[bytes]) -> NDArray[Any] | None:
    import cv2

    file.seek(0)
    bgr = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return _deep_luma(bgr[..., ::-1]) if bgr is not None and bgr.dtype == np.uint16 else None


def _deep_luma(rgb: NDArray[Any]) -> NDArray[Any]:
    import cv2

    return cv2.cvtColor(rgb.astype(np.uint16), cv2.COLOR_RGB2GRAY)
