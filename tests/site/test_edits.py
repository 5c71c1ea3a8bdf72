"""Terms, names and samples that change at one station, or at two at once."""

import json
import random
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest

from iriscap import BadInput, DeviceFault
from iriscap.outputs.cards import set_card
from iriscap.store.records import Person, load
from tests.access.visitors import enrol, eyes, fresh, names

pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import audit, publish, records
from iriscap.site.link import CURSOR, Cursor

pytestmark = pytest.mark.long
OLD_FIELDS = (
    "id",
    "name",
    "enrolled",
    "eyes",
    "samples",
    "groups",
    "version",
    "follows",
    "card",
    "groups_version",
)


@pytest.fixture
def readers(site):
    """Two stations and a door, in step, with two people."""
    enrol(site.station, 1, 2)
    site.sync(site.station)
    return site.station, site.add("other", station=True), site.add("door")


def settle(site, readers):
    site.sync(*readers, *readers)
    assert readers[0].people() == readers[1].people() == readers[2].people()


def withdrawn(register):
    return [(line.event, line.name) for line in register.log(outcome="withdrawn")]


def as_an_older_reader_sees(site, name):
    link, id = site.link(), site.station.person(name).id
    (row,) = records.select(link.connection, "id = %s", id)
    person = json.loads(link.membership.keys.seal.open(row.header, f"record {id}"))["person"]
    return load(Person, json.dumps({field: person[field] for field in OLD_FIELDS}).encode())


def test_terms_and_settings_reach_a_door(site, readers):
    station, _, door = readers
    station.configure(time_zone="Asia/Tokyo", log_days=30)
    station.suspend("visitor-1")
    station.amend("visitor-2", valid_until="2020-01-01")
    settle(site, readers)
    assert (door.settings().time_zone, door.settings().log_days) == ("Asia/Tokyo", 30)
    assert "suspended" in door.identify(fresh(1)).reason and "ended" in door.identify(fresh(2)).reason
    station.resume("visitor-1")
    settle(site, readers)
    assert door.identify(fresh(1))
    for change in (lambda: door.resume("visitor-1"), lambda: door.configure(log_days=1)):
        with pytest.raises(BadInput, match="not an enrolment station"):
            change()


def test_a_setting_at_each_station_undoes_neither_and_a_newcomer_takes_the_sites(site, readers):
    station, other, door = readers
    station.configure(time_zone="Asia/Tokyo")
    other.amend("visitor-1", hours="Mon 08:00-09:00")
    other.configure(log_days=30)
    settle(site, readers)
    for _ in range(3):
        site.open("third").configure(time_zone="Europe/Oslo", log_days=1)
    third = site.add("third", station=True)
    site.sync(third, station, door)
    assert {(each.settings().time_zone, each.settings().log_days) for each in (*readers, third)} == {
        ("Asia/Tokyo", 30)
    }


def test_edits_of_different_parts_all_stand(site, readers):
    station, other, door = readers
    station.amend("visitor-1", note="First", hours="Mon-Fri 08:00-18:00")
    station.rename("visitor-1", "renamed")
    station.enrol("renamed", eyes(1, "right"), replace=True)
    other.suspend("visitor-1")
    other.amend("visitor-1", valid_until="2099-01-01")
    set_card(other, "visitor-1", 7)
    settle(site, readers)
    person = door.person("renamed")
    assert (person.note, person.valid_until, person.card) == ("First", date(2099, 1, 1), 7)
    assert person.suspended and person.hours
    assert door.identify(fresh(1, "right")).name == "renamed" and door.identify(fresh(1)).name is None
    assert withdrawn(station) == withdrawn(other) == []


