"""Elastic matching: find the pose that best fits two cut-outs, then let each block slip a little.

Nothing is learnt, so a distance depends on its two images alone. The constants were chosen on the
odd-numbered subjects of the ear and face sets, with tools/measure_traits.py.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from iriscap.kernel import kernel
from iriscap.traits.methods import Features
from iriscap.traits.photos import Floats, blurred
from iriscap.values import Grey

_COARSE, _FINE = 4, 2
"""Pixels to a cell, in the search for the pose and in the comparison."""
_BLUR_PX = {_COARSE: 2.1, _FINE: 1.0}
_EDGE_WEIGHT = 1.5
_BROAD_SHARE, _BROAD_CELLS = 0.6, 2
"""Broad shapes are much the same in everybody, so this share of what is this wide is taken off."""
_CONTRAST_PX, _CONTRAST_FLOOR = 1.2, 0.02
"""Contrast is evened out over this width, down to this share of the mean power."""
_SHIFT = 3
"""How far the pose may shift, in coarse cells."""
_BLOCK, _SLIP = 4, 3
"""A block's side, and how far it may slip, in fine cells."""
_PAD = _SHIFT * _COARSE // _FINE + _SLIP
_SLIP_COST = 0.003
"""Likeness lost for each square cell of slip."""
_VAGUENESS_COST = 0.7
"""A block that fits wherever it slips, such as a piece of straight rim, fits strangers too."""
_UNSEEN = 0.25
"""The likeness granted to what falls outside the other cut-out."""
_BATCH = 256


