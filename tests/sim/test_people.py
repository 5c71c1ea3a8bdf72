from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest

import iriscap
from iriscap.sim import Person, Photo, Print, Scene
from iriscap.sim.person import CLOSE_UP

PARK = iriscap.Rig.preset("park2008")


def test_a_seed_fixes_the_picture_and_a_shot_varies_it():
    image = Person(3).eye_image("right", 2)
    assert (image.shape, image.dtype) == ((480, 640), np.uint8)
    assert np.array_equal(image, Person(3).eye_image("right", 2))
    pupils = [Person(3).close_up("right", shot).truth(CLOSE_UP)[0].pupil.radius for shot in range(6)]
    assert max(pupils) > 1.2 * min(pupils)


def test_shots_of_one_eye_match_and_no_others_do():
    shots = [(seed, side, shot) for seed in range(4) for side in ("left", "right") for shot in range(2)]
    templates = {key: iriscap.encode(Person(key[0]).eye_image(*key[1:])) for key in shots}
    for a, b in combinations(shots, 2):
        assert iriscap.compare(templates[a], templates[b]).matched == (a[:2] == b[:2])


def test_captures_differ_and_irises_have_contrast_as_real_ones_do():
    """In CASIA and MMU, two captures are 0.13 to 0.29 apart, and the outer contrast is 330 to 720."""
    shots = [[iriscap.encode(Person(seed).eye_image(shot=shot)) for shot in range(2)] for seed in range(6)]
    assert 0.17 < np.median([iriscap.compare(*pair).distance for pair in shots]) < 0.23
    assert 400 < np.median([pair[0].measures.contrast for pair in shots]) < 700


def test_two_bursts_of_one_visit_differ_too():
    rig, scene = iriscap.Rig.preset("gs16"), Scene(Person(1), offset_mm=(31, 0))
    first, second = (iriscap.encode(iriscap.find_eyes(scene.burst(rig, at_s), rig)[0]) for at_s in (0, 0.4))
    assert 0.13 < iriscap.compare(first, second).distance < 0.27


def test_opencvs_own_detector_sees_an_eye():
    haar = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_eye.xml"))
    for seed in range(5):
        scene = Scene(Person(seed), distance_mm=400)
        boxes = haar.detectMultiScale(
            cv2.resize(scene.burst(PARK)[1], (256, 192), interpolation=cv2.INTER_AREA)
        )
        irises = [eye.iris for eye in scene.truth(PARK)]
        assert any(
            x < iris.x / 8 < x + w and y < iris.y / 8 < y + h for x, y, w, h in boxes for iris in irises
        )


def test_a_relit_photo_is_the_same_eye_and_alive():
    scene = Scene(Photo(Person(5).eye_image()), distance_mm=270, roll_deg=6, sunlight=0.6)
    (eye,) = iriscap.find_eyes(scene.burst(PARK), PARK)
    assert eye.iris.radius == pytest.approx(scene.truth(PARK)[0].iris.radius, abs=2)
    assert iriscap.compare(iriscap.encode(eye), iriscap.encode(Person(5).eye_image(shot=1))).matched


def test_a_print_would_match_if_nothing_checked_for_life():
    close_up = Person(2).close_up()
    forged = Scene(Print(Person(2)), offset_mm=close_up.offset_mm, roll_deg=close_up.roll_deg).frame(
        CLOSE_UP, 0
    )
    assert iriscap.compare(iriscap.encode(forged), iriscap.encode(Person(2).eye_image(shot=1))).matched


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Person(-1), "seed"),
        (lambda: Person("one"), "seed"),
        (lambda: Person(1).eye_image("middle"), "side"),
        (lambda: Print(Person(1), glints=3), "glints"),
        (lambda: Scene(None, distance_mm=0), "distance_mm"),
        (lambda: Scene(None, sunlight=float("nan")), "sunlight"),
        (lambda: Scene(None).frame(PARK, 0, right=[1, 0]), "right"),
    ],
)
def test_bad_arguments_are_named(make, named):
    with pytest.raises(iriscap.BadInput, match=named):
        make()
