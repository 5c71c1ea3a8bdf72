"""Handing a station's changes to the server, a page at a time."""

from dataclasses import replace
from itertools import islice

from iriscap.access import Register
from iriscap.access.changes import names_to_forget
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
    people, unsent = dict[str, Person](), list[Damage]()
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
                people, unsent = {}, []
            since, queued, changed = queued, link.store.people.last_change, []
            # Only enrolments wait for a page, so that the server never holds two people of one name.
            for found in link.store.scan(since):
                if isinstance(found, Damage):
                    unsent.append(found)
                elif isinstance(found, Removal) and found != inbox.seen.get(found.id):
                    _send_removal(link, found)
                elif isinstance(found, PersonRecord) and found.person != inbox.seen.get(found.person.id):
                    people[found.person.id] = found.person
                    changed.append(found.person.id)
            edited = set(changed) - records.unknown(link.connection, changed)
            page = [people.pop(id) for id in changed if id in edited]
            page += [people.pop(id) for id in list(islice(people, records.PAGE))]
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
    if there.person and not removal.has_name:  # Damage may have left nothing of the removal but its id.
        removal = replace(removal, name_digest=name_digest(there.person.name))
    if removal.name_digest and (merged := merging.joined(removal, there.removal)) != there.removal:
        records.write(link.connection, link.membership.keys, merged.id, records.Header(removal=merged))
        for digest in names_to_forget(link.store, merged) if merged.forget else ():
            audit.forget(link, digest)


def _send_person(register: Register, link: Link, person: Person) -> None:
    there = records.read_header(link.connection, link.membership, person.id)
    merged = merging.joined_edits(person, there.person) if there.person else person
    if there.removal or merged == there.person:
        return
    if there.person and merged.sample_set == there.person.sample_set:
        records.write(link.connection, link.membership.keys, person.id, replace(there, person=merged))
        return
    codes = register.codes.of(person.id)
    with link.store.reading():
        now, samples = link.store.people.get(person.id), link.store.people.samples(person.id)
    if now and now.sample_set == person.sample_set:  # Or else a later change takes this one's place.
        records.write_person(link.connection, link.membership.keys, merged, records.Body(samples, codes))
