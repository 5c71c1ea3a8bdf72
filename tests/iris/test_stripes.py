"""A pattern that the camera puts into every image must not make strangers match."""

from itertools import combinations

import numpy as np
import pytest

from iriscap import compare, encode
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


def test_a_clean_image_is_left_alone(analysis):
    assert without_stripes(analysis.eye.image, round(analysis.eye.iris.radius)) is analysis.eye.image
