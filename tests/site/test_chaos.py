"""Resident readers, a server that crashes, and readers that are killed in mid-sync."""

import random
import time

import pytest

from iriscap import Register
from iriscap.site import SiteSync, background
from tests.access.forking import FORK, forks, no_worker_threads  # noqa: F401
from tests.access.visitors import enrol, eye, fresh, names
from tests.site.sites import eventually

pytestmark = [pytest.mark.long, forks]
SEEDS = range(1, 7)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(background, "RETRY_S", 0.02)


def test_resident_readers_follow_by_themselves_and_outlive_the_server(site, postgres):
    door = site.open("door-1")
    with SiteSync(site.station), SiteSync(door) as door_sync:
        site.add("door-1")  # Joins while its service runs.
        enrol(site.open("station"), 1)
        eventually(lambda: "visitor-1" in door)
        postgres.stop()
        try:
            site.station.remove("visitor-1")
            eventually(lambda: door_sync.problem)
            assert door.identify(fresh(1))
        finally:
            postgres.start()
        eventually(lambda: "visitor-1" not in door and door_sync.problem is None)


def serve(folder):
    with Register.open(folder) as register, SiteSync(register):
        time.sleep(600)


@pytest.mark.parametrize("seed", [1, 2])
def test_after_crashes_and_kills_every_copy_is_the_same(site, postgres, monkeypatch, seed):
    from iriscap.site import audit, records

    monkeypatch.setattr(records, "PAGE", 2)
    chance, stations = random.Random(seed), ["station", "other"]
    readers = [*stations, "door-1", "door-2", "door-3"]
    for name in readers[1:]:
        site.add(name, station=name in stations).close()
    site.station.close()  # No connection to SQLite may be open across a fork.
    services, removed = {}, set()

    def restart(name):
        if name in services:
            services[name].kill()
            services[name].join()
        services[name] = FORK.Process(target=serve, args=[site.folder / name], daemon=True)
        services[name].start()

    def change_something():
        visitor = chance.choice(SEEDS)
        with Register.open(site.folder / chance.choice(stations)) as station:
            if (name := f"visitor-{visitor}") not in station:
                station.enrol(name, eye(visitor))
            elif chance.random() < 0.4:
                station.set_groups(name, chance.sample(["lab", "store"], chance.randrange(2)))
            else:
                removed.add(station.person(name).id)
                station.remove(name)

    try:
        for name in readers:
            restart(name)
        for step in range(120):
            if step % 30 == 10:
                postgres.stop()
            elif step % 30 == 20:
                postgres.start()
            try:
                change_something()
            except ValueError as error:  # The station's service got there first.
                assert "enrolled" in str(error)
            time.sleep(chance.uniform(0, 0.12))
            restart(chance.choice(readers))
    finally:
        for service in services.values():
            service.kill()
            service.join()
        postgres.stop()
        postgres.start()

    copies = [site.open(name) for name in readers]
    site.sync(*copies, *copies, *copies)
    assert removed
    for name, copy in zip(readers, copies, strict=True):
        assert copy.people() == copies[0].people()
        assert removed.isdisjoint(person.id for person in copy.people())
        assert copy.check().problems == ()
        arrived = [line.id for reader, line in audit.read(site.link(copies[0]), 10**6) if reader == name]
        assert arrived == [line.id for line in copy.log()]
        for visitor in SEEDS:
            copy.unlock()
            assert f"visitor-{visitor}" in names(copy) or not copy.identify(fresh(visitor))
