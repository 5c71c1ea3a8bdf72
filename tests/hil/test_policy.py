"""Who may open a door, and what an administrator's calls may not do."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from iriscap import BadInput, DeviceFault, Outcome, Reason, Retry, Rig, find_eyes
from iriscap.device.illuminator import RESERVE_S
from iriscap.sim import Scene
from iriscap.testing import Person, Print, Signal


@pytest.fixture
def heard(bench):
    heard = []
    bench.reader.when_accepted = lambda decision: heard.append(decision.name)
    bench.reader.when_denied = lambda: heard.append("denied")
    return heard


def test_only_a_press_calls_back(bench, heard):
    assert bench.reader.verify("visitor-1") and bench.reader.identify()
    bench.enrol("visitor-2", Person(2))
    assert heard == []
    bench.press()
    bench.present(Person(3))
    bench.press()
    assert heard == ["visitor-2", "denied"]


def test_a_press_during_an_administrators_call_is_dropped(bench, heard):
    bench.clock.call_later(0.05, bench.simulator.press)
    assert bench.reader.verify("visitor-1")
    bench.clock.call_later(0.3, bench.simulator.press)
    bench.enrol("visitor-2", Person(2))
    assert bench.advance(3) == heard == []


def test_a_blocked_callback_delays_no_decision_and_no_other(bench):
    release, told = threading.Event(), threading.Semaphore(0)
    bench.reader.when_accepted = lambda: release.wait()
    bench.reader.listeners.append(lambda _: told.release())
    for _ in range(2):
        bench.simulator.press()
        assert bench.reader.step()
        assert told.acquire(timeout=30)
        bench.clock.sleep(1)
    release.set()


def test_five_failures_lock_out_without_lighting_an_led(bench):
    for subject in [Person(2)] * 4 + [Print(Person(1))]:
        bench.present(subject)
        assert bench.press().outcome is Outcome.DENIED
    bench.present(Person(1))
    assert bench.press().outcome is Outcome.LOCKED_OUT
    assert bench.signals() == [Signal.LOCKED_OUT] and bench.pulses("right_led") == []
    bench.advance(30)
    assert bench.press()


def test_with_an_owner_a_press_verifies_that_person_alone(make_bench):
    bench = make_bench(access={"owner": "visitor-1"})
    with pytest.raises(DeviceFault, match=r"access\.owner: visitor-1 is not enrolled"):
        bench.press()
    bench.enrol("visitor-2", Person(2))
    bench.enrol("visitor-1", Person(1))
    assert bench.press()
    bench.present(Person(2))
    assert not bench.press()


def test_an_unknown_or_taken_name_is_refused_before_an_led_lights(bench):
    bench.forget_history()
    for call, name in (
        (bench.reader.verify, "visitor-9"),
        (bench.reader.enrol, "visitor-1"),
        (bench.reader.enrol, ""),
    ):
        with pytest.raises(BadInput):
            call(name)
    assert bench.pulses("right_led") == []


def test_enrolment_takes_three_samples_of_each_eye_and_a_fresh_capture(make_bench):
    bench, steps = make_bench(), []
    enrolled = bench.reader.enrol("visitor-1", steps.append)
    assert (enrolled.eyes, enrolled.samples) == (2, 6)
    assert [(step.taken, len(step.samples)) for step in steps] == [(1, 2), (2, 2), (3, 2)]
    assert len(bench.pulses("right_led")) == 4
    with pytest.raises(BadInput, match="already enrolled as visitor-1"):
        bench.reader.enrol("visitor-2")


def test_enrolment_fails_if_the_fresh_capture_shows_someone_else(make_bench):
    bench = make_bench()
    with pytest.raises(Retry, match="confirming capture"):
        bench.reader.enrol("visitor-1", lambda step: step.taken == 3 and bench.present(Person(2)))
    assert bench.reader.register.people() == []


def test_two_people_never_share_one_enrolment(make_bench):
    bench = make_bench()
    bench.present(Person(1))
    bench.reader.enrol("visitor-2", lambda step: step.taken == 2 and bench.present(Person(2)))
    assert bench.reader.verify("visitor-2")
    bench.present(Person(1))
    assert not bench.reader.verify("visitor-2")


def test_groups_outside_a_site_are_refused_before_any_capture(make_bench):
    bench = make_bench()
    with pytest.raises(BadInput, match="site"):
        bench.reader.enrol("visitor-1", groups=["lab"])
    assert bench.pulses("right_led") == []


def test_a_cancel_during_the_confirming_capture_stores_nobody(make_bench):
    bench, steps = make_bench(), []
    with pytest.raises(BadInput, match="nobody was enrolled"):
        bench.reader.enrol("visitor-1", steps.append, cancelled=lambda: len(steps) == 3)
    assert bench.reader.register.people() == []


def test_two_people_side_by_side_are_not_enrolled(make_bench):
    bench, rig = make_bench("gs16", access={"enrolment_s": 5.0}), Rig.preset("gs16")
    bench.present(CheekToCheek(Person(1), distance_mm=320))
    eyes = find_eyes(bench.simulator.scene.burst(rig), rig)
    assert len(eyes) == 2
    with pytest.raises(Retry, match="left= and right="):
        bench.reader.register.enrol("visitor-1", eyes)
    with pytest.raises(Retry, match=r"one at a time.*Nobody was enrolled"):
        bench.reader.enrol("visitor-1")
    assert bench.reader.register.people() == []


class CheekToCheek(Scene):
    """One eye each of two people, 84 mm apart."""

    def frame(self, rig, *arguments, **named):
        halves = []
        for seed, side in ((1, -1), (2, 1)):
            scene = Scene(Person(seed), distance_mm=self.distance_mm)
            left, right = sorted(eye.iris.x for eye in scene.truth(rig, 0))
            apart_mm = (right - left) / rig.pixels_per_mm(self.distance_mm)
            scene = replace(scene, offset_mm=(side * (84 + apart_mm) / 2, 0))
            halves.append(np.hsplit(scene.frame(rig, *arguments, **named), 2)[side > 0])
        return np.hstack(halves)


def test_a_pending_enrolment_has_its_own_signal_and_expires(make_bench):
    bench = make_bench(access={"enrolment_s": 5.0})
    bench.present(None)
    with pytest.raises(Retry) as caught:
        bench.reader.enrol("visitor-1")
    assert caught.value.reason is Reason.NO_EYE
    assert bench.signals()[:4] == [Signal.ENROLLING] * 4
    bench.present(Print(Person(1)))
    with pytest.raises(Retry):
        bench.reader.enrol("visitor-1")
    assert bench.reader.register.people() == []


def test_a_preview_keeps_to_the_duty_and_leaves_a_visitor_the_reserve(bench):
    bench.present(None)
    bench.forget_history()
    start_ns, looks = bench.clock.now_ns(), 0
    while bench.clock.now_ns() - start_ns < 6e9:
        looks += bench.reader.controller.preview() is not None
        assert bench.reader.controller.imager.illuminator.credit_s() > RESERVE_S - 0.2
        bench.clock.sleep(0.01)
    assert looks > 12
    assert sum(pulse.seconds for pin in ("right_led", "left_led") for pulse in bench.pulses(pin)) <= 3.2


def test_a_preview_yields_to_a_press(bench):
    bench.advance(3)
    start_ns = bench.clock.now_ns()
    bench.simulator.press()
    assert bench.reader.controller.preview() is None
    assert bench.reader.step()
    assert (bench.clock.now_ns() - start_ns) / 1e9 <= 0.35
