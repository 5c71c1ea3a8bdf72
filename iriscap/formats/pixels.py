"""Encoded pictures of any usual format and depth to 8-bit grey, and back."""

from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from iriscap.errors import BadInput
from iriscap.values import Grey

MAX_PIXELS = 64_000_000

_LUMA = np.array([0.299, 0.587, 0.114])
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
        raise BadInput(f"an image must be a path or a 2-D uint8 array, not {type(array).__name__}")
    if array.ndim != 2 or array.dtype != np.uint8:
        raise BadInput(f"an image must be a 2-D uint8 array, not {array.dtype} of shape {array.shape}")
    check_size(array.shape[1], array.shape[0])
    return np.asarray(array) if array.flags.carray else np.array(array, order="C")


def decode(file: IO[bytes], size: tuple[int, int] | None = None, *, colour: bool = False) -> Grey:
    """The upright grey picture. Its size is checked from the header, also against `size` if given.

    With `colour`, a picture that is stored in colour comes as RGB.
    """
    try:
        with Image.open(file) as image:
            if image.format == "EPS":  # A program, which Pillow would hand to Ghostscript.
                raise UnidentifiedImageError
            check_size(*image.size)
            if size not in (None, image.size):
                raise BadInput(f"the image measures {image.size}, but is declared as {size}")
            ImageOps.exif_transpose(image, in_place=True)
            if colour and Image.getmodebase(image.mode) != "L":
                image.info.pop("transparency", None)
                return np.array(image.convert("RGB"))
            return _grey(image, file)
    except BadInput:
        raise
    except UnidentifiedImageError as error:
        raise BadInput("not an image in a known format") from error
    except Image.DecompressionBombError as error:
        raise BadInput(f"the image is {TOO_LARGE}") from error
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise BadInput(f"the image is damaged or cut off ({error})") from error


def encode(image: NDArray[np.uint8], image_format: str, **options: Any) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, image_format, **options)
    return file.getvalue()


def to_eight_bits(deep: NDArray[Any]) -> Grey:
    """Keep the top eight of the bits in use, so that 10 bits read alike at either end of 16."""
    spare_bits = max(int(deep.max()).bit_length() - 8, 0)
    grey: Grey = (deep.clip(min=0) >> spare_bits).astype(np.uint8)
    return grey


def _grey(image: Image.Image, file: IO[bytes]) -> Grey:
    if image.mode == "L":
        return np.array(image)
    if image.mode.startswith("I"):
        return to_eight_bits(np.asarray(image))
    if image.mode == "F":
        levels = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        return to_eight_bits(np.rint(levels * 255 if levels.max() <= 1 else levels).astype(np.int64))

    image.info.pop("transparency", None)
    colour = image if image.mode == "RGB" else image.convert("RGB")
    peaks = np.array(colour.getextrema())[:, 1]
    if peaks.max() < 128 and image.format in _DEEP_COLOUR_FORMATS:
        deep = _deep_colour(file)
        if deep is not None and deep.dtype == np.uint16:
            return to_eight_bits(deep)
    if peaks.min() == peaks.max():
        return np.array(colour.convert("L"))
    # A tint darkens the luma: weigh the channels so that highlights stay as bright as they were.
    weights = _LUMA * peaks.max() / (_LUMA @ peaks)
    return np.array(colour.convert("L", (*weights.tolist(), 0.0)))


def _deep_colour(file: IO[bytes]) -> NDArray[Any] | None:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 10-bit data four grey levels."""
    import cv2

    file.seek(0)
    return cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
