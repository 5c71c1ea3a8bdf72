"""A face as near infrared shows it: pale, smooth skin and dark hair. The eyes are drawn by `eye.py`."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.sim.anatomy import Anatomy
from iriscap.sim.subject import SKIN, Floats, Layer, Point
from iriscap.sim.texture import PORES_PX, pores
from iriscap.values import Grey

DETAIL_PX_PER_MM = 20
DETAIL_CORNER_MM = (-23, -24)
DETAIL_SIZE_PX = (920, 760)
HAIR = 28
SCATTERING_MM = 2.5
"""Near infrared spreads under the skin, which blurs shading by about this standard deviation."""
SHADED_SHARE = 0.85
"""How much of a slope shows in the shading. With the blur, it keeps relief below that of real faces."""
_SUBPIXEL_BITS = 4


@lru_cache(maxsize=32)
def face(anatomy: Anatomy) -> Layer:
    """The whole head at 1 px/mm, with the origin between the eyes."""
    corner = (-100, -110)
    x = np.abs(np.arange(201, dtype=np.float32) + corner[0])
    y = np.arange(241, dtype=np.float32) + corner[1]
    eye = anatomy.eye_separation / 2

    def bump(at_x: float, at_y: float, width: float, height: float) -> Floats:
        return np.outer(np.exp(-(((y - at_y) / height) ** 2)), np.exp(-(((x - at_x) / width) ** 2)))

    relief = (
        1
        - 0.1 * bump(eye, -2, 19, 9)  # socket
        - 0.27 * bump(eye - 18, -2, 6, 12)  # side of the nose
        - 0.15 * bump(eye + 17, 1, 7, 9)
        - 0.3 * bump(eye + 1, -anatomy.brow, 19, 3.5)
        + 0.12 * bump(eye + 2, -11, 12, 3)
        + 0.12 * bump(eye, 9, 10, 2.5)
        - 0.08 * bump(eye, 13.5, 13, 2)
        + 0.12 * bump(eye + 2, 27, 20, 12)  # cheek
        + 0.14 * bump(0, 20, 6, 28)  # ridge of the nose
        - 0.25 * bump(15, 36, 4, 12)
        - 0.7 * bump(9, 45, 5, 2.5)  # nostril
        - 0.55 * bump(0, 68, 22, 1.8)  # mouth
    )
    roundness = np.sqrt(np.clip(1 - (x / 76) ** 4 - ((y[:, None] - 8) / 112) ** 4, 0, 1))
    mottle = cv2.resize(
        np.random.default_rng([anatomy.seed, 11]).normal(1, 0.025, (24, 20)),
        relief.shape[::-1],
        interpolation=cv2.INTER_CUBIC,
    )
    return Layer(as_grey(SKIN * relief * roundness * mottle), 1, corner)


def face_height_mm(anatomy: Anatomy, x: Floats, y: Floats) -> Floats:
    """The shape of the face as its shading shows it, from the plane of the eyes. The nose is at x = 0.

    The sizes were chosen to give the slopes seen in the faces of the Extended Yale B database.
    """
    eye, across = anatomy.eye_separation / 2, np.abs(x)

    def bump(height: float, at_x: float, at_y: float, spread_x: Floats | float, spread_y: float) -> Floats:
        wide, tall = np.hypot(spread_x, SCATTERING_MM), math.hypot(spread_y, SCATTERING_MM)
        away = ((across - at_x) / wide) ** 2 + ((y - at_y) / tall) ** 2
        return np.asarray(height * spread_x * spread_y / (wide * tall) * np.exp(-away / 2), np.float32)

    def head(at_x: Floats | float, at_y: Floats | float) -> Floats:
        return np.asarray(90 * np.sqrt(np.maximum(1 - (at_x / 76) ** 2 - (at_y / 150) ** 2, 0)), np.float32)

    nose = bump(1.7 * anatomy.nose_height, 0, 24, np.clip(7.5 + y / 7, 6, 12), 22) * np.clip(
        (48 - y) / 8, 0, 1
    )
    socket = bump(-anatomy.socket_depth, eye - 10, -1, 6, 7)
    eyeball = bump(4.5, eye + 1, -1, 7, 6)
    cheek = bump(6, eye + 16, 20, 11, 10) + bump(-4, eye + 17, 0, 6, 7)
    return np.asarray(
        SHADED_SHARE * (head(x, y) - head(eye, 0) + nose + socket + eyeball + cheek), np.float32
    )


@lru_cache(maxsize=4)
def skin_around(anatomy: Anatomy, outward: int) -> Grey:
    """The fine picture of one eye's surroundings, with pores and a brow. `outward` points to the temple."""
    rng = np.random.default_rng([anatomy.seed, 12, outward + 1])
    width, height = DETAIL_SIZE_PX
    whole = face(anatomy)
    left = outward * anatomy.eye_separation / 2 + DETAIL_CORNER_MM[0] - whole.corner_mm[0]
    top = DETAIL_CORNER_MM[1] - whole.corner_mm[1]
    to_face = np.array([[1 / DETAIL_PX_PER_MM, 0, left], [0, 1 / DETAIL_PX_PER_MM, top]])
    smooth = cv2.warpAffine(
        whole.image.astype(np.float32), to_face, DETAIL_SIZE_PX, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    row, column = rng.integers(PORES_PX - height), rng.integers(PORES_PX - width)
    texture = pores()[row : row + height, column : column + width]
    skin = as_grey(smooth + 3.5 * texture * edge_fade(height, width, 6 * DETAIL_PX_PER_MM))

    along = rng.uniform(-17, 17, 190)
    roots = np.stack([outward * along, 1.2 - anatomy.brow + (along / 11) ** 2 + rng.normal(0, 1.2, 190)], 1)
    slope = -0.75 + (along + 17) / 34 + rng.normal(0, 0.17, 190)
    reach = rng.uniform(2.5, 5, (190, 1)) * np.stack([outward * np.cos(slope), np.sin(slope)], 1)
    draw_hairs(skin, roots, reach, (outward * 0.5, 0.6))
    return skin


def draw_hairs(image: Grey, roots: NDArray[np.float64], reach: NDArray[np.float64], curl: Point) -> None:
    """Curved hairs, paler at the tip, on a fine picture. Lengths are in millimetres from the eye."""
    along = np.linspace(0, 1, 5)[None, :, None]
    hairs = roots[:, None] + along * reach[:, None] + along**2 * np.array(curl)
    draw_lines(image, hairs, HAIR + 35, 1)
    draw_lines(image, hairs[:, :4], HAIR, 1)


def draw_lines(image: Grey, lines_mm: NDArray[np.float64], level: float, thickness: int) -> None:
    cv2.polylines(
        image, list(_fixed_point(lines_mm)), False, (level,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS
    )


def fill(image: Grey, outline_mm: NDArray[np.float64], level: float) -> None:
    cv2.fillPoly(image, [_fixed_point(outline_mm)], (level,), cv2.LINE_AA, _SUBPIXEL_BITS)


def edge_fade(height: int, width: int, margin: float) -> Floats:
    """1 in the middle, falling to 0 at the edges."""
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) / margin for n in (height, width))
    return np.outer(np.minimum(down, 1).astype(np.float32), np.minimum(across, 1).astype(np.float32))


def as_grey(levels: NDArray[np.generic]) -> Grey:
    """Round levels that are not negative, and clip them at white."""
    return np.asarray(cv2.convertScaleAbs(np.asarray(levels, np.float32)), np.uint8)


def _fixed_point(points_mm: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.rint((points_mm - DETAIL_CORNER_MM) * (DETAIL_PX_PER_MM << _SUBPIXEL_BITS)).astype(np.int32)
