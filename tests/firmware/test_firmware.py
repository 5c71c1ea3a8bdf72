"""What can be checked without a Debian root. tests/platforms/test_installer.py runs the scripts."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from firmware.pins import rest_lines
from iriscap.config import Config

FIRMWARE = Path(__file__).parents[2] / "firmware"


def test_the_default_configuration_shows_the_real_defaults(tmp_path):
    uncommented = re.sub(r"^# (\w+ = )", r"\1", (FIRMWARE / "config.toml").read_text(), flags=re.MULTILINE)
    assert "\nright_led = " in uncommented
    (tmp_path / "config.toml").write_text(uncommented)
    assert Config.load(tmp_path / "config.toml") == Config.load(FIRMWARE / "config.toml") == Config()


def test_the_outputs_in_the_default_configuration_show_the_real_defaults():
    text = re.sub(r"^## ", "", (FIRMWARE / "config.toml").read_text(), flags=re.MULTILINE)
    tables = tomllib.loads(text)
    required = {
        "relay": {},
        "osdp": {"port": "port", "key": bytes(range(16)).hex()},
        "mqtt": {"host": "host", "name": "name", "username": "user", "password": "password"},
    }
    assert Config(**{name: tables[name] | given for name, given in required.items()}) == Config(**required)


def test_the_configured_outputs_are_released_and_nothing_else(tmp_path):
    (tmp_path / "pinctrl").write_text('#!/bin/sh\necho "$*"\n')
    (tmp_path / "pinctrl").chmod(0o755)
    lines = [*rest_lines(Config(pins={"right_led": 12})), "gpio=5=op,dh", "gpio=4 -v=op,dl", "anything"]
    (tmp_path / "pins").write_text("\n".join(lines) + "\n")
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    calls = subprocess.check_output(
        [FIRMWARE / "release-pins", tmp_path / "pins"], env=environment, text=True
    )
    assert calls == "set 12,23,24,27 op dl\nset 5 op dh\n"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize(("unit", "exposure"), [("iriscap.service", 25), ("iriscap-backup.service", 40)])
def test_the_units_are_hardened(unit, exposure):
    command = ["systemd-analyze", "security", "--offline=yes", f"--threshold={exposure}"]
    done = subprocess.run([*command, FIRMWARE / "units" / unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
