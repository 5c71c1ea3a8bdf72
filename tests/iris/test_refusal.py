"""What is no iris gives no template, and the refusal names the cause."""

import contextlib

import cv2
import numpy as np
import pytest

from iriscap import Reason, Retry, compare, encode
from iriscap.iris import find_eye
from iriscap.sim import Person


def reason_for(image):
    with pytest.raises(Retry, match="limit") as refusal:
        encode(image)
    return refusal.value.reason


def photographed(levels, seed=0, blur=1.0):
    noise = np.random.default_rng(seed).normal(0, 2, levels.shape)
    return (cv2.GaussianBlur(levels.astype(float), (0, 0), blur) + noise).clip(0, 255).astype(np.uint8)


def within(image, circle):
    y, x = np.indices(image.shape)
    return np.hypot(x - circle.x, y - circle.y) < circle.radius


@pytest.mark.parametrize("seed", range(4))
def test_a_dark_iris_is_never_taken_for_the_pupil(seed):
    image = Person(seed).eye_image()
    eye = find_eye(image)
    for light in (0.5, 0.3, 0.2, 0.1, 0.05):
        dark = np.where(within(image, eye.iris), image * light, image).astype(np.uint8)
        try:
            assert find_eye(dark).iris.radius == pytest.approx(eye.iris.radius, rel=0.1)
        except Retry as refusal:
            assert refusal.reason is Reason.LOW_CONTRAST


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("iris", "pupil"), [(0, 0), (35, 34), (70, 66)], ids=["black", "brown", "clear"])
def test_an_iris_whose_pupil_does_not_show_asks_for_infrared(seed, iris, pupil):
    image = Person(seed).eye_image()
    eye = find_eye(image)
    levels = np.select([within(image, eye.pupil), within(image, eye.iris)], [pupil, iris], image.astype(int))
    assert reason_for(photographed(levels, seed, blur=2)) is Reason.LOW_CONTRAST


@pytest.mark.parametrize("radius", [14, 17, 20])
@pytest.mark.parametrize("dark", [False, True], ids=["infrared", "dark iris"])
def test_a_small_iris_is_asked_to_come_closer(image, analysis, radius, dark):
    iris = analysis.eye.iris
    shown = np.where(dark & within(image, iris), np.uint8(25), image)
    scale = radius / iris.radius
    small = cv2.resize(shown, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert reason_for(cv2.copyMakeBorder(small, *[100] * 4, cv2.BORDER_REPLICATE)) is Reason.CLOSER


def test_an_eye_too_blurred_to_restore_is_out_of_focus(image):
    assert reason_for(photographed(image, blur=12)) is Reason.OUT_OF_FOCUS


def letters(rng):
    paper, ink = rng.permutation([rng.integers(160, 250), rng.integers(0, 70)]).tolist()
    page, size = np.full((480, 640), paper, np.uint8), int(rng.integers(50, 240))
    for y in range(size, 560, size):
        line = "".join(rng.choice(list("abdegopqBDGOQR0689@.,i "), 30))
        cv2.putText(page, line, (-10, y), 0, size / 35, ink, size // int(rng.integers(5, 14)), cv2.LINE_AA)
    return page


def clouds(rng, octaves):
    return sum(
        cv2.resize(rng.normal(size=(3 << n, 4 << n)), (640, 480), interpolation=cv2.INTER_CUBIC) * 0.7**n
        for n in octaves
    )


def hair(rng):
    page, way = np.full((480, 640), 60, np.uint8), 1.5 * clouds(rng, [0])
    strands = [rng.uniform((0, 0), (640, 480), (800, 2))]
    for _ in range(25):
        x, y = strands[-1].clip(0, (639, 479)).astype(int).T
        strands.append(strands[-1] + 6 * np.stack([np.cos(way[y, x]), np.sin(way[y, x])], 1))
    for strand in np.stack(strands, 1).astype(np.int32):
        cv2.polylines(page, [strand], False, int(rng.integers(10, 170)), 2)
    return page * np.exp(clouds(rng, [2]))


def mottle(rng):
    return 128 + 100 * np.tanh(2 * clouds(rng, range(1, 7)))


@pytest.mark.parametrize("draw", [letters, hair, mottle])
def test_dark_spots_that_are_not_eyes_give_no_template(draw):
    encoded = []
    for seed in range(25):
        with contextlib.suppress(Retry):
            encode(photographed(draw(np.random.default_rng(seed)), seed))
            encoded.append(seed)
    assert not encoded


@pytest.mark.parametrize(
    "change",
    [lambda image: cv2.subtract(image, int(np.percentile(image, 1))), lambda image: image[:, 275:]],
    ids=["pupil at the sensor's black", "cut beside the pupil"],
)
def test_an_unusual_picture_of_a_real_iris_is_not_refused(image, analysis, change):
    assert compare(encode(change(image)), analysis.template).matched
