"""A keeper's weekly chores."""

import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app
from tests.access.visitors import picture


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(each) for each in arguments])
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SUDO_USER", "keeper")
    monkeypatch.chdir(tmp_path)
    for name, seed, side in (("left", 1, "left"), ("right", 1, "right"), ("other", 2, "left")):
        Image.fromarray(picture(seed, 0, side)).save(f"{name}.png")
    run("enrol", "Søren", "--from", "left.png", "--consent", "Signed form", "--number", "17")


def test_a_membership_lapses_and_is_renewed():
    assert "ended on 2020-12-31" in run("people", "set", "Søren", "--valid-until", "31 Dec 2020")
    assert "ended on 2020-12-31" in run("verify", "Søren", "--from", "left.png", status=1)
    assert "expired" in run("people", "list", "soren") and "Nobody matches" in run("people", "list", "bob")
    assert "could be" in run("people", "set", "Søren", "--valid-until", "01/02/2099", status=2)
    assert "Say what to set" in run("people", "set", "Søren", status=2)
    assert run("people", "set", "Søren", "--valid-until", "", "--json")["valid_until"] is None
    assert "Did you mean Søren?" in run("people", "suspend", "soren", status=2)
    run("people", "suspend", "Søren")
    assert "suspended" in run("identify", "--from", "left.png", status=1)
    run("people", "resume", "Søren")
    run("people", "rename", "Søren", "Søren Berg")
    assert "Accepted: Søren Berg" in run("identify", "--from", "left.png")
    assert "Mon-Fri 08:00-18:00 (" in run("people", "set", "Søren Berg", "--hours", "weekdays 8am-6pm")
    assert "by keeper" in run("people", "show", "Søren Berg")


def test_new_samples():
    assert "--replace" in run("enrol", "Søren", "--from", "right.png", status=2)
    assert "Added an eye to Søren: two eyes" in run("enrol", "Søren", "--add", "--from", "right.png")
    assert "Søren: one eye" in run("enrol", "Søren", "--replace", "--from", "other.png")
    run("verify", "Søren", "--from", "left.png", status=1)


def test_the_log_says_who_came_in_today():
    run("enrol", "Søren 2", "--from", "other.png")
    for file in ("left.png", "other.png"):
        run("identify", "--from", file)

    def found(*options):
        return [
            (line["name"], line["source"], line["by"]) for line in run("log", "--json", *options)["lines"]
        ]

    accepted = found("--since", "1h", "--outcome", "accepted", "--name", "SOREN")
    assert accepted == [("Søren", "file", "keeper"), ("Søren 2", "file", "keeper")]
    assert found("--name", "Søren", "--event", "enrol") == [("Søren", "command", "keeper")]
    assert found("--until", "yesterday", "--source", "button") == []
    assert "choose from" in run("log", "--outcome", "granted", status=2)
    run("people", "remove", "Søren", "--forget")
    assert found("--name", "Søren") == []


def test_settings_the_clock_and_an_export(tmp_path):
    chosen = {"time_zone": "Asia/Tokyo", "log_days": 90}
    run("settings", "--time-zone", "tokyo", "--log-days", 90)
    assert run("settings", "--json") == chosen
    assert run("settings", "--keep-log", "--json") == chosen | {"log_days": None}
    run("settings", "--log-days", 0, status=2)
    assert run("clock", "--confirm", "--json")["time"].endswith("+09:00")
    run("people", "export", "Søren", "-o", "page.html")
    assert "Signed form" in (tmp_path / "page.html").read_text("utf-8")
