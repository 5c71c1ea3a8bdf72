"""An ear's surface, cut out of a scan and laid in the model's frame, and the file that a register keeps."""

import json
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from iriscap.formats.scans import Mesh, Points
from iriscap.traits.ear.shape import model
from iriscap.traits.ear.shape.icp import Oriented
from iriscap.traits.ear.shape.search import Sighting
from iriscap.traits.ear.shape.surface import moved, nearest, planes, sampled, skin
from iriscap.traits.ear.shape.views import outward

Side = Literal["left", "right"]

SPACING_MM = 1.0
_MARGIN_MM, _DEPTH_MM = 7, 26
_SAMPLES_A_MM2 = 6
_NEIGHBOURS, _MOST_NEIGHBOURS = 12, 36
_QUIET_MM = 0.15
"""A scan that is rougher than this is smoothed over more neighbours."""
_END_OF_HEADER = b"end_header\n"


@dataclass(frozen=True, eq=False)
class Ear:
    surface: Oriented = field(repr=False)
    """In millimetres. A right ear is mirrored."""
    side: Side
    size: float
    """Beside the model's."""
    measured: bool
    """False if the scan gave no scale, so that the ear was given the model's size."""
    fit: float

    def facts(self) -> dict[str, str | float]:
        length_mm = round(2 * model.HALF_AXES_MM[1] * self.size) if self.measured else "not known"
        return {
            "side": self.side,
            "length_mm": length_mm,
            "points": len(self.surface),
            "fit": round(self.fit, 2),
        }

    def to_ply(self) -> bytes:
        """A point cloud with normals, in which a right ear is a right ear again."""
        facts = json.dumps({name: value for name, value in vars(self).items() if name != "surface"})
        properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
        header = (
            f"ply\nformat binary_little_endian 1.0\ncomment {facts}\nelement vertex {len(self.surface)}\n"
        )
        return (
            (header + properties).encode()
            + _END_OF_HEADER
            + _mirrored(self.surface, self.side).astype("<f4").tobytes()
        )

    @classmethod
    def from_ply(cls, content: bytes) -> Self:
        header, _, rows = content.partition(_END_OF_HEADER)
        facts = json.loads(header.splitlines()[2].removeprefix(b"comment "))
        return cls(_mirrored(np.frombuffer(rows, "<f4").reshape(-1, 6), facts["side"]), **facts)


def side_of(sighting: Sighting) -> Side:
    return "left" if np.linalg.det(sighting.pose) > 0 else "right"


def cut_out(mesh: Mesh, sighting: Sighting, measured: bool) -> Ear:
    """The model was stretched to fit. A measured ear keeps its own size and proportions all the same."""
    left, stretches, _ = np.linalg.svd(sighting.pose[:3, :3])
    unstretch = left / stretches @ left.T if measured else np.eye(3)
    local = moved(mesh.vertices, sighting.pose)
    near = (model.outside(local, 2 * _MARGIN_MM) < 1) & (np.abs(local[:, 2]) < 2 * _DEPTH_MM)
    part = Mesh(local, mesh.faces[near[mesh.faces].any(axis=1)])
    points = sampled(part, _SAMPLES_A_MM2) if len(part.faces) else local[near]
    points = points[(model.outside(points, _MARGIN_MM) < 1) & (np.abs(points[:, 2]) < _DEPTH_MM)]
    surface = _surface(points @ unstretch.T)
    return Ear(surface, side_of(sighting), float(np.linalg.norm(unstretch[:, 1])), measured, sighting.fit)


def _surface(points: Points) -> Oriented:
    """Smoothed and evenly spaced, without hair, and without what cannot be seen from outside."""
    if not len(points) or not len(points := skin(points, SPACING_MM)):
        return np.empty((0, 6), np.float32)
    noise_mm = np.median(planes(points[nearest(points, points[::10], _NEIGHBOURS)[1]])[2])
    neighbours = int(np.clip(_NEIGHBOURS * noise_mm / _QUIET_MM, _NEIGHBOURS, _MOST_NEIGHBOURS))
    centres, normals, _ = planes(points[nearest(points, points, neighbours)[1]])
    points = points - ((points - centres) * normals).sum(axis=1, keepdims=True) * normals
    normals *= outward(points, normals, 1.2 * SPACING_MM)[:, None]
    return np.hstack([points, normals])[normals.any(axis=1)].astype(np.float32)


def _mirrored(surface: Oriented, side: Side) -> Oriented:
    return surface * np.array([1 if side == "left" else -1, 1, 1] * 2, np.float32)
