from dataclasses import replace

import pytest
from pytest import approx

from iriscap.errors import BadInput
from iriscap.eye_safety import cornea_safe_distance_mm, stuck_on_dose
from iriscap.optics import Rig

RIG = replace(Rig.preset("hq16"), led_intensity_mw_sr=125)


def test_a_wide_beam_led_at_200_mm():
    dose = stuck_on_dose(RIG, 200)
    assert dose.cornea_w_m2 == approx(6.25)
    assert dose.retina_w_m2_sr == approx(1.65e4, rel=0.01)
    assert dose.retina_limit_w_m2_sr == approx(5.45e5, rel=0.01)
    assert cornea_safe_distance_mm(RIG) == approx(50)


def test_a_narrow_beam_led_is_unsafe_close_up():
    narrow = replace(RIG, led_intensity_mw_sr=2000)
    assert stuck_on_dose(narrow, 250).safe
    assert not stuck_on_dose(narrow, 150).safe


def test_the_brightest_plain_sfh_4356_is_over_the_limit_at_70_mm():
    assert stuck_on_dose(replace(RIG, led_intensity_mw_sr=320), 70).share_of_limit == approx(1.31, abs=0.01)


def test_a_distance_must_be_positive():
    with pytest.raises(BadInput, match="distance_mm"):
        stuck_on_dose(RIG, 0)
