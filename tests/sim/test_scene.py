import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from iriscap.optics import Rig
from iriscap.sim import Person, Scene, Screen

PARK = Rig.preset("park2008")
STILL = Scene(Person(1), speed_mm_s=0, pupil_mm=5)


def pupil_of(frame, scene, rig=PARK):
    pupil = scene.truth(rig)[0].pupil
    x, y = round(pupil.x), round(pupil.y)
    return frame[y - 25 : y + 25, x - 25 : x + 25]


@pytest.mark.parametrize("distance", [250, 400])
def test_the_glint_jumps_towards_the_lit_led_as_the_optics_say(distance):
    scene = replace(STILL, distance_mm=distance)
    right, dark, left = (pupil_of(frame, scene) > 250 for frame in scene.burst(PARK)[1:4])
    assert not dark.any()
    jump = right.nonzero()[1].mean() - left.nonzero()[1].mean()
    assert jump == approx(PARK.glint_spacing_px(distance), rel=0.1)


def test_truth_follows_the_picture_as_it_sways_and_rolls():
    scene = replace(STILL, speed_mm_s=10, roll_deg=12, offset_mm=(3, -2))
    for time_s in (0.0, 0.3):
        frame = scene.frame(PARK, time_s, right=0, exposure=25)
        for eye in scene.truth(PARK, time_s):
            x, y = round(eye.pupil.x) - 60, round(eye.pupil.y) - 60
            rows, columns = (frame[y : y + 120, x : x + 120] < 28).nonzero()
            assert math.dist((x + columns.mean(), y + rows.mean()), (eye.pupil.x, eye.pupil.y)) < 1
            assert math.sqrt(len(rows) / math.pi) == approx(eye.pupil.radius, abs=1.5)


def test_light_adds_up_by_row_and_falls_with_distance():
    def level(scene, rows=np.s_[700:800], **light):
        return scene.frame(PARK, 0, **light)[rows, 1000:1050].mean()

    lit, dark = level(STILL), level(STILL, right=0)
    assert level(STILL, right=0.5) == approx((lit + dark) / 2, abs=1)
    assert level(STILL, exposure=0.5) == approx(lit / 2, abs=3)
    assert level(replace(STILL, distance_mm=400)) < 0.7 * lit
    assert dark < 15 < 50 < level(replace(STILL, sunlight=1), right=0)
    upper_half = np.arange(PARK.height) < 800
    assert level(STILL, right=upper_half) == approx(lit, abs=0.5)
    assert level(STILL, np.s_[800:900], right=upper_half) < 15


def test_a_screen_shines_with_the_leds_off():
    frames = Scene(Screen(Person(1))).burst(PARK)
    assert np.median(frames[2]) == approx(np.median(frames[1]), abs=1)


def test_noise_is_fresh_in_each_frame_and_fixed_by_the_seed():
    first, second = (STILL.frame(PARK, time_s).astype(float) for time_s in (0, 0.1))
    assert np.std(first - second) / math.sqrt(2) == approx(2, rel=0.2)
    assert np.array_equal(first, STILL.frame(PARK, 0))


def test_a_blink_hides_the_pupil_and_passes():
    scene = replace(STILL, blink_s=(0.2, 0.3))
    before, during, after = (np.median(pupil_of(scene.frame(PARK, t), scene)) for t in (0.1, 0.25, 0.4))
    assert max(before, after) < 30 < 70 < during


def test_a_lens_off_the_eye_spreads_the_glint():
    rig = Rig.preset("hq16")
    sharp, blurred = (
        (pupil_of(STILL.frame(rig, 0, focus_mm=mm), STILL, rig) > 250).sum() for mm in (300, 240)
    )
    assert blurred > 3 * sharp


def test_nobody_and_somebody_out_of_view_have_no_eyes():
    for scene in (Scene(None), replace(STILL, offset_mm=(0, 500), glasses=True)):
        assert scene.truth(PARK) == []
        assert scene.frame(PARK, 0).mean() < 15
