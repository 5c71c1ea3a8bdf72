"""Two stations and two doors on a real server, through any sequence of changes and mishaps.

The model knows only what administrators did, and when. Doors are judged by what they say and whom they admit.
"""

import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from iriscap import BadInput, DeviceFault
from iriscap.access.site_policy import HOUR_S, MEMBERSHIP_FILE, SitePolicy
from iriscap.store import archive
from tests.access.visitors import PASSPHRASE, eye, fresh
from tests.site.sites import Site

pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import admin, publish, records, server, sync
from iriscap.site.link import Link
from iriscap.site.membership import Membership

pytestmark = pytest.mark.long
STATIONS, DOORS, VISITORS = ("station", "other"), ("door-1", "door-2"), (1, 2, 3)
stations, doors, readers, visitors = map(st.sampled_from, (STATIONS, DOORS, STATIONS + DOORS, VISITORS))
rows = st.integers(0, 5)
SERVER_DAMAGE = (
    "UPDATE iriscap.records SET header = set_bit(header, 99, 1 - get_bit(header, 99))",
    "UPDATE iriscap.records SET body = set_bit(body, 99, 1 - get_bit(body, 99))",
    "UPDATE iriscap.records SET change = (SELECT min(change) - 1 FROM iriscap.records)",
    "DELETE FROM iriscap.records",
)
mishaps = st.sampled_from([None, "old dump", "damage here", *SERVER_DAMAGE])


def other_than(station):
    return STATIONS[station == STATIONS[0]]


@dataclass
class Order:
    """A removal of one enrolment."""

    station: str
    visitor: int
    person_id: str
    made: datetime
    acknowledged: bool = False
    """Whether the station has said that it was in force."""


