"""Elastic matching: find the pose that best fits two cut-outs, then let each block slip a little.

Nothing is learnt, so a distance depends on its two images alone. The constants were chosen on the
odd-numbered subjects of the ear and face sets, with tools/measure_traits.py.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from iriscap.kernel import kernel
from iriscap.traits.photos import Floats, blurred, oval
from iriscap.values import Grey

_COARSE, _FINE = 4, 2
"""Pixels to a cell, in the search for the pose and in the comparison."""
_BLUR_PX = {_COARSE: 2.1, _FINE: 1.0}
_EDGE_WEIGHT = 1.5
_BROAD_SHARE, _BROAD_CELLS = 0.6, 2
"""Broad shapes are much the same in everybody, so this share of what is this wide is taken off."""
_CONTRAST_PX, _CONTRAST_FLOOR = 1.2, 0.02
"""Contrast is evened out over this width, down to this share of the mean power."""
_DENOISING_PX = (0.6, 0.8, 1.0, 1.25, 1.5, 1.8, 2.2)
"""The blurs that are tried in turn on a grainy picture."""
_GRAIN_OFFSET, _MOST_OFFSET = 0.25, 0.03
"""How much further a picture is from all others, for the coherence that it lacked. More lets strangers in."""
_SHIFT = 3
"""How far the pose may shift, in coarse cells."""
_BLOCK, _SLIP = 4, 3
"""A block's side, and how far it may slip, in fine cells."""
_PAD = _SHIFT * _COARSE // _FINE + _SLIP
_SLIPS = 2 * _SLIP + 1
_SLIP_COSTS = 0.003 * np.square(np.indices((_SLIPS, _SLIPS)) - _SLIP).sum(axis=0).ravel().astype(np.float32)
"""Likeness lost at each slip, by the square of its length."""
_VAGUENESS_COST = 0.7
"""A block that fits wherever it slips, such as a piece of straight rim, fits strangers too."""
_UNSEEN = 0.25
"""The likeness granted to what falls outside the other cut-out."""
_RUN, _LEVELS = 7 * _BLOCK**2, 512
"""The numbers in a block, at seven a fine cell, and the integer that stands for 1 in them."""
_BATCH = 128


@dataclass(frozen=True, eq=False)
class Picture:
    tones: Floats
    offset: float
    """What is taken off each of its distances."""


