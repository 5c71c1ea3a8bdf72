"""Where an eye might be: bright points on a dark ground, or failing those, dark discs.

Averaging a frame down would erase a glint, so each block keeps its brightest pixel as well as its mean.
"""

import cv2
import numpy as np

from iriscap.capture.frames import WHITE, Pixel, around
from iriscap.capture.limits import Limits
from iriscap.iris.candidates import take_peak
from iriscap.iris.morphology import dilated, opened
from iriscap.kernel import kernel
from iriscap.optics import PUPIL_DIAMETERS_MM
from iriscap.values import Grey

CANDIDATE_REACH_MM = 3.5
"""A candidate stands for every glint this near to it."""
FAINTEST_GLINT, FAINTEST_PUPIL = 24, 8
"""In grey levels above, and below, their surroundings."""
MOST_GLINTS, MOST_PUPILS = 10, 6
_WIDEST_BLOCK = 128
"""The sum of a column of a block must fit in 16 bits."""


def glint_candidates(frame: Grey, limits: Limits) -> list[Pixel]:
    """Points that stand out from the pupil-sized patch around them, the starkest first."""
    peak, mean, cell = reduce_blocks(frame, limits.cell)
    ground = np.asarray(cv2.blur(mean, (_cells(PUPIL_DIAMETERS_MM[0], limits),) * 2), np.uint8)
    unlit = opened(ground, limits.widest_glint // limits.cell + 2)
    skin = dilated(unlit, _cells(CANDIDATE_REACH_MM, limits))
    starkness = _starkness(peak.ravel(), ground.ravel(), skin.ravel()).reshape(peak.shape)
    return _best_candidates(starkness, cell, 0, MOST_GLINTS, FAINTEST_GLINT, limits)


def pupil_candidates(frame: Grey, limits: Limits) -> list[Pixel]:
    """Dark patches anywhere in the frame that are as black as a pupil, the deepest first."""
    return [
        candidate
        for candidate in dark_discs(frame, (0, len(frame)), limits)
        if is_flat_and_dark(frame, candidate, limits)
    ]


def dark_discs(frame: Grey, rows: tuple[int, int], limits: Limits) -> list[Pixel]:
    """Patches that lie below the ground both to their sides and above and below them, the deepest first."""
    _, mean, cell = reduce_blocks(frame[rows[0] : rows[1]], 2 * limits.cell)
    narrowest, widest = (_cells(diameter / 2, limits) for diameter in PUPIL_DIAMETERS_MM)
    solid = cv2.blur(opened(mean, narrowest), (narrowest, narrowest))  # Lashes fade, and a pupil does not.
    across, down = (
        cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
        for shape in ((1, widest + 2), (widest + 2, 1))
    )
    depths = np.asarray(cv2.blur(cv2.subtract(cv2.min(across, down), solid), (3, 3)), np.uint8)
    return _best_candidates(depths, cell, rows[0], MOST_PUPILS, FAINTEST_PUPIL, limits)


def reduce_blocks(image: Grey, cell: int) -> tuple[Grey, Grey, int]:
    """The brightest pixel and the mean of each whole block, and the side that the blocks were given."""
    cell = min(cell, *image.shape, _WIDEST_BLOCK)
    peak, mean = np.empty((2, image.shape[0] // cell, image.shape[1] // cell), np.uint8)
    _reduce(image, cell, peak, mean)
    return peak, mean, cell


def is_flat_and_dark(frame: Grey, candidate: Pixel, limits: Limits) -> bool:
    """A pupil is evenly black apart from its glints, and the lashes of a shut eye are not."""
    inside = np.sort(
        around(frame, candidate, limits.pixels(0.4 * PUPIL_DIAMETERS_MM[0]))[::2, ::2], axis=None
    )
    darkest, typical = (int(inside[len(inside) * tenths // 10]) for tenths in (1, 5))
    surroundings = cv2.mean(around(frame, candidate, limits.pixels(0.6 * PUPIL_DIAMETERS_MM[1])))[0]
    return typical - darkest < (surroundings - typical) / 2


def _cells(millimetres: float, limits: Limits) -> int:
    return limits.pixels(millimetres) // limits.cell | 1


def _best_candidates(scores: Grey, cell: int, top: int, most: int, floor: int, limits: Limits) -> list[Pixel]:
    apart = limits.pixels(CANDIDATE_REACH_MM) * 2 // (3 * cell)
    candidates: list[Pixel] = []
    while len(candidates) < most:
        score, x, y = take_peak(scores, scores.shape[0], scores.shape[1], apart, 0)
        if score < floor:
            break
        floor = max(floor, score // 2)
        candidates.append((x * cell + cell // 2, top + y * cell + cell // 2))
    return candidates


@kernel
def _starkness(peak: Grey, ground: Grey, skin: Grey) -> Grey:
    starkness = np.empty_like(peak)
    for i in range(len(peak)):
        # Skin that shows between lashes stands out too, but unlike a glint it does not outshine other skin.
        outshines = peak[i] >= min(np.uint16(skin[i] * 4) // 3, WHITE)
        starkness[i] = (peak[i] - min(peak[i], ground[i])) * outshines
    return starkness


@kernel
def _reduce(image: Grey, cell: int, peak: Grey, mean: Grey) -> None:
    width = image.shape[1]
    brightest, total = np.empty(width, np.uint8), np.empty(width, np.uint16)
    top = np.empty(width - cell + 1, np.uint8)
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
        # Then along the row. The peaks of every run are vectorised too, though few runs are blocks.
        top[:] = 0
        for step in range(cell):
            onward = brightest[step:]
            for x in range(len(top)):
                top[x] = max(top[x], onward[x])
        peaks, means = peak[row], mean[row]
        for column in range(len(peaks)):
            at, whole = np.uint64(column * cell), np.uint32(0)
            for step in range(cell):
                whole = np.uint32(whole + total[at + np.uint64(step)])
            peaks[column], means[column] = top[at], (whole * share + (1 << 21)) >> 22
