"""What the store's scan means to a keeper: who is enrolled, the log, a self-check, and a repair."""

import logging

from iriscap.access.backups import OWN_BACKUPS, last_backup
from iriscap.access.changes import note
from iriscap.access.results import Health, Repaired, Roll
from iriscap.access.terms import Terms
from iriscap.clock import Clock
from iriscap.errors import BadInput, DeviceFault
from iriscap.store import Damage, Line, PersonRecord, Store
from iriscap.store.records import IRIS

log = logging.getLogger("iriscap")


def roll(store: Store) -> Roll:
    """Raises Damage if the register cannot even say who should be there."""
    people, damaged = [], []
    for found in store.scan():
        if isinstance(found, PersonRecord):
            people.append(found.person)
        elif isinstance(found, Damage):
            if found.person_id is None:
                raise found
            damaged.append(store.people.name_of(found.person_id) or found.person_id)
    return Roll(sorted(people, key=lambda person: person.name.casefold()), damaged)


def whole_lines(store: Store, name: str | None, last: int | None) -> list[Line]:
    if last is not None and last < 0:
        raise BadInput(f"last must be 0 or more, not {last}.")
    found = (
        list(store.audit.scan()) if name is None and last is None else store.audit.lines(name=name, last=last)
    )
    if damage := [each for each in found if isinstance(each, Damage)]:
        log.warning("Left out as damaged: %s. Run `iriscap repair`.", Damage.of_all(damage).record)
    return [each for each in found if isinstance(each, Line)]


def check(store: Store, clock: Clock) -> Health:
    from iriscap.template import ENCODER_VERSION

    people, damage, problems = set(), [], []
    for found in store.scan(deep=True):
        if isinstance(found, Damage):
            damage.append(found)
            people |= {found.person_id} - {None}
        elif isinstance(found, PersonRecord):
            people.add(found.person.id)
            if store.people.codes(found.person.id, IRIS, str(ENCODER_VERSION)) == []:
                problems.append(f"No stored sample of {found.person.name} is usable: enrol them again.")
    backup, changed = last_backup(store), True
    try:
        changed = store.people.last_change > (backup.change if backup else 0)
        store.keep("write check", True)
        Terms.of(store).require_contact(clock)
    except Damage as found:
        damage.append(found)
    except DeviceFault as fault:
        problems.append(str(fault))
    if damage:
        problems.insert(0, str(Damage.of_all(damage)))
    return Health(len(people), tuple(problems), backup.time if backup else None, changed)


def repair(store: Store) -> Repaired:
    found = store.damage()
    may_have_lost = any(each.person_id is None for each in store.damage(deep=False))
    with store.repairing() as lost_state:
        if lost_state and Terms.of(store).groups is None:
            Terms(groups=()).keep(store)  # It may have left a site, so it admits nobody who is limited.
        store.drop(OWN_BACKUPS)  # They may hold what has just been given up.
        note(store, "repair", reason=f"Faults found: {len(found)}.")
    ids = [each.person_id for each in store.damage() if each.person_id]
    dealt_with = tuple(each.record for each in found if each.person_id not in ids)
    return Repaired(dealt_with, tuple(store.people.name_of(id) or id for id in ids), may_have_lost)
