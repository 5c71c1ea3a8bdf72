"""gpiozero's real lgpio backend, on a stand-in for the lgpio library, which needs a Pi."""

import importlib.util
import os
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from gpiozero.pins.local import LocalPiFactory

from iriscap.config import RelayOptions
from iriscap.device import board
from iriscap.errors import DeviceFault
from iriscap.outputs.relay import Relay
from iriscap.sim.clock import SimulatedClock

PI_5 = 0xD04170
FORBIDDEN = None


class Lgpio(MagicMock):
    """Also the finder and loader of itself, since the real one makes its pipe as it is imported."""

    error = type("error", (Exception,), {})

    def find_spec(self, name, *_):
        return importlib.util.spec_from_loader(name, self) if name == "lgpio" else None

    def create_module(self, _):
        return self

    def exec_module(self, _):
        Path(".lgd-nfy0").touch()

    def gpiochip_open(self, number):
        if self.labels[number] is FORBIDDEN:
            raise self.error("can not open gpiochip")
        return number

    def gpio_get_chip_info(self, handle):
        return [0, 54, f"gpiochip{handle}", self.labels[handle]]

    def gpio_claim_output(self, handle, pin, level=0):
        self.levels.append(level)

    gpio_write = gpio_claim_output


@pytest.fixture
def pi_with(tmp_path, monkeypatch):
    (tmp_path / "model").write_text("Raspberry Pi 5")
    monkeypatch.setattr(board, "MODEL_FILE", tmp_path / "model")
    monkeypatch.setattr(board, "DEVICES", tmp_path)
    monkeypatch.setattr(LocalPiFactory, "_get_revision", lambda _: PI_5)

    def plug_in(labels):
        for number in labels:
            (tmp_path / f"gpiochip{number}").touch()
        lgpio = Lgpio(labels=labels, levels=[])
        monkeypatch.setattr(sys, "meta_path", [lgpio, *sys.meta_path])
        return lgpio

    yield plug_in
    for name in ("lgpio", "gpiozero.pins.lgpio"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("labels", "chip"),
    [
        ({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, 0),
        ({0: "another", 4: "pinctrl-rp1"}, 4),
        ({0: "another", 4: "another", 10: FORBIDDEN, 15: "pinctrl-rp1"}, 15),
    ],
)
def test_the_headers_chip_is_found_by_its_label(pi_with, labels, chip):
    pi_with(labels)
    with closing(board.pin_factory()) as factory:
        assert factory.chip == chip


def test_without_it_every_chip_is_named(pi_with):
    pi_with({0: FORBIDDEN, 1: "another"})
    with pytest.raises(DeviceFault, match=r"gpiochip0: can not open.*gpiochip1: another.*group gpio"):
        board.pin_factory()


@pytest.mark.parametrize("can_return", [True, False])
def test_lgpio_neither_writes_to_the_working_folder_nor_moves_it(pi_with, tmp_path, monkeypatch, can_return):
    pi_with({0: "pinctrl-rp1"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: can_return)
    board.pin_factory().close()
    assert Path.cwd() == (tmp_path if can_return else Path("/"))
    assert not (tmp_path / ".lgd-nfy0").exists()


@pytest.mark.parametrize("active_high", [True, False])
def test_a_relay_is_not_pulled_for_a_moment_as_it_starts(pi_with, active_high):
    lgpio = pi_with({0: "pinctrl-rp1"})
    with closing(board.pin_factory()) as factory:
        Relay(RelayOptions(active_high=active_high), factory, SimulatedClock()).close()
    assert set(lgpio.levels) == {not active_high}
