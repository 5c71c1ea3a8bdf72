"""The LED driver in ngspice."""

import shutil

import numpy as np
import pytest
from pytest import approx

from hw import design
from hw.netlist import COMPONENTS
from hw.spice import BRIGHTEST, TYPICAL, Failure, simulate, single_failures

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("ngspice"), reason="needs ngspice")]

EVERY_WAY = {"right": [(0.001, 0.003)], "left": [(0.002, 0.004)]}
"""Neither pin high, then one, both and the other: all that any program can do."""
SHORTED_BALLAST = Failure("R1", shorted=COMPONENTS["R1"].nets)


def at(trace, second):
    return [np.interp(second, trace.seconds, current) for current in (trace.right_a, trace.left_a)]


def peak_a(*failures):
    trace = simulate(BRIGHTEST, 0.005, **EVERY_WAY, failures=failures)
    return max(trace.right_a + trace.left_a)


def test_each_led_follows_its_pin_at_the_current_that_the_rig_assumes():
    trace = simulate(TYPICAL, 0.005, **EVERY_WAY)
    current_a = design.RIG.led_intensity_mw_sr / design.LED_BRIGHTEST_MW_SR_PER_A
    for second, shares in {0.0005: (0, 0), 0.0015: (1, 0), 0.0035: (0, 1), 0.0045: (0, 0)}.items():
        assert at(trace, second) == approx(current_a * np.array(shares), abs=0.005)
    assert at(trace, 0.0025) == approx([current_a / 2] * 2, rel=0.06)


def test_a_stuck_pin_is_cut_off_and_works_again_once_it_has_been_low():
    trace = simulate(TYPICAL, 1.2, right=[(0.01, 1.0), (1.01, 1.1)], left=[(0.2, 2)])
    for start, current in ((0.01, trace.right_a), (0.2, trace.left_a)):
        lit = trace.seconds[(current > 0.1) & (trace.seconds < 1)]
        assert lit[-1] - start == approx(design.cut_off_s(), rel=0.03)
    assert at(trace, 1.05) == approx([0.4, 0], abs=0.01)


def test_the_leds_stay_dark_while_their_pins_float():
    floating = [Failure("J1", open_pin=design.HEADER_PIN_OF[pin]) for pin in (17, 27)]
    assert peak_a(*floating) < 1e-4


def test_the_calculated_currents_are_the_circuits():
    assert peak_a() == approx(design.greatest_current_a(), rel=0.01)
    assert peak_a(SHORTED_BALLAST) == approx(design.greatest_current_a(shorted=1), rel=0.01)


def test_no_single_failure_gives_more_light_than_the_calculation_allows():
    peaks = {failure: peak_a(failure) for failure in single_failures()}
    assert {failure.component for failure in peaks} == set(COMPONENTS)
    worst = max(peaks, key=peaks.get)
    assert peaks[worst] == approx(design.greatest_current_a(shorted=1), rel=0.01), worst
    assert design.worst_dose(peaks[worst], design.NEAREST_EYE_MM).safe


def test_two_failures_can_pass_the_limit():
    second = Failure("R2", shorted=COMPONENTS["R2"].nets)
    assert not design.worst_dose(peak_a(SHORTED_BALLAST, second), design.NEAREST_EYE_MM).safe
