import json

import pytest
from typer.testing import CliRunner

from iriscap import DeviceFault, Register
from iriscap.cli.main import app
from tests.access.visitors import PASSPHRASE, enrol, fresh

pytestmark = pytest.mark.long


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(reader, command, status=0):
        home = {"IRISCAP_HOME": str(tmp_path / reader)}
        result = CliRunner().invoke(app, command.split(), env=home, input=PASSPHRASE)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in command else result.output

    return run


def test_from_nothing_to_two_doors(postgres, run):
    with Register.open("desk") as desk:
        enrol(desk, 1, 2)
    assert "no site" in run("desk", "site status", status=2)
    assert run("desk", f"site init {postgres.new_database()} --name desk --json")["people"] == 2
    run("desk", "site offline-limit 24")
    for door in ("front", "lab"):
        run("desk", f"site invite {door} --group {door} -o {door}.invitation")
        assert run(door, f"site join {door}.invitation --json")["people"] == 2
    assert run("lab", "site status --json")["offline_hours"] == 24

    run("desk", "people groups visitor-1 front")
    run("desk", "people remove visitor-2")
    assert [reader["lag"] for reader in run("desk", "site status --json")["readers"]] == [0, 3, 2]
    run("desk", "site groups lab lab inside")
    run("desk", "site rotate")
    run("lab", "site sync")
    assert [person["groups"] for person in run("lab", "people list --json")["people"]] == [["front"]]
    assert "inside, lab" in run("desk", "site status")
    assert "Joined." in run("desk", "site log")
    run("lab", "people remove visitor-1", status=2)
    run("desk", "site revoke lab")
    run("lab", "site sync", status=4)
    run("lab", "site leave")
    run("lab", "people remove visitor-1")


def test_a_station_leaves_only_with_its_changes_sent_and_another_station_left(site, run):
    enrol(site.station, 1)
    site.sync(site.station)
    door = site.add("door-1")
    assert "only station" in run("station", "site leave", status=2)
    site.add("second", station=True)
    site.station.remove("visitor-1")
    run("station", "site leave")
    site.sync(door)
    assert door.people() == []
    run("second", "site leave --force")


def test_a_removal_that_the_doors_have_not_got_says_so(site, postgres, run):
    enrol(site.station, 1)
    postgres.stop()
    try:
        assert "The doors do not know yet" in run("station", "people remove visitor-1")
    finally:
        postgres.start()


def test_a_station_restored_to_a_blank_card_decides_nothing_until_it_is_in_step(site, run):
    enrol(site.station, 1, 2)
    run("station", "backup backup")
    run("station", "people remove visitor-1")
    run("card", "restore backup")
    card = site.open("card")
    with pytest.raises(DeviceFault, match="not in step"):
        card.identify(fresh(1))
    run("card", "site rotate")
    run("card", "site sync")
    assert not card.identify(fresh(1))
    assert card.identify(fresh(2))


def test_a_station_that_lost_its_database_restores_nobody_whom_the_site_removed(postgres, run, tmp_path):
    with Register.open("desk") as desk:
        enrol(desk, 1, 2)
    run("desk", f"site init {postgres.new_database()}")
    run("desk", "backup backup")
    run("desk", "people remove visitor-1")
    (tmp_path / "desk/register.db").unlink()
    assert "is missing" in run("desk", "site sync", status=4)
    assert "Left out visitor-1" in run("desk", "restore backup")
    assert [person["name"] for person in run("desk", "people list --json")["people"]] == ["visitor-2"]


@pytest.mark.parametrize("table", ["people", "samples", "codes", "keys"])
def test_a_sync_mends_a_damaged_person_at_a_door(site, run, table):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    door = site.add("door-1")
    door.store.rows(f"UPDATE {table} SET sealed = zeroblob(60) WHERE slot = (SELECT min(slot) FROM people)")
    assert run("door-1", "site sync --json")["mended"] == ["visitor-1"]
    assert door.check().problems == () and door.identify(fresh(1))
