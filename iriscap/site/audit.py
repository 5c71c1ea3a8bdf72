"""The site's audit log: every reader's lines, each once, sealed, with names that can be taken out."""

from contextlib import suppress
from dataclasses import replace

from iriscap.access.terms import SiteTime
from iriscap.site.link import Link
from iriscap.store import Line
from iriscap.store.records import dump, load, name_digest, new_id
from iriscap.store.sealing import Broken

KEPT_DAYS = 400
"""Unless a keeper has set an age for the log."""
_IS_LIMIT = "starts_with(id, 'limit ')"


def send(link: Link) -> None:
    """A line that is sent again after a crash has the same id, and the server drops it."""
    membership = link.membership
    seal = membership.keys.seal
    statement = """INSERT INTO iriscap.audit (id, epoch, line, name_tag, name)
                   VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"""

    def row(line: Line) -> tuple[object, ...]:
        place = f"{membership.role} {line.id}"
        sealed = seal.close(dump(replace(line, name=None)), f"line {place}")
        tag = line.name and seal.tag(name_digest(line.name))
        name = line.name and seal.close(line.name.encode(), f"name {place}")
        return line.id, membership.roster.epoch, sealed, tag, name

    for page in link.store.audit.after(link.cursor.logged):  # It passes over a damaged line.
        with link.connection.transaction():
            link.connection.cursor().executemany(statement, [row(line) for _, line in page])
        link.advance(logged=page[-1][0])
    if membership.me.station:
        link.connection.execute(
            f"DELETE FROM iriscap.audit WHERE received < now() - %s * interval '1 day' AND NOT {_IS_LIMIT}",
            [membership.roster.settings.log_days or KEPT_DAYS],
        )


def tell_offline_hours(link: Link) -> None:
    """The log is the one table to which a door may add, so its limit travels there too."""
    membership = link.membership
    if link.cursor.offline_hours != membership.offline_hours:
        sealed = membership.keys.seal.close(dump(float(membership.offline_hours)), f"limit {membership.role}")
        statement = "INSERT INTO iriscap.audit (id, epoch, line) VALUES (%s, %s, %s)"
        link.connection.execute(statement, [f"limit {new_id()}", membership.roster.epoch, sealed])
        link.advance(offline_hours=membership.offline_hours)


def offline_hours(link: Link, role: str) -> float | None:
    """The last limit that a reader has told."""
    statement = f"SELECT epoch, line FROM iriscap.audit WHERE role = %s AND {_IS_LIMIT} ORDER BY number DESC"
    for epoch, sealed in link.connection.execute(statement, [role], binary=True):
        with suppress(Broken, IndexError, ValueError):
            hours = load(float, link.membership.keys.seals[epoch].open(sealed, f"limit {role}"))
            return hours if hours > 0 else None
    return None


def forget(link: Link, digest: str) -> None:
    tags = [seal.tag(digest) for seal in link.membership.keys.seals]
    link.connection.execute(
        "UPDATE iriscap.audit SET name = NULL, name_tag = NULL WHERE name_tag = ANY(%s)", [tags]
    )


def read(link: Link, last: int) -> list[tuple[str, Line]]:
    """The newest lines in the order of their arrival, each with its reader. Forged ones are left out."""
    statement = f"""SELECT role, id, epoch, line, name FROM iriscap.audit WHERE NOT {_IS_LIMIT}
                    ORDER BY number DESC LIMIT %s"""
    link.membership.keys.require_station()
    with link.turn(), link.reading():
        rows = link.connection.execute(statement, [last], binary=True).fetchall()
    readers = {member.role: member.name for member in link.membership.roster.members}
    seals, lines, zone = link.membership.keys.seals, [], SiteTime.for_display(link.store).time.tzinfo
    for role, id, epoch, sealed, sealed_name in reversed(rows):
        with suppress(Broken, IndexError, ValueError):
            line = load(Line, seals[epoch].open(sealed, f"line {role} {id}"))
            name = sealed_name and seals[epoch].open(sealed_name, f"name {role} {id}").decode()
            line = replace(line, name=name, time=line.time.astimezone(zone))
            lines.append((readers.get(role, f"revoked ({role})"), line))
    return lines
