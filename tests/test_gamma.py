from dataclasses import asdict, replace

import numpy as np
import pytest
from pytest import approx

import iriscap
from iriscap import Reason, Rig
from iriscap.capture import examine
from iriscap.gamma import TONE_CURVES
from iriscap.sim import Person, Print, Scene
from iriscap.testing import Parts
from tools.measure_presses import presses

RIG = Rig.preset("gs16")
SCENE = Scene(Person(2), offset_mm=(31, 0), pupil_mm=4)


@pytest.mark.parametrize("tone", TONE_CURVES.values(), ids=TONE_CURVES)
def test_every_grey_level_survives_a_trip_through_the_tables(tone):
    assert tone.grey_table[tone.light_table].tolist() == list(range(256))


def test_a_rig_that_names_no_curve_is_linear_as_those_of_old_recordings_are():
    fields = {name: value for name, value in asdict(RIG).items() if name != "tone_curve"}
    assert Rig(**fields).tone.to_light(100) == approx(100)


def test_linear_frames_still_give_their_eye_on_a_rig_with_a_curve():
    (eye,) = iriscap.find_eyes(SCENE.burst(replace(RIG, tone_curve="linear")), RIG)
    assert iriscap.compare(iriscap.encode(eye), iriscap.encode(Person(2).eye_image("right")))


def test_sunlight_is_taken_off_as_light_and_not_as_grey():
    shaded, sunlit = (iriscap.find_eyes(replace(SCENE, sunlight=sun).burst(RIG), RIG)[0] for sun in (0, 2))
    assert np.median(sunlit.image) == approx(np.median(shaded.image), rel=0.03)


def test_unequal_leds_give_a_print_no_relief():
    scene = replace(SCENE, subject=Print(Person(2), glints=0, contact_lens=True), sunlight=1)
    lights = [(1.4, 0), (1.4, 0), (0, 0), (0, 0.7), (0, 0.7)]
    findings = examine([scene.frame(RIG, index / 30, *light) for index, light in enumerate(lights)], RIG)
    assert findings.retry.reason is Reason.NOT_LIVE and findings.relief.strength < 0.02


def test_specks_of_glare_on_a_dim_bent_print_do_not_get_it_in():
    """Behind the curve, one white pixel has the light of fifteen of this paper."""
    for seed in (100_015, 100_031):
        outcomes = presses(
            "bent-print", Rig.preset("hq16"), range(seed, seed + 1), parts=Parts(0.7, 1.39, 0.5)
        )
        assert list(outcomes) == [Reason.NOT_LIVE.value]
