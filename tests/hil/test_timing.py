import pytest

from iriscap.testing import Delivery, Person, Signal

long = pytest.mark.long


def slowest_answer_s(bench, phases):
    """Over presses that fall at different moments of a frame."""
    bench.enrol("visitor-1", Person(1))
    times = []
    for _ in range(phases):
        bench.clock.sleep(1 + bench.reader.config.rig.frame_period_us / 1e6 / phases)
        assert bench.press()
        times.append(bench.answered_in_s)
    return max(times)


@pytest.mark.parametrize("delay_s", [0.005, 0.02])
def test_a_press_is_answered_in_350_ms_on_a_rolling_shutter(make_bench, delay_s):
    assert slowest_answer_s(make_bench(delivery=Delivery(delay_s=delay_s)), phases=8) <= 0.35


@long
@pytest.mark.parametrize(
    ("rig", "limit_s"), [("hq16", 0.35), ("gs16", 0.35), ("park2008", 0.35), ("module3", 0.6)]
)
def test_a_press_is_answered_in_time_on_each_preset(make_bench, rig, limit_s):
    assert slowest_answer_s(make_bench(rig, delivery=Delivery(delay_s=0.02)), phases=4) <= limit_s


MISPLACED = {
    "near": (-100, (0, 0), Signal.FURTHER),
    "far": (170, (0, 0), Signal.CLOSER),
    "high": (0, (0, -50), None),
    "low": (0, (0, 50), None),
    "left": (0, (-50, 0), None),
    "right": (0, (50, 0), None),
    "near, high and left": (-29, (-29, -29), None),
    "far, low and right": (29, (29, 29), None),
}


def start_off_the_mark(bench, place):
    further_mm, offset_mm, first_hint = MISPLACED[place]
    distance_mm = bench.reader.config.rig.ideal_distance_mm * (1 + further_mm / 300)
    bench.present(Person(1), distance_mm=distance_mm, offset_mm=offset_mm, seed=5)
    assert bench.press(follow_signals=True), place
    assert bench.answered_in_s <= 5, place
    hints = bench.signals()[:-1]
    if first_hint and hints and not bench.reader.config.rig.motorised:
        assert first_hint in hints[:2], place
    bench.advance(5)


@pytest.mark.parametrize("place", ["near", "high"])
def test_a_visitor_who_starts_out_of_reach_is_guided_in(bench, place):
    start_off_the_mark(bench, place)
    assert len(bench.pulses("right_led")) > 1


@long
@pytest.mark.parametrize("rig", ["hq16", "gs16", "module3"])
def test_a_visitor_is_guided_in_from_any_direction_on_each_preset(make_bench, rig):
    bench = make_bench(rig)
    bench.enrol("visitor-1", Person(1))
    for place in MISPLACED:
        start_off_the_mark(bench, place)


def test_a_visitor_who_ignores_the_hint_hears_it_to_the_end(make_bench):
    bench = make_bench(access={"attempt_s": 2.5})
    bench.present(Person(1), distance_mm=480)
    assert "Come closer" in bench.press().reason
    assert bench.signals().count(Signal.CLOSER) >= 3
