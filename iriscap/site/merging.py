"""The rules by which a copy takes in what stations signed. Their result does not depend on the order."""

from dataclasses import replace

from iriscap.access.changes import erase, note
from iriscap.errors import DeviceFault
from iriscap.store import Person, Removal, Sample, Store
from iriscap.store.records import name_digest


def joined(first: Removal, second: Removal | None) -> Removal:
    if second is None:
        return first
    orders = tuple(sorted({*first.orders, *second.orders}))
    return replace(first, forget=first.forget or second.forget, orders=orders)


def is_news(store: Store, person: Person) -> bool:
    """Of two edits with one version, the one that reached the server stands."""
    if store.people.removal(person.id):
        return False
    try:
        here = store.people.get(person.id)
    except DeviceFault:
        return True  # The server's copy mends a damaged one, which must not hold up later removals.
    return here is None or (person.version >= here.version and person != here)


def take_removal(store: Store, removal: Removal) -> None:
    known = store.people.removal(removal.id)
    if (merged := joined(removal, known)) == known:
        return
    holder = _namesake(store, removal.name_digest, removal.id)
    if holder and not set(merged.orders) <= set(holder.follows):
        _overrule(store, holder, merged.orders, merged.forget)
    erase(store, merged)


def take_person(store: Store, person: Person, samples: list[Sample]) -> bool:
    """Returns whether they were stored."""
    if not is_news(store, person):
        return False
    removals = [
        each for each in store.people.removals_of(person.name) if set(each.orders) - set(person.follows)
    ]
    if removals:
        _overrule(store, person, removals[0].orders, any(each.forget for each in removals))
        return False
    if holder := _namesake(store, name_digest(person.name), person.id):
        if set(holder.follows) > set(person.follows):
            return False  # It is from before a removal that the holder came after.
        if set(holder.follows) < set(person.follows):
            erase(store, Removal(holder.id, name_digest(holder.name)))  # Its removal is on the way.
        else:
            withdraw(store, holder, "Another station enrolled this name first.")
    store.people.put(person, samples)
    return True


def withdraw(store: Store, person: Person, reason: str) -> None:
    """Give up an enrolment that lost a race. With no order behind it, this touches no namesake."""
    erase(store, Removal(person.id, name_digest(person.name)))
    note(store, "enrol", person.name, reason, outcome="withdrawn")


def _namesake(store: Store, digest: str, id: str) -> Person | None:
    """Whoever has this name under another id. The record of `id` itself stays shut, as it may be damaged."""
    holder_id = store.people.id_of_digest(digest)
    return store.people.get(holder_id) if holder_id and holder_id != id else None


def _overrule(store: Store, person: Person, orders: tuple[str, ...], forget: bool) -> None:
    reason = "Their name was removed at a station that this enrolment had not heard from."
    note(store, "enrol", person.name, reason, outcome="withdrawn")
    erase(store, Removal(person.id, name_digest(person.name), forget, orders))
