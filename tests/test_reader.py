import subprocess
import sys

import pytest

from iriscap import DeviceFault, Reader, Retry
from iriscap.config import Config
from iriscap.device import board
from iriscap.sim.device import Simulator
from iriscap.testing import bench  # noqa: F401


def test_a_simulated_reader_works_out_of_the_box_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    with Reader.simulated() as reader:
        assert reader.enrol("visitor-1").eyes == 2
        assert reader.verify("visitor-1").liveness_checked
        assert reader.identify().name == "visitor-1"
        folder = reader.register.store.path.parent
    assert not folder.exists() and not (tmp_path / "home").exists()
    with pytest.raises(DeviceFault, match="closed"):
        reader.identify()


def test_no_usable_eye_is_a_retry_for_a_caller(bench):  # noqa: F811
    bench.present(None)
    with pytest.raises(Retry, match="No eye"):
        bench.reader.identify()


def test_off_a_pi_a_real_reader_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(board, "MODEL_FILE", tmp_path / "model")
    monkeypatch.setattr(board, "unwind_on_sigterm", lambda: None)
    with pytest.raises(DeviceFault, match="not a Raspberry Pi"):
        Reader.open(Config(), folder=tmp_path)


def test_a_reader_that_fails_to_start_frees_its_pins(tmp_path):
    simulator = Simulator(Config())
    simulator.inject("camera_unplugged")
    parts = Config(), simulator.camera, simulator.factory, simulator.clock, tmp_path
    with pytest.raises(DeviceFault, match="camera"):
        Reader(*parts)
    simulator.repair()
    with Reader(*parts), pytest.raises(DeviceFault, match=r"GPIO: pin .*17 is already in use"):
        Reader(*parts)


SIGTERM_IN_A_BURST = """
import os, signal, sys
from gpiozero.pins.mock import MockFactory
from iriscap import Reader
from iriscap.config import Config
from iriscap.device import Frame

class Lights:
    light = "off"
    def set(self, light):
        self.light = light.value
        print(light.value, flush=True)
    def close(self): pass

class Camera:
    def open(self, settings): pass
    def adjust(self, settings): pass
    def close(self): pass
    def read(self, timeout_s):
        if lights.light != "off":
            os.kill(os.getpid(), signal.SIGTERM)
        return Frame(None, 0, 33_333_000, 0, 10_000, 1.0)

lights, config = Lights(), Config()
Reader.open(config, folder=sys.argv[1], camera=Camera(), lights=lights, pin_factory=MockFactory()).identify()
"""


def test_sigterm_turns_the_leds_off_in_a_program_that_sets_no_handler(tmp_path):
    ended = subprocess.run(
        [sys.executable, "-c", SIGTERM_IN_A_BURST, tmp_path], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout.split()) == (143, ["off", "right", "off"]), ended.stderr


COMPILES_AT_A_PRESS = """
from numba.core.dispatcher import Dispatcher
from iriscap.testing import Bench, Person, Print

def late(self, *args, **kwargs):
    print(self.py_func.__module__, self.py_func.__name__)
    return compile_for(self, *args, **kwargs)

with Bench.of(rig="gs16", access={"attempt_s": 1.0}) as bench:
    compile_for, Dispatcher._compile_for_args = Dispatcher._compile_for_args, late
    bench.enrol("visitor-1", Person(1))
    bench.reader.verify("visitor-1")
    for conditions in ({}, {"glasses": True}, {"sunlight": 6}, {"distance_mm": 420}, {"offset_mm": (0, 25)}):
        bench.present(Person(1), **conditions)
        bench.press()
    for subject in (Person(2), Print(Person(1)), None):
        bench.present(subject)
        bench.press()
"""


def test_once_a_reader_is_open_no_kernel_is_compiled_or_loaded():
    ended = subprocess.run([sys.executable, "-c", COMPILES_AT_A_PRESS], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr
