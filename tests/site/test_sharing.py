import threading
from itertools import permutations

import pytest

from iriscap import BadInput, DeviceFault, Register
from iriscap.access import site_policy, timekeeping
from iriscap.outputs.cards import set_card
from tests.access.visitors import PASSPHRASE, ManualClock, enrol, eyes, fresh, names

pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import admin, audit, records
from iriscap.site.joining import join
from iriscap.site.link import CURSOR
from iriscap.store.records import Codes

pytestmark = pytest.mark.long
HOUR = 3600


def test_enrol_once_and_remove_everywhere(site):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    door = site.add("door-1")
    assert door.identify(fresh(1)).name == "visitor-1"
    site.station.remove("visitor-1")
    site.sync(site.station, door)
    assert not door.identify(fresh(1))
    assert door.people() == site.station.people()
    assert site.sql("SELECT count(body) FROM iriscap.records") == [(1,)]


def test_a_door_changes_nobody(site, tmp_path):
    enrol(site.station, 1)
    site.sync(site.station)
    site.station.backup(tmp_path / "backup", PASSPHRASE)
    door = site.add("door-1")
    for change in (
        lambda: enrol(door, 2),
        lambda: door.remove("visitor-1"),
        lambda: door.set_groups("visitor-1", ["lab"]),
        lambda: door.restore(tmp_path / "backup", PASSPHRASE),
        lambda: admin.rotate(site.link(door)),
    ):
        with pytest.raises(BadInput, match="enrolment station"):
            change()


def test_groups_of_doors(site):
    lab, lobby = site.add("lab", groups=["lab", "inside"]), site.add("lobby")
    site.station.enrol("visitor-1", eyes(1), groups=["lab"])
    enrol(site.station, 2)
    site.sync(site.station, lab, lobby)
    assert lab.identify(fresh(1)) and lab.identify(fresh(2)) and lobby.identify(fresh(2))
    assert not lobby.identify(fresh(1))
    assert lobby.verify("visitor-1", fresh(1)).reason == "Not admitted at this door."

    admin.set_groups(site.link(), "lobby", ["outside"])
    site.station.set_groups("visitor-1", ["outside"])
    site.sync(site.station, lab, lobby)
    assert lobby.identify(fresh(1))
    assert not lab.identify(fresh(1))


def test_a_door_decides_without_the_server_until_its_limit(site, postgres):
    enrol(site.station, 1)
    site.sync(site.station)
    door = site.add("door-1")
    postgres.stop()
    try:
        with pytest.raises(DeviceFault, match="server"):
            site.sync(door)
        site.clock.sleep(71 * HOUR)
        assert door.identify(fresh(1))
        site.clock.sleep(2 * HOUR)
        with pytest.raises(DeviceFault, match="not been in step with its site for 73 h"):
            site.open("door-1").verify("visitor-1", fresh(1))
        assert "not been in step" in door.check().problems[0]
    finally:
        postgres.start()
    site.sync(door)
    assert door.identify(fresh(1))


def test_reboots_do_not_renew_the_offline_limit(site, monkeypatch):
    def press_after_a_reboot(boot, hours):
        for module in (site_policy, timekeeping):
            monkeypatch.setattr(module, "boot_id", lambda: boot)
        with Register.open(site.folder / "station", clock=ManualClock(hours * HOUR)) as register:
            return register.identify(fresh(1))

    enrol(site.station, 1)
    assert press_after_a_reboot("second boot", 30) and press_after_a_reboot("third boot", 30)
    with pytest.raises(DeviceFault, match="90 h"):
        press_after_a_reboot("fourth boot", 30)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("rival", ["edits", "enrols again", "enrolled apart"])
def test_a_removal_wins_over_what_an_offline_station_did(site, order, rival):
    readers = site.station, other, door = site.station, site.add("other", station=True), site.add("door-1")
    enrol(site.station, 1)
    if rival != "enrolled apart":
        site.sync(*readers)
    site.station.remove("visitor-1")
    if rival == "edits":
        other.set_groups("visitor-1", [])
    else:
        if rival == "enrols again":
            other.remove("visitor-1")
        enrol(other, 1)
    site.sync(*[readers[index] for index in order] * 2, door)
    assert [names(reader) for reader in readers] == [[]] * 3
    assert site.sql("SELECT count(body) FROM iriscap.records") == [(0,)]

    enrol(other, 1)  # Now that it has heard of the removal, this is meant.
    site.sync(other, *readers)
    assert [names(reader) for reader in (*readers, site.add("door-2"))] == [["visitor-1"]] * 4


@pytest.mark.parametrize(("name", "seed"), [("visitor-1", 2), ("visitor-2", 1)], ids=["one name", "one eye"])
def test_of_two_stations_clashing_enrolments_the_first_to_arrive_stands(site, name, seed):
    other = site.add("other", station=True)
    enrol(site.station, 1)
    other.enrol(name, eyes(seed))
    site.sync(site.station, other, site.station)
    assert other.people() == site.station.people()
    assert other.verify("visitor-1", fresh(1))
    assert [line.name for line in other.log() if line.outcome == "withdrawn"] == [name]


