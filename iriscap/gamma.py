"""The curve by which a camera turns light into grey levels.

Light is counted here as a linear camera would show it, from 0 to 255. Only light can be added, subtracted
or divided, so whatever does that to frames undoes the curve first.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

STEPS = 16
"""The tables for kernels count light in this many steps a level, since a curve is steep near black."""
FULL_SCALE = 65_535
"""Of both axes of a curve's points, as in libcamera's tuning files."""


class ToneCurve:
    """Straight lines between points, each of which is an amount of light and the grey that it gives."""

    def __init__(self, lights: Sequence[int], greys: Sequence[int]) -> None:
        self.points = tuple(zip(lights, greys, strict=True))
        self._lights, self._greys = np.array([lights, greys]) * (255 / FULL_SCALE)
        self.light_table = np.rint(self.to_light(range(256)) * STEPS).astype(np.uint16)
        """For each grey level, its light in steps."""
        self.grey_table = np.rint(self.to_grey(np.arange(255 * STEPS + 1) / STEPS)).astype(np.uint8)
        """For each step of light, its grey level."""

    def to_light(self, grey: ArrayLike) -> Any:
        """The light behind a grey level, or behind each of an array's."""
        return np.interp(np.asarray(grey), self._greys, self._lights)

    def to_grey(self, light: ArrayLike) -> Any:
        """The grey level that some light gives. Past white, it stays white."""
        return np.interp(np.asarray(light), self._lights, self._greys)

    def mean_light(self, image: NDArray[np.uint8]) -> float:
        """The mean light of a picture, which is not the light of its mean grey."""
        return float(self.light_table.take(image).mean()) / STEPS

    def slope(self, grey: float) -> float:
        """The grey levels that one level of light adds, near a grey level."""
        low, high = max(grey - 1, 0), min(grey + 1, 255)
        return float((high - low) / (self.to_light(high) - self.to_light(low)))


TONE_CURVES = {
    "linear": ToneCurve((0, FULL_SCALE), (0, FULL_SCALE)),
    # The gamma_curve of imx477_noir.json in Raspberry Pi's libcamera.
    "libcamera": ToneCurve(
        [*range(0, 16_384, 1024), *range(16_384, 32_768, 2048), *range(32_768, 65_535, 4096), FULL_SCALE],
        [
            *(0, 5040, 9338, 12356, 15312, 18051, 20790, 23193, 25744, 27942, 30035, 32005, 33975, 35815),
            *(37600, 39168, 40642, 43379, 45749, 47753, 49621, 51253, 52698, 53796, 54876, 57012, 58656),
            *(59954, 61183, 62355, 63419, 64476, FULL_SCALE),
        ],
    ),
}
