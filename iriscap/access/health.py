"""The register's self-check, and reading past what is damaged."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from iriscap.access.backups import LAST_BACKUP, LastBackup
from iriscap.access.results import Health, Roll
from iriscap.access.terms import Terms
from iriscap.clock import Clock
from iriscap.errors import DeviceFault
from iriscap.store import Line, Person, Store
from iriscap.store.database import Damage
from iriscap.store.records import IRIS

log = logging.getLogger("iriscap")


def roll(store: Store) -> Roll:
    people, damaged = [], []
    for id in store.people.changed_since(0):
        try:
            if person := store.people.get(id):
                people.append(person)
        except Damage:
            damaged.append(store.people.name_of(id) or id)
    return Roll(sorted(people, key=lambda person: person.name.casefold()), damaged)


def whole_people(store: Store) -> list[Person]:
    everyone = roll(store)
    if everyone.damaged:
        log.warning(
            "Left out as damaged: %d people. `iriscap people list` names them.", len(everyone.damaged)
        )
    return everyone.people


def whole_lines(store: Store, name: str | None, last: int | None) -> list[Line]:
    skipped: list[str] = []
    lines = store.audit.lines(name=name, last=last, skipped=skipped)
    if skipped:
        log.warning("Left out as damaged: %d lines of the log.", len(skipped))
    return lines


def check(store: Store, clock: Clock) -> Health:
    from iriscap.template import ENCODER_VERSION

    problems = []

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except DeviceFault as fault:
            problems.append(str(fault))

    with noting():
        problems += [
            f"{store.path}: {found}" for (found,) in store.rows("PRAGMA quick_check") if found != "ok"
        ]
    for id in store.people.changed_since(0):
        with noting():
            person = store.people.get(id)
            store.people.samples(id)
            if person and store.people.codes(id, IRIS, str(ENCODER_VERSION)) == []:
                problems.append(f"No stored sample of {person.name} is usable: enrol them again.")
    with noting():
        store.people.removals()
        for _ in store.audit.after(0):
            pass
    with noting():
        store.keep("write check", True)
    with noting():
        Terms.of(store).require_contact(clock)
    backup = None
    with noting():
        backup = store.recall(LAST_BACKUP, LastBackup)
    changed = store.people.last_change > (backup.change if backup else 0)
    return Health(len(store.people), tuple(problems), backup.time if backup else None, changed)