@dataclass(frozen=True)
class Elastic:
    scales: tuple[float, ...]
    turns_deg: tuple[float, ...]
    reach: float
    """The oval that counts, where 1 touches the cut-out's sides."""
    coherence: float
    """That of a clean picture."""
    mirrored: bool = False

    def describe(self, cut_out: Grey) -> Picture:
        """Grain makes a picture unlike all others, its owner's too. So it is smoothed, and allowed for."""
        # The root evens out the contrast of lit and shaded parts.
        tones = sharp = np.sqrt(cut_out.astype(np.float32) + 4)
        coherence = own = _coherence(sharp)
        for sigma in _DENOISING_PX:
            if coherence < self.coherence:
                coherence = _coherence(tones := blurred(sharp, sigma))
        return Picture(tones, float(np.clip(_GRAIN_OFFSET * (self.coherence - own), 0, _MOST_OFFSET)))

    def __call__(self, probes: Sequence[Picture], references: Sequence[Picture]) -> Floats:
        """The mean of both directions, so that it is symmetric."""
        forth = self._likeness(probes, references)
        back = forth if list(probes) == list(references) else self._likeness(references, probes)
        offsets = np.add.outer([each.offset for each in probes], [each.offset for each in references])
        return np.asarray(1 - (forth + back.T) / 2 - offsets, np.float32)

    def _likeness(self, probes: Sequence[Picture], references: Sequence[Picture]) -> Floats:
        starts = range(0, len(probes), _BATCH)
        return np.vstack([self._of_batch(probes[start : start + _BATCH], references) for start in starts])

    def _of_batch(self, probes: Sequence[Picture], references: Sequence[Picture]) -> Floats:
        height, width = references[0].tones.shape
        cell_weights = oval(height // _COARSE, width // _COARSE, self.reach)
        block_weights = oval(height // _FINE // _BLOCK, width // _FINE // _BLOCK, self.reach + 0.1)
        counted = np.nonzero(cell_weights)
        poses = [pose for probe in probes for pose in self._poses(probe.tones)]
        coarse = np.array([_field(pose, _COARSE)[counted] for pose in poses]) * cell_weights[counted][:, None]
        fine = cache(lambda pose: _bands(_field(poses[pose], _FINE))[::_BLOCK].copy())
        likeness = np.empty((len(references), len(probes)), np.float32)
        for row, reference in zip(likeness, references, strict=True):
            fits = np.tensordot(coarse, _shifts(_field(reference.tones, _COARSE))[counted], 2)
            theirs = _bands(_padded(_field(reference.tones, _FINE), _PAD))
            row[:] = [
                _settle(_block_fits(fine(pose), theirs, top, left), block_weights, top, left)
                for pose, top, left in _best_poses(fits, len(probes))
            ]
        return likeness.T

    def _poses(self, image: Floats) -> list[Floats]:
        height, width = image.shape
        views = [image, np.ascontiguousarray(image[:, ::-1])] if self.mirrored else [image]
        poses = []
        for view, scale, turn in product(views, self.scales, self.turns_deg):
            matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), turn, scale)
            pose = cv2.warpAffine(view, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            poses.append(np.asarray(pose, np.float32))
        return poses


def _field(image: Floats, cell: int) -> Floats:
    """Slopes and edge directions, and in fine cells curvatures too. A cell's length is about 1."""
    smooth = blurred(image, sigma := _BLUR_PX[cell])

    def derivative(across: int, down: int) -> Floats:
        return np.asarray(cv2.Sobel(smooth, -1, across, down, ksize=1), np.float32)

    dx, dy = derivative(1, 0), derivative(0, 1)
    across, down = dx * dx, dy * dy
    # A doubled angle stays the same when the light comes from the other side.
    doubled = _EDGE_WEIGHT / (np.sqrt(across + down) + 1e-6)
    channels: list[NDArray[np.floating]] = [dx, dy, doubled * (across - down), doubled * 2 * dx * dy]
    if cell == _FINE:
        dxx, dyy, bend = derivative(2, 0), derivative(0, 2), 2 * sigma
        channels += [bend * (dxx + dyy), bend * (dxx - dyy), bend / 2 * derivative(1, 1)]
    size = (image.shape[1] // cell, image.shape[0] // cell)
    planes = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in channels]
    field = np.asarray(cv2.merge(planes), np.float32)
    field -= _BROAD_SHARE * blurred(field, _BROAD_CELLS)
    power = np.einsum("yxc,yxc->yx", field, field)
    field /= np.sqrt(blurred(power, _CONTRAST_PX / cell) + _CONTRAST_FLOOR * power.mean() + 1e-9)[..., None]
    return field


def _coherence(image: Floats) -> float:
    """How much of the fine field outlasts a blur of one cell. Folds and rims do, and grain does not."""
    lasting = np.square(blurred(_field(image, _FINE), 1)).sum(axis=2)
    return float(np.average(lasting, weights=oval(len(lasting), lasting.shape[1], 1.1)))


def _padded(field: Floats, cells: int) -> Floats:
    return np.pad(field, ((cells, cells), (cells, cells), (0, 0)))


def _shifts(field: Floats) -> Floats:
    """With two more axes, for the shifts down and across."""
    return sliding_window_view(_padded(field, _SHIFT), field.shape[:2], (0, 1)).transpose(3, 4, 2, 0, 1)


def _best_poses(fits: Floats, probes: int) -> Iterator[tuple[int, int, int]]:
    """From the fits by pose and shift, each probe's best pose, and its shift in fine cells."""
    own = fits.reshape(probes, -1)
    best = np.arange(probes) * own.shape[1] + own.argmax(axis=1)
    poses, down, across = np.unravel_index(best, fits.shape)
    cells = _COARSE // _FINE
    return zip(poses.tolist(), (cells * down).tolist(), (cells * across).tolist(), strict=True)


def _bands(field: Floats) -> NDArray[np.int16]:
    """For each row, the band of a block's height that starts there, column by column and in integers.

    A block at any place is then one run of memory, and the product of two is a loop that vectorises.
    """
    levels = np.rint(field * _LEVELS).astype(np.int16)
    bands = np.concatenate([levels[row : len(levels) - _BLOCK + 1 + row] for row in range(_BLOCK)], axis=2)
    return bands.reshape(len(bands), -1)


@kernel
def _block_fits(probe: NDArray[np.int16], reference: NDArray[np.int16], top: int, left: int) -> Floats:
    """Each block's correlation at each slip, with a border of empty blocks."""
    rows, columns = len(probe), probe.shape[1] // _RUN
    fits = np.zeros((rows + 2, columns + 2, _SLIPS**2), np.float32)
    for row in range(rows):
        for column in range(columns):
            ours = probe[row, column * _RUN :]
            for dy in range(_SLIPS):
                band = reference[top + row * _BLOCK + dy]
                for dx in range(_SLIPS):
                    theirs, total = band[(left + column * _BLOCK + dx) * (_RUN // _BLOCK) :], np.int32(0)
                    for index in range(_RUN):
                        total = np.int32(total + ours[index] * theirs[index])
                    fits[row + 1, column + 1, dy * _SLIPS + dx] = total * (1 / (_BLOCK * _LEVELS) ** 2)
    return fits


@kernel
def _settle(fits: Floats, weights: Floats, top: int, left: int) -> float:
    """The mean fit, with each block at the slip that suits it and its eight neighbours."""
    rows, columns = weights.shape
    merits = np.empty(_SLIPS**2, np.float32)
    total = 0.0
    for row in range(rows):
        for column in range(columns):
            if weights[row, column] == 0:
                continue
            for slip in range(len(merits)):
                around = np.float32(0)
                for y in range(3):
                    for x in range(3):
                        around += fits[row + y, column + x, slip]
                merits[slip] = around * np.float32(1 / 9) - _SLIP_COSTS[slip]
            own, best, most, power = fits[row + 1, column + 1], 0, merits[0], np.float32(0)
            for slip in range(len(merits)):
                power += own[slip] * own[slip]
                if merits[slip] > most:
                    best, most = slip, merits[slip]
            y, x = row * _BLOCK + top + best // _SLIPS - _PAD, column * _BLOCK + left + best % _SLIPS - _PAD
            high = max(min(y + _BLOCK, _BLOCK, rows * _BLOCK - y), 0)
            wide = max(min(x + _BLOCK, _BLOCK, columns * _BLOCK - x), 0)
            fit = own[best] - _SLIP_COSTS[best] + _UNSEEN * (1 - high * wide / _BLOCK**2)
            total += weights[row, column] * (fit - _VAGUENESS_COST * np.sqrt(power) / _SLIPS)
    return float(total / weights.sum())
