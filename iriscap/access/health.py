"""What the store's scan means to a keeper: who is enrolled, a self-check, and a repair."""

from iriscap.access.audit import note
from iriscap.access.backup import OWN_BACKUPS, last_backup
from iriscap.access.results import Health, Repaired, Roll
from iriscap.access.site_policy import SitePolicy
from iriscap.clock import Clock
from iriscap.errors import DeviceFault
from iriscap.store import Damage, PersonRecord, Store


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


def check(store: Store, clock: Clock) -> Health:
    people, damage, problems = set(), [], []
    for found in store.scan(deep=True):
        if isinstance(found, Damage):
            damage.append(found)
            people |= {found.person_id} - {None}
        elif isinstance(found, PersonRecord):
            people.add(found.person.id)
            if found.codes and not found.codes.templates:
                problems.append(f"No stored sample of {found.person.name} is usable: enrol them again.")
    backup, changed = last_backup(store), True
    try:
        changed = store.people.last_change > (backup.change if backup else 0)
        store.keep("write check", True)
        SitePolicy.of(store).require_contact(clock)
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
        if lost_state and SitePolicy.of(store).groups is None:
            SitePolicy(groups=()).keep(store)  # It may have left a site, so it admits nobody who is limited.
        store.drop(OWN_BACKUPS)  # They may hold what has just been given up.
        note(store, "repair", reason=f"Faults found: {len(found)}.")
    left = store.damage()
    dealt_with = tuple(each.record for each in found if each.record not in [still.record for still in left])
    names = tuple(store.people.name_of(id) or id for each in left if (id := each.person_id))
    return Repaired(dealt_with, names, may_have_lost)
