"""Made-up ears in three dimensions: the model's heights, bent and dented in each person's own way."""

import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter, map_coordinates

from iriscap.traits.ear.shape import model
from iriscap.traits.ear.shape.views import points_of


def heights(seed):
    random = np.random.default_rng(seed)

    def waves(width_mm):
        noise = gaussian_filter(random.normal(size=model.SHAPE), width_mm)
        return noise / noise.std()

    places = np.indices(model.SHAPE) + 1.5 * np.array([waves(8), waves(8)])
    return map_coordinates(model.height_map(), places, order=1, mode="nearest") + waves(3)


def ear(seed, side="left"):
    """In millimetres."""
    index = np.arange(np.prod(model.SHAPE)).reshape(model.SHAPE)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.concatenate([np.dstack(corners).reshape(-1, 3) for corners in ((a, b, c), (b, d, c))])
    return trimesh.Trimesh(points_of(heights(seed), 1) * (1 if side == "left" else -1, 1, 1), faces)


def head(left, right):
    """A ball with a nose and these two people's ears."""
    ball = trimesh.creation.icosphere(4, 75)
    ball.update_faces(np.abs(ball.triangles_center[:, 2]) < 58)
    nose = trimesh.creation.cone(
        14, 30, transform=trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))
    )
    turned = trimesh.transformations.rotation_matrix(np.pi, (0, 1, 0))
    ears = (
        ear(left).apply_translation((0, 0, 75)),
        ear(right, "right").apply_translation((0, 0, 75)).apply_transform(turned),
    )
    return trimesh.util.concatenate([ball, nose.apply_translation((0, -70, 0)), *ears])
