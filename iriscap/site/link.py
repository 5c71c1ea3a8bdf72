"""One reader's connection to the server, with the roster that it trusts and how far it has got."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from iriscap.access.site_policy import SUSPENDED, SitePolicy, in_site
from iriscap.errors import DeviceFault
from iriscap.site import manifest
from iriscap.site.manifest import Manifest, Report
from iriscap.site.membership import Membership, Revoked, site_lock
from iriscap.site.roster import Chain, SignedRoster, extended
from iriscap.site.server import Connection, as_member, log_in, next_change, one, wake_readers
from iriscap.store import Store
from iriscap.store.records import new_id
from iriscap.store.sealing import Broken

CURSOR = "site cursor"


@dataclass(frozen=True)
class Cursor:
    server: str = ""
    """Differs once the server has restarted or been restored, when its numbers may have gone back.

    It differs after an upgrade of this reader too, which may have passed over parts of the records.
    """
    pulled: int = 0
    pushed: int = 0
    logged: int = 0
    offline_hours: float = 0.0
    """The limit that the server has been told."""
    generation: str = ""
    """Of the manifest, under which `pulled` was counted."""
    comparing: bool = True
    """Whether this reader has yet to compare all that it holds with the server."""


class Link:
    def __init__(self, store: Store, borrowed: Membership | None = None) -> None:
        """`borrowed` lends another member's rights, of which nothing is written down here."""
        self.store = store
        self.own = borrowed is None
        self.membership = borrowed or Membership.of(store.folder)
        self.cursor = Cursor()
        self.manifest = Manifest()
        self.next_scan = 0.0
        """When a round should next look for damage in the register, by the monotonic clock."""
        self._signed = False
        """Whether the server's manifest is one to go by."""
        self._writing = False
        with self._recording_faults():
            self.connection = log_in(self.membership)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Use the link. The service and a command take turns, as they share a cursor and a membership."""
        with site_lock(self.store), self._recording_faults(), as_member():
            self._resume()
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See the records, the roster that signs them and the manifest at one moment."""
        with nullcontext() if self._writing else self._snapshot(""):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction on the server, alone among stations, which ends by signing a new manifest."""
        self.membership.keys.require_station()
        with self._snapshot("LOCK TABLE iriscap.head IN EXCLUSIVE MODE"):
            stations = self.membership.roster.stations
            before = self.manifest.hold_ups(stations)
            if not self.server_is_whole():
                self.start_generation()
            elif not self.manifest.generation:
                self._start_first_generation()
            self._writing = True
            try:
                yield
            finally:
                self._writing = False
            manifest.write(self.connection, self._followed(), self.manifest)
            if self.manifest.hold_ups(stations) != before:
                wake_readers(self.connection)

    def server_is_whole(self) -> bool:
        """Whether the server holds just what the manifest says. Ask before writing anything."""
        if not (self._signed and self.manifest.generation):
            return self._signed
        return self.manifest.fingerprint == manifest.fingerprint(self.connection, self.membership)

    def start_generation(self) -> None:
        """The server has lost something: have every station check it, and every door wait until they have."""
        execute = self.connection.execute
        # Damage may have numbered a record outside the range that readers go through.
        execute(
            "UPDATE iriscap.head SET change = greatest(change, (SELECT max(change) FROM iriscap.records))"
        )
        for (id,) in execute("SELECT id FROM iriscap.records WHERE change < 1").fetchall():
            execute(
                "UPDATE iriscap.records SET change = %s WHERE id = %s", [next_change(self.connection), id]
            )
        write_rosters(self.connection, self.membership.rosters)
        self._follow(Manifest(new_id()))

    def report(self, role: str, hold_up: str = "") -> None:
        """Vouch for a station as of the start of this transaction."""
        report = Report(one(self.connection, "SELECT now()"), hold_up)
        self.manifest = replace(self.manifest, reports=self.manifest.reports | {role: report})

    def advance(self, **changes: Any) -> None:
        cursor = replace(self.cursor, **changes)
        if self.own and cursor != self.cursor:
            self.store.keep(CURSOR, cursor)
        self.cursor = cursor

    def start_over(self, **changes: Any) -> None:
        """Read every record again, and compare everything here with them."""
        self.advance(pulled=0, comparing=True, **changes)

    @contextmanager
    def _recording_faults(self) -> Iterator[None]:
        """Keep the reason for `iriscap site status`. A reader that is revoked stops deciding."""
        try:
            yield
        except DeviceFault as fault:
            if self.own and in_site(self.store):
                with self.store.writing():
                    policy = SitePolicy.of(self.store)
                    noted = replace(SUSPENDED if isinstance(fault, Revoked) else policy, hold_up=str(fault))
                    if noted != policy:
                        noted.keep(self.store)
            raise

    def _resume(self) -> None:
        if self.own:
            if (membership := Membership.of(self.store.folder)).role != self.membership.role:
                raise DeviceFault("This reader has joined its site afresh.")
            self.membership = membership
            self.cursor = self.store.recall(CURSOR, Cursor) or Cursor()
        statement = """SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || tableoid, change
                       FROM iriscap.head"""
        ((server, change),) = self.connection.execute(statement)
        server += f" read into format {self.store.format}"
        if server != self.cursor.server or change < self.cursor.pulled:
            self.start_over(server=server, offline_hours=0.0)

    @contextmanager
    def _snapshot(self, lock: str) -> Iterator[None]:
        with self.connection.transaction():
            self.connection.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {lock}")
            if (followed := self._followed()) != self.membership:
                self.membership = followed
                if self.own:
                    followed.keep(self.store)
            found = manifest.read(self.connection, self.membership)
            newest = one(self.connection, "SELECT coalesce(max(version), 0) FROM iriscap.rosters")
            went_back = newest < self.membership.roster.version
            self._signed = False
            if found and not went_back and (found.generation or not self.cursor.generation):
                self._follow(found)
            yield

    def _follow(self, found: Manifest) -> None:
        self.manifest, self._signed = found, True
        if found.generation != self.cursor.generation:
            # A server that has lost records has lost audit lines too.
            logged = 0 if self.cursor.generation else self.cursor.logged
            self.start_over(generation=found.generation, logged=logged, offline_hours=0.0)

    def _start_first_generation(self) -> None:
        """Nothing is known to be lost, so each station counts as heard when it last checked in."""
        rows = self.connection.execute("SELECT role, coalesce(last_contact, now()) FROM iriscap.readers")
        stations = {station.role for station in self.membership.roster.stations}
        self._follow(Manifest(new_id(), {role: Report(time) for role, time in rows if role in stations}))

    def _followed(self) -> Membership:
        """The membership, with the newer rosters that the server has."""
        chain = self.membership.rosters
        statement = "SELECT body, signature FROM iriscap.rosters WHERE version > %s ORDER BY version"
        for body, signature in self.connection.execute(statement, [self.membership.roster.version]):
            with suppress(Broken):
                chain = extended(chain, SignedRoster(body.decode(errors="replace"), signature.hex()))
        return (
            self.membership if chain == self.membership.rosters else replace(self.membership, rosters=chain)
        )


def write_rosters(connection: Connection, chain: Chain) -> None:
    connection.execute("DELETE FROM iriscap.rosters")
    for signed in chain:
        row = [signed.roster.version, signed.body.encode(), bytes.fromhex(signed.signature)]
        connection.execute("INSERT INTO iriscap.rosters VALUES (%s, %s, %s)", row)
    next_change(connection)
