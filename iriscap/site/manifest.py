"""The stations' signed statement of what the server holds, and of what each station has yet to send.

Signatures show that a record is genuine. Only the manifest shows that none is missing or out of date.
"""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from iriscap.site.keys import require_signed
from iriscap.site.membership import Membership
from iriscap.site.roster import Member
from iriscap.site.server import Connection, one
from iriscap.store.records import dump, load
from iriscap.store.sealing import Broken

MISMATCH = (
    "The server does not hold what the stations last signed: it was restored, damaged, or written to by an "
    "older iriscap. `iriscap site sync` at each station mends it. If this stays even then, the stations have "
    "lost this reader's keys: have it leave the site, and invite it again."
)
_PURPOSE = b"iriscap manifest\n"
_VERSION = 0
"""The manifest lies among the rosters, which every door may read, under a version that no roster has."""

# A row's xmin is the transaction that wrote it, so loading a dump changes it. Recovering to an earlier time
# changes the timeline, with which a log file's name begins. So an old state does not pass, though whole.
_CONTENTS = """SELECT concat_ws(' ', left(pg_walfile_name(pg_current_wal_lsn()), 8), change,
    (SELECT sha256(string_agg(sha256(textsend(concat(id, change, xmin)) || header || signature), ''
                              ORDER BY change)) FROM iriscap.records)::text,
    (SELECT sha256(string_agg(textsend(concat(version, xmin)) || body || signature, '' ORDER BY version))
     FROM iriscap.rosters WHERE version <> %s)::text) FROM iriscap.head"""


@dataclass(frozen=True)
class Report:
    """A station's word that the server has everything that it had done by then, but for any `hold_up`."""

    time: datetime
    hold_up: str = ""
    """It names nobody, since the manifest is not encrypted."""


@dataclass(frozen=True)
class Manifest:
    """By default, that of a site where no station has written one yet."""

    generation: str = ""
    """Changes when the server is found to have lost something. Every reader then reads all of it again."""
    reports: dict[str, Report] = field(default_factory=dict)
    """By role. A new generation starts with none, as any station may have the only copy of a removal."""
    fingerprint: str = ""

    def awaited(self, stations: list[Member]) -> list[str]:
        """A sentence for each station that has yet to check this generation."""
        return [
            f"Station {station.name} has yet to check the server, which was restored or damaged: "
            "run `iriscap site sync` there, or revoke it."
            for station in stations
            if self.generation and station.role not in self.reports
        ]

    def hold_ups(self, stations: list[Member]) -> list[str]:
        reported = [f"Station {each.name} {said.hold_up}" for each, said in self.of(stations) if said.hold_up]
        return self.awaited(stations) + reported

    def of(self, stations: list[Member]) -> list[tuple[Member, Report]]:
        return [(each, self.reports[each.role]) for each in stations if each.role in self.reports]


def fingerprint(connection: Connection, membership: Membership) -> str:
    """A digest of every header and roster on the server, and of the roster that this reader goes by."""
    contents = one(connection, _CONTENTS, _VERSION)
    return hashlib.sha256(f"{contents} {membership.rosters[-1].signature}".encode()).hexdigest()


def read(connection: Connection, membership: Membership) -> Manifest | None:
    """None if no station signed it."""
    statement = "SELECT body, signature FROM iriscap.rosters WHERE version = %s"
    for body, signature in connection.execute(statement, [_VERSION], binary=True):
        try:
            require_signed(membership.roster.verifying_key, signature, _PURPOSE + body)
        except Broken:
            return None
        return load(Manifest, body)
    return Manifest()


def write(connection: Connection, membership: Membership, manifest: Manifest) -> None:
    body = dump(Manifest(manifest.generation, manifest.reports, fingerprint(connection, membership)))
    connection.execute("DELETE FROM iriscap.rosters WHERE version = %s", [_VERSION])
    row = [_VERSION, body, membership.keys.sign(_PURPOSE + body)]
    connection.execute("INSERT INTO iriscap.rosters VALUES (%s, %s, %s)", row)
