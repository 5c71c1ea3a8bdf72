import random
import threading
from itertools import pairwise

import pytest

from iriscap.config import LightLimits
from iriscap.device import Light
from iriscap.device.illuminator import RESERVE_S, GpioLights, Illuminator
from iriscap.device.timers import SystemTimers
from iriscap.errors import DeviceFault
from iriscap.sim.clock import SimulatedClock
from iriscap.sim.pins import WatchedFactory


class Rigged:
    def __init__(self):
        self.clock = SimulatedClock()
        factory = WatchedFactory(self.clock)
        self.illuminator = Illuminator(GpioLights(17, 27, factory), self.clock, LightLimits())
        self.right, self.left = factory.pin(17), factory.pin(27)


@pytest.fixture
def leds():
    return Rigged()


def test_an_led_is_cut_off_even_if_it_is_asked_for_again(leds):
    for _ in range(3):
        leds.illuminator.set(Light.RIGHT)
        leds.clock.sleep(0.1)
    leds.clock.sleep(5)
    assert [pulse.seconds for pulse in leds.right.history.pulses()] == [0.35]


def test_the_cut_off_works_in_real_time_while_the_caller_is_blocked():
    went_off = threading.Event()

    class Lights:
        def set(self, light):
            went_off.set() if light is Light.OFF else went_off.clear()

    Illuminator(Lights(), SystemTimers(), LightLimits(max_on_s=0.1)).set(Light.LEFT)
    assert went_off.wait(30)


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt, SystemExit])
def test_the_leds_go_off_on_any_exception(leds, error):
    with pytest.raises(error), leds.illuminator.lit(Light.LEFT):
        assert leds.left.state
        raise error
    assert not leds.left.state


def test_no_caller_can_exceed_the_duty_or_light_both(leds):
    rng, refusals = random.Random(1), 0
    for _ in range(1500):
        try:
            leds.illuminator.set(rng.choice([Light.RIGHT, Light.LEFT]))
        except DeviceFault:
            refusals += 1
        leds.clock.sleep(rng.uniform(0, 0.2))
    pulses = sorted(leds.right.history.pulses() + leds.left.history.pulses())
    assert refusals and len(pulses) > 200
    for first in range(len(pulses)):
        on_s = 0
        for pulse in pulses[first:]:
            on_s += pulse.seconds
            assert on_s <= RESERVE_S + 0.5 * (pulse.end_ns - pulses[first].start_ns) / 1e9 + 1e-6
    assert all(earlier.end_ns <= later.start_ns for earlier, later in pairwise(pulses))


def test_a_closed_guard_lights_nothing(leds):
    leds.illuminator.set(Light.RIGHT)
    leds.illuminator.close()
    assert not leds.right.state
    with pytest.raises(DeviceFault, match="shut down"):
        leds.illuminator.set(Light.LEFT)


def test_a_slow_switch_leaves_its_whole_duration_unlabelled():
    clock = SimulatedClock()

    class SlowLights:
        def set(self, light):
            clock.sleep(0.01)

    illuminator = Illuminator(SlowLights(), clock, LightLimits())
    clock.sleep(1)
    before = clock.now_ns()
    illuminator.set(Light.RIGHT)
    after = clock.now_ns()
    assert illuminator.light_during(before - 100, before - 1) is Light.OFF
    assert illuminator.light_during(before + 1, before + 2) is None
    assert illuminator.light_during(after - 1, after + 100) is None
    assert illuminator.light_during(after, after + 100) is Light.RIGHT
    assert illuminator.light_during(0, 1) is None
