"""What a station does to its site: found it, and invite, regroup, revoke and watch its readers."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from iriscap.access.audit import note
from iriscap.access.names import clean_name, clean_names
from iriscap.access.settings import Settings
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import replacing
from iriscap.site import audit, records
from iriscap.site.keys import Keys, new_secret, public_key, wrap
from iriscap.site.link import Link, write_rosters
from iriscap.site.membership import DEFAULT_OFFLINE_HOURS, Membership, leave, require_no_site, shown_limit
from iriscap.site.roster import Chain, Member, Revocation, Roster, SignedRoster, extended
from iriscap.site.server import Connection, connect, faults, one, parse_url, sql
from iriscap.store import Store
from iriscap.store.records import dump


@dataclass(frozen=True)
class ReaderStatus:
    name: str
    station: bool
    groups: tuple[str, ...]
    last_contact_s: float | None
    """How long ago, by the server's clock."""
    lag: int
    """How many of the server's changes it had not taken in by then."""


def init(store: Store, url: str, name: str, ask_password: Callable[[], str | None] = lambda: None) -> None:
    """Make a site in the URL's database, with this reader as its station. The URL's user is not kept."""
    require_no_site(store)
    address, user, password = parse_url(url)
    keys = Keys((new_secret(),), new_secret())
    with faults(), connect(address, user, password or ask_password()) as connection:
        if one(connection, "SELECT to_regnamespace('iriscap') IS NOT NULL"):
            raise BadInput("That database already holds a site. Ask one of its stations for an invitation.")
        try:
            with connection.transaction():
                _make_schema(connection)
                member, password, key = _new_member(connection, keys, name, True, ())
                chain = (SignedRoster.of(Roster(1, 0, keys.verifying, (member,)), keys),)
                write_rosters(connection, chain)
                Membership(DEFAULT_OFFLINE_HOURS, address, member.role, password, key, chain).keep(store)
        except BaseException:
            leave(store)
            raise
    note(store, "site", reason="Founded.")


def invite(
    link: Link,
    name: str,
    path: Path,
    *,
    station: bool = False,
    groups: Iterable[str] = (),
    url: str | None = None,
) -> None:
    """Add a reader with a role of its own, and write the file with which it joins."""
    if path.exists():
        raise BadInput(f"{path} exists already.")
    address = parse_url(url)[0] if url else link.membership.address
    with _amending(link, f"Invited {clean_name(name)}.") as roster:
        if clean_name(name) in (member.name for member in roster.members):
            raise BadInput(f"The site already has a reader named {name}.")
        member, password, key = _new_member(link.connection, link.membership.keys, name, station, groups)
        chain = _publish(link, replace(roster, members=(*roster.members, member)))
        if station:
            link.report(member.role)  # It has done nothing yet, so no door need wait for it.
        invitation = Membership(link.membership.offline_hours, address, member.role, password, key, chain)
        with replacing(path) as file:
            file.write(dump(invitation))


def set_groups(link: Link, name: str, groups: Iterable[str]) -> None:
    with _amending(link, f"Changed the groups of {clean_name(name)}.") as roster:
        door = roster.named(clean_name(name))
        members = (
            replace(door, groups=clean_names(groups)) if each == door else each for each in roster.members
        )
        _publish(link, replace(roster, members=tuple(members)))


def revoke(link: Link, name: str) -> Revocation | None:
    """Drop a reader's role, and replace the keys that it knew. None if it is past deciding alone."""
    with _amending(link, f"Revoked {clean_name(name)} and rotated the keys.", urgent=True) as roster:
        gone = roster.named(clean_name(name))
        if gone == link.membership.me:
            raise BadInput("A station cannot revoke itself: do it from another.")
        revocation = _revocation(link, gone)
        revoked = (*still_deciding(link), *([revocation] if revocation else []))
        link.connection.execute("SELECT iriscap.drop_reader(%s)", [gone.role])
        members = tuple(each for each in roster.members if each != gone)
        _rotate(link, replace(roster, members=members, revoked=revoked))
    with faults():
        if one(link.connection, "SELECT to_regrole(%s) IS NOT NULL", gone.role):  # A dump did not list it.
            raise DeviceFault(
                f"{gone.name} is revoked and the keys are rotated, but it can still log in to the server. "
                f"Have the database's owner run: DROP ROLE {gone.role}"
            )
    return revocation


def still_deciding(link: Link) -> list[Revocation]:
    """The revoked readers that have not reached their offline limit."""
    with faults():
        now = one(link.connection, "SELECT now()")
    return [each for each in link.membership.roster.revoked if each.decides_until > now]


