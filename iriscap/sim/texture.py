"""Random patterns: irises, which differ with the seed, and skin."""

from functools import cache

import cv2
import numpy as np

from iriscap.sim.subject import Floats

RINGS, SPOKES = 80, 720
PORES_PX = 1024

# Cells from the pupil to the limbus, cells around, and strength: from blotches down to single fibres.
_OCTAVES = ((3, 12, 0.3), (4, 28, 0.5), (7, 56, 0.6), (12, 100, 0.55), (6, 190, 0.5), (26, 220, 0.35))


def iris_pattern(rng: np.random.Generator) -> Floats:
    """Relative reflectance, about 1: a row for each ring from the pupil outwards, a column for each spoke."""
    depth = np.linspace(0, 1, RINGS, dtype=np.float32)[:, None]
    stroma = sum(strength * wrapped_noise(rng, rings, spokes) for rings, spokes, strength in _OCTAVES)
    collarette = depth - rng.uniform(0.25, 0.4) - 0.04 * wrapped_noise(rng, 1, 30)
    crypts = np.clip(2.5 * (wrapped_noise(rng, 7, 64) - 1.15), 0, 1) * np.exp(-((collarette / 0.35) ** 2))
    furrow = depth - rng.uniform(0.7, 0.85) - 0.03 * wrapped_noise(rng, 1, 9)
    pattern = (
        1
        + rng.uniform(0.07, 0.12) * stroma * (0.3 + 0.95 * (1 - depth) ** 2)
        + 0.1 * np.exp(-((collarette / 0.08) ** 2))
        - 0.22 * crypts
        - 0.05 * np.exp(-((furrow / 0.02) ** 2)) * np.clip(wrapped_noise(rng, 1, 12) + 0.5, 0, 1)
        - 0.12 * depth**4
    )
    return np.asarray(pattern, np.float32)


@cache
def pores() -> Floats:
    """Fine skin texture of unit spread. Everybody shares it, each from a different corner."""
    rng = np.random.default_rng(0)
    texture = np.zeros((PORES_PX, PORES_PX), np.float32)
    for cell, strength in ((3, 0.7), (7, 0.6), (24, 0.4)):
        cells = rng.standard_normal((PORES_PX // cell, PORES_PX * 2 // (3 * cell)), np.float32)
        texture += strength * cv2.resize(cells, texture.shape, interpolation=cv2.INTER_CUBIC)
    return texture


def wrapped_noise(rng: np.random.Generator, rings: int, spokes: int) -> Floats:
    """Smooth noise that joins up around the circle, each row of cells turned by its own angle."""
    cells = rng.standard_normal((rings, spokes), np.float32)
    across = np.arange(SPOKES) * spokes / SPOKES + rng.uniform(0, 1, (rings, 1))
    down = np.broadcast_to(np.arange(rings)[:, None], across.shape)
    rows = cv2.remap(
        cells, across.astype(np.float32), down.astype(np.float32), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP
    )
    return np.asarray(cv2.resize(rows, (SPOKES, RINGS), interpolation=cv2.INTER_CUBIC), np.float32)
