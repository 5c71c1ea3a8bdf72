"""One reader's connection to the server, with the roster that it trusts and how far it has got."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Self

from iriscap.access.terms import SUSPENDED
from iriscap.errors import DeviceFault
from iriscap.site.membership import Membership, Revoked, site_folder
from iriscap.site.roster import Chain, SignedRoster, extended
from iriscap.site.server import Connection, as_member, connect, next_change
from iriscap.store import Store
from iriscap.store.files import locked
from iriscap.store.sealing import Broken

CURSOR = "site cursor"


@dataclass(frozen=True)
class Cursor:
    server: str = ""
    """Differs once the server has restarted or been restored, when its numbers may have gone back."""
    pulled: int = 0
    pushed: int = 0
    logged: int = 0
    offline_hours: float = 0.0
    """The limit that the server has been told."""


class Link:
    def __init__(self, store: Store, borrowed: Membership | None = None) -> None:
        """`borrowed` lends another member's rights, of which nothing is written down here."""
        self.store = store
        self.own = borrowed is None
        self.membership = borrowed or Membership.of(store.folder)
        self.connection = connect(self.membership.address, self.membership.role, self.membership.password)
        self.cursor = Cursor()
        self._alone = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Use the link. The service and a command take turns, as they share a cursor and a membership."""
        with locked(site_folder(self.store.folder)):
            try:
                with as_member():
                    self._resume()
                    yield
            except Revoked:
                if self.own:
                    SUSPENDED.keep(self.store)
                raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See the records and the roster that signs them at one moment."""
        with self.connection.transaction():
            if not self._alone:
                self.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                self._follow_rosters()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction on the server, alone among stations."""
        self.membership.keys.require_station()
        with self.connection.transaction():
            self.connection.execute("SELECT FROM iriscap.head FOR UPDATE")
            self._follow_rosters()
            self._alone = True
            try:
                yield
            finally:
                self._alone = False

    def advance(self, cursor: Cursor) -> None:
        if self.own and cursor != self.cursor:
            self.store.keep(CURSOR, cursor)
        self.cursor = cursor

    def _resume(self) -> None:
        if self.own:
            if (membership := Membership.of(self.store.folder)).role != self.membership.role:
                raise DeviceFault("This reader has joined its site afresh.")
            self.membership = membership
            self.cursor = self.store.recall(CURSOR, Cursor) or Cursor()
        statement = """SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || tableoid, change,
                       (SELECT coalesce(max(version), 0) FROM iriscap.rosters) FROM iriscap.head"""
        ((server, change, roster_version),) = self.connection.execute(statement)
        if server != self.cursor.server or change < self.cursor.pulled:
            self.advance(Cursor(server, logged=self.cursor.logged))
        if roster_version < self.membership.roster.version:
            if not self.membership.me.station:
                raise DeviceFault("The site's server has gone back in time. A station's next sync mends it.")
            with self.writing():
                write_rosters(self.connection, self.membership.rosters)

    def _follow_rosters(self) -> None:
        chain = self.membership.rosters
        statement = "SELECT body, signature FROM iriscap.rosters WHERE version > %s ORDER BY version"
        for body, signature in self.connection.execute(statement, [self.membership.roster.version]):
            with suppress(Broken):
                chain = extended(chain, SignedRoster(body.decode(errors="replace"), signature.hex()))
        if chain != self.membership.rosters:
            self.membership = replace(self.membership, rosters=chain)
            if self.own:
                self.membership.keep(self.store)


def write_rosters(connection: Connection, chain: Chain) -> None:
    connection.execute("DELETE FROM iriscap.rosters")
    for signed in chain:
        row = [signed.roster.version, signed.body.encode(), bytes.fromhex(signed.signature)]
        connection.execute("INSERT INTO iriscap.rosters VALUES (%s, %s, %s)", row)
    next_change(connection)
