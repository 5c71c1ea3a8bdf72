"""How a lens spreads a point of light: by diffraction, by defocus, and along the path of a moving eye."""

import math

import cv2
import numpy as np

from iriscap.optics import Rig
from iriscap.sim.subject import Floats, Point
from iriscap.values import Grey

AIRY_SIGMA = 0.42
"""Of the Gaussian that best fits a diffraction spot, in wavelengths times the f-number."""
DEMOSAIC_SIGMA_PX = 0.5
"""What a colour sensor loses by guessing two colours at each site. Assumed."""
_SUPERSAMPLING = 4


def sharpest_sigma_px(rig: Rig) -> float:
    """The blur that is left in perfect focus."""
    diffraction = AIRY_SIGMA * rig.wavelength_nm / 1000 * rig.f_number / rig.pixel_um
    return math.hypot(diffraction, DEMOSAIC_SIGMA_PX if rig.mosaic else 0)


def spot(diameter: float, sigma: float, shift: complex = 0, smear: complex = 0) -> Floats:
    """An even disc that sums to 1, softened by `sigma`, moved by under a pixel and dragged along a line."""
    reach = round(diameter / 2 + abs(smear) / 2 + abs(shift) + 4 * sigma)
    size = 2 * reach + 1
    along = ((np.arange(size * _SUPERSAMPLING) + 0.5) / _SUPERSAMPLING - size / 2).astype(np.float32)
    x, y = along - np.float32(shift.real), along[:, None] - np.float32(shift.imag)
    fine = np.clip((max(diameter, 1 / _SUPERSAMPLING) / 2 - np.hypot(x, y)) * _SUPERSAMPLING + 0.5, 0, 1)
    coarse = cv2.resize(fine.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    if smear:
        coarse = cv2.filter2D(coarse, -1, smear_kernel(0, smear), borderType=cv2.BORDER_CONSTANT)
    soft = cv2.GaussianBlur(coarse, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT) if sigma else coarse
    return np.asarray(soft / soft.sum(), np.float32)


def defocused(image: cv2.typing.MatLike, diameter: float, sigma: float) -> cv2.typing.MatLike:
    """A picture through a lens that spreads each point over a disc."""
    soft = cv2.GaussianBlur(image, (0, 0), sigma)  # Apart from the disc, since it is separable.
    return cv2.filter2D(soft, -1, spot(diameter, 0)) if diameter > 1 else soft


def smear_kernel(shift: complex, smear: complex) -> Floats:
    """A filter that moves a picture by under a pixel and drags it along a line."""
    reach = math.ceil(abs(smear) / 2 + 0.5)
    path = -shift + smear * (np.arange(4 * reach) + 0.5 - 2 * reach) / (4 * reach)
    taps = np.arange(-reach, reach + 1)
    down, across = (np.maximum(1 - np.abs(taps - axis[:, None]), 0) for axis in (path.imag, path.real))
    return np.asarray(down.T @ across / len(path), np.float32)


def pixels_around(centre: complex, reach: Point, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of an image that lie within reach of a point, across and down."""
    rows, columns = (
        slice(*(min(max(round(at) + end, 0), size) for end in (-round(by), round(by) + 1)))
        for at, by, size in zip((centre.imag, centre.real), reach[::-1], shape, strict=True)
    )
    return rows, columns


def laid_on(frame: Grey, square: Floats, centre: complex) -> tuple[Grey, Floats]:
    """Views of the parts that overlap, when a square's middle pixel is the frame's nearest to `centre`."""
    reach = len(square) // 2
    rows, columns = pixels_around(centre, (reach, reach), frame.shape)
    window = frame[rows, columns]
    top, left = rows.start - round(centre.imag) + reach, columns.start - round(centre.real) + reach
    return window, square[max(top, 0) :, max(left, 0) :][: window.shape[0], : window.shape[1]]
