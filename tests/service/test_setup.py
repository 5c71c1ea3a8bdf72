"""`iriscap setup`."""

import json
import os
import pty
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from iriscap.cli.main import app
from iriscap.config import Config
from iriscap.service.console import certificate, password, settings
from iriscap.service.console.settings import Endpoint
from tests.service.console.clients import PASSWORD

INSTALLED = (Path(__file__).parents[2] / "firmware/config.toml").read_text()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def setup(*words, secret=PASSWORD):
    words = [*words, "--password-file", "-"] if secret is not None else words
    result = CliRunner().invoke(app, ["setup", *map(str, words), "--json"], input=secret)
    return result.exit_code, json.loads(result.stdout)


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(text.encode())


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_new_unit_gets_all_four_in_private_files(home):
    status, facts = setup("--rig", "module3")
    assert (status, facts["console"]) == (0, "http://127.0.0.1:8080/")
    assert Config.load().rig.name == "module3" and settings.enabled() == Endpoint()
    assert password.matches(PASSWORD, password.everyone()[password.SHARED])
    assert facts["fingerprint"] == certificate.fingerprint(certificate.stored())
    assert {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))} == {0}
    assert not any(PASSWORD.encode() in content for content in contents(home).values())


def test_what_is_not_given_stays(home):
    setup("--rig", "gs16", "--address", "192.0.2.7", "--port", 8443, "--host", "Door.example")
    before = contents(home)
    assert setup(secret=None)[1]["console"] == "https://192.0.2.7:8443/"
    assert contents(home) == before
    setup("--host", "gate.example", secret=None)
    assert certificate.hosts_of(certificate.stored()) >= {"192.0.2.7", "door.example", "gate.example"}
    assert setup("--no-console", secret=None)[1]["console"] is settings.enabled() is None


@pytest.mark.parametrize(
    "text",
    [
        INSTALLED,
        '# Front door\nrig   = "hq16"  # was module3\n\n[pins]\nbutton = 5  # moved\n',
        '[access]\nowner = "访客"\n\n[rig]  # stopped down\npreset = "hq16"\nf_number = 8.0\n',
        'rig = { preset = "hq16", f_number = 8.0 }\n',
        'rig.preset = "hq16"\nrig.f_number = 8.0\n',
    ],
)
def test_only_the_rig_changes_in_an_existing_file(home, text):
    configure(home, text)
    assert setup("--rig", "gs16")[0] == 0
    assert (home / "config.toml").read_text() == text.replace('= "hq16"', '= "gs16"')


@pytest.mark.parametrize("start", ["", 'rig = "typo"\r\n'])
def test_a_file_from_notepad_without_a_good_rig_gains_one(home, start):
    configure(home, f"\ufeff{start}[pins]\r\nbutton = 5 # moved\r\n")
    assert setup("--rig", "gs16", secret=f"\ufeff{PASSWORD}\r\nmore")[0] == 0
    assert (Config.load().rig.name, Config.load().pins.button) == ("gs16", 5)
    assert "# moved" in (home / "config.toml").read_text()
    assert password.matches(PASSWORD, password.everyone()[password.SHARED])


