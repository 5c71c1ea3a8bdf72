"""Taking out stripes that run along the rows or the columns.

Flickering light under a rolling shutter, a noisy supply and a sensor's own pattern all make them. They are
alike in every image from one camera, so even a few grey levels of them would make strangers match.
"""

import cv2
import numpy as np

from iriscap.kernel import kernel
from iriscap.values import Grey

_LINES = 64  # that are sampled across the stripes, to see whether there are any
_STRIPED = 18  # per cent of those lines, by which brighter outvotes darker or the reverse; chance gives 9


def without_stripes(image: Grey, iris_radius: int) -> Grey:
    """The image itself, unless it is striped."""
    reach = iris_radius // 7 + 1  # each way: longer than any wave that the code responds to
    height, width = image.shape
    if _is_striped(image, height, width, width, 1, reach):
        image = _flattened(image, reach)
    if _is_striped(image, width, 1, height, width, reach):
        image = _flattened(image.T.copy(), reach).T.copy()
    return image


@kernel
def _is_striped(image: Grey, rows: int, row_step: int, length: int, step: int, reach: int) -> bool:
    """Whether most rows are brighter or darker than their neighbours all along. Steps choose the direction.

    Three quarters of the image must agree: lids and brows run along the rows too, and lashes hide stripes.
    """
    pixels, spacing = image.ravel(), max(length // _LINES, 1)
    count, quarter = -(-length // spacing), (rows - 2 * reach) // 4
    if quarter < 1:
        return False
    # The samples of each row are put side by side, so that the votes are vectorised.
    samples, around = np.empty((quarter + 2 * reach, count), np.uint8), np.empty(count, np.int32)
    plain = 0
    for part in range(3, -1, -1):
        for row in range(len(samples)):
            start = (part * quarter + row) * row_step
            for line in range(count):
                samples[row, line] = pixels[np.uint64(start + line * spacing * step)]
        around[:] = 0
        for row in range(2 * reach):
            for line in range(count):
                around[line] += samples[row, line]
        striped = 0
        for row in range(quarter):
            above, here, below = samples[row], samples[row + reach], samples[row + 2 * reach]
            votes = np.int32(0)
            for line in range(count):
                total, own = np.int32(around[line] + below[line]), np.int32(here[line] * (2 * reach + 1))
                votes = np.int32(votes + (own > total) - (own < total))
                around[line] = total - above[line]
            striped += 100 * abs(int(votes)) > _STRIPED * count
        plain += 2 * striped <= quarter
        if plain > 1:
            return False
    return True


def _flattened(image: Grey, reach: int) -> Grey:
    """Each row less its median difference from the rows round it."""
    window, half = 2 * reach + 1, image.shape[1] // 2
    detail = image.astype(np.int32) * window - cv2.boxFilter(image, cv2.CV_32S, (1, window), normalize=False)
    offsets = (np.partition(detail, half)[:, half] + reach) // window
    flat: Grey = (image - offsets[:, None]).clip(0, 255).astype(np.uint8)
    return flat
