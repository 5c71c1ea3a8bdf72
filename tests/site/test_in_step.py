"""A door that is in step has everything that the stations have done. Any other says what holds it up."""

import re
import subprocess
from dataclasses import replace

import pytest

from iriscap import DeviceFault
from iriscap.access.site_policy import HOUR_S, SitePolicy
from tests.access.visitors import enrol, fresh, names
from tests.site.sites import eventually

psycopg = pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import admin, membership, publish, records, server, sync  # noqa: E402
from iriscap.site.link import CURSOR, Cursor  # noqa: E402
from tools.postgres import programs  # noqa: E402

pytestmark = pytest.mark.long


@pytest.fixture
def door(site):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    return site.add("door-1")


def spoil(register, table):
    register.store.rows(
        f"UPDATE {table} SET sealed = zeroblob(60) WHERE rowid = (SELECT max(rowid) FROM {table})"
    )


@pytest.mark.parametrize("sent", [True, False])
@pytest.mark.parametrize("copies", [["removals"], ["ledger"], ["removals", "ledger"]])
def test_a_damaged_removal_arrives_and_stops_no_later_one(site, door, copies, sent):
    site.station.remove("visitor-1")
    if sent:
        publish(site.station)
    for table in copies:
        spoil(site.station, table)
    station = site.open("station")
    station.remove("visitor-2")
    publish(station)
    assert not site.sync(door).hold_up
    assert names(door) == []


def test_a_removal_of_which_damage_left_only_the_name_still_arrives(site, door):
    site.station.remove("visitor-1")
    spoil(site.station, "ledger")
    site.station.store.rows("UPDATE removals SET id = 'another'")
    site.sync(site.open("station"), door, thorough=True)
    assert names(door) == ["visitor-2"]


def test_a_removal_that_is_lost_altogether_holds_up_the_doors_until_it_is_made_again(site, door):
    site.station.remove("visitor-1")
    spoil(site.station, "ledger")
    site.station.store.rows("DELETE FROM removals")
    station = site.open("station")
    station.remove("visitor-2")
    with pytest.raises(DeviceFault, match="iriscap repair"):
        publish(station)
    assert "Station station has damage" in site.sync(door).hold_up
    assert names(door) == ["visitor-1"]

    site.clock.sleep(73 * HOUR_S)
    site.sync(station, door)
    with pytest.raises(DeviceFault, match=r"73 h.*Station station has damage"):
        door.identify(fresh(1))
    station.repair()
    site.sync(station, thorough=True)
    station.remove("visitor-1")
    assert not site.sync(station, door).hold_up and names(door) == []


@pytest.mark.parametrize("mishap", ["changed", "renumbered", "deleted", "old dump", "no manifest"])
def test_a_removal_that_the_server_loses_holds_up_the_doors_until_its_station_returns(site, door, mishap):
    other, load_dump = site.add("other", station=True), site.dump()
    other.remove("visitor-1")
    publish(other)
    statements = {
        "changed": "UPDATE iriscap.records SET header = 'x' WHERE body IS NULL",
        "renumbered": "UPDATE iriscap.records SET change = 0 WHERE body IS NULL",
        "deleted": "DELETE FROM iriscap.records WHERE body IS NULL",
        "no manifest": "DELETE FROM iriscap.records WHERE body IS NULL;"
        "DELETE FROM iriscap.rosters WHERE version = 0",
    }
    site.sql(statements[mishap]) if mishap in statements else load_dump()
    assert "restored, damaged" in site.sync(door).hold_up

    site.station.remove("visitor-2")
    assert "Station other has yet to check" in publish(site.station)
    assert "Station other has yet to check" in site.sync(door).hold_up
    assert "visitor-2" not in door
    assert not site.sync(other, door).hold_up and names(door) == []


def test_a_station_that_never_returns_can_be_revoked_and_its_people_are_not_admitted(site, door):
    other, load_dump = site.add("other", station=True), site.dump()
    enrol(other, 3)
    site.sync(other, door)
    load_dump()
    site.sync(site.station)
    with pytest.raises(DeviceFault, match="yet to check"):
        admin.rotate(site.link())
    admin.revoke(site.link(), "other")
    assert not site.sync(door).hold_up
    assert door.identify(fresh(1)) and not door.identify(fresh(3))


