"""Drawn ears, and a public-domain face."""

import cv2
import numpy as np
from skimage import data


def ear(seed, shot=0, centre=(130, 105), tilt=0, scale=1.0, colour=False):
    """A side view: nested rims, with folds of the seed's own."""
    own, noise = np.random.default_rng(seed), np.random.default_rng([seed, shot, 1])
    image = np.full((204, 272), 110, np.uint8)
    cv2.ellipse(image, ((130, 105), (72, 132), 0), 190, -1)
    for size, grey in ((1.0, 50), (0.8, 110), (0.58, 130)):
        cv2.ellipse(image, (130, 105), (round(36 * size), round(66 * size)), 0, -150, 110, grey, 2)
    for _ in range(22):
        at = (int(130 + own.uniform(-20, 20)), int(105 + own.uniform(-45, 45)))
        axes = tuple(own.integers(4, 14, 2).tolist())
        cv2.ellipse(image, at, axes, own.uniform(0, 360), 0, 150, int(own.integers(60, 250)), 3)
    skin = cv2.GaussianBlur(own.normal(0, 20, image.shape), (0, 0), 3)
    image = (image + skin).clip(0, 255).astype(np.uint8)
    move = cv2.getRotationMatrix2D((130, 105), -tilt + 3 * shot, scale)
    move[:, 2] += np.subtract(centre, (130 + shot, 105))
    image = cv2.GaussianBlur(cv2.warpAffine(image, move, (272, 204), borderValue=110), (0, 0), 1.2)
    image = (image + noise.normal(0, 1, image.shape)).clip(0, 255)
    return (image[..., None] * (1, 0.75, 0.6) if colour else image).astype(np.uint8)


def astronaut(roll=0, scale=1.0):
    move = cv2.getRotationMatrix2D((225, 120), roll, scale)
    return cv2.warpAffine(data.astronaut(), move, (450, 300), borderMode=cv2.BORDER_REPLICATE)
