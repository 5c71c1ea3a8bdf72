"""Why no two captures of a living iris are alike.

The stroma is a rough, moving tissue. It stretches unevenly from one visit to the next, and its shading
changes from moment to moment. The sizes here are not derived: they were chosen so that two captures lie as
far apart as those of the CASIA and MMU sets do.
"""

import cmath
import math
from functools import lru_cache

import cv2
import numpy as np

from iriscap.sim.lens import defocused
from iriscap.sim.subject import EyeShape, Floats
from iriscap.sim.texture import SPOKES, wrapped_noise

STRETCH_ALONG, STRETCH_AROUND = 0.025, 0.012
"""Standard deviations: in shares of the way from the pupil to the limbus, and in radians."""
SHIMMER = 0.03
"""The standard deviation of the changing shading, beside the pupil, as a share of the light."""
SHIMMER_RAD_S = (5.0, 8.1)
"""Slow enough that the frames of a burst agree, and fast enough that two bursts do not."""
_GRAINS_MM = (0.16, 0.4)


def uneven_stretch(
    rng: np.random.Generator, angle: cv2.typing.MatLike, depth: Floats
) -> tuple[Floats, Floats]:
    """Where the tissue at these places lies in the iris's pattern. Both of its edges stay put."""
    spokes = np.asarray(angle * (SPOKES / math.tau), np.float32)
    around, along = (
        cv2.remap(field, spokes, depth * (len(field) - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        for field in (wrapped_noise(rng, 3, 14), wrapped_noise(rng, 2, 14))
    )
    stretched = depth + STRETCH_ALONG * along * 4 * depth * (1 - depth)
    return np.asarray(angle + STRETCH_AROUND * around), np.asarray(np.clip(stretched, 0, 1))


def shimmer(eye: EyeShape, scale: complex, blur_px: float, seed: int, time_s: float) -> Floats:
    """The factor on the light of a square around the iris. `scale` is a `Placement`'s."""
    turns = [cmath.rect(1, speed * time_s) for speed in SHIMMER_RAD_S]
    weights = np.array([(turn.real, turn.imag) for turn in turns], np.float32).ravel()
    return np.asarray(1 + _shadings(eye, scale, blur_px, seed) @ weights, np.float32)


@lru_cache(maxsize=4)
def _shadings(eye: EyeShape, scale: complex, blur_px: float, seed: int) -> Floats:
    """Two patterns for each speed, along the last axis."""
    rng = np.random.default_rng([seed, 23, eye.side == "left"])
    reach = math.ceil(eye.iris.radius * abs(scale))
    side, count = 2 * reach + 1, 2 * len(SHIMMER_RAD_S)
    fields = np.zeros((side, side, count), np.float32)
    for grain_mm in _GRAINS_MM:
        cells = rng.standard_normal((round(2 * eye.iris.radius / grain_mm),) * 2 + (count,), np.float32)
        fields += cv2.resize(cells, (side, side), interpolation=cv2.INTER_CUBIC)
    along = np.arange(-reach, reach + 1, dtype=np.float32)
    at_mm = (along + 1j * along[:, None]) / scale
    past_pupil = (
        np.abs(at_mm - complex(eye.pupil.x - eye.iris.x, eye.pupil.y - eye.iris.y)) - eye.pupil.radius
    )
    to_limbus = eye.iris.radius - np.abs(at_mm)
    outwards = past_pupil / np.maximum(past_pupil + to_limbus, 0.1)
    strength = SHIMMER / math.sqrt(count) * (1 - 0.45 * outwards) * ((past_pupil > 0) & (to_limbus > 0))
    return np.asarray(defocused(fields * strength[..., None].astype(np.float32), blur_px, 0.5), np.float32)
