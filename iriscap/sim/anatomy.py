"""The measurements that make one simulated person differ from another, all drawn from their seed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from iriscap.optics import CORNEA_RADIUS_MM, IRIS_DIAMETER_MM, IRIS_DIAMETERS_MM
from iriscap.sim.subject import SKIN, Point

AVERAGE_SEED = 0
"""Whose face a subject is given if it has no shape of its own."""


@dataclass(frozen=True)
class Anatomy:
    """Lengths are in millimetres. Sideways offsets count towards the nose."""

    seed: int
    eye_separation: float
    iris_radius: float
    cornea_radius: float
    pupil_offset: Point
    apex_offset: Point
    upper_lid: float
    lower_lid: float
    half_width: float
    crease: float
    brow: float
    lash_length: float
    lash_droop: float
    iris_level: float
    sclera_level: float
    nose_height: float
    """Of its bridge, between the eyes."""
    socket_depth: float


@lru_cache(maxsize=256)
def anatomy_of(seed: int) -> Anatomy:
    rng = np.random.default_rng([seed, 10])
    # Wide corneas tend to be flat ones, so the two sizes share a part.
    size, curve = np.clip(rng.standard_normal(2), -2.4, 2.4)
    return Anatomy(
        seed=seed,
        eye_separation=rng.uniform(56, 67),
        iris_radius=float(np.clip(IRIS_DIAMETER_MM + 0.42 * size, *IRIS_DIAMETERS_MM)) / 2,
        cornea_radius=float(CORNEA_RADIUS_MM + 0.1 * size + 0.22 * curve),
        pupil_offset=(rng.uniform(0, 0.3), rng.uniform(-0.2, 0.1)),
        apex_offset=(rng.uniform(0.1, 0.5), rng.uniform(-0.2, 0.2)),
        upper_lid=rng.uniform(4.0, 5.8),
        lower_lid=rng.uniform(5.0, 6.3),
        half_width=rng.uniform(12.5, 14.5),
        crease=rng.uniform(1.5, 3.5),
        brow=rng.uniform(15, 18.5),
        lash_length=rng.uniform(2.0, 3.2),
        lash_droop=rng.uniform(0, 0.35),
        iris_level=SKIN * rng.uniform(0.5, 0.7),
        sclera_level=SKIN * rng.uniform(0.88, 1.05),
        nose_height=rng.uniform(7, 15),
        socket_depth=rng.uniform(6, 9),
    )
