"""Outputs on a whole reader."""

import sys
import threading
from unittest.mock import patch

import pytest

from iriscap import BadInput, DeviceFault, Reader
from iriscap.config import Config
from iriscap.outputs import Output
from iriscap.testing import Bench, Fault, Person, Print
from tests.hil.conftest import SMALL
from tests.outputs.helpers import KEY, real_bench, until


@pytest.fixture
def door(home):
    with real_bench(home, relay={"pulse_s": 30}) as bench:
        bench.enrol("visitor-1", Person(1))
        yield bench


def test_only_an_accepted_press_opens_the_door(door):
    assert door.reader.verify("visitor-1") and door.reader.identify()
    assert door.reader.register.identify(door.reader.register.eyes("visitor-1"))
    for subject in (Person(2), Print(Person(1))):
        door.present(subject)
        assert not door.press()
    assert door.history(26).pulses() == []
    door.present(Person(1))
    assert door.press()
    assert door.history(26).high


def test_a_fault_in_mid_pulse_locks_the_door(door):
    assert door.press() and door.history(26).high
    door.inject(Fault.CAMERA_UNPLUGGED)
    assert isinstance(door.advance(4)[0], DeviceFault)
    assert not door.history(26).high


def test_the_door_is_locked_before_a_slow_camera_is_closed(door):
    assert door.press()
    levels = []
    with patch.object(door.simulator.camera, "close", lambda: levels.append(door.history(26).high)):
        door.reader.close()
    assert levels == [False]


def test_a_hung_or_broken_output_delays_no_decision_and_no_other_output(door):
    release, told = threading.Event(), []

    class Hung(Output):
        def tell(self, event):
            release.wait()
            raise OSError

        def close(self):
            release.set()

    door.reader.attach(Hung())
    door.reader.listeners.reverse()
    door.reader.when_accepted = told.append
    with patch("iriscap.testing.CALLBACK_TIMEOUT_S", 0):
        assert door.press() and door.press()
    until(lambda: door.history(26).high and len(told) == 2)


def test_the_self_test_warns_of_a_dead_output_and_the_others_work(home):
    pytest.importorskip("osdp", reason="needs the `osdp` extra")
    with real_bench(home, relay={}, osdp={"port": str(home / "port"), "key": KEY}) as door:
        until(lambda: "serial port" in door.reader.outputs[0].problem)
        checks = {check.name: check for check in door.reader.self_test(unattended=True)}
        door.enrol("visitor-1", Person(1))
        assert door.press() and door.history(26).high
    assert (checks["relay"].verdict.value, checks["OSDP"].verdict.value) == ("ok", "warn")
    assert "No such file" in checks["OSDP"].measured


def test_the_simulator_and_a_replay_have_no_outputs(home):
    config = Config(rig=SMALL, relay={}, osdp={"port": str(home / "port"), "key": KEY})
    with Bench(Reader.simulated(config)) as bench:
        bench.enrol("visitor-1", Person(1))
        assert bench.press()
        assert bench.reader.outputs == bench.history(26).pulses() == []
        bench.reader.record(home / "visit.zip", bursts=1)
    with Reader.replaying(home / "visit.zip", config) as replay:
        assert replay.outputs == replay.listeners == []


def test_a_missing_extra_is_named(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "osdp", None)
    monkeypatch.delitem(sys.modules, "iriscap.outputs.osdp", raising=False)
    with pytest.raises(BadInput, match="extra `osdp`"):
        real_bench(home, osdp={"port": str(home / "port"), "key": KEY})
