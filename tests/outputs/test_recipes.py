"""Runs docs/recipes.md. Each test unpacks its section, so a block that is added there cannot go untested."""

import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import pytest
import yaml
from jinja2 import StrictUndefined, Template
from typer.testing import CliRunner

from iriscap import Reader
from iriscap.cli.main import app
from iriscap.config import Config
from iriscap.device import Settings
from iriscap.sim.device import Simulator
from iriscap.testing import Person
from tests.outputs.brokers import next_json
from tests.outputs.helpers import as_the_board, bench_around, real_bench, until

ROOT = Path(__file__).parents[2]
RECIPES = {
    section.partition("\n")[0]: re.findall(r"^```\w+\n(.*?)^```", section, re.S | re.M)
    for section in (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
}


def test_every_recipe_has_a_test():
    assert {f"test_{title.lower().replace(' ', '_')}" for title in RECIPES} <= globals().keys()


def test_a_door_lock(home, monkeypatch, capsys):
    settings, program = RECIPES["A door lock"]
    (home / "config.toml").write_text('rig = "gs16"\n' + settings)
    simulator = Simulator(Config.load())
    relay = simulator.pin(26).history

    def two_visitors(reader):
        bench = bench_around(reader, simulator)
        bench.enrol("visitor-1", Person(1))
        for seed in (1, 2):
            bench.present(Person(seed))
            bench.press()
            bench.advance(10)

    monkeypatch.setattr(Reader, "run", two_visitors)
    with as_the_board(simulator):
        exec(program, {})
    assert [round(pulse.seconds) for pulse in relay.pulses()] == [5]
    assert capsys.readouterr().out.startswith("Welcome, visitor-1\nNo match")


@pytest.mark.long
def test_a_home_assistant_automation(home, broker):
    settings, automation = RECIPES["A Home Assistant automation"]
    automation = yaml.safe_load(automation)
    (trigger,), (condition,) = automation["triggers"], automation["conditions"]
    table = tomllib.loads(settings)["mqtt"]
    table |= {key: broker.table()[key] for key in ("host", "port", "ca_file", "password")}

    def unlocks(event, later_s=0):
        sent = datetime.fromisoformat(event["time"])
        assert abs(datetime.now(UTC) - sent) < timedelta(hours=1)
        verdict = Template(condition["value_template"], undefined=StrictUndefined).render(
            trigger={"payload_json": event},
            now=lambda: sent + timedelta(seconds=later_s),
            as_timestamp=lambda time: datetime.fromisoformat(str(time)).timestamp(),
        )
        return {"True": True, "False": False}[verdict.strip()]

    with real_bench(home, mqtt=table) as door, broker.watching(trigger["topic"]) as messages:
        for seed in (1, 2):
            door.enrol(f"visitor-{seed}", Person(seed))
        until(lambda: door.reader.outputs[0].problem is None)
        events = []
        for seed in (1, 2, 3):
            door.present(Person(seed))
            door.press()
            events.append(next_json(messages))
    assert [unlocks(event) for event in events] == [True, False, False]
    assert not unlocks(events[0], later_s=60)


def test_an_access_panel(home):
    from tests.outputs.panels import Terminal, control_panel, next_card

    make_key, settings, give_card = RECIPES["An access panel"]
    key = subprocess.check_output(shlex.split(make_key), text=True).strip()
    table = tomllib.loads(settings.replace("YOUR KEY", key))["osdp"] | {"port": str(home / "port")}
    with closing(Terminal(home / "port")) as terminal, real_bench(home, osdp=table) as door:
        door.enrol("visitor-1", Person(1))
        assert CliRunner().invoke(app, shlex.split(give_card.removeprefix("sudo iriscap"))).exit_code == 0
        with control_panel(terminal, key, address=1) as panel:
            assert door.press()
            assert next_card(panel, 1) == f"0{90:08b}{324:016b}0"


class SimulatedVideo:
    """Stands in for `cv2.VideoCapture`."""

    def __init__(self, camera):
        self._camera, self._properties = camera, {}

    def open(self, *_):
        self._camera.open(Settings(1))

    def set(self, key, value):
        self._properties[key] = value
        if key == cv2.CAP_PROP_EXPOSURE:
            self._camera.open(Settings(value * 100))

    def get(self, key):
        return self._properties[key]

    def read(self):
        frame = self._camera.read(1)
        self._properties[cv2.CAP_PROP_POS_MSEC] = frame.timestamp_ns / 1e6
        return True, cv2.cvtColor(frame.pixels(), cv2.COLOR_GRAY2BGR)

    def release(self):
        self._camera.close()


def test_another_camera(home, monkeypatch, capsys):
    from_images, settings, driver = RECIPES["Another camera"]
    monkeypatch.chdir(home)
    for shot, name in enumerate(("first", "second", "third", "later")):
        cv2.imwrite(f"{name}.png", Person(1).eye_image(side="left", shot=shot))
    exec(from_images, {})

    (home / "config.toml").write_text(settings)
    simulator = Simulator(Config.load())
    simulator.present(Person(1), offset_mm=(31, 0))
    monkeypatch.setattr(cv2, "VideoCapture", lambda: SimulatedVideo(simulator.camera))
    with as_the_board(simulator):
        exec(driver, {})
    assert capsys.readouterr().out == "visitor-1\n" * 2


def test_testing_your_application(tmp_path, monkeypatch):
    application, test = RECIPES["Testing your application"]
    (tmp_path / "attendance.py").write_text(application)
    (tmp_path / "test_attendance.py").write_text(test)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    ran = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0 and "1 passed" in ran.stdout, ran.stdout
