"""Redraw the model that finds ears in scans: `python -m tools.fit_ear_shape generic_neutral_mesh.obj`.

The mesh is the mean head of ICT-FaceKit (USC Institute for Creative Technologies, MIT licence). The model is
a smoothed picture of the heights of its left ear.
"""

import sys

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from iriscap.traits.ear.shape import model
from iriscap.traits.ear.shape.views import heights, smoothed

CENTRE_MM = (79.5, 8, 2.3)
VIEW = Rotation.from_euler("yx", (12, -10), degrees=True) * Rotation.from_euler("yz", (-90, 20), degrees=True)
"""From the head's axes to the model's: seen from the left, with the ear upright and its rim about level."""


def main(path: str) -> None:
    head = trimesh.load_mesh(path)
    head.vertices = VIEW.apply(10 * head.vertices - CENTRE_MM)
    head.update_faces(np.linalg.norm(head.triangles_center, axis=1) < 70)
    points = trimesh.sample.sample_surface(head, 10**6, seed=0)[0]
    levels = smoothed(heights(points, 1, model.SHAPE), 0.7) / model.MM_A_LEVEL + model.LEVEL_OF_ZERO
    Image.fromarray(np.nan_to_num(levels[::-1]).clip(0, 255).round().astype(np.uint8)).save(model.FILE)


if __name__ == "__main__":
    main(sys.argv[1])
