"""One round with the server: take in its changes, hand over our own, and check in.

The server is never waited for inside a transaction of the local copy, so it cannot hold up a press.
"""

from contextlib import suppress
from dataclasses import replace

from iriscap.access import Register
from iriscap.access.changes import note
from iriscap.access.results import Progress
from iriscap.access.terms import Contact
from iriscap.site import audit, entries, merging
from iriscap.site.entries import Body, Entry
from iriscap.site.link import Link
from iriscap.site.server import one
from iriscap.site.unpublished import Unpublished
from iriscap.store import Person, Removal
from iriscap.store.database import Damage
from iriscap.store.records import IRIS
from iriscap.store.sealing import Broken
from iriscap.template import ENCODER_VERSION

PAGE = 8
"""People at a time. It bounds memory, and how long either database is locked."""
_ENCODER = str(ENCODER_VERSION)


def sync(register: Register, link: Link, progress: Progress | None = None) -> None:
    with link.turn():
        exchange = _Round(register, link, progress)
        exchange.pull()
        if link.own:
            # The server hears first, so that no reader decides for longer than a station would reckon.
            contact = Contact.now(register.clock)
            audit.tell_offline_hours(link)
            _check_in(link)
            link.membership.keep_terms(register.store, contact)
        checked_in = link.cursor.pulled
        while has_unpushed(link) or exchange.must_mend:
            exchange.push()
        if link.own:
            audit.send(link)
            if link.cursor.pulled != checked_in:
                _check_in(link)


def mend(link: Link) -> list[str]:
    """Replace whoever is damaged here with the server's copy, and give their names. Reads everybody."""
    people, mended = link.store.people, []
    for id in filter(people.is_damaged, people.changed_since(0)):
        with link.turn(), link.reading():
            entry = entries.read_entry(link.connection, link.membership, id)
            samples = entries.read_body(link.connection, id, entry).samples if entry.person else []
        with link.store.writing():
            if entry.person and people.is_damaged(id):  # Or else they have just been removed.
                people.mend(entry.person, samples)
                note(link.store, "restore", entry.person.name, "Mended from the site.")
                mended.append(entry.person.name)
    return mended


def has_unpushed(link: Link) -> bool:
    return link.membership.me.station and link.cursor.pushed < link.store.people.last_change


def _check_in(link: Link) -> None:
    link.connection.execute("SELECT iriscap.check_in(%s)", [link.cursor.pulled])


class _Round:
    def __init__(self, register: Register, link: Link, progress: Progress | None) -> None:
        self._register = register
        self._store = register.store
        self._link = link
        self._progress = progress
        self._unpublished = Unpublished(register, link.cursor.pushed) if link.membership.me.station else None
        self.must_mend = False
        """Whether this station has seen a forged or outdated record, which it can write afresh."""

    def pull(self) -> None:
        link = self._link
        statement = """SELECT change, id, header, signature FROM iriscap.records
                       WHERE change > %s AND change <= %s ORDER BY change LIMIT %s"""
        start = link.cursor.pulled
        while True:
            with link.reading():
                head = one(link.connection, "SELECT change FROM iriscap.head")
                rows = link.connection.execute(
                    statement, [link.cursor.pulled, head, PAGE], binary=True
                ).fetchall()
                news = [each for row in rows if (each := self._fetch(*row[1:]))]
            self._take(news)
            link.advance(replace(link.cursor, pulled=rows[-1][0] if len(rows) == PAGE else head))
            if self._progress and head - start > PAGE:
                self._progress(link.cursor.pulled - start, head - start)
            if len(rows) < PAGE:
                return

    def push(self) -> None:
        link, people = self._link, self._store.people
        since, self.must_mend = 0 if self.must_mend else link.cursor.pushed, False
        upto = people.last_change
        ids = people.changed_since(since)
        for start in range(0, max(len(ids), 1), PAGE):
            with link.writing():
                # What others wrote first is settled here, and removals go first, so that the server never
                # holds two people of one name.
                self.pull()
                since, removals = people.last_change, people.removals(since)
                for removal in removals:
                    self._push_removal(removal)
                for id in ids[start : start + PAGE]:
                    with suppress(Damage):  # It must hold up nobody else's change.
                        self._push_person(id)
                written = one(link.connection, "SELECT change FROM iriscap.head")
            link.advance(replace(link.cursor, pulled=written))
            if self._progress and len(ids) > PAGE:
                self._progress(min(start + PAGE, len(ids)), len(ids))
        link.advance(replace(link.cursor, pushed=upto))

    def _fetch(self, id: str, header: bytes, signature: bytes) -> Removal | tuple[Person, Body] | None:
        """What a record adds to this copy, if anything."""
        try:
            entry = entries.open_header(self._link.membership, id, header, signature)
            if entry.person is None:
                return entry.removal
            if merging.is_news(self._store, entry.person):
                return entry.person, self._with_our_codes(entries.read_body(self._link.connection, id, entry))
            if entry.person == self._store.people.get(id):
                return None
        except Broken as error:
            note(
                self._store, "site", reason=f"A record on the server was refused: {error}.", outcome="refused"
            )
        self.must_mend = self._link.membership.me.station
        return None

    def _with_our_codes(self, body: Body) -> Body:
        if body.encoder == _ENCODER:
            return body
        templates = self._register.codes.encode_samples(body.samples)
        return Body(body.samples, _ENCODER, [template.to_bytes() for template in templates])

    def _take(self, news: list[Removal | tuple[Person, Body]]) -> None:
        unpublished = self._unpublished
        while news:
            if unpublished:
                unpublished.catch_up(self._link.connection)
            with self._store.writing():
                if unpublished and unpublished.change != self._store.people.last_change:
                    continue  # Someone was enrolled here just now.
                for each in news:
                    if isinstance(each, Removal):
                        merging.take_removal(self._store, each)
                    else:
                        self._take_person(*each)
                if unpublished:
                    unpublished.change = self._store.people.last_change
                return

    def _take_person(self, person: Person, body: Body) -> None:
        if not merging.take_person(self._store, person, body.samples):
            return
        self._store.people.put_codes(person.id, IRIS, _ENCODER, body.codes)
        for id in self._unpublished.owners(body.codes) - {person.id} if self._unpublished else ():
            if rival := self._store.people.get(id):
                merging.withdraw(self._store, rival, "Another station enrolled this eye first.")

    def _push_removal(self, removal: Removal) -> None:
        there = self._entry(removal.id).removal
        if (merged := merging.joined(removal, there)) != there:
            entries.write_removal(self._link.connection, self._link.membership.keys, merged)
            if merged.forget:
                audit.forget(self._link, merged.name_digest)

    def _push_person(self, id: str) -> None:
        there = self._entry(id)
        with self._store.lock:
            person = self._store.people.get(id)
            if not person or there.removal or (there.person and there.person.version >= person.version):
                return
            body = self._own_body(id)
        if body is None and there.person:  # An edit, such as narrower groups, must still reach the doors.
            with suppress(Broken):
                body = entries.read_body(self._link.connection, id, there)
        if body and body.samples:  # Or else they are damaged, or have just been removed.
            entries.write_person(self._link.connection, self._link.membership.keys, person, body)

    def _own_body(self, id: str) -> Body | None:
        """None if it is damaged."""
        with suppress(Damage):
            codes = [template.to_bytes() for template in self._register.codes.templates(id)]
            return Body(self._store.people.samples(id), _ENCODER, codes)
        return None

    def _entry(self, id: str) -> Entry:
        return entries.read_entry(self._link.connection, self._link.membership, id)
