"""Files and arrays to the one form of image that kernels take."""

import numpy as np
from PIL import Image

from iriscap.errors import BadInput
from iriscap.values import Grey, ImageSource


def read_image(source: ImageSource) -> Grey:
    """A 2-D, C-contiguous, writeable uint8 array."""
    if not isinstance(source, np.ndarray):
        try:
            with Image.open(source) as image:
                return np.array(image.convert("L"))
        except OSError as error:
            raise BadInput(f"{source}: {error}") from error
    if source.ndim != 2 or source.dtype != np.uint8 or source.size == 0:
        raise BadInput(f"an image must be a 2-D uint8 array, not {source.dtype} of shape {source.shape}")
    return np.require(source, requirements="CW")


def read_images(source: ImageSource) -> list[Grey]:
    """Every image that a source holds."""
    return [read_image(source)]
