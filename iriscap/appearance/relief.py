"""An image as slopes, edge directions and curvatures, with its contrast evened out."""

import cv2
import numpy as np

from iriscap.appearance.photos import Floats, blurred


def relief(image: Floats, sigma: float, cell: int) -> Floats:
    """Seven channels for each cell of `cell` pixels square, of about unit length together."""
    smooth = blurred(image, sigma)
    dx, dy, dxx, dyy, dxy = (
        np.asarray(cv2.Sobel(smooth, -1, *order, ksize=1), np.float32)
        for order in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    )
    # A doubled angle stays the same when the light comes from the other side.
    doubled, bend = 1.5 / (np.sqrt(dx * dx + dy * dy) + 1e-6), 2 * sigma
    edges = [doubled * (dx * dx - dy * dy), doubled * 2 * dx * dy]
    curvatures = [bend * (dxx + dyy), bend * (dxx - dyy), bend / 2 * dxy]
    channels = np.array([dx, dy, *edges, *curvatures], np.float32)
    size = (image.shape[1] // cell, image.shape[0] // cell)
    planes = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in channels]
    field = np.asarray(cv2.merge(planes), np.float32)
    field -= 0.6 * blurred(field, 2)  # Broad shapes are much the same in everybody.
    power = np.einsum("yxc,yxc->yx", field, field)
    field /= np.sqrt(blurred(power, 1.2 / cell) + 0.02 * power.mean() + 1e-9)[..., None]
    return field
