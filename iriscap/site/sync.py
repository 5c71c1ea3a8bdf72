"""One round with the server: take in its changes, hand over our own, and say whether we are in step.

A record that cannot be taken in or handed over stops no other. It keeps the cursor from passing it, so that
every round meets it again, and it keeps the reader from being in step.

The server is never waited for inside a transaction of the local copy, so it cannot hold up a press.
"""

import time
from dataclasses import dataclass, replace

from iriscap.access import Register
from iriscap.access.results import Progress
from iriscap.access.terms import Contact, Terms
from iriscap.errors import DeviceFault
from iriscap.site import audit, entries, merging
from iriscap.site.entries import Body
from iriscap.site.link import Link
from iriscap.site.manifest import MISMATCH
from iriscap.site.server import one
from iriscap.site.unpublished import Unpublished, unknown_to
from iriscap.store import Person, Removal
from iriscap.store.damage import Damage
from iriscap.store.records import IRIS, PersonRecord, name_digest
from iriscap.store.sealing import Broken
from iriscap.template import ENCODER_VERSION

PAGE = 8
"""People at a time. It bounds memory, and how long either database is locked."""
SCAN_S = 600.0
"""How often a link that stays open has everyone's record here read for damage."""
_ENCODER = str(ENCODER_VERSION)
_SENDING = "has not finished sending its changes: run `iriscap site sync` there."
_DAMAGED = "has damage that may hide a change: run `iriscap site sync` there to see the remedy."


@dataclass(frozen=True)
class Standing:
    """How a round ended."""

    hold_up: str
    """Why this reader is not in step. Empty if it is."""
    sent: bool
    """Whether the server has everything that was done at this reader."""
    mended: tuple[str, ...]
    """The names of those who were damaged here, and have been replaced by the server's copy."""

    def require_in_step(self) -> None:
        if self.hold_up:
            raise DeviceFault(f"This reader is not in step with its site. {self.hold_up}")


def sync(
    register: Register, link: Link, progress: Progress | None = None, *, thorough: bool = False
) -> Standing:
    """Only a round that ends in step renews the reader's offline limit.

    A `thorough` round reads every record again, and checks the samples both here and on the server.
    """
    with link.turn():
        contact = Contact.now(register.clock)
        if thorough:
            link.start_over()
        standing = _Round(register, link, progress, thorough).run()
        if link.own:
            _settle_terms(link, standing, contact)
            audit.send(link)
    return standing


def _settle_terms(link: Link, standing: Standing, contact: Contact) -> None:
    store, membership = link.store, link.membership
    terms = Terms.of(store)
    if standing.hold_up:
        membership.keep_terms(store, hold_up=standing.hold_up)
        return
    strangers = terms.strangers
    if not membership.me.station and (link.cursor.comparing or strangers or not terms.contact):
        strangers = tuple(sorted(unknown_to(link.connection, store.people.changed_since(0), or_removed=True)))
        link.advance(comparing=False)
    # The server hears first, so that no reader decides for longer than a station would reckon.
    audit.tell_offline_hours(link)
    link.connection.execute("SELECT iriscap.check_in(%s)", [link.cursor.pulled])
    stations = {name: report.time for name, report in link.manifest.named(membership.roster).items()}
    membership.keep_terms(store, contact=replace(contact, stations=stations), hold_up="", strangers=strangers)


