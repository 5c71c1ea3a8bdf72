"""A glance is enough."""

from dataclasses import replace

import pytest

from iriscap import Outcome, Retry, Rig
from iriscap.access.matcher import Matcher
from iriscap.device.recognition import BURSTS_COMPARED
from iriscap.testing import Person, Signal
from tools.measure_presses import presses
from tools.measure_reach import IN, glances

HQ = Rig.preset("hq16")


def test_visitors_get_in_from_all_over_the_box():
    assert [what for what, _ in glances(HQ, range(2), 3, None)] == [IN] * 6


@pytest.mark.long
def test_95_in_100_do_and_no_print_or_stranger_does():
    assert [what for what, _ in glances(HQ, range(10), 10, None)].count(IN) >= 95
    for kind in ("glance-bent-print", "glance-stranger"):
        outcomes = presses(kind, HQ, range(40))
        assert (outcomes.total(), outcomes["ADMITTED"]) == (40, 0)


def test_a_blurred_stranger_is_guided_and_compared_only_so_often(make_bench, monkeypatch):
    bench, searches, identify = make_bench(access={"attempt_s": 2.0}), [], Matcher.identify
    monkeypatch.setattr(Matcher, "identify", lambda *given: searches.append(1) or identify(*given))
    bench.enrol("visitor-1", Person(1))
    bench.present(Person(2), distance_mm=375)
    assert bench.press().reason.startswith("Come closer")
    assert len(searches) == BURSTS_COMPARED - 1
    for _ in range(5):
        searches.clear()
        assert bench.press().outcome is Outcome.DENIED
    assert searches == []
    assert [line.outcome for line in bench.reader.register.log()[1:]] == ["no_usable_eye"] * 6
    bench.present(Person(1))
    assert bench.press()


def test_a_blink_costs_a_burst_but_brings_no_hint(bench):
    bench.present(Person(1), blink_s=(0, 0.3))
    assert bench.press() and len(bench.pulses("right_led")) > 1
    assert bench.signals() == [Signal.ACCEPTED]


@pytest.mark.parametrize(("sunlight", "distance_mm"), [(25, 375), (80, 300)])
def test_a_face_in_blazing_sun_is_no_forgery(make_bench, sunlight, distance_mm):
    bench = make_bench(access={"attempt_s": 1.5})
    bench.enrol("visitor-1", Person(5))
    bench.present(Person(5), sunlight=sunlight, distance_mm=distance_mm, seed=3)
    assert bench.press().reason.startswith("Too bright")
    assert bench.reader.register.log()[-1].outcome == "no_usable_eye"


def test_a_blurred_eye_is_not_enrolled(make_bench):
    bench = make_bench(access={"enrolment_s": 5.0})
    with pytest.raises(Retry, match="Come closer"):
        bench.enrol("visitor-1", Person(1), distance_mm=375)


def test_a_slow_shutter_lights_the_whole_frame_for_an_eye_outside_its_usual_rows(make_bench):
    rig = replace(
        HQ, height=1200, width=700, band=(100, 300), pixel_um=4.8, line_us=50.0, frame_period_us=66_000
    )
    rig = replace(rig, exposure_us=30_000)
    bench = make_bench(rig)
    bench.enrol("visitor-1", Person(1), offset_mm=(31, 0))
    bench.present(Person(1), offset_mm=(31, 70))
    assert bench.simulator.scene.truth(rig)[0].iris.y > rig.lit_rows[1] + 200
    assert bench.press()
