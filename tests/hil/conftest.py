"""The whole reader, from its button to its pins.

Tests that ask for `unit` run on the simulator or, with IRISCAP_HIL=real, on the reader that this machine
is, with an operator who follows the prompts. Tests that ask for `bench` or `make_bench` need the simulator.
"""

import os
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from iriscap.config import Config
from iriscap.device import board
from iriscap.device.timers import SystemTimers
from iriscap.errors import DeviceFault
from iriscap.optics import Rig
from iriscap.reader import Reader
from iriscap.sim.pins import History
from iriscap.testing import Bench, Person, Print

REAL = os.environ.get("IRISCAP_HIL") == "real"

SMALL = replace(
    Rig.preset("hq16"), name="small", width=1000, height=400, band=(110, 290), pixel_um=4.8, line_us=50.0
)
"""Quick to draw, with as long a readout as a real rolling shutter's."""


def pytest_collection_modifyitems(config, items):
    here = [item for item in items if Path(__file__).parent in item.path.parents]
    if REAL and (simulated := [item for item in here if "unit" not in item.fixturenames]):
        config.hook.pytest_deselected(items=simulated)
        items[:] = [item for item in items if item not in simulated]


def assert_leds_were_safe(unit):
    limits = unit.reader.config.lights
    pulses = sorted(unit.history("right_led").pulses() + unit.history("left_led").pulses())
    assert all(pulse.seconds <= limits.max_on_s + 0.02 for pulse in pulses)
    assert all(earlier.end_ns <= later.start_ns for earlier, later in pairwise(pulses))
    assert not unit.history("right_led").high and not unit.history("left_led").high


@pytest.fixture
def make_bench():
    with ExitStack() as benches:

        def make(rig=SMALL, reader=None, **settings):
            bench = benches.enter_context(Bench(reader) if reader else Bench.of(rig=rig, **settings))
            benches.callback(assert_leds_were_safe, bench)
            return bench

        yield make


@pytest.fixture
def bench(make_bench):
    """With Person(1) enrolled as visitor-1, and standing there."""
    bench = make_bench()
    bench.enrol("visitor-1", Person(1))
    return bench


@pytest.fixture
def unit(request, tmp_path):
    """As `bench`, but it may be real."""
    if not REAL:
        yield request.getfixturevalue("bench")
        return
    config = Config.load().model_copy(
        update=dict.fromkeys(("relay", "osdp", "mqtt")) | {"outputs": {}}
    )  # A test opens no door.
    factory = board.pin_factory()
    with factory, Reader.open(config, folder=tmp_path, pin_factory=factory) as reader:
        unit = RealBench(reader, factory)
        unit.enrol("visitor-1", Person(1))
        yield unit
        assert_leds_were_safe(unit)


class RealBench(Bench):
    """An operator presents and presses, and the history is of what was written to the real pins."""

    def __init__(self, reader, factory):
        self.reader, self.clock = reader, SystemTimers()
        self._histories = {name: self._watch(factory.pin(number)) for name, number in reader.config.pins}
        self.forget_history()

    def present(self, subject, **conditions):
        if isinstance(subject, Print):
            request = "Hold up a life-size print of the first person's eyes"
        elif subject is None:
            request = "Stand clear of the reader"
        else:
            request = f"Have the {'first' if subject == Person(1) else 'second'} person look into the reader"
        input(f"\n{request}{''.join(f', with {name}' for name in conditions)}. Then press Enter: ")

    def press(self):
        print("Press the reader's button.")
        self.forget_history()
        while (event := self.reader.step()) is None:
            assert self.clock.now_ns() - self._since_ns < 60e9, "no press came in a minute"
        self.advance(0.2)
        if isinstance(event, DeviceFault):
            raise event
        return event

    def history(self, pin):
        return self._histories[pin]

    def _watch(self, pin):
        history, write = History(self.clock), pin._set_state

        def watched(value):
            write(value)
            history.note(bool(value))

        pin._set_state = watched
        return history
