import math
from dataclasses import astuple

import cv2
import numpy as np
import pytest

from iriscap import Reason, Retry
from iriscap.iris import find_eye, locate_near
from iriscap.sim import Person
from iriscap.sim.person import CLOSE_UP


def error(found, x, y, radius):
    return max(math.hypot(found.x - x, found.y - y), abs(found.radius - radius))


def test_circles_of_simulated_eyes_are_within_two_pixels_rms():
    errors = []
    for seed in range(12):
        eye = find_eye(Person(seed).eye_image("left", seed))
        truth = next(
            each for each in Person(seed).close_up("left", seed).truth(CLOSE_UP, 0) if each.side == "left"
        )
        errors.append([error(eye.pupil, *astuple(truth.pupil)), error(eye.iris, *astuple(truth.iris))])
    pupil, iris = np.sqrt(np.mean(np.square(errors), 0))
    assert pupil < 0.5
    assert iris < 2


@pytest.mark.parametrize("pupil", [(200, 150, 19), (200, 150, 63), (207, 146, 36)])
def test_narrow_wide_and_off_centre_pupils(drawn_eye, pupil):
    eye = find_eye(drawn_eye(pupil=pupil))
    assert error(eye.pupil, *pupil) < 0.6
    assert error(eye.iris, 200, 150, 90) < 1


@pytest.mark.parametrize("scale", [0.445, 0.7, 2.3, 7])
def test_any_size_of_iris_in_any_size_of_image(drawn_eye, scale):
    small = cv2.resize(drawn_eye(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    eye = find_eye(cv2.copyMakeBorder(small, 333, 100, 901, 7, cv2.BORDER_CONSTANT, value=170))
    assert error(eye.iris, 901 + 200.5 * scale, 333 + 150.5 * scale, 90 * scale) < 2 * max(scale, 1)


def test_a_ring_light_is_not_taken_for_the_pupil(drawn_eye):
    image = drawn_eye(pupil=(200, 150, 50), greys=(35, 150, 170))
    for angle in np.arange(8) * np.pi / 4:
        cv2.circle(image, (round(200 + 19 * np.cos(angle)), round(158 + 19 * np.sin(angle))), 6, 255, -1)
    assert error(find_eye(image).pupil, 200, 150, 50) < 1


@pytest.mark.parametrize("greys", [(120, 150, 175), (14, 26, 170)], ids=["haze", "dark iris"])
def test_a_pupil_with_little_contrast(drawn_eye, greys):
    assert error(find_eye(drawn_eye(greys=greys)).pupil, 200, 150, 36) < 2


def test_an_iris_as_black_as_its_pupil_is_refused_for_its_lighting():
    image = np.full((300, 400), 170, np.uint8)
    cv2.circle(image, (200, 150), 60, 20, -1)
    with pytest.raises(Retry, match="near infrared") as refusal:
        find_eye(image)
    assert refusal.value.reason is Reason.LOW_CONTRAST


@pytest.mark.parametrize("blur", [0.5, 2, 6, 20])
def test_noise_is_no_eye(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(1).normal(size=(480, 640)), (0, 0), blur)
    with pytest.raises(Retry, match=r"No eye was seen.*limit") as refusal:
        find_eye(cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8))
    assert refusal.value.reason is Reason.NO_EYE


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 2), (27, 27), (29, 31), (57, 2000), (480, 640)])
@pytest.mark.parametrize("grey", [0, 128, 255])
def test_tiny_and_blank_images_are_no_eye(shape, grey):
    with pytest.raises(Retry):
        find_eye(np.full(shape, grey, np.uint8))


def test_a_glint_picks_its_own_eye_of_two(drawn_eye):
    both = np.hstack([drawn_eye(), drawn_eye(pupil=(200, 150, 28))])
    for x, radius in ((200, 36), (600, 28)):
        pupil, iris = locate_near(both, x + 12, 160, (18, 70), (80, 100))
        assert error(pupil, x, 150, radius) < 0.6
        assert error(iris, x, 150, 90) < 1


def test_the_crop_holds_the_eye_and_little_else(image):
    eye = find_eye(image)
    (left, top), (height, width) = eye.origin, eye.image.shape
    assert np.array_equal(eye.image, image[top : top + height, left : left + width])
    assert 3 < width / eye.iris.radius < 3.5
    assert eye.image.base is None


def test_eyeliner_is_not_taken_for_the_limbus(drawn_eye):
    image = drawn_eye(greys=(20, 100, 112))
    cv2.ellipse(image, (200, 150), (124, 112), 0, 0, 360, 25, 12)
    assert error(find_eye(image).iris, 200, 150, 90) < 2


def test_a_ring_within_the_iris_is_not_taken_for_a_limbus_that_lids_half_hide(drawn_eye):
    image = drawn_eye(pupil=(200, 150, 30), lids=(105, 205))
    inner = cv2.circle(np.zeros_like(image), (200, 150), 52, 13, -1)
    assert error(find_eye(cv2.subtract(image, inner)).iris, 200, 150, 90) < 2
