"""Eyes that are out of focus, small or turned aside must still match their own sharp picture."""

import cv2
import numpy as np
import pytest

from iriscap import Circle, compare, distances, encode
from iriscap.iris import analyse
from iriscap.iris.deblur import blur_diameter, deblurred
from iriscap.iris.fixed import Disc
from iriscap.iris.sampling import Pyramid
from iriscap.sim import Person


def out_of_focus(image, diameter):
    disc = np.clip(diameter / 2 + 0.5 - np.hypot(*np.mgrid[-20:21, -20:21]), 0, 1)
    blurred = cv2.filter2D(image.astype(float), -1, disc / disc.sum())
    return np.rint(blurred + np.random.default_rng(0).normal(0, 1, image.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("diameter", [11, 18, 27])
def test_the_blur_circle_is_measured(image, analysis, diameter):
    blurred = out_of_focus(image, diameter)
    assert blur_diameter(Pyramid(blurred), Disc.of(analysis.eye.iris)) == pytest.approx(diameter, rel=0.06)


def test_neither_a_sharp_picture_nor_a_blank_one_has_a_blur_circle(image, analysis):
    assert (
        blur_diameter(Pyramid(image), Disc.of(analysis.eye.iris)) == blur_diameter(Pyramid(image), None) == 0
    )
    assert blur_diameter(Pyramid(np.full((9, 400), 70, np.uint8)), None) == 0


def test_deblurring_keeps_the_brightness_and_comes_closer_to_the_sharp_picture(image):
    blurred = out_of_focus(image, 18)
    sharpened = deblurred(blurred, 18)
    assert sharpened.mean() == pytest.approx(image.mean(), abs=0.5)
    assert cv2.absdiff(sharpened, image).mean() < cv2.absdiff(blurred, image).mean()


def test_a_blur_of_a_millimetre_matches_only_its_own_eye_and_is_stored_as_it_came(image, analysis):
    blurred = out_of_focus(image, analysis.eye.iris.radius / 6)
    probe = analyse(blurred)
    assert compare(probe.template, encode(Person(3).eye_image(shot=1)))
    assert not compare(probe.template, encode(out_of_focus(Person(4).eye_image(), 18)))
    (left, top), (height, width) = probe.eye.origin, probe.eye.image.shape
    assert np.array_equal(probe.eye.image, blurred[top : top + height, left : left + width])


@pytest.mark.parametrize(
    ("across", "down"), [(0.24, 0.24), (0.77, 1)], ids=["50 px across", "40 degrees aside"]
)
def test_a_small_or_foreshortened_iris_matches(image, across, down):
    probe = analyse(cv2.resize(image, None, fx=across, fy=down, interpolation=cv2.INTER_AREA))
    width, height = np.ptp(probe.boundaries.limbus.points(64), axis=0)
    assert width / height == pytest.approx(across / down, abs=0.06)
    assert compare(probe.template, encode(Person(3).eye_image(shot=1)))


@pytest.mark.parametrize("seed", range(3, 7))
def test_an_eye_that_looks_aside_is_unwrapped_by_its_own_angles(seed):
    ahead = Person(seed).eye_image()
    aside = cv2.resize(ahead, None, fx=0.77, fy=1, interpolation=cv2.INTER_AREA)
    assert compare(encode(ahead), encode(aside)).distance < 0.2


def test_strangers_come_no_closer_when_both_pictures_are_smeared():
    def usual_closest(smear):
        grains = np.random.default_rng(0).normal(size=(30, 260, 260))
        blurred = [cv2.blur(cv2.GaussianBlur(grain, (0, 0), 1.5), (smear, 1)) for grain in grains]
        images = [np.rint(110 + 6 * each / each.std()).astype(np.uint8) for each in blurred]
        circles = {"pupil": Circle(130, 130, 40), "iris": Circle(130, 130, 100)}
        templates = [encode(image, mask=np.ones(image.shape, bool), **circles) for image in images]
        return np.quantile(distances(templates, templates)[np.triu_indices(len(images), 1)], 0.05)

    assert usual_closest(smear=21) > usual_closest(smear=1) - 0.003
