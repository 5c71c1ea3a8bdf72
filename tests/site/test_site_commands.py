import json
import sqlite3
from datetime import datetime, timedelta

import pytest
from typer.testing import CliRunner

from iriscap import DeviceFault, Register
from iriscap.cli.main import app
from iriscap.store.people import People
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
        assert "The doors do not know yet" in run("station", "people remove visitor-1", status=4)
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


@pytest.mark.parametrize("table", ["people", "samples", "keys"])
def test_a_sync_mends_a_damaged_person_at_a_door(site, run, table):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    door = site.add("door-1")
    door.store.rows(f"UPDATE {table} SET sealed = zeroblob(60) WHERE slot = (SELECT min(slot) FROM people)")
    assert run("door-1", "site sync --json")["mended"] == ["visitor-1"]
    assert door.check().problems == () and door.identify(fresh(1))


def test_a_group_that_no_door_is_in_is_pointed_out(site, run):
    enrol(site.station, 1)
    site.invite("lab-door", groups=["lab"])
    site.invite("front-door", groups=["front"])
    assert "No door" not in run("station", "people groups visitor-1 lab")
    typo = run("station", "people groups visitor-1 front lba --json")["warning"]
    assert typo == "No door is in the group lba, so it admits nobody. The doors' groups: front, lab."
    run("station", "people groups visitor-1 front lab")
    assert "No door is in the group lab," in run("station", "site groups lab-door inside")
    assert "No door is in the groups front, lab," in run("station", "site revoke front-door")


def test_status_shows_until_when_a_revoked_door_may_go_on_deciding(site, run):
    site.add("second", station=True)
    site.add("door-1")
    site.invite("never-joined")
    run("door-1", "site offline-limit 100")
    run("door-1", "site sync")
    site.sql("UPDATE iriscap.readers SET last_contact = last_contact - interval '90 hours'")
    assert "may go on deciding until" in run("station", "site revoke door-1")
    assert run("station", "site revoke never-joined --json")["decides_until"] is None

    (revoked,) = run("second", "site status --json")["revoked"]
    last_contact, until = (datetime.fromisoformat(revoked[key]) for key in ("last_contact", "decides_until"))
    assert (revoked["name"], until - last_contact) == ("door-1", timedelta(hours=100))
    assert "door-1 is revoked, and may not know it" in run("second", "site status")
    assert "knows of no removal or revocation since" in run("door-1", "site status")
    assert datetime.fromisoformat(run("door-1", "site status --json")["decides_until"]) > until


def test_a_door_says_how_far_it_is_in_step_or_what_holds_it_up(site, run):
    enrol(site.station, 1)
    site.sync(site.station)
    site.add("door-1")
    assert "It has all that station station had done by" in run("door-1", "site sync")
    site.sql("DELETE FROM iriscap.records")
    assert "In step" not in run("door-1", "site sync", status=4)
    assert "restored, damaged" in run("door-1", "site status --json")["hold_up"]
    assert "admits nobody" in run("door-2", f"site join {site.invite('door-2')}", status=4)
    run("station", "site sync")
    run("door-1", "site sync")
    assert run("door-1", "site status --json")["hold_up"] is None


def test_a_change_that_another_station_overrules_is_a_failure(site, run):
    enrol(site.station, 1)
    site.sync(site.station)
    site.add("other", station=True)
    run("station", "people groups visitor-1 lobby")
    assert "its change stands" in run("other", "people groups visitor-1 lab", status=4)
    run("other", "people groups visitor-1 lab")
    assert site.add("door-1").person("visitor-1").groups == ("lab",)


@pytest.mark.parametrize("full_at", ["put", "put_codes"])
def test_a_restore_that_meets_a_full_disk_can_be_run_again(site, run, monkeypatch, full_at):
    def no_room(*_):
        raise sqlite3.OperationalError("database or disk is full")

    enrol(site.station, 1)
    run("station", "backup backup")
    with monkeypatch.context() as full:
        full.setattr(People, full_at, no_room)
        assert "full" in run("card", "restore backup", status=4)
    run("card", "restore backup")
    run("card", "site sync")
    assert site.open("card").identify(fresh(1))
