import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from iriscap import BadInput, Register
from iriscap.cli.main import app
from iriscap.outputs.cards import Cards, card_data, set_card
from tests.access.visitors import PASSPHRASE, enrol, on_disk, put_made_up
from tests.outputs.helpers import KEY
from tests.site.conftest import postgres, site  # noqa: F401


@pytest.fixture
def register(home):
    with Register.open(home) as register:
        for name in ("visitor-1", "visitor-2"):
            put_made_up(register.store, name)
        yield register


def card_of(register, name):
    return Cards(register.store).number_of(name)


def cards(*words):
    return CliRunner().invoke(app, ["cards", *words])


def test_an_administrator_gives_lists_and_takes_away_numbers(register):
    assert cards("set", " visitor-1", "324").stdout == "visitor-1 has card 324.\n"
    assert cards("list").stdout.split() == ["Name", "Card", "visitor-1", "324", "visitor-2", "-"]
    assert cards("set", "visitor-2", "0").exit_code == cards("remove", "visitor-1").exit_code == 0
    assert json.loads(cards("list", "--json").stdout) == {"cards": {"visitor-1": None, "visitor-2": 0}}
    assert [line.event for line in register.log()] == ["card"] * 3


@pytest.mark.parametrize(
    ("name", "number", "cause"),
    [
        ("visitor-2", 324, "belongs to visitor-1"),
        ("visitor-3", 1, "not enrolled"),
        ("visitor-2", 65536, "65535"),
    ],
)
def test_a_wrong_number_or_name_is_refused(register, home, name, number, cause):
    (home / "config.toml").write_text(f'[osdp]\nport = "port"\nkey = "{KEY}"\n')
    set_card(register, "visitor-1", 324)
    refused = cards("set", name, str(number))
    assert refused.exit_code == 2 and cause in refused.output
    assert [person.card for person in register.people()] == [324, None]


def test_a_card_does_not_pass_to_the_next_holder_of_a_name(register, home):
    set_card(register, "visitor-1", 432_109)
    assert b"432109" not in on_disk(home)
    register.remove("visitor-1")
    assert card_of(register, "visitor-1") is None
    put_made_up(register.store, "visitor-1")
    assert card_of(register, "visitor-1") is None
    assert set_card(register, "visitor-2", 432_109).card == 432_109


def test_a_backup_holds_the_cards(tmp_path):
    with Register.open(tmp_path / "old") as old, Register.open(tmp_path / "new") as new:
        enrol(old, 1)
        set_card(old, "visitor-1", 324)
        old.backup(tmp_path / "backup", PASSPHRASE)
        new.restore(tmp_path / "backup", PASSPHRASE)
        assert card_of(new, "visitor-1") == 324


@pytest.mark.long
def test_a_card_reaches_every_door_of_a_site_and_only_a_station_gives_one(site):  # noqa: F811
    enrol(site.station, 1)
    site.sync(site.station)
    door = site.add("door")
    set_card(site.station, "visitor-1", 324)
    site.sync(site.station, door)
    assert card_of(door, "visitor-1") == 324
    with pytest.raises(BadInput, match="station"):
        set_card(door, "visitor-1", 1)


@pytest.mark.long
def test_a_number_that_two_stations_gave_out_is_sent_for_nobody(site):  # noqa: F811
    enrol(site.station, 1, 2)
    site.sync(site.station)
    other, door = site.add("other", station=True), site.add("door")
    at_door = Cards(door.store)
    set_card(site.station, "visitor-1", 324)
    set_card(other, "visitor-2", 324)
    site.sync(site.station, other, site.station, door)
    for name in ("visitor-1", "visitor-2"):
        with pytest.raises(BadInput, match="Two people have the same number"):
            at_door.number_of(name)
    site.station.remove("visitor-2")
    site.sync(site.station, door)
    assert at_door.number_of("visitor-1") == 324


def test_a_shared_number_is_pointed_out_and_is_sent_again_once_one_holder_is_left(register):
    at_door = Cards(register.store)
    for person in register.people():
        register.store.people.put(replace(person, card=7))
    with pytest.raises(BadInput, match="same number"):
        at_door.number_of("visitor-1")
    assert "visitor-1 and visitor-2 share card 7" in cards("list").output
    cards("remove", "visitor-2")
    assert at_door.number_of("visitor-1") == 7 and "share" not in cards("list").output


@pytest.mark.parametrize(
    ("facility", "number", "bits"),
    [
        (90, 324, "0 01011010 0000000101000100 0"),
        (0, 0, "0 00000000 0000000000000000 1"),
        (0, 0x1000, "1 00000000 0001000000000000 1"),
        (0, 0x0800, "0 00000000 0000100000000000 0"),
        (1, 65535, "1 0000000000000001 1111111111111111 1"),
        (0, 1 << 17, "1 0000000000000000 0100000000000000000 0"),  # The bit that both parities cover.
    ],
)
def test_a_card_has_its_fields_and_parities(facility, number, bits):
    bits = bits.replace(" ", "")
    data = card_data(facility, number, len(bits))
    assert len(data) == (len(bits) + 7) // 8
    assert "".join(f"{byte:08b}" for byte in data) == bits.ljust(8 * len(data), "0")


@pytest.mark.parametrize("number", [-1, 65536])
def test_a_number_is_never_cut_down_to_someone_elses(number):
    with pytest.raises(BadInput, match="0 to 65535"):
        card_data(0, number, 26)
