"""What a camera adds to every image must be refused before it makes strangers match."""

import math
from contextlib import suppress
from itertools import combinations

import cv2
import numpy as np
import pytest

from iriscap import Reason, Retry, compare, encode
from iriscap.iris import pipeline
from iriscap.iris.spectrum import HALF, ROW_OF, SIDE, STEP, spectrum
from iriscap.sim import Person

Y, X = np.mgrid[:480, :640]
WHITE_NOISE = np.random.default_rng(0).normal(size=X.shape)


def along(degrees):
    return X * math.cos(math.radians(degrees)) + Y * math.sin(math.radians(degrees))


def wave(length, degrees):
    return np.sin(math.tau * along(degrees) / length)


def spoilt(image, pattern):
    return np.clip(image + pattern, 0, 255).round().astype(np.uint8)


def false_matches(images):
    templates = []
    for image in images:
        with suppress(Retry):
            templates.append(encode(image))
    return sum(bool(compare(*pair)) for pair in combinations(templates, 2))


PATTERNS = {
    "short ripple": wave(6, 45),
    "ripple": wave(9, 30),
    "nearly level ripple": wave(12, 86),
    "long ripple": wave(18, 110),
    "grid": wave(10, 20) + wave(10, 110),
    "many ripples": sum(wave(7 + k, 25 * k + 10) for k in range(6)) / 2,
    "irregular stripes": 2 * np.interp(along(35), np.arange(900), WHITE_NOISE.ravel()[:900]),
}


@pytest.fixture(scope="module")
def strangers():
    """Of one size and in one place, which is the worst case, and softer than the simulator's usual."""
    images = []
    for seed in range(6):
        image = Person(seed).eye_image()
        iris = pipeline.analyse(image).eye.iris
        zoom = 105 / iris.radius
        placing = np.float32([[zoom, 0, 320 - zoom * iris.x], [0, zoom, 240 - zoom * iris.y]])
        placed = cv2.warpAffine(image, placing, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        images.append(cv2.GaussianBlur(placed, (0, 0), 1.5))
    return images


@pytest.mark.parametrize("kind", PATTERNS)
def test_no_strength_of_a_pattern_makes_strangers_match(strangers, kind, monkeypatch):
    series = [[spoilt(image, level * PATTERNS[kind]) for image in strangers] for level in (1, 2, 3, 5, 8)]
    assert sum(map(false_matches, series)) == 0
    monkeypatch.setattr(pipeline, "check_interference", lambda *_: None)
    assert sum(map(false_matches, series)) > 0


@pytest.mark.parametrize(
    ("kind", "level", "words"),
    [
        ("ripple", 8, "from a ripple"),
        ("irregular stripes", 6, "from stripes"),
        ("many ripples", 4, "in the image"),
    ],
)
def test_the_refusal_names_the_cause(image, kind, level, words):
    with pytest.raises(Retry, match=words) as refusal:
        encode(spoilt(image, level * PATTERNS[kind]))
    assert refusal.value.reason is Reason.INTERFERENCE


@pytest.mark.parametrize(
    "pattern",
    [wave(9, 30) / 2, 10 * WHITE_NOISE, 12 * (-1) ** (X + Y), 8 * (X % 2 * (Y % 2))],
    ids=["faint ripple", "noise", "green pixels", "red pixels"],
)
def test_what_hardly_reaches_the_code_passes(image, pattern):
    assert compare(encode(spoilt(image, pattern)), encode(Person(3).eye_image(shot=1)))


def test_a_shaded_disc_is_no_iris():
    radius = np.hypot(X - 320, Y - 240)
    with pytest.raises(Retry, match="interference"):
        encode((np.select([radius < 40, radius < 105], [15, 110], 200) * (0.6 + Y / 800)).astype(np.uint8))


@pytest.mark.parametrize("plane", [np.sign(WHITE_NOISE), np.ones(X.shape), np.sign(wave(8, 0) + 0.1)])
def test_the_spectrum_is_the_fourier_transform_up_to_the_largest_input(plane):
    plane = (STEP * plane[:SIDE, :SIDE]).astype(np.int32)
    true = np.fft.fft2(plane)[:HALF].T
    parts = spectrum(plane)[ROW_OF]
    assert np.abs(parts[:, :HALF] + 1j * parts[:, HALF:] - true).std() < 0.05 * SIDE * STEP
