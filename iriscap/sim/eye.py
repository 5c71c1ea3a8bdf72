"""One eye drawn into the skin around it: sclera, iris, pupil, lids and lashes.

Lengths are in millimetres from the centre of the iris.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.sim.anatomy import Anatomy
from iriscap.sim.face import (
    DETAIL_CORNER_MM,
    DETAIL_PX_PER_MM,
    HAIR,
    as_grey,
    draw_hairs,
    draw_lines,
    fill,
    skin_around,
)
from iriscap.sim.stroma import uneven_stretch
from iriscap.sim.subject import Floats, Look
from iriscap.sim.texture import RINGS, SPOKES, iris_pattern
from iriscap.values import Circle, Grey

PUPIL = 14
LIMBUS_WIDTH_MM = 0.45


def draw_eye(anatomy: Anatomy, outward: int, pupil: Circle, look: Look) -> Grey:
    image = skin_around(anatomy, outward).copy()
    upper, lower = _lids(anatomy, outward, look.openness)
    opening = np.zeros_like(image)
    fill(opening, np.concatenate([upper, lower[::-1]]), 255)

    # The upper lid shades the eyeball, and folds into a crease above it.
    shade = np.full_like(image, 255)
    resting, _ = _lids(anatomy, outward, 1)
    draw_lines(shade, (resting * (1.1, 1) - (0, anatomy.crease))[None, 3:-3], 195, 7)
    draw_lines(shade, upper[None], 205, 21)
    draw_lines(shade, upper[None, 7:-2], 150, 15)
    draw_lines(shade, lower[None], 215, 5)

    socket, x, y = _window(17, 11)
    share = opening[socket].astype(np.float32) / 255
    ball = _eyeball(anatomy, outward, pupil, look, x, y)
    blend = cv2.blendLinear(ball, image[socket], share, 1 - share)
    image[socket] = cv2.multiply(blend, cv2.blur(shade[socket], (13, 13)), scale=1 / 255)
    draw_lines(image, upper[None, 9:-1] - (0, 0.1), HAIR + 20, 2)
    _draw_lashes(image, anatomy, outward, upper, lower)
    return image


def _lids(anatomy: Anatomy, outward: int, openness: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The margin of each lid, from the nose to the temple."""
    along = np.linspace(-1, 1, 49)
    x = outward * along * anatomy.half_width
    corners = 1.2 - 0.7 * along
    arch = 1 - along**2
    lower = corners + (anatomy.lower_lid - 1.2) * arch * (1 + 0.15 * along)
    upper = corners - (anatomy.upper_lid + 1.2) * arch * (1 - 0.1 * along)
    return np.stack([x, lower + openness * (upper - lower)], 1), np.stack([x, lower], 1)


def _eyeball(anatomy: Anatomy, outward: int, pupil: Circle, look: Look, x: Floats, y: Floats) -> Grey:
    ball = as_grey(np.outer(1 - (y / 25) ** 2, anatomy.sclera_level / (1 + (x / 13.5) ** 4)))
    _, x, y = _window(7, 7)
    top, left = (len(ball) - len(y)) // 2, (ball.shape[1] - len(x)) // 2
    middle = ball[top : top + len(y), left : left + len(x)]

    across, down = np.meshgrid(x, y)
    reach, angle = cv2.cartToPolar(across - np.float32(pupil.x), down - np.float32(pupil.y))
    past_pupil = reach - np.float32(pupil.radius)
    to_limbus = np.float32(anatomy.iris_radius) - cv2.magnitude(across, down)
    depth = np.clip(past_pupil / np.maximum(past_pupil + to_limbus, 0.1), 0, 1)
    angle, depth = uneven_stretch(np.random.default_rng([look.seed, 16, outward + 1]), angle, depth)
    stroma = anatomy.iris_level * cv2.remap(
        _pattern(anatomy.seed, outward),
        np.asarray(angle * (SPOKES / (2 * np.pi)), np.float32),
        np.asarray(depth * (RINGS - 1), np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    iris = PUPIL + (stroma - PUPIL) * np.clip(0.5 + past_pupil * DETAIL_PX_PER_MM / 1.5, 0, 1)
    middle[:] = as_grey(middle + (iris - middle) * np.clip(0.5 + to_limbus / LIMBUS_WIDTH_MM, 0, 1))
    return ball


def _draw_lashes(
    image: Grey, anatomy: Anatomy, outward: int, upper: NDArray[np.float64], lower: NDArray[np.float64]
) -> None:
    rng = np.random.default_rng([anatomy.seed, 13, outward + 1])
    for margin, count, length, rise in ((upper, 170, anatomy.lash_length, -1), (lower, 50, 1.9, 1)):
        along = rng.uniform(0.14, 0.98, count)
        roots = np.stack([np.interp(along, np.linspace(0, 1, len(margin)), axis) for axis in margin.T], 1)
        roots[:, 1] += rise * rng.uniform(0.1, 0.5, count) + 0.6 * (rise > 0)
        fan = 2 * (along - 0.45) + rng.normal(0, 0.25, count)
        # Some upper lashes point at the camera or below it, and so hang over the iris.
        lift = np.where(rng.random(count) < anatomy.lash_droop, -0.55, 1) if rise < 0 else 1
        direction = np.stack([outward * np.sin(fan), rise * lift * np.cos(fan)], 1)
        draw_hairs(image, roots, length * rng.uniform(0.4, 1, (count, 1)) * direction, (outward * 0.3, 0))


@lru_cache(maxsize=8)
def _pattern(seed: int, outward: int) -> Floats:
    return iris_pattern(np.random.default_rng([seed, 14, outward + 1]))


def _window(half_width: int, half_height: int) -> tuple[tuple[slice, slice], Floats, Floats]:
    """The pixels of the fine picture around the iris, and the place of each column and row."""
    x, y = (
        np.arange(-half * DETAIL_PX_PER_MM, half * DETAIL_PX_PER_MM) for half in (half_width, half_height)
    )
    left, top = x[0] - DETAIL_CORNER_MM[0] * DETAIL_PX_PER_MM, y[0] - DETAIL_CORNER_MM[1] * DETAIL_PX_PER_MM
    pixels = np.s_[top : top + len(y), left : left + len(x)]
    return pixels, (x / DETAIL_PX_PER_MM).astype(np.float32), (y / DETAIL_PX_PER_MM).astype(np.float32)
