from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from iriscap import BadInput, Rig
from iriscap.sim import Dirt, Person, Photo, PrintedLenses, Room, Scene, Speckle
from iriscap.testing import Bench

RIG = replace(Rig.preset("gs16"), tone_curve="linear", mosaic=0)
STILL = Scene(Person(1), speed_mm_s=0, noise=0, pupil_mm=4)


def iris_of(scene, **light):
    iris = scene.truth(RIG)[0].iris
    x, y = round(iris.x), round(iris.y)
    return scene.frame(RIG, 0, **light)[y - 100 : y + 101, x - 100 : x + 101].astype(float)


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def ink_on(subject, **lenses):
    bare = replace(STILL, subject=subject)
    return 1 - iris_of(replace(bare, subject=PrintedLenses(subject, **lenses))) / iris_of(bare)


def test_strangers_in_one_model_of_lens_share_its_print():
    ink = ink_on(Person(1))
    assert ink.max() == approx(0.4, abs=0.05)
    assert not ink[70:130, 70:130].any()
    assert likeness(ink, ink_on(Photo(Person(2).eye_image()))) > 0.8
    assert likeness(ink, ink_on(Person(1), pattern=1)) < 0.5
    assert likeness(np.rot90(ink, -1), ink_on(Person(1), turn_deg=90)) > 0.7


def test_a_mirrored_room_adds_the_same_light_to_lit_and_dark_frames():
    lit, dark = (iris_of(replace(STILL, room=Room(40)), right=on) - iris_of(STILL, right=on) for on in (1, 0))
    assert 30 < dark.max() <= 41
    assert likeness(lit, dark) > 0.98


def test_dirt_scales_the_light_and_speckle_adds_to_it():
    assert np.std(iris_of(replace(STILL, dirt=Dirt(0.1))) / iris_of(STILL)) == approx(0.09, abs=0.02)
    assert np.std(iris_of(replace(STILL, speckle=Speckle(5))) - iris_of(STILL)) == approx(5, abs=0.3)


def test_a_simulated_reader_sees_them():
    with Bench.of(rig=RIG) as bench:
        bench.present(None, speckle=Speckle(2), noise=0, sunlight=1)
        frame = bench.simulator.camera.read(1).pixels().astype(float)
    assert np.std(np.diff(frame)) == approx(2 * np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: PrintedLenses(Person(1), ink=2), "ink"),
        (lambda: Room("bright"), "levels"),
        (lambda: Dirt(grain_px=0), "grain_px"),
        (lambda: Scene(None, room=30), "must be a Room"),
    ],
)
def test_bad_arguments_are_named(make, named):
    with pytest.raises(BadInput, match=named):
        make()