def test_a_station_that_stops_half_way_through_sending_holds_up_the_doors(site, door, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(records, "PAGE", 1)
    enrol(site.station, 3, 4)
    for name in ("visitor-1", "visitor-2"):
        site.station.set_groups(name, ["lab"])
    with pytest.raises(KeyboardInterrupt):
        publish(site.station, progress=interrupt)
    assert "has not finished sending" in site.sync(door).hold_up
    assert not door.identify(fresh(2))  # Edits wait for no page.
    assert not site.sync(site.station, door).hold_up and door.identify(fresh(4))


def test_mending_undoes_no_narrowing_that_damage_kept_from_being_sent(site, door):
    site.station.set_groups("visitor-2", ["lab"])
    spoil(site.station, "people")
    assert "only an older copy" in site.sync(site.station, thorough=True).hold_up
    assert "has damage" in site.sync(door).hold_up
    site.station.remove("visitor-2")
    assert not site.sync(site.station, door).hold_up and names(door) == ["visitor-1"]


def test_a_stalled_server_times_out_and_says_so(site, door, monkeypatch):
    monkeypatch.setattr(server, "SILENCE_S", 0.3)
    site.station.remove("visitor-1")
    with site.stalled(link := site.link()), pytest.raises(DeviceFault, match="timed out"):
        sync.sync(site.station, link)
    publish(site.station)
    site.sync(door)
    assert names(door) == ["visitor-2"]


def test_a_stalled_service_holds_up_no_command_for_ever(site, monkeypatch):
    monkeypatch.setattr(membership, "LOCK_PATIENCE_S", 0.1)
    with (
        membership.site_lock(site.station.store),
        pytest.raises(DeviceFault, match=r"do not know yet.*locked"),
    ):
        publish(site.station)


@pytest.fixture(params=["English", "another language"])
def any_language(request, monkeypatch):
    if request.param != "English":
        monkeypatch.setattr(server, "_UNKNOWN_LOGIN", re.compile("words that this server never says"))


def test_a_door_that_was_revoked_while_away_stops_once_it_reaches_the_server(site, door, any_language):
    admin.revoke(site.link(), "door-1")
    assert door.identify(fresh(1))
    with pytest.raises(DeviceFault, match="revoked"):
        site.sync(door)
    with pytest.raises(DeviceFault, match="revoked"):
        door.identify(fresh(1))


def test_a_door_whose_login_works_again_decides_again(site, door):
    member = site.link(door).membership
    site.sql(f"ALTER ROLE {member.role} PASSWORD 'another'")
    with pytest.raises(DeviceFault, match="lost its role"):
        site.sync(door)
    site.sql(f"ALTER ROLE {member.role} PASSWORD '{member.password}'")
    site.sync(door)
    assert door.identify(fresh(1))


def test_a_server_that_is_too_busy_revokes_nobody(site, door, any_language):
    site.sql(f"ALTER ROLE {site.link(door).membership.role} CONNECTION LIMIT 0")
    with pytest.raises(DeviceFault, match="too many connections"):
        site.sync(door)
    assert door.identify(fresh(1))


def test_a_revocation_that_leaves_the_role_is_a_failure(site, door):
    site.sql("DELETE FROM iriscap.readers")  # As in a dump from before it was invited.
    with pytest.raises(DeviceFault, match="DROP ROLE"):
        admin.revoke(site.link(), "door-1")


def test_a_site_from_before_manifests_goes_on_and_gains_one(site, door):
    other = site.add("other", station=True)
    site.sql("DELETE FROM iriscap.rosters WHERE version = 0")
    for register in (site.station, other, door):
        register.store.keep(CURSOR, replace(register.store.recall(CURSOR, Cursor), generation=""))
    assert not site.sync(door).hold_up
    site.station.remove("visitor-1")
    assert not site.sync(site.station, door).hold_up and names(door) == ["visitor-2"]
    assert SitePolicy.of(door.store).contact.stations.keys() == {"station", "other"}


def test_the_servers_own_upkeep_holds_up_no_door(site, door, postgres):
    with psycopg.connect(site.url, autocommit=True) as owner:
        owner.execute("VACUUM (FULL, FREEZE) iriscap.head, iriscap.records, iriscap.rosters")
    postgres.stop()
    postgres.start()
    assert not site.sync(door).hold_up


def test_a_door_that_has_lost_track_of_someone_is_not_in_step_until_it_is_mended(site, door):
    spoil(door, "ledger")
    door.store.rows("DELETE FROM people WHERE slot = (SELECT max(slot) FROM people)")
    site.dump()()
    assert "iriscap repair" in site.sync(site.station, door := site.open("door-1")).hold_up  # noqa: RUF018
    door.repair()
    assert not site.sync(door, thorough=True).hold_up and names(door) == ["visitor-1", "visitor-2"]


def test_doors_notice_that_a_real_dump_was_loaded(site, door):
    dump = subprocess.check_output([programs() / "pg_dump", "--clean", "--schema=iriscap", site.url])
    subprocess.run([programs() / "psql", "-q", "-v", "ON_ERROR_STOP=1", site.url], input=dump, check=True)
    assert "restored" in site.sync(door).hold_up
    assert not site.sync(site.station, door).hold_up


def test_doors_notice_that_the_server_was_recovered_from_its_log(site, door, postgres):
    postgres.stop()
    postgres.write("data/recovery.signal", b"")
    postgres.start("restore_command=false")
    eventually(lambda: site.sql("SELECT pg_is_in_recovery()") == [(False,)])
    assert "restored" in site.sync(door).hold_up
    assert not site.sync(site.station, door).hold_up
