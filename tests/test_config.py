import traceback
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


KEY = "3f9c1e7a5b2d48c6a0e4f81b7d235c96"
OSDP = f'[osdp]\nport = "port"\nkey = "{KEY}"\n'
MQTT = '[mqtt]\nhost = "broker.invalid"\nname = "door"\n'


def test_no_output_is_on_and_none_has_a_peer_by_default():
    assert (Config().relay, Config().osdp, Config().mqtt) == (None, None, None)
    with pytest.raises(BadInput, match=r"osdp.port: is req.*osdp.key: is req.*mqtt.host: is required"):
        Config(osdp={}, mqtt={})


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("[relay]\npin = 17", "pins.right_led and relay.pin are both on pin 17"),
        ("[relay]\npin = 4", "pin 4 is high while a Pi boots"),
        ("[relay]\npulse_s = 3000", "relay.pulse_s"),
        ('[relay]\nactive_high = "false"', "relay.active_high"),
        (OSDP + "facility = 256", "under 256 on a 26-bit card"),
        (OSDP + "baud = 9601", "osdp.baud: should be 9600, "),
        (OSDP.replace(KEY, "0" * 32), "one repeated byte"),
        (OSDP.replace(KEY, "303132333435363738393A3B3C3D3E3F"), "public default"),
        (OSDP.replace(KEY, KEY + "0"), "osdp.key: must be 32 hexadecimal digits"),
        (OSDP.replace('port = "port"', ""), "osdp.port: is required"),
        (f'osdp = "{KEY}"', "osdp: must be a table"),
        (MQTT + 'password = "9182736"', "needs a username"),
        (MQTT + 'username = "door"\npassword = 9182736', "mqtt.password: should be a valid string"),
        (MQTT + 'pasword = "9182736"', "did you mean password?"),
        (MQTT.replace("broker", "mqtt://door:9182736@broker"), "mqtt.host: must be a bare host name"),
        (MQTT.replace("invalid", "invalid:8883"), "mqtt.host: must be a bare host name"),
        (MQTT.replace("door", "door/#"), "mqtt.name: must be"),
        (MQTT + 'tls = false\nca_file = "ca.pem"', "needs tls"),
    ],
)
def test_a_wrong_output_is_named_without_its_secret(load, content, named):
    with pytest.raises(BadInput) as caught:
        load(content)
    told = "".join(traceback.format_exception(caught.value))
    assert named in str(caught.value) and KEY not in told and "9182736" not in told


def test_a_printed_configuration_shows_no_secret(load):
    config = load(OSDP + MQTT + 'username = "door"\npassword = "9182736"')
    shown = f"{config} {config!r} {config.mqtt.model_dump()} {config.osdp.model_dump_json()}"
    assert KEY not in shown and "9182736" not in shown
