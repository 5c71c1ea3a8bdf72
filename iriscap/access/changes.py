"""Regrouping and removing people, each with its audit line, for a register and a site alike."""

from dataclasses import replace

from iriscap.access.audit import note
from iriscap.access.lockout import Lockout
from iriscap.clock import SystemClock
from iriscap.store import Person, Removal, Store
from iriscap.store.records import name_digest, new_id
from iriscap.store.removed import listed_as_removed


def regroup(store: Store, person: Person, groups: tuple[str, ...]) -> Person:
    person = replace(
        person, groups=groups, version=person.version + 1, groups_version=person.groups_version + 1
    )
    store.people.put(person)
    note(store, "groups", person.name, ", ".join(groups) or "Every door.")
    return person


def order_removal(store: Store, name: str, forget: bool) -> bool:
    """Returns False if there was nobody to remove and nothing to forget."""
    digest = name_digest(name)
    if id := store.people.id_of(name):
        erase(store, Removal(id, digest, forget, orders=(new_id(),)), name)
        return True
    if store.people.is_damaged(id := name):
        known = store.people.name_of(id)
        erase(store, Removal(id, name_digest(known or id), forget, orders=(new_id(),)), known or id)
        return True
    remembered = [removal for removal in store.people.removals_of(name) if not removal.forget]
    if not (forget and (store.audit.forget(digest) or remembered)):
        return False
    # A removal that says so carries the request to the other readers of a site.
    for removal in remembered or [Removal(new_id(), digest)]:
        erase(store, replace(removal, forget=True))
    return True


def repeat_lost_removals(store: Store) -> None:
    """Remove again whoever came back with an older copy of the database, and bring the list up to date."""
    listed, removals = listed_as_removed(store.folder), store.people.removals()
    for id in listed.keys() & store.people.changed_since(0):
        with store.writing():
            name = store.people.name_of(id)
            if not store.people.removal(id):  # Or another program has just done it.
                removal = Removal(id, name_digest(name or id), listed[id])
                erase(
                    store, removal, name or id, "Removed before an older copy of the register was put back."
                )
    if any(removal.id not in listed for removal in removals):
        store.people.list_removals()


def erase(store: Store, removal: Removal, name: str | None = None, reason: str = "") -> None:
    """Carry out a removal, with an audit line if `name` is given."""
    with store.writing():
        store.people.remove(removal)
        Lockout(store, SystemClock(), removal.id).clear()
        if name is not None:
            note(store, "remove", name, reason)
        if removal.forget:
            store.audit.forget(removal.name_digest)
