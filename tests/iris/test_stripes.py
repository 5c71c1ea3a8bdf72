"""A pattern that the camera puts into every image must not make strangers match."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest

from iriscap import Retry, compare, encode
from iriscap.iris.stripes import without_stripes
from iriscap.sim import Person

Y, X = np.mgrid[:480, :640]
NOISE = np.random.default_rng(0).normal(0, 10, 640)
STRIPES = {"flicker": 12 * np.sin(Y / 2.5), "row noise": NOISE[Y], "column noise": NOISE[X]}


def striped(seed, pattern, shot=0):
    return np.clip(Person(seed).eye_image(shot=shot) + pattern, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("kind", STRIPES)
def test_under_stripes_people_match_themselves_and_nobody_else(kind):
    templates = [encode(striped(seed, STRIPES[kind])) for seed in (1, 2, 3)]
    assert not any(compare(*pair) for pair in combinations(templates, 2))
    assert compare(templates[0], encode(striped(1, 0, shot=1)))


def test_heavy_slanting_stripes_make_no_strangers_match():
    templates = []
    for seed in (1, 2, 3):
        with suppress(Retry):
            templates.append(encode(striped(seed, 12 * np.sin((X + Y) / 3.5))))
    assert not any(compare(*pair) for pair in combinations(templates, 2))


def test_a_shaded_disc_is_no_iris():
    radius = np.hypot(X - 320, Y - 240)
    with pytest.raises(Retry, match="symmetry"):
        encode((np.select([radius < 40, radius < 105], [15, 110], 200) * (0.6 + Y / 800)).astype(np.uint8))


def test_a_clean_image_is_left_alone(analysis):
    assert without_stripes(analysis.eye.image, round(analysis.eye.iris.radius)) is analysis.eye.image
