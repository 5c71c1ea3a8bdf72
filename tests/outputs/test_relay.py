import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from firmware.pins import rest_lines
from iriscap import Decision, DeviceFault, Outcome
from iriscap.config import Config, RelayOptions
from iriscap.outputs.relay import Relay
from iriscap.sim.clock import SimulatedClock
from iriscap.sim.pins import WatchedFactory
from tests.outputs.helpers import DENIAL, grant

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=[True, False], ids=["active high", "active low"])
def active_high(request):
    return request.param


@pytest.fixture
def clock():
    return SimulatedClock()


@pytest.fixture
def pin(clock):
    return WatchedFactory(clock).pin(26)


@pytest.fixture
def relay(pin, clock, active_high):
    with closing(Relay(RelayOptions(active_high=active_high, pulse_s=2), pin.factory, clock)) as relay:
        yield relay


def test_a_grant_pulls_it_for_the_set_time_from_the_last_grant(relay, pin, clock, active_high):
    assert pin.state != active_high
    for _ in range(2):
        relay.tell(grant())
        clock.sleep(1.99)
        assert pin.state == active_high
    clock.sleep(0.02)
    assert pin.state != active_high


def test_nothing_else_pulls_it(relay, pin, active_high):
    for event in (DENIAL, Decision(Outcome.LOCKED_OUT), DeviceFault("camera")):
        relay.tell(event)
        assert pin.state != active_high


def test_a_fault_ends_a_pulse_and_a_denial_does_not(relay, pin, active_high):
    relay.tell(grant())
    relay.tell(DENIAL)
    assert pin.state == active_high
    relay.tell(DeviceFault("camera"))
    assert pin.state != active_high


def test_closing_releases_it_for_good(relay, pin, clock, active_high):
    relay.tell(grant())
    relay.close()
    relay.tell(grant())
    assert pin.state != active_high
    clock.sleep(3)


def test_the_boot_lines_release_the_configured_pin_and_leave_an_unconfigured_one_alone():
    assert rest_lines(Config(relay={"pin": 20}))[0] == "gpio=20=op,dl"
    assert rest_lines(Config(relay={"pin": 5, "active_high": False}))[0] == "gpio=5=op,dh"
    assert rest_lines(Config()) == ["gpio=17,23,24,27=op,dl"]


@pytest.fixture
def levels(home, active_high):
    """Configures a relay on pin 20, and gives its level when pulled and when released."""
    (home / "config.toml").write_text(f"[relay]\npin = 20\nactive_high = {str(active_high).lower()}\n")
    return ("dh", "dl") if active_high else ("dl", "dh")


@contextmanager
def door(folder, ending):
    command = [sys.executable, "-m", "tests.outputs.latching", folder, ending]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def run_as_systemd(key, folder):
    """One of the unit's own commands, on this checkout, with a `pinctrl` that sets the files of pins."""
    (folder / "pinctrl").write_text(f'#!/bin/sh\nprintf %s "$4" >"{folder}/$2"\n')
    (folder / "pinctrl").chmod(0o755)
    command = re.search(rf"^{key}=\+?(.*)", (ROOT / "firmware/units/iriscap.service").read_text(), re.M)[1]
    for installed, here in (
        ("/opt/iriscap/current/bin/python", sys.executable),
        ("/opt/iriscap/current", ROOT),
        ("/run/iriscap", folder),
    ):
        command = command.replace(installed, str(here))
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    subprocess.run(command, shell=True, check=True, env=environment)


@pytest.mark.long
def test_after_a_sigkill_in_mid_pulse_the_unit_releases_it_and_so_does_the_next_start(tmp_path, levels):
    (pulled, released), level = levels, tmp_path / "20"
    run_as_systemd("ExecStartPre", tmp_path)
    with door(tmp_path, "signal") as process:
        assert process.stdout.readline().strip() == pulled
        process.send_signal(signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    assert level.read_text() == pulled
    run_as_systemd("ExecStopPost", tmp_path)
    assert level.read_text() == released

    level.write_text(pulled)
    with door(tmp_path, "no camera") as process:
        assert process.wait() == 1
    assert level.read_text() == released


@pytest.mark.long
@pytest.mark.parametrize("active_high", [False])
@pytest.mark.parametrize("ending", ["return", "exception", "signal"])
def test_a_program_that_ends_in_mid_pulse_without_closing_releases_it(tmp_path, levels, ending):
    pulled, released = levels
    with door(tmp_path, ending) as process:
        assert process.stdout.readline().strip() == pulled
        if ending == "signal":
            process.terminate()
        process.wait()
    assert (tmp_path / "20").read_text() == released
