"""Where an eye might be: bright points on a dark ground, or failing those, dark discs.

Averaging a frame down would erase a glint, so each block keeps its brightest pixel as well as its mean.
"""

import cv2
import numpy as np

from iriscap.capture.frames import WHITE, Pixel, around, square
from iriscap.capture.limits import Limits
from iriscap.kernel import kernel
from iriscap.optics import PUPIL_DIAMETERS_MM
from iriscap.values import Grey

SITE_REACH_MM = 3.5
"""A site stands for every glint this near to it."""
FAINTEST_GLINT = 24
FAINTEST_PUPIL = 8

_BRIGHTER = np.minimum(np.arange(256) * 4 // 3, WHITE).astype(np.uint8)


def glint_sites(frame: Grey, rows: tuple[int, int], limits: Limits) -> list[Pixel]:
    """Points that stand out from the pupil-sized patch around them, the starkest first."""
    peak, mean = reduce(frame[rows[0] : rows[1]], limits.cell)
    ground = cv2.blur(mean, (_cells(PUPIL_DIAMETERS_MM[0], limits),) * 2)
    # Skin that shows between lashes stands out too, but unlike a glint it does not outshine other skin.
    unlit = cv2.morphologyEx(ground, cv2.MORPH_OPEN, square(limits.widest_glint // limits.cell + 2))
    skin = cv2.dilate(unlit, square(_cells(SITE_REACH_MM, limits)))
    outshines = cv2.compare(peak, cv2.LUT(skin, _BRIGHTER), cv2.CMP_GE)
    sites = _best_sites(
        np.asarray(cv2.min(cv2.subtract(peak, ground), outshines)), 10, FAINTEST_GLINT, limits
    )
    return [(x, y + rows[0]) for x, y in sites]


def pupil_sites(frame: Grey, limits: Limits) -> list[Pixel]:
    """Dark patches with brighter ground both to the sides and above and below, the deepest first."""
    _, mean = reduce(frame, 2 * limits.cell)
    narrowest, widest = (_cells(diameter / 2, limits) for diameter in PUPIL_DIAMETERS_MM)
    unlit = cv2.morphologyEx(mean, cv2.MORPH_OPEN, square(narrowest))
    solid = cv2.blur(unlit, (narrowest, narrowest))  # Lashes fade, and a pupil does not.
    across, down = (
        cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
        for shape in ((1, widest + 2), (widest + 2, 1))
    )
    depth = cv2.blur(cv2.subtract(cv2.min(across, down), solid), (3, 3))
    sites = _best_sites(np.asarray(depth), 6, FAINTEST_PUPIL, limits, coarseness=2)
    return [site for site in sites if _is_flat_and_dark(frame, site, limits)]


def _is_flat_and_dark(frame: Grey, site: Pixel, limits: Limits) -> bool:
    """A pupil is evenly black apart from its glints, and the lashes of a shut eye are not."""
    inside = np.sort(around(frame, site, limits.pixels(0.4 * PUPIL_DIAMETERS_MM[0]))[::2, ::2], axis=None)
    darkest, typical = (int(inside[len(inside) * tenths // 10]) for tenths in (1, 5))
    surroundings = cv2.mean(around(frame, site, limits.pixels(0.6 * PUPIL_DIAMETERS_MM[1])))[0]
    return typical - darkest < (surroundings - typical) / 2


def reduce(image: Grey, cell: int) -> tuple[Grey, Grey]:
    """The brightest pixel and the mean of each whole block."""
    cell = min(cell, *image.shape, 128)
    peak, mean = np.empty((2, image.shape[0] // cell, image.shape[1] // cell), np.uint8)
    _reduce(image, cell, peak, mean)
    return peak, mean


def _cells(millimetres: float, limits: Limits) -> int:
    return limits.pixels(millimetres) // limits.cell | 1


def _best_sites(scores: Grey, most: int, floor: int, limits: Limits, coarseness: int = 1) -> list[Pixel]:
    cell = coarseness * limits.cell
    apart = limits.pixels(SITE_REACH_MM) * 2 // (3 * cell)
    sites: list[Pixel] = []
    while len(sites) < most:
        y, x = divmod(int(scores.argmax()), scores.shape[1])
        if scores[y, x] < floor:
            break
        floor = max(floor, int(scores[y, x]) // 2)
        sites.append((x * cell + cell // 2, y * cell + cell // 2))
        scores[max(y - apart, 0) : y + apart + 1, max(x - apart, 0) : x + apart + 1] = 0
    return sites


@kernel
def _reduce(image: Grey, cell: int, peak: Grey, mean: Grey) -> None:
    width = image.shape[1]
    brightest, total = np.empty(width, np.uint8), np.empty(width, np.uint16)
    share = (1 << 22) // (cell * cell)
    for row in range(peak.shape[0]):
        # Down the columns first, where the loop is vectorised.
        brightest[:] = 0
        total[:] = 0
        for y in range(row * cell, (row + 1) * cell):
            line = image[y]
            for x in range(width):
                brightest[x] = max(brightest[x], line[x])
                total[x] += line[x]
        for column in range(peak.shape[1]):
            top, whole = 0, 0
            for step in range(cell):
                at = np.uint64(column * cell + step)
                top = max(top, brightest[at])
                whole += total[at]
            peak[row, column], mean[row, column] = top, (whole * share + (1 << 21)) >> 22