@pytest.mark.parametrize(
    ("config", "words", "secret", "cause"),
    [
        ("", ["--rig", "hq"], PASSWORD, "choose from"),
        ("", ["--rig", "gs16"], "short", "8 to 256"),
        ("", ["--rig", "gs16"], b"caf\xe9 au lait", "UTF-8"),
        ("", ["--rig", "gs16"], None, "--password-file"),
        ("", ["--address", "door.example"], PASSWORD, "IP address"),
        ("", ["--host", "https://door"], PASSWORD, "host name"),
        ("", ["--certificate", __file__], PASSWORD, "not a PEM certificate"),
        ("", ["--key", __file__], PASSWORD, "goes with"),
        ("rig = ", ["--rig", "gs16"], PASSWORD, "config.toml"),
        ("[pins]\nbuton = 5", ["--rig", "gs16"], PASSWORD, "buton"),
        ("[rig]\nwidth = 640", ["--rig", "gs16"], PASSWORD, "rig of its own"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(home, config, words, secret, cause):
    configure(home, config)
    before = contents(home)
    status, facts = setup(*words, secret=secret)
    assert status == 2 and cause in facts["message"]
    assert contents(home) == before


def test_damaged_files_are_mended_and_an_ending_certificate_is_renewed(home, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(certificate, "LIFETIME", timedelta(days=10))
        ending = setup()[1]["fingerprint"]
    assert setup()[1]["fingerprint"] != ending
    for path in contents(home):
        path.write_bytes(b"\xff")
    assert setup()[0] == 0 and settings.enabled() == Endpoint()


def test_ones_own_certificate_needs_its_own_key_and_is_never_replaced(tmp_path, monkeypatch):
    own, other = tmp_path / "own.pem", tmp_path / "other.pem"
    with monkeypatch.context() as authority:
        authority.setattr(certificate, "_SUBJECT", certificate.x509.Name.from_rfc4514_string("CN=door"))
        for path in (own, other):
            path.write_bytes(certificate.self_signed(["door.example"]))
    assert "is not the key" in setup("--certificate", own, "--key", other)[1]["message"]
    adopted = setup("--certificate", own, "--address", "0.0.0.0")[1]
    assert adopted["console"] == "https://door.example:8080/"
    assert setup()[1] == adopted
    assert "your own" in setup("--host", "gate.example")[1]["message"]


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    status, facts = setup()
    assert status == 2 and "[console]" in facts["message"]


def converse(words, *exchanges):
    """Answer each question, once it has been asked, on a terminal. Gives all that the terminal showed."""
    terminal, other_end = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    command, shown = [sys.executable, "-m", "iriscap", "setup", *words], b""
    with subprocess.Popen(command, **ends, start_new_session=True) as process:
        os.close(other_end)
        for question, answer in (*exchanges, ("enrol someone", "")):
            latest = b""
            while question.encode() not in latest or (answer and not latest.endswith(b": ")):
                latest += os.read(terminal, 4096)
            os.write(terminal, answer.encode())
            shown += latest
    os.close(terminal)
    assert process.returncode == 0
    return shown.decode()


def test_on_a_terminal_it_asks_until_each_answer_is_good():
    twice = [("password", f"{PASSWORD}\n"), ("Repeat", f"{PASSWORD}\n")]
    too_short = [("password", "short\n"), ("Repeat", "short\n")]
    shown = converse(
        [], ("Rig [hq16]", "gs\n"), ("choose from", "gs16\n"), *too_short, *twice, ("network", "y\n")
    )
    assert Config.load().rig.name == "gs16" and settings.enabled() == Endpoint("0.0.0.0")
    assert certificate.fingerprint(certificate.stored()) in shown and PASSWORD not in shown

    converse([], ("Rig [gs16]", "\n"), ("Change", "\n"), ("network", "n\n"))
    assert settings.enabled() == Endpoint() and password.matches(
        PASSWORD, password.everyone()[password.SHARED]
    )
    assert "iriscap run --sim" in converse(["--sim"], ("Change", "y\n"), *twice)


def test_administrators_are_added_and_removed_and_the_last_one_stays(home):
    setup()
    assert setup("--admin", "Keeper 1", secret="her own password")[1]["administrators"][1] == "Keeper 1"
    assert password.matches(PASSWORD, password.everyone()[password.SHARED])
    assert setup("--remove-admin", "administrator", secret=None)[1] == {"administrators": ["Keeper 1"]}
    assert setup(secret=None)[0] == 0
    before = contents(home)
    for words in (["--remove-admin", "keeper 1"], ["--remove-admin", "keeper 2"], ["--admin", "keeper 2"]):
        assert setup(*words, secret=None)[0] == 2
    assert setup("--admin", "")[0] == setup("--admin", "keeper 2", "--port", 8443)[0] == 2
    assert contents(home) == before
