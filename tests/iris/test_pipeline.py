import contextlib
from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap import BadInput, Circle, Eye, Retry, compare, encode
from iriscap.iris import analyse, draw, outline
from iriscap.iris.circles import fit_limbus
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.sampling import Pyramid
from iriscap.sim import Person


def test_shots_of_one_eye_match_and_other_eyes_do_not():
    eyes = [(seed, side) for seed in (1, 2, 3) for side in ("left", "right")]
    templates = {
        (eye, shot): encode(Person(eye[0]).eye_image(eye[1], shot)) for eye in eyes for shot in (0, 1)
    }
    for (first, _), a in templates.items():
        for (second, _), b in templates.items():
            assert compare(a, b).matched == (first == second)


def test_a_file_and_an_array_give_the_same_bits(image, tmp_path):
    cv2.imwrite(str(tmp_path / "eye.png"), image)
    assert encode(tmp_path / "eye.png") == encode(image)


def test_the_eye_and_its_stored_crop_give_nearly_the_same_code(analysis):
    assert compare(encode(analysis.eye), analysis.template).distance < 0.08
    assert compare(encode(analysis.eye.image), analysis.template).distance < 0.08


@pytest.mark.parametrize("degrees", [-15, -6, 9, 15])
def test_head_roll_is_allowed_for_and_reported(image, analysis, degrees):
    turn = cv2.getRotationMatrix2D((analysis.eye.iris.x, analysis.eye.iris.y), -degrees, 1)
    match = compare(analysis.template, encode(cv2.warpAffine(image, turn, (640, 480), borderMode=1)))
    assert match.matched
    assert match.rotation_deg == pytest.approx(degrees, abs=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image // 3,
        lambda image: image // 3 + 110,
        lambda image: (255 * (image / 255) ** 2).astype(np.uint8),
        lambda image: cv2.GaussianBlur(image, (0, 0), 2),
        lambda image: cv2.resize(image, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
    ],
    ids=["dim", "hazy", "gamma", "blurred", "small", "large"],
)
def test_another_camera_gives_the_same_decision(image, analysis, change):
    assert compare(analysis.template, encode(change(image))).matched


@pytest.mark.parametrize("side", range(4))
def test_an_iris_cut_by_the_edge_of_the_image_still_matches(image, analysis, side):
    iris = analysis.eye.iris
    x, y, reach = round(iris.x), round(iris.y), round(0.75 * iris.radius)
    cut = (image[:, x - reach :], image[:, : x + reach], image[y - reach :], image[: y + reach])[side]
    assert compare(analysis.template, encode(cut)).matched


def test_any_cut_of_an_eye_is_encoded_or_refused(image):
    rng = np.random.default_rng(0)
    encoded = 0
    for _ in range(150):
        (top, bottom), (left, right) = np.sort(rng.integers(0, 480, 2)), np.sort(rng.integers(0, 640, 2))
        with contextlib.suppress(Retry):
            encoded += encode(image[top : bottom + 1, left : right + 1]).bits > 0
    assert encoded > 10


def test_lids_are_found_and_masked(drawn_eye):
    analysis = analyse(drawn_eye(lids=(100, 215)))
    (left, top), lids = analysis.eye.origin, analysis.boundaries.lids
    middle = np.array([(200 - left) * PIXEL])
    assert lids.upper.y_at(middle)[0] / PIXEL + top == pytest.approx(100, abs=5)
    assert lids.lower.y_at(middle)[0] / PIXEL + top == pytest.approx(215, abs=5)
    outermost = analysis.texture.usable[:, -8]
    assert not outermost[[0, 256]].any()
    assert outermost[[128, 384]].all()


@pytest.mark.parametrize("grey", [10, 255], ids=["lash", "glint"])
def test_lashes_and_glints_are_masked(drawn_eye, grey):
    image = drawn_eye()
    assert analyse(image).texture.usable[128, 20:28].all()
    cv2.line(image, (263, 135), (263, 165), grey, 3)
    assert not analyse(image).texture.usable[128, 22:26].any()


def test_an_oval_pupil_is_followed(drawn_eye):
    x, y = analyse(drawn_eye(squash=1.06)).boundaries.pupil.points(64).T / PIXEL
    assert (np.ptp(x), np.ptp(y)) == pytest.approx((72 / 1.06, 72 * 1.06), abs=1)


def test_an_iris_without_a_pattern_is_refused():
    image = np.full((300, 400), 180, np.uint8)
    cv2.circle(image, (200, 150), 90, 100, -1)
    cv2.circle(image, (200, 150), 36, 20, -1)
    with pytest.raises(Retry, match="contrast"):
        encode(image)


@pytest.mark.parametrize(
    "circle", [Circle(np.nan, 0, 30), Circle(1e12, 0, 30), Circle(320, 240, 0), Circle(320, 240, np.inf)]
)
@pytest.mark.parametrize("which", ["pupil", "iris"])
def test_a_hand_made_eye_with_impossible_circles_is_bad_input(analysis, which, circle):
    with pytest.raises(BadInput, match="pupil"):
        encode(replace(analysis.eye, **{which: circle}))


def test_a_hand_made_eye_is_encoded(image, analysis):
    eye = Eye(image.astype(np.uint8, order="F"), (0, 0), analysis.eye.pupil, analysis.eye.iris)
    assert compare(encode(eye), analysis.template).distance < 0.08


def test_the_picture_shows_the_outlined_eye_and_the_stages_under_it(analysis):
    eye, stages = outline(analysis), draw(analysis)
    assert eye.shape[1:] == stages.shape[1:] == (512, 3)
    assert np.array_equal(stages[24 : 24 + len(eye)], eye)
    assert (eye[..., 1] != eye[..., 2]).sum() > 1000


def test_half_a_limbus_counts_for_nearly_as_much_as_a_whole_one(image, analysis):
    pupil, iris = Disc.of(analysis.eye.pupil), Disc.of(analysis.eye.iris)
    cut = image[:, : round(analysis.eye.iris.x + 0.55 * analysis.eye.iris.radius)].copy()
    whole, half = (fit_limbus(Pyramid(each), pupil, pupil.radius, 2 * iris.radius) for each in (image, cut))
    assert half.score > 0.75 * whole.score
