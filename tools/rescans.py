"""What a range scanner would make of an ear on another day, from a mesh of it in millimetres.

The figures are assumptions. They are meant to be worse than a laser scanner's, and about those of a good
depth camera.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_erosion, gaussian_filter
from scipy.spatial.transform import Rotation

from iriscap.formats.scans import Mesh, Points
from iriscap.traits.ear.shape.surface import sampled
from iriscap.traits.ear.shape.views import heights, points_of

_SIDE_MM = 130
_FLESH_WAVE_MM = 60
_BASELINE_DEG = 15
"""Between the scanner's laser and its camera. What either cannot see is not measured."""
_STEEPEST = np.tan(np.radians(72))
_STRAY_SHARE, _STRAY_MM = 0.01, 5.0
_SCALE_ERROR = 0.005


@dataclass(frozen=True)
class Scanner:
    pixel_mm: float = 0.7
    noise_mm: float = 0.3
    """At each pixel, and half as much again in patches. Both grow on slopes."""
    flesh_mm: float = 0.3
    """How far the ear itself has bent since."""
    hair: float = 0.25
    """The greatest share of the ear's length that hair hangs over, from above. Loose strands fall further."""

    def depths(self, mesh: Mesh, pose: Points, turn_deg: float, random: Generator) -> Points:
        """Heights towards the scanner, or NaN. `pose` puts the ear upright before the scanner turns."""
        points = sampled(mesh, 8 / self.pixel_mm**2) @ pose[:3, :3].T + pose[:3, 3]
        for wave, push in random.normal(size=(4, 2, 3)):
            phase = 2 * np.pi * (points @ wave / np.linalg.norm(wave) / _FLESH_WAVE_MM + random.random())
            points = points + self.flesh_mm / np.sqrt(6) * np.sin(phase)[:, None] * push
        points = np.vstack([points, self._hair(points, random)]) * random.normal(1, _SCALE_ERROR)
        way = random.uniform(0, 2 * np.pi)
        points = Rotation.from_rotvec(np.radians(turn_deg) * np.array([np.cos(way), np.sin(way), 0])).apply(
            points
        )
        shape = (round(_SIDE_MM / self.pixel_mm),) * 2
        seen = heights(points, self.pixel_mm, shape).astype(np.float64)
        slope = np.nan_to_num(np.hypot(*np.gradient(seen, self.pixel_mm)))
        seen[self._shadowed(seen) | binary_erosion(slope > _STEEPEST, np.ones((1, 2)))] = np.nan
        patches = gaussian_filter(random.normal(size=shape), 3 / self.pixel_mm)
        noise = random.normal(size=shape) + 0.5 * patches / patches.std()
        seen += self.noise_mm * noise * np.sqrt(np.hypot(1, slope.clip(max=_STEEPEST)))
        return np.asarray(seen + (random.random(shape) < _STRAY_SHARE) * random.normal(0, _STRAY_MM, shape))

    def cloud(self, mesh: Mesh, pose: Points, turn_deg: float, random: Generator) -> Points:
        """In any pose."""
        points = points_of(self.depths(mesh, pose, turn_deg, random).astype(np.float32), self.pixel_mm)
        return np.asarray(Rotation.from_quat(random.normal(size=4)).apply(points) + random.normal(0, 200, 3))

    def _shadowed(self, seen: Points) -> Points:
        ramp = np.arange(seen.shape[1]) * self.pixel_mm / np.tan(np.radians(_BASELINE_DEG))
        return np.asarray(seen + ramp < np.fmax.accumulate(seen + ramp, axis=1))

    def _hair(self, points: Points, random: Generator) -> Points:
        """A ragged fringe over the top of the ear, and strands that hang past it."""
        if not self.hair:
            return np.empty((0, 3))
        top = points[(np.abs(points[:, 0]) < 25) & (np.abs(points[:, 1]) < 35), 2].max()
        fringe, lean = 33 - 66 * self.hair * random.random(), random.normal(0, 0.3)
        ends = np.concatenate([fringe + random.exponential(4, 200), random.uniform(-35, fringe, 5)])
        strands = []
        for end in ends:
            y = np.arange(end, 55, 0.25)
            x = (
                random.uniform(-35, 35)
                + (lean + random.normal(0, 0.1)) * (y - 30)
                + np.sin(y / 7 + random.uniform(0, 7))
            )
            strands.append(
                np.column_stack([x, y, top + random.uniform(0, 4) + random.normal(0, 0.5, len(y))])
            )
        return np.vstack(strands)
