from dataclasses import asdict

import pytest

from iriscap.config import Config
from iriscap.errors import BadInput
from iriscap.optics import Rig

TEXT = 'rig = "gs16"  # façade\n[pins]\nbuzzer = 25\n[access]\nowner = "访客"\nattempt_s = 4\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "reader.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Config.load(path)

    return load


def test_without_a_file_the_defaults_hold(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path))
    assert Config.load() == Config()
    (tmp_path / "config.toml").write_text(TEXT, encoding="utf-8")
    assert Config.load().pins.buzzer == 25


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(BadInput, match=r"nowhere.toml: No such file"):
        Config.load(tmp_path / "nowhere.toml")


def test_a_file_saved_on_windows_loads_the_same(load):
    config = load(TEXT)
    assert (config.rig.name, config.access.owner, config.access.attempt_s) == ("gs16", "访客", 4)
    assert load(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == config


def test_a_rig_is_a_changed_preset_or_given_whole(load):
    assert load('[rig]\npreset = "hq16"\nband = [400, 900]').rig.band == (400, 900)
    assert Config(rig=asdict(Rig.preset("gs16"))).rig == Rig.preset("gs16")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("[pins]\nbuton = 5", "pins: unknown key 'buton' (did you mean button?)"),
        ("colour = 1", "unknown key 'colour' (the keys are rig, camera,"),
        ("[pins]\nbutton = 99", "pins.button: should be less than or equal to 27, not 99"),
        ('[pins]\nbutton = "5"', "pins.button: should be a valid integer, not '5'"),
        ("[pins]\nbutton = 17", "right_led and button are both on pin 17"),
        ("pins = 3", "pins: must be a table"),
        ("[lights]\nmax_on_s = 5", "lights.max_on_s"),
        ("[access]\nfalse_accept_rate = nan", "access.false_accept_rate"),
        ("[access]\nfalse_accept_rate = 1", "access.false_accept_rate"),
        ('rig = "hq"', "rig: no rig is called 'hq'"),
        ("[rig]\nwidth = 640", "rig: needs a preset, or else height"),
        ('[rig]\npreset = "hq16"\nexposure = 1', "did you mean exposure_us?"),
        ('[rig]\npreset = "hq16"\nexposure_us = -1', "rig: exposure_us must be"),
        ("rig = hq16", "line 1"),
        (TEXT.encode("utf-16"), "must be saved as UTF-8"),
    ],
)
def test_a_wrong_key_or_value_is_named(load, content, named):
    with pytest.raises(BadInput, match=r"reader.toml: ") as caught:
        load(content)
    assert named in str(caught.value)