class TwoStationsTwoDoors(RuleBasedStateMachine):
    def __init__(self, postgres):
        super().__init__()
        self.stack = ExitStack()
        self.site = Site(postgres, Path(self.stack.enter_context(tempfile.TemporaryDirectory())), self.stack)
        self.readers = {"station": self.site.station, "other": self.site.add("other", station=True)}
        self.readers |= {door: self.site.add(door) for door in DOORS}
        self.orders, self.offline, self.revoked, self.cards = [], set(), set(), 0
        self.in_step_at = dict.fromkeys(DOORS, self.site.clock.seconds)

    @initialize(station=stations, mishap=mishaps, bystander=st.booleans())
    def start_with_three_people_and_remove_one(self, station, mishap, bystander):
        for each, visitor in zip(cycle(STATIONS), VISITORS):
            self.enrol(each, visitor)
        self.site.sync(*[self.readers[name] for name in ("other", *DOORS)])
        self.dump_the_server_and_back_up()
        self.remove(station, VISITORS[0], mishap, bystander)

    def teardown(self):
        with self.stack:
            self.everything_can_be_mended()

    # What administrators do

    @rule(station=stations, visitor=visitors)
    def enrol(self, station, visitor):
        with suppress(BadInput, DeviceFault):
            self.readers[station].enrol(f"visitor-{visitor}", eye(visitor))
            self.send(station)

    @rule(
        station=stations,
        visitor=visitors,
        mishap=mishaps,
        bystander=st.booleans(),
    )
    def remove(self, station, visitor, mishap, bystander):
        """A removal is most at risk before the doors have it, so mishaps often strike just then."""
        register = self.readers[station]
        with suppress(BadInput, DeviceFault):
            person_id = register.store.people.id_of(f"visitor-{visitor}")
            register.remove(f"visitor-{visitor}")
            self.orders.append(Order(station, visitor, person_id, datetime.now(UTC)))
        if mishap == "damage here":
            self.damage_a_reader(station, "removals", row=0)
        self.send(station)
        if mishap == "old dump":
            self.load_dump()
        elif mishap in SERVER_DAMAGE:
            self.damage_the_server(mishap, row=0)
        if bystander:
            self.send(other_than(station))
        if mishap:
            self.the_doors_check_in_and_removed_people_call()

    @rule(station=stations, visitor=visitors)
    def edit(self, station, visitor):
        """It leaves every door open to them, and must not bring them back if they are removed elsewhere."""
        with suppress(BadInput, DeviceFault):
            self.readers[station].set_groups(f"visitor-{visitor}", [])
            self.send(station)

    @rule(station=stations)
    def send(self, station):
        if station not in self.offline:
            with suppress(DeviceFault):
                publish(self.readers[station])
                for order in self.orders:
                    order.acknowledged |= order.station == station

    @precondition(lambda self: not self.revoked)
    @rule(station=stations, door=doors)
    def revoke(self, station, door):
        if station not in self.offline:
            with Link(self.readers[station].store) as link:
                admin.revoke(link, door)
            self.revoked.add(door)
            self.the_doors_check_in_and_removed_people_call()

    @rule()
    def dump_the_server_and_back_up(self):
        self.load_dump = self.site.dump()
        for station in STATIONS:
            register = self.readers[station]
            with suppress(DeviceFault):
                files = {MEMBERSHIP_FILE: register.store.folder / MEMBERSHIP_FILE}
                register.backup(self.site.folder / f"{station}.backup", PASSPHRASE, files=files)

    @rule(station=stations)
    def restore_to_a_blank_card(self, station):
        """What the old card alone knew is gone, and nothing could keep it."""
        other = other_than(station)
        self.orders = [
            order
            for order in self.orders
            if self.readers[other].store.people.removal(order.person_id)
            and (order.acknowledged or order.station == other)
        ]
        self.cards += 1
        card = self.readers[station] = self.site.open(f"card-{self.cards}")
        self.site.station = self.readers["station"]  # It invites new doors, which the old card must not.
        files = {MEMBERSHIP_FILE: card.store.folder / MEMBERSHIP_FILE}
        card.restore(self.site.folder / f"{station}.backup", PASSPHRASE, files=files)

    @rule()
    def restore_the_server(self):
        self.load_dump()

    # What goes wrong

    @rule(reader=readers)
    def disconnect_or_reconnect(self, reader):
        self.offline ^= {reader}

    @rule(reader=readers)
    def stall(self, reader):
        register = self.readers[reader]
        if reader not in self.offline | self.revoked:
            with (
                Link(register.store) as link,
                self.site.stalled(link),
                patch.object(server, "SILENCE_S", 0.1),
                pytest.raises(DeviceFault, match="timed out"),
            ):
                sync.sync(register, link)
            assert "timed out" in SitePolicy.of(register.store).hold_up

    @rule(reader=readers, table=st.sampled_from(["removals", "people", "samples", "codes"]), row=rows)
    def damage_a_reader(self, reader, table, row):
        store = self.readers[reader].store
        if found := store.rows(f"SELECT rowid, sealed FROM {table} ORDER BY rowid DESC"):
            rowid, sealed = found[row % len(found)]
            store.rows(
                f"UPDATE {table} SET sealed = ? WHERE rowid = ?", sealed[:-1] + bytes([sealed[-1] ^ 1]), rowid
            )

    @rule(damage=st.sampled_from(SERVER_DAMAGE), row=rows)
    def damage_the_server(self, damage, row):
        if found := self.site.sql("SELECT id FROM iriscap.records ORDER BY change DESC"):
            self.site.sql(f"{damage} WHERE id = %s", *found[row % len(found)])

    @rule(days=st.sampled_from([2, 4]))
    def days_pass(self, days):
        self.site.clock.sleep(days * 24 * HOUR_S)
        self.the_doors_check_in_and_removed_people_call()

    # What must hold

    @rule()
    def the_doors_check_in_and_removed_people_call(self):
        for door in DOORS:
            if door not in self.offline:
                self.check_in(door)
            if self.site.clock.seconds - self.in_step_at[door] > 72 * HOUR_S:
                self.assert_shut(door)

    def check_in(self, door):
        register = self.readers[door]
        if door in self.revoked:
            with pytest.raises(DeviceFault, match="revoked"):
                self.site.sync(register)
            self.assert_shut(door)
        elif not self.site.sync(register).hold_up:
            self.in_step_at[door] = self.site.clock.seconds
            vouched = SitePolicy.of(register.store).contact.stations
            for order in self.orders:
                if order.acknowledged or order.made < vouched[order.station]:
                    assert self.admitted(door, order.visitor) != order.person_id, f"{door} ignores {order}"

    def admitted(self, door, visitor):
        """The id under which the door admits this visitor, if it does."""
        register = self.readers[door]
        register.unlock()
        with suppress(DeviceFault):
            if decision := register.identify(fresh(visitor)):
                return register.person(decision.name).id
        return None

    def assert_shut(self, door):
        assert not any(self.admitted(door, visitor) for visitor in VISITORS)

    def everything_can_be_mended(self):
        """So that no door passes by never being in step. The remedies are those that the messages name."""
        self.offline.clear()
        for station in STATIONS * 2:
            self.site.sync(self.readers[station], thorough=True)
        keys = Membership.of(self.readers["station"].store.folder).roster.verifying_key
        for door in set(DOORS) - self.revoked:
            # The server and both stations may all have been put back to before the keys were rotated.
            if (
                roster := Membership.of(self.readers[door].store.folder).roster
            ).epoch and roster.verifying_key != keys:
                assert "invite it again" in self.site.sync(self.readers[door]).hold_up
                self.readers[door] = self.site.add(f"new-{door}")
        members = [register for name, register in self.readers.items() if name not in self.revoked]
        for register in members:
            self.site.sync(register, thorough=True)
            for damage in register.store.damage():
                for station in STATIONS if damage.person_id else ():
                    if name := self.readers[station].store.people.name_of(damage.person_id):
                        self.readers[station].remove(name)
        for register in members * 2:
            self.site.sync(register, thorough=True)
        assert [self.site.sync(register).hold_up for register in members] == [""] * len(members)
        self.the_doors_check_in_and_removed_people_call()
        people = self.readers["station"].people()
        assert people == self.readers["other"].people()
        for door in set(DOORS) - self.revoked:
            # A door may remember a removal that the server and both stations have lost.
            due = {each.id for each in people if not self.readers[door].store.people.removal(each.id)}
            assert {self.admitted(door, visitor) for visitor in VISITORS} - {None} == due


def test_no_door_that_is_in_step_admits_a_removed_person(postgres, monkeypatch):
    monkeypatch.setattr(records, "PAGE", 2)
    monkeypatch.setattr(archive, "_SCRYPT_COST", 2**4)
    run_state_machine_as_test(
        lambda: TwoStationsTwoDoors(postgres),
        settings=settings(
            max_examples=30, stateful_step_count=25, deadline=None, suppress_health_check=list(HealthCheck)
        ),
    )
