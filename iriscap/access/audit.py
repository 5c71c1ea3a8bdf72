"""The audit log: adding a line, finding lines, letting old ones expire, and CSV in which text stays text."""

import csv
import io
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, TypedDict

from iriscap.access.dates import When, end_of, read_when, start_of
from iriscap.access.names import clean_name, finder
from iriscap.access.settings import Settings
from iriscap.access.terms import SiteTime
from iriscap.access.timekeeping import time_is_known, wall_time
from iriscap.actors import Origin, actor, origin
from iriscap.errors import BadInput, DeviceFault
from iriscap.store import Damage, Line, Person, Store
from iriscap.store.log_search import Query
from iriscap.store.records import new_id

log = logging.getLogger("iriscap")

LONGEST_TEXT = 2000
OUTCOMES = (
    *("accepted", "denied", "locked_out", "no_usable_eye", "fault", "alike", "unlike"),
    *("done", "refused", "failed", "withdrawn"),
)


class Filters(TypedDict, total=False):
    """A line must pass each filter that is given."""

    search: str | None
    """Parts of a name, in any case and plain spelling."""
    since: When | str | None
    until: When | str | None
    """A whole day counts to its end."""
    outcome: str | Iterable[str] | None
    source: str | Iterable[str] | None
    event: str | Iterable[str] | None


def note(store: Store, event: str, name: str | None = None, reason: str = "", **facts: Any) -> None:
    """Add an audit line. Its reason must name nobody, since only the name can be taken out again."""
    with store.writing():
        store.audit.add(new_line(store, event, name, reason, **facts))


def new_line(store: Store, event: str, name: str | None = None, reason: str = "", **facts: Any) -> Line:
    line = Line(new_id(), wall_time(), time_is_known(store), event, "done", name, _storable(reason))
    return line.changed(source=origin().value, by=_storable(actor()), **facts)


def _storable(text: str) -> str:
    """Programs give some of a line's text, and a line that a site's server refused would hold up the rest."""
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def find_lines(store: Store, name: str | None, last: int | None, filters: Filters) -> list[Line]:
    """Oldest first, with their times in the site's zone. Damaged lines bring a warning."""
    if last is not None and last < 0:
        raise BadInput(f"last must be 0 or more, not {last}.")
    return _lines(store, _query(name, filters, SiteTime.for_display(store).time), last)


def lines_of(store: Store, person: Person) -> list[Line]:
    """Without those of anyone who had their name before, which an old log has in one place."""
    newest_first = reversed(_lines(store, Query(person.name, holder_only=True), None))
    return list(takewhile(lambda line: line.event != "remove", newest_first))[::-1]


def expire(store: Store) -> int:
    """Erase the lines that are past the keeper's limit, and count them. A doubtful clock erases nothing."""
    with suppress(DeviceFault):  # A read-only or damaged card must still give its log.
        if (days := Settings.of(store).log_days) and time_is_known(store):
            return store.audit.expire(wall_time() - timedelta(days=days))
    return 0


def _lines(store: Store, query: Query, last: int | None) -> list[Line]:
    expire(store)
    whole_log = last is None and query == Query()  # Only a scan notices that a line is missing.
    found = list(store.audit.scan()) if whole_log else store.audit.lines(query, last)
    if damage := [each for each in found if isinstance(each, Damage)]:
        log.warning("Left out as damaged: %s. Run `iriscap repair`.", Damage.of_all(damage).record)
    zone = SiteTime.for_display(store).time.tzinfo
    return [each.changed(time=each.time.astimezone(zone)) for each in found if isinstance(each, Line)]


def _query(name: str | None, filters: Filters, now: datetime) -> Query:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise BadInput(f"The log has no filter {min(unknown)!r}.")
    since, until, search = filters.get("since"), filters.get("until"), filters.get("search")
    query = Query(
        name=None if name is None else clean_name(name),
        named=finder(search) if search and search.strip() else None,
        since=start_of(read_when(since, now, past=True), now.tzinfo) if since else None,
        before=end_of(read_when(until, now, past=True), now.tzinfo) if until else None,
        outcomes=_words(filters.get("outcome"), "outcome", OUTCOMES),
        sources=_words(filters.get("source"), "source", tuple(Origin)),
        events=_words(filters.get("event"), "event"),
    )
    if query.since and query.before and query.since >= query.before:
        raise BadInput(f"There is no time since {since} and until {until}: are they the wrong way round?")
    return query


def _words(given: str | Iterable[str] | None, what: str, known: tuple[str, ...] = ()) -> frozenset[str]:
    """Commas part them. "Locked out", as it is shown, stands for locked_out."""
    parts = ",".join([given] if isinstance(given, str) else given or ()).lower().split(",")
    words = frozenset("_".join(part.replace("-", " ").split()) for part in parts) - {""}
    if known and (unknown := words - set(known)):
        raise BadInput(f"The log has no {what} {min(unknown)!r}: choose from {', '.join(known)}.")
    return words


def to_csv(lines: Iterable[Line]) -> str:
    text = io.StringIO()
    columns = [field.name for field in fields(Line) if field.name != "id"]
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for line in lines:
        typed = {"name": _as_text(line.name or ""), "reason": _as_text(line.reason), "by": _as_text(line.by)}
        writer.writerow((line.as_dict() | typed).values())
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet runs `=1+1` and turns `007` into 7, quoted or not, unless an apostrophe leads."""
    return cell if not cell or cell[0].isalpha() else f"'{cell}"
