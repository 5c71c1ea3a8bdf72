"""A typical left ear. It finds the ear in a scan, and gives the frame in which ears are compared.

The frame's origin is the middle of the ear. In millimetres, x runs backwards, y up and z out of the head.
The picture holds heights of the mean head of ICT-FaceKit (copyright 2020 USC Institute for Creative
Technologies, MIT licence), drawn by tools/fit_ear_shape.py.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from iriscap.formats.scans import Points
from iriscap.traits.photos import Floats

FILE = Path(__file__).with_name("model.png")
SHAPE = (84, 60)
"""Rows and columns, each of a millimetre."""
MM_A_LEVEL, LEVEL_OF_ZERO = 0.2, 160
HALF_AXES_MM = np.array([18.0, 31.0])
"""Of the oval that the ear fills."""


@cache
def height_map() -> Floats:
    with Image.open(FILE) as picture:
        return (np.asarray(picture, np.float32)[::-1] - LEVEL_OF_ZERO) * np.float32(MM_A_LEVEL)


def outside(points: Points | Floats, margin_mm: float = 0) -> NDArray[np.float64]:
    """0 in the middle of the ear, and 1 on its oval, grown by the margin."""
    return np.asarray(np.hypot(*(points[..., :2] / (HALF_AXES_MM + margin_mm)).T).T)