@dataclass(frozen=True)
class Elastic:
    scales: tuple[float, ...]
    turns_deg: tuple[float, ...]
    reach: float
    """The oval that counts, where 1 touches the cut-out's sides."""
    mirrored: bool = False

    def __call__(self, probes: Features, references: Features) -> Floats:
        """The mean of both directions, so that it is symmetric."""
        distances: Floats = (
            1 - (self._likeness(probes, references) + self._likeness(references, probes).T) / 2
        )
        return distances

    def _likeness(self, probes: Features, references: Features) -> Floats:
        starts = range(0, len(references), _BATCH)
        return np.hstack([self._to_batch(probes, references[start : start + _BATCH]) for start in starts])

    def _to_batch(self, probes: Features, references: Features) -> Floats:
        height, width = references[0].shape
        oval = _oval(height // _COARSE, width // _COARSE, self.reach)[..., None]
        weights = _oval(height // _FINE // _BLOCK, width // _FINE // _BLOCK, self.reach + 0.1)
        shifted = np.concatenate([_shifts(_derivatives(each, _COARSE)) for each in references])
        padded = [_padded(_derivatives(each, _FINE), _PAD) for each in references]
        likeness = np.empty((len(probes), len(references)), np.float32)
        for row, probe in zip(likeness, probes, strict=True):
            poses = self._poses(probe)
            fits = shifted @ np.array([(_derivatives(pose, _COARSE) * oval).ravel() for pose in poses]).T
            best = fits.reshape(len(references), -1).argmax(axis=1)
            chosen, *shift = np.unravel_index(best, (2 * _SHIFT + 1, 2 * _SHIFT + 1, len(poses)))[::-1]
            lefts, tops = np.array(shift) * _COARSE // _FINE
            fine = {pose: _derivatives(poses[pose], _FINE) for pose in set(chosen)}
            for column, reference in enumerate(padded):
                top, left = tops[column], lefts[column]
                row[column] = _settle(
                    _block_fits(fine[chosen[column]], reference, top, left), weights, top, left
                )
        return likeness

    def _poses(self, image: Floats) -> list[Floats]:
        height, width = image.shape
        views = [image, np.ascontiguousarray(image[:, ::-1])] if self.mirrored else [image]
        poses = []
        for view, scale, turn in product(views, self.scales, self.turns_deg):
            matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), turn, scale)
            pose = cv2.warpAffine(view, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            poses.append(np.asarray(pose, np.float32))
        return poses


def describe(cut_out: Grey) -> Floats:
    """The root of the brightness, which evens out the contrast of lit and shaded parts."""
    tones: Floats = np.sqrt(cut_out.astype(np.float32) + 4)
    return tones


def _derivatives(image: Floats, cell: int) -> Floats:
    """Slopes, edge directions and curvatures: seven channels a cell, of about unit length together."""
    smooth = blurred(image, sigma := _BLUR_PX[cell])
    dx, dy, dxx, dyy, dxy = (
        np.asarray(cv2.Sobel(smooth, -1, *order, ksize=1), np.float32)
        for order in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    )
    # A doubled angle stays the same when the light comes from the other side.
    doubled, bend = _EDGE_WEIGHT / (np.sqrt(dx * dx + dy * dy) + 1e-6), 2 * sigma
    edges = [doubled * (dx * dx - dy * dy), doubled * 2 * dx * dy]
    curvatures = [bend * (dxx + dyy), bend * (dxx - dyy), bend / 2 * dxy]
    channels = np.array([dx, dy, *edges, *curvatures], np.float32)
    size = (image.shape[1] // cell, image.shape[0] // cell)
    planes = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in channels]
    field = np.asarray(cv2.merge(planes), np.float32)
    field -= _BROAD_SHARE * blurred(field, _BROAD_CELLS)
    power = np.einsum("yxc,yxc->yx", field, field)
    field /= np.sqrt(blurred(power, _CONTRAST_PX / cell) + _CONTRAST_FLOOR * power.mean() + 1e-9)[..., None]
    return field


def _padded(field: Floats, cells: int) -> Floats:
    return np.pad(field, ((cells, cells), (cells, cells), (0, 0)))


def _shifts(field: Floats) -> Floats:
    return sliding_window_view(_padded(field, _SHIFT), field.shape).reshape(-1, field.size)


def _oval(rows: int, columns: int, reach: float) -> Floats:
    radius = np.hypot(np.linspace(-1, 1, rows)[:, None], np.linspace(-1, 1, columns))
    oval: Floats = np.clip(3 * (reach - radius) + 0.3, 0, 1).astype(np.float32)
    return oval


@kernel
def _block_fits(probe: Floats, reference: Floats, top: int, left: int) -> Floats:
    """Each block's correlation at each slip, with a border of empty blocks."""
    height, width, channels = probe.shape
    slips, run = 2 * _SLIP + 1, _BLOCK * channels
    fits = np.zeros((height // _BLOCK + 2, width // _BLOCK + 2, slips * slips), np.float32)
    ours, theirs = probe.reshape(height, -1), reference.reshape(len(reference), -1)
    sums = np.empty(width * channels, np.float32)
    for slip in range(slips * slips):
        for row in range(height // _BLOCK):
            sums[:] = 0
            for y in range(row * _BLOCK, (row + 1) * _BLOCK):
                first, second = ours[y], theirs[y + top + slip // slips, (left + slip % slips) * channels :]
                for x in range(len(sums)):
                    sums[x] += first[x] * second[x]
            for column in range(width // _BLOCK):
                total, part = np.float32(0), sums[column * run :]
                for x in range(run):
                    total += part[x]
                fits[row + 1, column + 1, slip] = total / _BLOCK**2
    return fits


@kernel
def _settle(fits: Floats, weights: Floats, top: int, left: int) -> float:
    """The mean fit, with each block at the slip that suits it and its eight neighbours."""
    (rows, columns), slips = weights.shape, 2 * _SLIP + 1
    total = weight = 0.0
    for row in range(rows):
        for column in range(columns):
            best, fit, power = -np.inf, 0.0, 0.0
            for slip in range(slips * slips):
                dy, dx = slip // slips - _SLIP, slip % slips - _SLIP
                own, cost, around = fits[row + 1, column + 1, slip], _SLIP_COST * (dy * dy + dx * dx), 0.0
                for y in range(3):
                    for x in range(3):
                        around += fits[row + y, column + x, slip]
                power += own * own
                if around / 9 - cost > best:
                    y, x = row * _BLOCK + top + dy + _SLIP - _PAD, column * _BLOCK + left + dx + _SLIP - _PAD
                    high = max(min(y + _BLOCK, _BLOCK, rows * _BLOCK - y), 0)
                    wide = max(min(x + _BLOCK, _BLOCK, columns * _BLOCK - x), 0)
                    best, fit = around / 9 - cost, own - cost + _UNSEEN * (1 - high * wide / _BLOCK**2)
            total += weights[row, column] * (fit - _VAGUENESS_COST * np.sqrt(power) / slips)
            weight += weights[row, column]
    return total / weight
