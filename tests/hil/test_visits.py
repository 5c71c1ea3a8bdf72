"""What holds on the simulator and on a real reader alike."""

import pytest

from iriscap import Outcome
from iriscap.device.checks import Verdict
from iriscap.testing import Person, Print, Signal


def test_an_enrolled_person_gets_in_and_a_stranger_does_not(unit):
    unit.present(Person(1))
    decision = unit.press()
    assert (decision.outcome, decision.name, decision.liveness_checked) == (
        Outcome.ACCEPTED,
        "visitor-1",
        True,
    )
    assert unit.signals()[-1] is Signal.ACCEPTED
    unit.present(Person(2))
    assert unit.press().outcome is Outcome.DENIED
    assert unit.signals()[-1] is Signal.DENIED


def test_the_leds_go_right_off_left_and_only_during_an_attempt(unit):
    unit.forget_history()
    unit.advance(3)
    assert unit.pulses("right_led") == unit.pulses("left_led") == []
    unit.press()
    unit.advance(3)
    right, left = unit.pulses("right_led")[-1], unit.pulses("left_led")[-1]
    period_s = unit.reader.config.rig.frame_period_us / 1e6
    assert right.seconds > period_s and left.seconds > period_s
    assert 0.5 * period_s < (left.start_ns - right.end_ns) / 1e9 < 3.5 * period_s


def test_glasses_are_no_bar(unit):
    unit.present(Person(1), glasses=True)
    assert unit.press()


def test_a_print_is_denied(unit):
    unit.present(Print(Person(1)))
    assert not unit.press()
    assert Signal.ACCEPTED not in unit.signals()


def test_with_nobody_there_the_attempt_ends_after_five_seconds(unit):
    unit.present(None)
    assert not unit.press()
    lit_s = (unit.pulses("left_led")[-1].end_ns - unit.pulses("right_led")[0].start_ns) / 1e9
    assert lit_s == pytest.approx(5.2, abs=0.4)
    assert set(unit.signals()) == {Signal.NO_EYE}
    assert unit.reader.register.log()[-1].outcome == "no_usable_eye"


def test_the_self_test_passes(unit):
    verdicts = {check.name: check.verdict for check in unit.reader.self_test()}
    assert verdicts.pop("backup") is Verdict.WARN
    assert set(verdicts.values()) == {Verdict.OK}
    assert verdicts.keys() >= {
        "GPIO",
        "camera",
        "right LED",
        "left LED",
        "LED order",
        "infrared",
        "focus",
        "register",
    }
