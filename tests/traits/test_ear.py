import numpy as np
import pytest
from PIL import Image

from iriscap import ear
from iriscap.errors import BadInput
from iriscap.traits import elastic, methods
from iriscap.traits.ear.force_field import convergence, force
from iriscap.traits.ear.locate import find_ear, locate
from tests.traits import drawn


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("centre", "tilt", "scale"), [((70, 100), 0, 1), ((190, 110), 22, 0.8), ((130, 100), -14, 1.3)]
)
def test_the_ear_is_found_wherever_it_is(centre, tilt, scale, colour):
    place = locate(drawn.ear(1, centre=centre, tilt=tilt, scale=scale, colour=colour))
    assert (place.x, place.y) == pytest.approx(centre, abs=12)
    assert place.length == pytest.approx(132 * scale, rel=0.2)
    assert np.degrees(place.tilt) == pytest.approx(tilt, abs=13)


@pytest.mark.parametrize("method", ["elastic", "pca", "force-field", "gabor", "gabor-svm", "geometry"])
@pytest.mark.parametrize("people", [2, 4])
def test_each_method_tells_drawn_ears_apart(method, people):
    def encode(seed, shot):
        return ear.encode(drawn.ear(seed, shot)[35:175, 100:158], method)

    references = [encode(seed, shot) for seed in range(people) for shot in (0, 2)]
    names = [str(seed) for seed in range(people) for _ in range(2)]
    distances = ear.distances([encode(seed, 1) for seed in range(people)], references, names=names)
    own = np.arange(people)[:, None] == np.arange(2 * people) // 2
    assert distances[own].mean() < distances[~own].mean()
    if method != "geometry":  # It is right only about half of the time, on real ears too.
        assert (distances.argmin(axis=1) // 2).tolist() == list(range(people))


def test_the_default_is_symmetric_and_ignores_the_rest_of_the_gallery():
    side, cropped = drawn.ear(1, 1, tilt=15, scale=0.8), drawn.ear(1)[32:178, 86:174]
    templates = [ear.encode(image) for image in (side, cropped, drawn.ear(2), drawn.ear(3))]
    distances = ear.distances(templates, templates)
    assert distances == pytest.approx(distances.T)
    assert distances[0, 1] < distances[:2, 2:].min() - 0.1
    assert ear.distances(templates[:1], templates[1:2]).item() == pytest.approx(distances[0, 1], abs=1e-5)


def test_grain_neither_parts_an_ear_from_its_owner_nor_joins_it_to_strangers():
    def strip(seed, shot, grain=0):
        image = drawn.ear(seed, shot)[35:175, 100:158]
        noise = np.random.default_rng([seed, shot]).normal(0, grain, image.shape)
        return ear.encode((image / 4 + 100 + noise).clip(0, 255).astype(np.uint8))

    grainy = [strip(seed, 1, grain=14) for seed in range(6)]
    for grain in (0, 14):
        matches = ear.distances(grainy, [strip(seed, 0, grain) for seed in range(6)]) < ear.threshold(0.01)
        assert np.array_equal(matches, np.eye(6))
    blizzard = [strip(seed, 2, grain=60) for seed in range(12)]
    assert np.sum(np.triu(ear.distances(blizzard, blizzard) < ear.threshold(0.01), 1)) <= 1
    noise = [ear.encode(NOISE[:180, 50 * n : 50 * n + 50]) for n in range(5)]
    assert ear.distances(noise[:2], noise[2:] + grainy).min() > ear.threshold(0.01)


def test_many_pairs_at_once_give_what_each_pair_gives(monkeypatch):
    monkeypatch.setattr(elastic, "_BATCH", 2)
    templates = [ear.encode(drawn.ear(seed // 2, seed)) for seed in range(5)]
    each = [[ear.distances([a], [b]).item() for b in templates] for a in templates]
    assert ear.distances(templates, templates) == pytest.approx(np.array(each), abs=1e-5)
    assert ear.distances(templates[:3], templates[1:]) == pytest.approx(np.array(each)[:3, 1:], abs=1e-5)


def test_without_its_extra_learned_is_refused_and_the_best_method_is_elastic(monkeypatch):
    monkeypatch.setattr(methods, "find_spec", lambda _: None)
    assert ear.encode(drawn.ear(1), "best").method == "elastic"
    assert ear.threshold(0.01, method="best") == ear.threshold(0.01)
    for call in (ear.detect, lambda image: ear.encode(image, "learned")):
        with pytest.raises(BadInput, match="`learned` extra"):
            call(drawn.ear(1))


def test_a_file_gives_what_its_array_gives(tmp_path):
    image = drawn.ear(1, colour=True)
    Image.fromarray(image).convert("RGBA").save(tmp_path / "ear.png")
    assert np.array_equal(find_ear(tmp_path / "ear.png"), find_ear(image))


def test_the_force_follows_the_inverse_square_law_and_converges_on_a_bright_point():
    image = np.zeros((21, 15), np.float32)
    image[10, 7] = 8
    assert force(image)[[10, 14], [5, 7]] == pytest.approx([2, -0.5j], abs=1e-5)
    assert convergence(image)[10, 7] == convergence(image).max()


NOISE = np.random.default_rng(0).integers(0, 255, (204, 272), np.uint8)


@pytest.mark.parametrize(
    ("image", "message"),
    [(NOISE * 0, "blank"), (NOISE[:9, :9], "too small"), (NOISE / 2, "uint8"), (NOISE, "no ear was found")],
)
def test_an_image_without_an_ear_is_refused(image, message):
    with pytest.raises(BadInput, match=message):
        ear.encode(image)


def test_methods_are_not_mixed_and_a_missing_extra_is_named(monkeypatch):
    with pytest.raises(BadInput, match="cannot be compared"):
        ear.distances([ear.encode(drawn.ear(1))], [ear.encode(drawn.ear(1), "gabor")])
    monkeypatch.setattr(methods, "find_spec", lambda _: None)
    with pytest.raises(BadInput, match="`traits` extra"):
        ear.encode(drawn.ear(1), "pca")
