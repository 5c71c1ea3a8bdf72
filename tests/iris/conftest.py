import cv2
import numpy as np
import pytest

from iriscap.iris import analyse
from iriscap.sim import Person


@pytest.fixture(scope="session")
def image():
    return Person(3).eye_image()


@pytest.fixture(scope="session")
def analysis(image):
    return analyse(image)


@pytest.fixture(scope="session")
def drawn_eye():
    """Draws an eye whose every measurement is known: discs of even grey, with a fine pattern on the iris."""

    def draw(pupil=(200, 150, 36), iris=(200, 150, 90), greys=(20, 100, 180), lids=(0, 300), squash=1.0):
        y, x = np.mgrid[:300, :400]
        pattern = cv2.GaussianBlur(np.random.default_rng(0).normal(size=x.shape), (0, 0), 1.5)
        in_pupil = np.hypot((x - pupil[0]) * squash, (y - pupil[1]) / squash) < pupil[2]
        in_iris = np.hypot(x - iris[0], y - iris[1]) < iris[2]
        covered = (y < lids[0]) | (y > lids[1])
        grey = np.select([covered, in_pupil, in_iris], [215, greys[0], greys[1] + 20 * pattern], greys[2])
        return cv2.GaussianBlur(grey, (0, 0), 0.7).round().astype(np.uint8)

    return draw
