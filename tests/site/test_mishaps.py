"""Joining, leaving and damage must never leave a door more open than it was."""

import pytest

from iriscap import DeviceFault
from tests.access.visitors import PASSPHRASE, enrol, eyes, fresh, names

pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import records
from iriscap.site.joining import join
from iriscap.site.link import CURSOR
from iriscap.site.membership import leave

pytestmark = pytest.mark.long


def test_a_join_that_is_cut_short_admits_nobody_and_can_be_run_again(site, monkeypatch):
    site.station.enrol("visitor-1", eyes(1), groups=["lab"])
    enrol(site.station, 2)
    site.sync(site.station)
    other, invitation = site.open("other"), site.invite("other", station=True)
    enrol(other, 3)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(records, "PAGE", 1)
    with pytest.raises(KeyboardInterrupt):
        join(other, invitation, progress=interrupt)
    assert "visitor-1" in other
    with pytest.raises(DeviceFault, match="not in step"):
        other.identify(fresh(1))
    assert join(other, invitation).merged == ("visitor-3",)
    assert other.identify(fresh(2)) and not other.identify(fresh(1))


def test_a_door_that_leaves_admits_nobody_whom_it_refused(site):
    site.station.enrol("visitor-1", eyes(1), groups=["lab"])
    site.station.enrol("visitor-2", eyes(2), groups=["lobby"])
    site.sync(site.station)
    lobby = site.add("lobby", groups=["lobby"])
    leave(lobby.store)
    site.clock.sleep(1000 * 3600)
    assert lobby.identify(fresh(2)) and not lobby.identify(fresh(1))
    lobby.set_groups("visitor-1", [])
    assert lobby.identify(fresh(1))


def test_a_damaged_record_holds_up_no_removal(site):
    enrol(site.station, 1, 2, 3)
    site.sync(site.station)
    door = site.add("door-1")
    for id in [door.person(name).id for name in ("visitor-1", "visitor-2")]:
        door.store.rows("UPDATE people SET sealed = zeroblob(99) WHERE id = ?", id)
    door.store.drop(CURSOR)  # As after a restart of the server, when every record is read again.
    site.station.remove("visitor-2")
    site.station.remove("visitor-3")
    site.sync(site.station, door)
    assert names(door) == ["visitor-1"]
    assert door.identify(fresh(1)) and not door.identify(fresh(3))


@pytest.mark.parametrize("table", ["people", "keys", "log"])
def test_damage_to_what_a_station_has_not_sent_holds_up_no_removal(site, table):
    enrol(site.station, 1)
    site.sync(site.station)
    door = site.add("door-1")
    enrol(site.station, 2)
    row = "max(rowid) FROM log" if table == "log" else "max(slot) FROM people"
    site.station.store.rows(f"UPDATE {table} SET sealed = zeroblob(60) WHERE rowid = (SELECT {row})")
    site.station.remove("visitor-1")
    site.sync(site.station, door)
    assert "visitor-1" not in door


def test_a_station_is_mended_by_its_site_and_not_by_an_older_backup(site, tmp_path):
    enrol(site.station, 1)
    site.station.backup(tmp_path / "backup", PASSPHRASE)
    site.station.set_groups("visitor-1", ["lab"])
    site.sync(site.station)
    site.station.store.rows("UPDATE people SET sealed = zeroblob(99)")
    assert "site sync" in site.station.restore(tmp_path / "backup", PASSPHRASE).skipped["visitor-1"]
    assert site.sync(site.station, thorough=True).mended == ("visitor-1",)
    assert site.station.person("visitor-1").groups == ("lab",)


@pytest.mark.parametrize("table", ["samples", "codes"])
def test_narrower_groups_reach_the_doors_though_the_person_is_damaged_at_the_station(site, table):
    enrol(site.station, 1)
    site.sync(site.station)
    door = site.add("door-1", groups=["lobby"])
    assert door.identify(fresh(1))
    site.station.store.rows(f"UPDATE {table} SET sealed = zeroblob(60)")
    site.station.set_groups("visitor-1", ["lab"])
    site.sync(site.station, door)
    assert door.person("visitor-1").groups == ("lab",) and not door.identify(fresh(1))
