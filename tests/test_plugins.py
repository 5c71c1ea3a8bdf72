"""The package of docs/other-hardware.md, taken from the page and put on the path as an installer would."""

import os
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from iriscap import BadInput, DeviceFault, Reader, plugins
from iriscap.config import Config
from iriscap.service import client
from iriscap.sim.device import Simulator
from tests.hil.conftest import SMALL
from tests.outputs.helpers import as_the_board, until
from tests.service.conftest import service_home  # noqa: F401

PAGE = Path(__file__).parents[1] / "docs/other-hardware.md"
PYPROJECT, MODULE, CONFIG = re.findall(r"```(?:toml|python)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


def install(folder, entry_points):
    (about := folder / "my_door-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: my-door\nVersion: 1.0\n")
    with (about / "entry_points.txt").open("w") as file:
        for group, targets in entry_points.items():
            print(f"[{group}]", *(f"{name} = {to}" for name, to in targets.items()), sep="\n", file=file)


@pytest.fixture
def my_door(tmp_path, monkeypatch):
    (tmp_path / "my_door.py").write_text(MODULE)
    install(tmp_path, tomllib.loads(PYPROJECT)["project"]["entry-points"])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_the_service_runs_on_another_packages_camera_board_and_output(my_door, service_home):  # noqa: F811
    (service_home / "config.toml").write_text(CONFIG)
    logbook = service_home / "visitors.txt"
    with subprocess.Popen([sys.executable, "-m", "iriscap", "run"], stderr=subprocess.PIPE, text=True) as run:
        try:
            assert any("Ready: a real gs16 reader" in line for line in run.stderr)
            assert client.call("enrol", name="visitor-1")["eyes"] == 2
            assert client.call("status")["outputs"] == {"logbook": None}
            run.send_signal(signal.SIGUSR1)
            until(lambda: logbook.exists() and logbook.read_text())
        finally:
            run.terminate()
    assert (run.returncode, logbook.read_text()) == (0, "visitor-1\n")


def test_a_streaming_camera_and_its_lights_are_chosen_in_the_configuration(tmp_path, monkeypatch):
    drivers = {"camera": {"driver": "usb", "options": {"port": 3}}, "lights": {"driver": "usb"}}
    simulator = Simulator(config := Config(rig=SMALL, **drivers))
    (tmp_path / "usb_door.py").write_text(
        "from iriscap.device.illuminator import GpioLights\n"
        "camera = lambda rig, port: simulators[port].camera\n"
        "lights = lambda: GpioLights(17, 27, simulators[3].factory)\n"
    )
    install(
        tmp_path,
        {"iriscap.cameras": {"usb": "usb_door:camera"}, "iriscap.lights": {"usb": "usb_door:lights"}},
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("usb_door.simulators", {3: simulator}, raising=False)
    with as_the_board(Simulator(config)), monkeypatch.context() as patch:  # Whose camera and LEDs stay dark.
        patch.setattr("iriscap.reader.SystemTimers", lambda: simulator.clock)
        with Reader.open(config, folder=tmp_path / "home") as reader:
            assert reader.enrol("visitor-1").eyes == 2
    assert simulator.camera.openings == 1


def test_a_wrong_name_or_option_is_named(my_door):
    with pytest.raises(BadInput, match=r"'logbok' among its iriscap.outputs. Installed: .*logbook"):
        plugins.start("outputs", "logbok")
    with pytest.raises(BadInput, match=r"'pretend'.*persn"):
        plugins.start("cameras", "pretend", SMALL, persn=1)
    with pytest.raises(BadInput, match="camera: options needs a driver"):
        Config(camera={"options": {"person": 1}})


def test_a_plugins_options_stay_out_of_errors_and_printed_settings():
    assert "9182736" not in repr(Config(outputs={"hook": {"token": "9182736"}}))
    with pytest.raises(BadInput, match=r"outputs\.token") as caught:
        Config(outputs={"token": "9182736"})
    assert "9182736" not in str(caught.value)


def test_whatever_a_driver_raises_is_a_fault_from_which_the_reader_recovers(monkeypatch):
    def unplugged(*_):
        raise OSError("No such device")

    with Reader.simulated(Config(rig=SMALL)) as reader:
        with monkeypatch.context() as patch:
            patch.setattr(reader.simulator.camera, "read", unplugged)
            patch.setattr(reader.simulator.camera, "open", unplugged)
            (fault,) = filter(None, (reader.step() for _ in range(100)))
        assert isinstance(fault, DeviceFault) and fault.part == "camera"
        assert reader.enrol("visitor-1").eyes == 2
