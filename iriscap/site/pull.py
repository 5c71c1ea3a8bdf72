"""Taking in the server's records, a page at a time."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

from iriscap.access import Register
from iriscap.access.codes import up_to_date
from iriscap.access.matcher import DUPLICATE_RATE
from iriscap.access.results import Progress
from iriscap.match import Gallery
from iriscap.site import merging, records
from iriscap.site.link import Link
from iriscap.site.manifest import MISMATCH
from iriscap.site.records import Body
from iriscap.site.server import one
from iriscap.store import Damage, Person, Removal
from iriscap.store.records import name_digest
from iriscap.store.sealing import Broken

SCAN_S = 600.0
"""How often a link that stays open has everyone's record here read for damage."""
_REFUSED = "A record on the server was refused, since {}: `iriscap site sync` at a station mends it."

News: TypeAlias = tuple[Person | Removal, Body | None]
"""A person whose samples are here already comes without a body."""


class Inbox:
    """What one round has read from the server."""

    def __init__(self, register: Register, link: Link, progress: Progress | None, thorough: bool) -> None:
        self._codes, self._store, self._link = register.codes, register.store, link
        self._progress, self._thorough, self._station = progress, thorough, link.membership.me.station
        self._edited_here = set(self._store.people.changed_since(link.cursor.pushed) if self._station else ())
        self._unsent_eyes, self._unsent_change = Gallery(), link.cursor.pushed
        self._damaged: set[str] = set()
        self._lost: list[Damage] = []
        self.mended: list[str] = []
        if thorough:
            link.start_over()
        self._start_generation()

    def _start_generation(self) -> None:
        self._generation, self._read = self._link.cursor.generation, self._link.cursor.pulled
        self._server_is_whole = False
        self.seen: dict[str, Person | Removal] = {}
        self.refused: dict[str, str] = {}
        """The reason, by id."""
        self.not_taken: list[Damage] = []

    def hold_ups(self) -> list[str]:
        link = self._link
        others = (
            link.manifest.hold_ups(link.membership.other_stations) if self._server_is_whole else [MISMATCH]
        )
        return [*others, *map(_REFUSED.format, self.refused.values()), *map(str, self._lost + self.not_taken)]

    def mend(self) -> None:
        """Take in the server's copy of whoever is damaged here."""
        if not self._thorough and time.monotonic() < self._link.next_scan:
            return
        self._link.next_scan = time.monotonic() + SCAN_S
        for damage in self._store.damage(deep=self._thorough):
            if damage.person_id:
                self._damaged.add(damage.person_id)
                with self._link.reading():
                    news = self._fetch(records.select(self._link.connection, "id = %s", damage.person_id))
                self._take(news)
            elif self._store.people.lost:
                self._lost.append(damage)

    def pull(self) -> None:
        link, first, more = self._link, self._read, True
        while more:
            with link.reading():
                if link.cursor.generation != self._generation:
                    self._start_generation()
                    first = self._read
                head = one(link.connection, "SELECT change FROM iriscap.head")
                rows = records.select(
                    link.connection, "change > %s ORDER BY change LIMIT %s", self._read, records.PAGE
                )
                news, more = self._fetch(rows), bool(rows)
                # Only once all is taken in, so that no removal waits for the server to digest its records.
                self._server_is_whole = not more and link.server_is_whole()
            self._take(news)
            self._read = rows[-1].change if more else head
            if not (self.refused or self.not_taken):
                link.advance(pulled=self._read)
            if self._progress and head - first > records.PAGE:
                self._progress(min(self._read, head) - first, head - first)

    def _fetch(self, rows: list[records.Row]) -> list[News]:
        """The bodies of a page come in one answer, which matters most on a slow link."""
        headers = list(self._headers(rows))
        wanted = [record.id for record, header in headers if self._needs_body(record.id, header)]
        sealed, news = records.sealed_bodies(self._link.connection, wanted), list[News]()
        for record, header in headers:
            self.seen[record.id] = record
            try:
                news.append((record, self._body(record.id, header, sealed.get(record.id))))
            except Broken as error:
                self.refused[record.id] = str(error)
        return news

    def _headers(self, rows: list[records.Row]) -> Iterator[tuple[Person | Removal, records.Header]]:
        """Whoever has one of the names here comes first, since the server may have renamed them since."""
        waiting, met = rows[::-1], set[str]()
        while waiting:
            row = waiting.pop()
            try:
                header = records.open_header(self._link.membership, row)
                if record := header.person or header.removal:
                    met.add(row.id)
                    if (holder := self._holder_of_name(record)) and holder not in met:
                        met.add(holder)
                        others = (each for each in waiting if each.id != holder)
                        waiting = [*others, row, *records.select(self._link.connection, "id = %s", holder)]
                        continue
                    yield record, header
            except Broken as error:
                self.refused[row.id] = str(error)

    def _holder_of_name(self, record: Person | Removal) -> str | None:
        digest = name_digest(record.name) if isinstance(record, Person) else record.name_digest
        return self._store.people.id_of_digest(digest)

    def _needs_body(self, id: str, header: records.Header) -> bool:
        if not header.person or self._store.people.removal(id):
            return False
        here = None if id in self._damaged else merging.whole_person(self._store, id)
        return not here or merging.needs_samples(here, header.person)

    def _body(self, id: str, header: records.Header, sealed: bytes | None) -> Body | None:
        if sealed is None:
            if self._thorough and self._station and header.person and not self._store.people.removal(id):
                records.check_body(self._link.connection, id, header)
            return None
        body = records.open_body(id, header, sealed)
        return Body(body.samples, up_to_date(body.codes, body.samples))

    def _take(self, news: list[News]) -> None:
        while news:
            self._follow_unsent_eyes()
            with self._store.writing():
                if self._station and self._unsent_change != self._store.people.last_change:
                    continue  # Someone was enrolled here just now.
                for record, body in news:
                    try:
                        self._take_one(record, body)
                    except Damage as damage:
                        self.not_taken.append(damage)
                self._unsent_change = self._store.people.last_change
                return

    def _take_one(self, record: Person | Removal, body: Body | None) -> None:
        people = self._store.people
        if isinstance(record, Removal):
            merging.take_removal(self._store, record)
        elif body is None:
            merging.take_edit(self._store, record, None, self._edited_here)
        elif people.is_damaged(record.id):
            merging.mend(self._store, record, body.samples)
            self._damaged.discard(record.id)
            self.mended.append(record.name)
        elif (merging.take_edit if people.knows(record.id) else merging.take_person)(
            self._store, record, body.samples, self._edited_here
        ):
            people.put_codes(record.id, body.codes)
            if len(self._unsent_eyes):
                self._withdraw_rivals(record.id)

    def _withdraw_rivals(self, id: str) -> None:
        for template in (templates := self._codes.templates(id)):
            found = self._unsent_eyes.identify(
                template, false_accept_rate=DUPLICATE_RATE, probes=len(templates)
            )
            if found and found.name != id and (rival := self._store.people.get(found.name)):
                merging.withdraw(self._store, rival, "Another station enrolled this eye first.")

    def _follow_unsent_eyes(self) -> None:
        """Of a station's enrolments that the server has yet to get, which another may have enrolled first."""
        since, self._unsent_change = self._unsent_change, self._store.people.last_change
        ids = self._store.people.changed_since(since) if self._station else []
        self._edited_here.update(ids)
        for id in records.unknown(self._link.connection, ids):
            with suppress(Damage):  # They are never sent.
                for template in self._codes.templates(id):
                    self._unsent_eyes.add(id, template)
