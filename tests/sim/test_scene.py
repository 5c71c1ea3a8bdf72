import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from iriscap.optics import PRESETS, Rig
from iriscap.sim import Person, Scene, Screen
from iriscap.sim.lens import defocused
from iriscap.sim.subject import SKIN, Layer

PARK = Rig.preset("park2008")
STILL = Scene(Person(1), speed_mm_s=0, pupil_mm=5)


class Skin:
    """Plain, flat and without eyes."""

    glow = 0.0

    def highlights(self, view):
        return []

    def eyes(self, look):
        return []

    def backdrop(self):
        return Layer(np.full((16, 16), SKIN, np.uint8), 0.1, (-75, -75))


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
            rows, columns = (frame[y : y + 120, x : x + 120] < 38).nonzero()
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
    scene = replace(STILL, noise=2)
    first, second = (scene.frame(PARK, time_s).astype(float) for time_s in (0, 0.1))
    assert np.std(first - second) / math.sqrt(2) == approx(2, rel=0.2)
    assert np.array_equal(first, scene.frame(PARK, 0))


@pytest.mark.parametrize("gain", [2, 8])
@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_level_and_noise_follow_from_the_electrons_that_the_rig_states(rig, gain):
    """The photon transfer method: electrons are the square of the signal over its noise."""
    rig = replace(rig, width=64, height=64, band=(0, 64), exposure_us=rig.exposure_us // 8, mosaic=0)
    scene, exposure = Scene(Skin(), speed_mm_s=0), rig.exposure_us * gain / rig.nominal_light_us
    first, second, dark = (
        rig.tone.to_light(scene.frame(rig, time_s, right, exposure=exposure, gain=gain))
        for time_s, right in ((0, 1), (1, 1), (2, 0))
    )
    electrons, per_level = rig.skin_electrons(rig.ideal_distance_mm), rig.full_well_e / gain / 255
    assert (first - dark).mean() * per_level == approx(electrons, rel=0.06)
    assert np.var((first - second) * per_level) / 2 == approx(electrons + rig.read_noise_e**2, rel=0.2)


def test_out_of_focus_is_a_disc_whose_spectrum_has_a_dark_ring():
    point = np.zeros((128, 128), np.float32)
    point[64, 64] = 1
    spectrum = np.abs(np.fft.rfft2(defocused(point, 13, 0.8)))[0]
    ring = round(1.22 * 128 / 13)
    assert spectrum[ring] < 0.01 and spectrum[ring + 4] > 0.08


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