def test_two_stations_edits_of_one_person_end_the_same(site):
    enrol(site.station, 1)
    site.sync(site.station)
    other = site.add("other", station=True)
    site.station.set_groups("visitor-1", ["lab"])
    other.set_groups("visitor-1", ["store"])
    site.sync(other, site.station, other)
    assert site.station.person("visitor-1").groups == other.person("visitor-1").groups == ("store",)


def test_card_edits_at_one_station_undo_no_narrowing_at_another(site):
    enrol(site.station, 1)
    site.sync(site.station)
    other, door = site.add("other", station=True), site.add("door-1")
    site.station.set_groups("visitor-1", ["lab"])
    for number in (7, 8):
        set_card(other, "visitor-1", number)
    site.sync(site.station, other, site.station, door)
    assert {
        (each.person("visitor-1").groups, each.person("visitor-1").card)
        for each in (site.station, other, door)
    } == {(("lab",), 8)}
    assert not door.identify(fresh(1))


def test_a_slow_commit_is_not_overtaken_and_missed(site, monkeypatch):
    other, door = site.add("other", station=True), site.add("door-1")
    enrol(site.station, 1)
    enrol(other, 2)
    write, written, may_commit = records.write_person, threading.Event(), threading.Event()

    def write_slowly(connection, keys, person, body):
        write(connection, keys, person, body)
        if person.name == "visitor-1":
            written.set()
            may_commit.wait()

    monkeypatch.setattr(records, "write_person", write_slowly)
    slow, quick = (threading.Thread(target=site.sync, args=[each]) for each in (site.station, other))
    slow.start()
    written.wait()
    quick.start()
    while quick.is_alive() and not site.sql("SELECT 1 FROM pg_locks WHERE NOT granted"):
        pass
    site.sync(door)
    may_commit.set()
    slow.join()
    quick.join()
    site.sync(door)
    assert names(door) == ["visitor-1", "visitor-2"]


def test_pages_and_another_encoder(site, monkeypatch):
    monkeypatch.setattr(records, "PAGE", 2)
    with monkeypatch.context() as older:
        older.setattr(site.station.codes, "of", lambda _: Codes("older", b"", []))
        enrol(site.station, 1, 2, 3, 4)
        site.sync(site.station)
    assert site.add("door-1").identify(fresh(4)).name == "visitor-4"


def test_audit_lines_arrive_once_and_can_be_forgotten(site):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    door = site.add("door-1")
    door.identify(fresh(1))
    door.identify(fresh(2))
    site.sync(door)
    door.store.drop(CURSOR)  # As if the power had failed before it noted what it had sent.
    admin.rotate(site.link())
    site.sync(door)

    def visits():
        return [(reader, line.name) for reader, line in audit.read(site.link(), 99) if line.is_attempt]

    assert visits() == [("door-1", "visitor-1"), ("door-1", "visitor-2")]
    door.identify(fresh(1))
    site.station.remove("visitor-1", forget=True)
    site.sync(site.station, door)
    assert visits() == [("door-1", None), ("door-1", "visitor-2"), ("door-1", None)]
    assert door.log(name="visitor-1") == []


def test_status_shows_contact_and_lag(site):
    door = site.add("door-1")
    site.invite("door-2")
    site.sync(door)
    enrol(site.station, 1, 2)
    site.sync(site.station)
    station, lagging, absent = admin.status(site.link())
    assert (station.lag, lagging.lag, absent.last_contact_s) == (0, 2, None)
    assert lagging.last_contact_s >= station.last_contact_s


def test_joining_merges_people_only_with_a_stations_credentials(site):
    enrol(site.station, 1, 2, 4)
    site.station.remove("visitor-2")
    site.sync(site.station)
    door, invitation = site.open("door-1"), site.invite("door-1")
    credentials = site.folder / "station" / "site" / "membership.json"
    for name in ("visitor-4", "visitor-3"):  # Its own past must not count against the site's people.
        door.enrol(name, eyes(3))
        door.remove(name)
    enrol(door, 1, 2, 3)
    with pytest.raises(BadInput, match="--station-credentials"):
        join(door, invitation)
    joined = join(door, invitation, station_credentials=credentials)
    assert (joined.merged, joined.withdrawn) == (("visitor-3",), ("visitor-1", "visitor-2"))
    site.sync(site.station)
    assert names(site.station) == ["visitor-1", "visitor-3", "visitor-4"]
    assert door.people() == site.station.people()
    assert site.link(door).membership.keys.signing is None


def test_joining_loses_nobody_to_a_namesake(site):
    enrol(site.station, 1)
    site.sync(site.station)
    other = site.open("other")
    other.enrol("visitor-1", eyes(2))
    with pytest.raises(BadInput, match="other eyes under these names: visitor-1"):
        join(other, site.invite("other", station=True))
    assert other.verify("visitor-1", fresh(2))


def test_a_server_restored_from_an_old_dump_is_mended(site):
    enrol(site.station, 1)
    door = site.add("door-1")
    site.sync(site.station, door)
    load_dump = site.dump()
    site.station.remove("visitor-1")
    enrol(site.station, 2)
    admin.rotate(site.link())
    site.sync(site.station, door)
    load_dump()
    assert "it was restored" in site.sync(door).hold_up
    site.sync(site.station, door)
    assert names(door) == names(site.add("door-2")) == ["visitor-2"]
