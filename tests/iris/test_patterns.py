"""What is not the iris's own is taken out or refused, and what is harmless passes."""

from itertools import combinations

import numpy as np
import pytest

from iriscap import Reason, Register, Retry, compare, encode
from iriscap.iris.patterns import without_stripes
from iriscap.sim import Person
from tools.measure_patterns import PATTERNS, spoilt

Y, X = np.mgrid[:480, :640]


def noise(seed):
    return np.random.default_rng(seed).normal(size=X.shape)


def shots(pattern_of):
    marked = (Person(3).eye_image(shot=shot) + pattern_of(shot) for shot in range(3))
    return [image.clip(0, 255).round().astype(np.uint8) for image in marked]


@pytest.mark.parametrize("level", [10, 15])
def test_a_camera_with_fixed_speckle_enrols_nobody(tmp_path, level):
    with Register.open(tmp_path) as register:
        with pytest.raises(Retry, match="speckle") as refusal:
            register.enrol("visitor-1", shots(lambda _: level * noise(0)))
        assert refusal.value.reason is Reason.INTERFERENCE
        assert not register.people()


@pytest.mark.parametrize(
    "images",
    [
        lambda: shots(lambda shot: 10 * noise(shot)),
        lambda: shots(lambda _: 6 * (-1) ** (X + Y) + 4 * (X % 2)),
        lambda: shots(lambda shot: 10 * noise(shot))[:1] * 3,
    ],
    ids=["noise that changes", "a colour sensor's grid", "one noisy picture thrice"],
)
def test_what_cannot_make_strangers_match_enrols(tmp_path, images):
    with Register.open(tmp_path) as register:
        register.enrol("visitor-1", images())
        assert register.verify("visitor-1", Person(3).eye_image(shot=4))


def striped(seed, pattern, shot=0):
    return (Person(seed).eye_image(shot=shot) + pattern).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "stripes",
    [12 * np.sin(Y / 2.5), 10 * noise(0)[0][Y], 10 * noise(0)[0][X]],
    ids=["flicker", "rows", "columns"],
)
def test_under_stripes_people_match_themselves_and_nobody_else(stripes):
    templates = [encode(striped(seed, stripes)) for seed in (1, 2, 3)]
    assert not any(compare(*pair) for pair in combinations(templates, 2))
    assert compare(templates[0], encode(striped(1, 0, shot=1)))


def test_a_clean_image_is_left_alone(analysis):
    assert without_stripes(analysis.eye.image, round(analysis.eye.iris.radius)) is analysis.eye.image


@pytest.mark.parametrize(
    "pattern",
    [np.sin((X + Y / 2) * 0.6) / 2, 10 * noise(0), 12 * (-1) ** (X + Y), 8 * (X % 2 * (Y % 2))],
    ids=["faint ripple", "noise", "green pixels", "red pixels"],
)
def test_what_hardly_reaches_the_code_passes(pattern):
    assert compare(encode(striped(3, pattern)), encode(Person(3).eye_image(shot=1)))


@pytest.mark.parametrize(
    ("name", "strength", "reason"),
    [("blocks", 8, Reason.PIXELATED), ("JPEG", 3, Reason.PIXELATED), ("mottled lens", 0.7, Reason.OVERLAID)],
)
def test_the_refusal_names_the_cause(image, analysis, name, strength, reason):
    with pytest.raises(Retry) as refusal:
        encode(spoilt((image, analysis.eye.iris), PATTERNS[name][0], strength))
    assert refusal.value.reason is reason


def test_an_enlarged_picture_is_not_pixelated(image):
    assert compare(encode(image.repeat(3, 0).repeat(3, 1)), encode(Person(3).eye_image(shot=1)))


def test_a_shaded_disc_is_no_iris():
    radius = np.hypot(X - 320, Y - 240)
    with pytest.raises(Retry):
        encode((np.select([radius < 40, radius < 105], [15, 110], 200) * (0.6 + Y / 800)).astype(np.uint8))