def test_the_station_whose_edit_loses_is_told(site, readers):
    station, other, door = readers
    station.amend("visitor-1", valid_until="2030-01-01")
    other.amend("visitor-1", valid_until="2040-01-01")
    publish(station, "visitor-1")
    with pytest.raises(DeviceFault, match=r"withdrawn.*valid until"):
        publish(other, "visitor-1")
    settle(site, readers)
    assert door.person("visitor-1").valid_until == date(2030, 1, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_resume_lifts_no_suspension_that_it_had_not_heard_of(site, readers, order):
    station, other, door = readers
    for _ in range(3):
        station.suspend("visitor-1")
        station.resume("visitor-1")
    other.suspend("visitor-1")
    site.sync(*[station, other][::order])
    settle(site, readers)
    assert not door.identify(fresh(1))


@pytest.mark.parametrize("order", [1, -1])
def test_a_removal_beats_a_renaming_and_new_samples(site, readers, order):
    station, other, door = readers
    station.rename("visitor-1", "renamed")
    station.enrol("renamed", eyes(1, "right"), replace=True)
    other.remove("visitor-1", forget=True)
    site.sync(*[station, other][::order])
    settle(site, readers)
    assert names(door) == ["visitor-2"]
    assert not station.log(name="renamed")
    station.enrol("visitor-1", eyes(3))
    settle(site, readers)
    assert door.identify(fresh(3)).name == "visitor-1"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("rival", ["renamed", "enrolled"])
def test_of_two_who_are_given_one_name_the_later_gets_a_number(site, readers, order, rival):
    station, other, door = readers
    station.rename("visitor-1", "taken")
    other.rename("visitor-2", "taken") if rival == "renamed" else other.enrol("taken", eyes(3))
    first, second = [station, other][::order]
    publish(first, "taken")
    with pytest.raises(DeviceFault, match="gave this name to someone else"):
        publish(second, "taken")
    settle(site, readers)
    seeds = [1, 2 if rival == "renamed" else 3][::order]
    assert [door.identify(fresh(seed)).name for seed in seeds] == ["taken", "taken (2)"]


def test_a_reader_that_was_away_follows_a_swap_and_a_name_that_was_used_again(site, readers, monkeypatch):
    monkeypatch.setattr(records, "PAGE", 1)
    station, other, door = readers
    for old, new in (("visitor-1", "aside"), ("visitor-2", "visitor-1"), ("aside", "visitor-2")):
        station.rename(old, new)
    settle(site, readers)
    assert [door.identify(fresh(seed)).name for seed in (1, 2)] == ["visitor-2", "visitor-1"]
    station.rename("visitor-2", "renamed")
    station.enrol("visitor-2", eyes(3))
    station.remove("visitor-2")
    station.enrol("visitor-2", eyes(4))
    site.sync(station)
    station.amend("renamed", note="Now the last record on the server")
    settle(site, readers)
    assert [door.identify(fresh(seed)).name for seed in (1, 4)] == ["renamed", "visitor-2"]
    assert withdrawn(other) == []


def test_forgetting_reaches_former_names_on_the_server(site, readers):
    station, _, door = readers
    assert door.identify(fresh(1))
    settle(site, readers)
    station.rename("visitor-1", "renamed")
    station.remove("renamed", forget=True)
    settle(site, readers)
    assert {line.name for _, line in audit.read(site.link(), 100)} == {None, "visitor-2"}
    assert {line.name for line in door.log()} == {None}


@pytest.mark.parametrize(
    "limit",
    [
        lambda station: station.suspend("visitor-1"),
        lambda station: station.amend("visitor-1", hours="Mon 08:00-09:00"),
        lambda station: station.amend("visitor-1", valid_from="2020-01-01"),
        lambda station: station.enrol("visitor-1", eyes(3), replace=True),
    ],
)
def test_an_older_reader_admits_nobody_whom_it_might_judge_wrongly(site, readers, limit):
    before = as_an_older_reader_sees(site, "visitor-1")
    limit(site.station)
    site.station.amend("visitor-2", note="No limit", member_number="2")
    site.sync(site.station)
    seen = as_an_older_reader_sees(site, "visitor-1")
    assert seen.groups == records.NO_DOOR
    assert seen.groups_version > before.groups_version and seen.version > before.version
    assert as_an_older_reader_sees(site, "visitor-2").groups == ()


@pytest.mark.parametrize("dropped", [{}, {"groups_version": 0}])
def test_a_door_that_is_upgraded_reads_what_it_had_passed_over(site, readers, dropped):
    station, _, door = readers
    station.amend("visitor-1", valid_from="2020-01-01")
    settle(site, readers)
    door.store.people.put(replace(as_an_older_reader_sees(site, "visitor-1"), **dropped))
    cursor = door.store.recall(CURSOR, Cursor)
    door.store.keep(CURSOR, replace(cursor, server=cursor.server.partition(" read")[0]))
    assert not door.identify(fresh(1))
    settle(site, readers)
    assert door.identify(fresh(1))


def test_an_older_station_that_edits_a_person_lifts_no_suspension(site, readers):
    station, _, door = readers
    station.suspend("visitor-1")
    site.sync(station)
    stand_in, link = as_an_older_reader_sees(site, "visitor-1"), site.link()
    carded = replace(stand_in, card=7, version=stand_in.version + 1)
    with link.turn(), link.writing():
        header = records.read_header(link.connection, link.membership, carded.id)
        header = records.Header(carded, None, header.body_key, header.body_digest)
        records.write(link.connection, link.membership.keys, carded.id, header)
    site.sync(door)
    assert not door.identify(fresh(1))
    settle(site, readers)
    assert (door.person("visitor-1").card, door.person("visitor-1").groups) == (7, ())
    assert "suspended" in door.identify(fresh(1)).reason


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_at_two_stations_end_alike_and_cost_nobody(site, readers, monkeypatch, seed):
    monkeypatch.setattr(records, "PAGE", 1)
    dice, stations = random.Random(seed), readers[:2]
    enrol(site.station, 3)
    for _ in range(60):
        station = dice.choice(stations)
        name = dice.choice(names(station))
        with suppress(BadInput):
            match dice.randrange(7):
                case 0 | 1:
                    station.rename(name, f"name-{dice.randrange(4)}")
                case 2:
                    dice.choice([station.suspend, station.resume])(name)
                case 3:
                    station.amend(name, valid_until=f"20{dice.randrange(40, 50)}-01-01")
                case 4:
                    station.set_groups(name, dice.sample("abc", dice.randrange(2)))
                case _:
                    site.sync(dice.choice(readers))
    settle(site, readers)
    assert len(readers[2].people()) == 3