class _Round:
    def __init__(self, register: Register, link: Link, progress: Progress | None, thorough: bool) -> None:
        self._register = register
        self._store = register.store
        self._link = link
        self._progress = progress
        self._thorough = thorough
        self._station = link.membership.me.station
        self._unpublished = Unpublished(register, link.cursor.pushed) if self._station else None
        self._edited_here = set(self._store.people.changed_since(link.cursor.pushed) if self._station else ())
        self._damaged: set[str] = set()
        self._mended: list[str] = []
        self._lost: list[Damage] = []
        self._start()

    def _start(self) -> None:
        """What follows holds for one generation of the manifest."""
        cursor = self._link.cursor
        self._generation = cursor.generation
        self._read = cursor.pulled
        """The last of the server's changes that this round has looked at."""
        self._queued = 0 if cursor.comparing else cursor.pushed
        """The last of this reader's changes that it has looked at."""
        self._there: dict[str, Person | Removal] = {}
        self._outbox: list[Person | Removal] = []
        self._refused: dict[str, str] = {}
        """Why, by id."""
        self._not_taken: list[Damage] = []
        self._not_sent: list[Damage] = []

    def run(self) -> Standing:
        self._mend()
        whole = self._pull()
        if self._station:
            self._push()
            whole = self._pull()
        link = self._link
        hold_ups = link.manifest.hold_ups(link.membership.roster) if whole else [MISMATCH]
        hold_ups += [
            f"A record on the server was refused, since {why}: `iriscap site sync` at a station mends it."
            for why in self._refused.values()
        ]
        hold_ups += map(str, self._lost + self._not_taken + self._not_sent)
        if hold_ups:
            link.next_scan = 0.0
        return Standing(" ".join(dict.fromkeys(hold_ups)), not self._not_sent, tuple(self._mended))

    def _mend(self) -> None:
        """Take in the server's copy of whoever is damaged here."""
        link = self._link
        if not self._thorough and time.monotonic() < link.next_scan:
            return
        link.next_scan = time.monotonic() + SCAN_S
        for damage in self._store.damage(deep=self._thorough):
            if damage.person_id:
                self._damaged.add(damage.person_id)
            elif self._store.people.lost:
                self._lost.append(damage)
        for id in list(self._damaged):
            with link.reading():
                statement = "SELECT id, header, signature FROM iriscap.records WHERE id = %s"
                rows = link.connection.execute(statement, [id], binary=True).fetchall()
                news = [each for row in rows if (each := self._fetch(*row))]
            self._take(news)

    def _pull(self) -> bool:
        """Returns whether the server, as it was read last, held just what its manifest says."""
        link, first = self._link, self._read
        statement = """SELECT change, id, header, signature FROM iriscap.records
                       WHERE change > %s ORDER BY change LIMIT %s"""
        while True:
            with link.reading():
                if link.cursor.generation != self._generation:
                    self._start()
                    first = self._read
                head = one(link.connection, "SELECT change FROM iriscap.head")
                rows = link.connection.execute(statement, [self._read, PAGE], binary=True).fetchall()
                news = [each for row in rows if (each := self._fetch(*row[1:]))]
                whole = len(rows) < PAGE and link.server_is_whole()
            self._take(news)
            self._read = rows[-1][0] if len(rows) == PAGE else max([head, *(row[0] for row in rows)])
            if not (self._refused or self._not_taken):
                link.advance(pulled=self._read)
            if self._progress and head - first > PAGE:
                self._progress(min(self._read, head) - first, head - first)
            if len(rows) < PAGE:
                return whole

    def _push(self) -> None:
        link, done = self._link, 0
        while True:
            with link.writing():
                self._pull()  # What others wrote first is settled here.
                if self._refused:  # Any of them may have been a removal that only another station has.
                    link.start_generation()
                    for id in self._refused:
                        entries.write_blank(link.connection, link.membership.keys, id)
                    self._pull()
                self._fill_outbox()
                removals = sum(isinstance(each, Removal) for each in self._outbox)
                page, self._outbox = self._outbox[: removals + PAGE], self._outbox[removals + PAGE :]
                for record in page:
                    self._send(record)
                if link.own:
                    hold_up = (
                        _SENDING if self._outbox else _DAMAGED if self._not_sent + self._not_taken else ""
                    )
                    link.report(link.membership.role, hold_up)
            done += len(page)
            if self._progress and done + len(self._outbox) > PAGE:
                self._progress(done, done + len(self._outbox))
            if not self._outbox:
                break
        if not self._not_sent:
            link.advance(pushed=self._queued, comparing=False)

    def _fetch(self, id: str, header: bytes, signature: bytes) -> Removal | tuple[Person, Body | None] | None:
        """What a record may add to this copy. A person who is here already needs no body."""
        connection = self._link.connection
        try:
            entry = entries.open_header(self._link.membership, id, header, signature)
            if record := entry.person or entry.removal:
                self._there[id] = record
            if entry.person is None or self._store.people.removal(id):
                return entry.removal
            if id in self._damaged or not merging.whole_person(self._store, id):
                return entry.person, self._with_our_codes(entries.read_body(connection, id, entry))
            if self._thorough and self._station:
                entries.check_body(connection, id, entry)
            return entry.person, None
        except Broken as error:
            self._refused[id] = str(error)
        except Damage as damage:
            self._not_taken.append(damage)
        return None

    def _with_our_codes(self, body: Body) -> Body:
        if body.encoder == _ENCODER:
            return body
        templates = self._register.codes.encode_samples(body.samples)
        return Body(body.samples, _ENCODER, [template.to_bytes() for template in templates])

    def _take(self, news: list[Removal | tuple[Person, Body | None]]) -> None:
        unpublished = self._unpublished
        while news:
            if unpublished:
                unpublished.catch_up(self._link.connection)
            with self._store.writing():
                if unpublished and unpublished.change != self._store.people.last_change:
                    continue  # Someone was enrolled here just now.
                for each in news:
                    try:
                        if isinstance(each, Removal):
                            merging.take_removal(self._store, each)
                        else:
                            self._take_person(*each)
                    except Damage as damage:
                        self._not_taken.append(damage)
                if unpublished:
                    unpublished.change = self._store.people.last_change
                return

    def _take_person(self, person: Person, body: Body | None) -> None:
        if body is None:
            merging.take_edit(self._store, person, person.id in self._edited_here)
        elif self._store.people.is_damaged(person.id):
            merging.mend(self._store, person, body.samples)
            self._damaged.discard(person.id)
            self._mended.append(person.name)
        elif merging.take_person(self._store, person, body.samples):
            self._store.people.put_codes(person.id, IRIS, _ENCODER, body.codes)
            for id in self._unpublished.owners(body.codes) - {person.id} if self._unpublished else ():
                if rival := self._store.people.get(id):
                    merging.withdraw(self._store, rival, "Another station enrolled this eye first.")

    def _fill_outbox(self) -> None:
        """Removals go first, so that the server never holds two people of one name."""
        since, self._queued = self._queued, self._store.people.last_change
        for found in self._store.scan(since):
            record = found.person if isinstance(found, PersonRecord) else found
            if isinstance(record, Damage):
                self._not_sent.append(record)
            elif isinstance(record, Person | Removal) and record != self._there.get(record.id):
                self._outbox.append(record)
        self._outbox.sort(key=lambda record: isinstance(record, Person))

    def _send(self, record: Person | Removal) -> None:
        connection, membership = self._link.connection, self._link.membership
        there = entries.read_entry(connection, membership, record.id)
        if isinstance(record, Removal):
            if there.person:  # Damage may have left nothing of the removal but its id.
                record = replace(record, name_digest=name_digest(there.person.name))
            if record.name_digest and (merged := merging.joined(record, there.removal)) != there.removal:
                entries.write_removal(connection, membership.keys, merged)
                if merged.forget:
                    audit.forget(self._link, merged.name_digest)
        elif there.person:
            if (edited := merging.joined_edits(record, there.person)) != there.person:
                entries.write_edit(connection, membership.keys, record.id, replace(there, person=edited))
        elif not there.removal:
            try:
                with self._store.lock:
                    codes = [template.to_bytes() for template in self._register.codes.templates(record.id)]
                    body = Body(self._store.people.samples(record.id), _ENCODER, codes)
            except Damage as damage:
                self._not_sent.append(damage)
                return
            if body.samples:  # Or else they have just been removed.
                entries.write_person(connection, membership.keys, record, body)