def rotate(link: Link) -> None:
    with _amending(link, "Rotated the keys.") as roster:
        _rotate(link, roster)


def share_settings(link: Link) -> None:
    """During a round: take up the site's time zone and age of the log, and at a station send any change."""
    store, others = link.store, link.membership.other_stations

    def joined() -> Settings:
        return link.membership.roster.settings.joined(Settings.of(store))

    if link.membership.me.station and joined() != link.membership.roster.settings:
        with link.writing():
            if not link.manifest.awaited(others):  # One of them may have a newer roster.
                _publish(link, replace(link.membership.roster, settings=joined()))
        with link.reading():  # Takes up the new roster.
            pass
    if joined() != Settings.of(store):
        with store.writing():
            joined().keep(store)
            note(store, "settings", reason=str(joined()))


def status(link: Link) -> list[ReaderStatus]:
    statement = """SELECT role, extract(epoch FROM now() - last_contact)::float, head.change - readers.change
                   FROM iriscap.readers, iriscap.head"""
    link.membership.keys.require_station()
    with link.turn(), link.reading():
        seen = {role: facts for role, *facts in link.connection.execute(statement)}
    members = link.membership.roster.members
    return [
        ReaderStatus(each.name, each.station, each.groups, *seen.get(each.role, (None, 0)))
        for each in members
    ]


@contextmanager
def _amending(link: Link, what: str, urgent: bool = False) -> Iterator[Roster]:
    with link.turn():
        with link.writing():
            # A station that has yet to check the server may have a newer roster, from which this would fork.
            if not urgent and (awaited := link.manifest.awaited(link.membership.other_stations)):
                raise DeviceFault(" ".join(awaited))
            yield link.membership.roster
        note(link.store, "site", reason=what)
        with link.reading():  # Takes up the new roster.
            pass


def _revocation(link: Link, reader: Member) -> Revocation | None:
    # A reader that has told no limit most likely still has the one that it inherited.
    limit = shown_limit(audit.offline_hours(link, reader.role) or link.membership.offline_hours)
    statement = "SELECT last_contact FROM iriscap.readers WHERE role = %s AND now() - last_contact < %s"
    last_contact = one(link.connection, statement, reader.role, limit)
    return Revocation(reader.name, last_contact, last_contact + limit) if last_contact else None


def _publish(link: Link, roster: Roster) -> Chain:
    signed = SignedRoster.of(replace(roster, version=roster.version + 1), link.membership.keys)
    chain = extended(link.membership.rosters, signed)
    write_rosters(link.connection, chain)
    return chain


def _rotate(link: Link, roster: Roster) -> None:
    keys, rows = link.membership.keys.rotated(), records.select(link.connection, "true")
    # A forgery must not gain a signature.
    signed = [
        (*records.seal_header(keys, id, each), id)
        for id, each in records.signed_headers(link.membership, rows)
    ]
    link.connection.cursor().executemany(
        "UPDATE iriscap.records SET header = %s, signature = %s WHERE id = %s", signed
    )
    members = tuple(
        replace(each, wrapped_keys=wrap(keys, each.station, each.public_key)) for each in roster.members
    )
    _publish(link, replace(roster, epoch=roster.epoch + 1, verifying_key=keys.verifying, members=members))


def _new_member(
    connection: Connection, keys: Keys, name: str, station: bool, groups: Iterable[str]
) -> tuple[Member, str, str]:
    """The member, its password and its private key. The server sees only the password's verifier."""
    password, private_key = new_secret(), new_secret()
    verifier = connection.pgconn.encrypt_password(password.encode(), b"", b"scram-sha-256").decode()
    role = one(connection, "SELECT iriscap.add_reader(%s, %s)", station, verifier)
    public = public_key(private_key)
    member = Member(clean_name(name), role, station, clean_names(groups), public, wrap(keys, station, public))
    return member, password, private_key


def _make_schema(connection: Connection) -> None:
    site = secrets.token_hex(4)  # Roles belong to the whole server, which may hold several sites.
    doors, stations = f"iriscap_doors_{site}", f"iriscap_stations_{site}"
    script = sql.SQL(files("iriscap.site").joinpath("schema.sql").read_text()).format(
        database=sql.Identifier(connection.info.dbname),
        doors=sql.Identifier(doors),
        stations=sql.Identifier(stations),
        doors_name=doors,
        stations_name=stations,
    )
    connection.execute(script)
