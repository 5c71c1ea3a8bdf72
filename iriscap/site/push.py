"""Handing a station's changes to the server, a page at a time."""

from dataclasses import replace

from iriscap.access import Register
from iriscap.access.codes import codes_of
from iriscap.access.results import Progress
from iriscap.site import audit, merging, records
from iriscap.site.link import Link
from iriscap.site.pull import Inbox
from iriscap.store import Damage, Person, Removal
from iriscap.store.records import PersonRecord, name_digest

_SENDING = "has not finished sending its changes: run `iriscap site sync` there."
_DAMAGED = "has damage that may hide a change: run `iriscap site sync` there to see the remedy."


def push(register: Register, link: Link, inbox: Inbox, progress: Progress | None) -> list[Damage]:
    """Returns the damage that kept anything from being sent. Each page tells the doors if more is to come."""
    generation, queued, done = None, 0, 0
    people, unsent = list[Person](), list[Damage]()
    while generation is None or people:
        with link.writing():
            inbox.pull()  # What others wrote first is settled here.
            if inbox.refused:  # Any of them may have been a removal that only another station has.
                link.start_generation()
                for id in inbox.refused:
                    records.write(link.connection, link.membership.keys, id, records.Header())
                inbox.pull()
            if generation != link.cursor.generation:
                generation, queued = (
                    link.cursor.generation,
                    0 if link.cursor.comparing else link.cursor.pushed,
                )
                people, unsent = [], []
            since, queued = queued, link.store.people.last_change
            # Removals wait for no page, so that the server never holds two people of one name.
            for found in link.store.scan(since):
                if isinstance(found, Damage):
                    unsent.append(found)
                elif isinstance(found, Removal) and found != inbox.seen.get(found.id):
                    _send_removal(link, found)
                elif isinstance(found, PersonRecord) and found.person != inbox.seen.get(found.person.id):
                    people.append(found.person)
            page, people = people[: records.PAGE], people[records.PAGE :]
            for person in page:
                try:
                    _send_person(register, link, person)
                except Damage as damage:
                    unsent.append(damage)
            if link.own:
                link.report(
                    link.membership.role,
                    _SENDING if people else _DAMAGED if unsent or inbox.not_taken else "",
                )
        done += len(page)
        if progress and done + len(people) > records.PAGE:
            progress(done, done + len(people))
    if not unsent:
        link.advance(pushed=queued, comparing=False)
    return unsent


def _send_removal(link: Link, removal: Removal) -> None:
    there = records.read_header(link.connection, link.membership, removal.id)
    if there.person:  # Damage may have left nothing of the removal but its id.
        removal = replace(removal, name_digest=name_digest(there.person.name))
    if removal.name_digest and (merged := merging.joined(removal, there.removal)) != there.removal:
        records.write(link.connection, link.membership.keys, merged.id, records.Header(removal=merged))
        if merged.forget:
            audit.forget(link, merged.name_digest)


def _send_person(register: Register, link: Link, person: Person) -> None:
    there = records.read_header(link.connection, link.membership, person.id)
    if there.person:
        if (edited := merging.joined_edits(person, there.person)) != there.person:
            records.write(link.connection, link.membership.keys, person.id, replace(there, person=edited))
    elif not there.removal:
        with link.store.lock:
            body = records.Body(
                link.store.people.samples(person.id), codes_of(register.codes.templates(person.id))
            )
        if body.samples:  # Or else they have just been removed.
            records.write_person(link.connection, link.membership.keys, person, body)
