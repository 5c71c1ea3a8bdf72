"""Iterative closest points, from point to plane, with each voxel's closest point worked out beforehand.

The voxels are those of Yan and Bowyer. Lengths are in millimetres.
"""

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import helper, kernel

Oriented = NDArray[np.float32]
"""A row for each point: x, y, z and its outward normal."""
Voxels = NDArray[np.uint16]
Pose = NDArray[np.float64]
"""Four rows of four: a linear map and a shift."""

VOXEL_MM = 1.5
VOXELS = (44, 64, 36)
"""A box that is centred on the origin."""

_UNKNOWNS = 12
"""A turn, a shift, and six ways to stretch."""
_DAMPING = 1e-3
_LONGEST_STEP = 0.25
"""Of a turn in radians, or a strain. Further, the step is no longer linear, and could flatten the ear."""


def closest_points(surface: Oriented) -> Voxels:
    """For each voxel, the index of a point in the nearest voxel that holds any."""
    from scipy.ndimage import distance_transform_edt

    places = surface[:, :3] / VOXEL_MM + np.array(VOXELS) / 2
    cells = places.astype(np.intp).clip(0, np.array(VOXELS) - 1)
    central_last = np.argsort(-np.linalg.norm(places - cells - 0.5, axis=1))
    owners = np.full(VOXELS, -1)
    owners[tuple(cells[central_last].T)] = central_last
    nearest = distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    return np.asarray(owners[tuple(nearest)], np.uint16)


@helper
def _moved(pose: NDArray[np.floating], row: Oriented, start: int, shift: float) -> tuple[float, float, float]:
    x, y, z = row[start], row[start + 1], row[start + 2]
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + shift * pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + shift * pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + shift * pose[2, 3],
    )


@helper
def _closest(voxels: Voxels, x: float, y: float, z: float) -> int:
    i = min(max(int(x / VOXEL_MM + VOXELS[0] / 2), 0), VOXELS[0] - 1)
    j = min(max(int(y / VOXEL_MM + VOXELS[1] / 2), 0), VOXELS[1] - 1)
    k = min(max(int(z / VOXEL_MM + VOXELS[2] / 2), 0), VOXELS[2] - 1)
    return int(voxels[i, j, k])


@kernel
def gaps(moving: Oriented, surface: Oriented, voxels: Voxels, pose: Pose) -> NDArray[np.float32]:
    """For each point and its closest: the gap along the normal, that across it, the normals' cosine, and
    the index of the closest, a row of each.
    """
    of_normals = np.linalg.inv(pose).T
    found = np.empty((4, len(moving)), np.float32)
    for index in range(len(moving)):
        x, y, z = _moved(pose, moving[index], 0, 1.0)
        u, v, w = _moved(of_normals, moving[index], 3, 0.0)
        found[3, index] = k = _closest(voxels, x, y, z)
        to = surface[k]
        dx, dy, dz = x - to[0], y - to[1], z - to[2]
        along = dx * to[3] + dy * to[4] + dz * to[5]
        found[0, index] = along
        found[1, index] = np.sqrt(max(dx * dx + dy * dy + dz * dz - along * along, 0.0))
        found[2, index] = (u * to[3] + v * to[4] + w * to[5]) / np.sqrt(u * u + v * v + w * w)
    return found


@kernel
def align(
    moving: Oriented,
    surface: Oriented,
    voxels: Voxels,
    start: Pose,
    reaches: NDArray[np.float64],
    stiffness: float,
) -> Pose:
    """One step for each reach, beyond which a gap counts for little.

    `stiffness` is the cost of a strain, in square millimetres of mean gap. A large one makes the pose rigid.
    """
    pose = start.copy()
    if len(moving) < _UNKNOWNS:
        return pose
    slopes, misses = np.empty((len(moving), _UNKNOWNS)), np.empty(len(moving))
    for reach in reaches:
        of_normals, total = np.linalg.inv(pose).T, 1e-9
        for index in range(len(moving)):
            x, y, z = _moved(pose, moving[index], 0, 1.0)
            u, v, w = _moved(of_normals, moving[index], 3, 0.0)
            to = surface[_closest(voxels, x, y, z)]
            a, b, c = to[3], to[4], to[5]
            dx, dy, dz = to[0] - x, to[1] - y, to[2] - z
            root = max(u * a + v * b + w * c, 0.0) / (1 + (dx * dx + dy * dy + dz * dz) / reach**2)
            total += root * root
            misses[index] = root * (dx * a + dy * b + dz * c)
            a, b, c, row = root * a, root * b, root * c, slopes[index]
            row[0], row[1], row[2] = y * c - z * b, z * a - x * c, x * b - y * a
            row[3], row[4], row[5] = a, b, c
            row[6], row[7], row[8] = x * a, y * b, z * c
            row[9], row[10], row[11] = y * c + z * b, z * a + x * c, x * b + y * a
        pose = _stepped(pose, slopes.T @ slopes / total, slopes.T @ misses / total, stiffness)
    return pose


@helper
def _stepped(pose: Pose, normal: NDArray[np.float64], right: NDArray[np.float64], stiffness: float) -> Pose:
    for unknown in range(_UNKNOWNS):
        normal[unknown, unknown] += _DAMPING + stiffness * (unknown >= 6)
    for unknown, (i, j) in enumerate(((0, 0), (1, 1), (2, 2), (1, 2), (2, 0), (0, 1))):
        strain = (pose[i, 0] * pose[j, 0] + pose[i, 1] * pose[j, 1] + pose[i, 2] * pose[j, 2] - (i == j)) / 2
        right[6 + unknown] -= stiffness * strain
    changes = np.linalg.solve(normal, right)
    changes /= max(1.0, np.abs(changes[:3]).max() / _LONGEST_STEP, np.abs(changes[6:]).max() / _LONGEST_STEP)
    rx, ry, rz, tx, ty, tz, xx, yy, zz, yz, zx, xy = changes
    rows = (1 + xx, xy - rz, zx + ry, tx), (xy + rz, 1 + yy, yz - rx, ty), (zx - ry, yz + rx, 1 + zz, tz)
    moved: Pose = np.array((*rows, (0.0, 0.0, 0.0, 1.0))) @ pose
    return moved
