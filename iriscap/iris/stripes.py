"""Taking out stripes that run along the rows or the columns.

Flickering light under a rolling shutter, a noisy supply and a sensor's own pattern all make them. They are
alike in every image from one camera, so even a few grey levels of them would make strangers match.
"""

import cv2
import numpy as np

from iriscap.iris.fixed import Ints
from iriscap.values import Grey

_LINES = 64  # that are sampled across the stripes, to see whether there are any
_STRIPED = 34  # per cent of the fine detail that is common to those lines; few clean images reach 26


def without_stripes(image: Grey, iris_radius: int) -> Grey:
    """The image itself, unless it is striped."""
    window = 2 * (iris_radius // 7) + 3  # longer than any wave that the code responds to
    if _is_striped(image, window):
        image = _flattened(image, window)
    if _is_striped(image.T, window):
        image = np.ascontiguousarray(_flattened(image.T, window).T)
    return image


def _is_striped(image: Grey, window: int) -> bool:
    detail = _detail(image[:, :: max(image.shape[1] // _LINES, 1)], window)
    common = np.abs(_middle(detail))
    usual = max(int(_middle(np.abs(detail[::3]).ravel())), window // 2)
    # Lids and brows run along the rows too, but not in every quarter of the image.
    return all(100 * _middle(part) > _STRIPED * usual for part in np.array_split(common, 4) if len(part))


def _flattened(image: Grey, window: int) -> Grey:
    offsets = (_middle(_detail(image, window)) + window // 2) // window
    flat: Grey = (image - offsets[:, None]).clip(0, 255).astype(np.uint8)
    return flat


def _detail(image: Grey, window: int) -> Ints:
    """Each pixel less the mean of those above and below it, times `window`."""
    image = np.ascontiguousarray(image)
    sums = cv2.boxFilter(image, cv2.CV_32S, (1, window), normalize=False)
    return np.asarray(image.astype(np.int32) * window - sums, np.int32)


def _middle(values: Ints) -> Ints:
    """The median along the last axis."""
    half = values.shape[-1] // 2
    return np.partition(values, half)[..., half]
