"""The rules by which a copy takes in what stations signed. Their result does not depend on the order."""

from contextlib import suppress
from dataclasses import replace

from iriscap.access.audit import note
from iriscap.access.changes import erase
from iriscap.store import Person, Removal, Sample, Store
from iriscap.store.damage import Damage
from iriscap.store.records import name_digest

_OVERTAKEN = "Another station changed this person too, and its change stands."


def joined(first: Removal, second: Removal | None) -> Removal:
    if second is None:
        return first
    orders = tuple(sorted({*first.orders, *second.orders}))
    return replace(first, forget=first.forget or second.forget, orders=orders)


def joined_edits(here: Person, there: Person) -> Person:
    """Groups and card each follow the copy that changed them more often, so neither edit undoes the other.

    Of two copies that changed them as often, the one that reached the server stands.
    """
    copies = sorted((there, here), key=lambda person: -person.version)
    grouped = max(copies, key=lambda person: person.groups_version)
    carded = max(copies, key=lambda person: person.version - person.groups_version)
    version = carded.version - carded.groups_version + grouped.groups_version
    return replace(grouped, card=carded.card, version=version)


def whole_person(store: Store, id: str) -> Person | None:
    with suppress(Damage):
        return store.people.get(id)
    return None


def take_removal(store: Store, removal: Removal) -> None:
    known = store.people.removal(removal.id)
    if (merged := joined(removal, known)) == known:
        return
    erase(store, merged)
    holder = _namesake(store, removal.name_digest, removal.id)
    if holder and not set(merged.orders) <= set(holder.follows):
        _overrule(store, holder, merged.orders, merged.forget)


def take_edit(store: Store, there: Person, edited_here: bool) -> None:
    if (here := store.people.get(there.id)) is None or (merged := joined_edits(here, there)) == here:
        return
    store.people.put(merged)
    lost_groups = merged.groups != here.groups and here.groups_version > 0
    if edited_here and (lost_groups or merged.card != here.card):
        note(store, "groups" if lost_groups else "card", here.name, _OVERTAKEN, outcome="withdrawn")


def mend(store: Store, person: Person, samples: list[Sample]) -> None:
    """Raises Damage if that would undo a later change, which may have narrowed their groups."""
    if not whole_person(store, person.id) and store.people.version_of(person.id) > person.version:
        raise Damage(store.path, f"the record of {person.name}, of which the site has only an older copy")
    store.people.mend(person, samples)
    take_edit(store, person, edited_here=False)
    note(store, "restore", person.name, "Mended from the site.")


def take_person(store: Store, person: Person, samples: list[Sample]) -> bool:
    """Returns whether they were stored."""
    if store.people.removal(person.id):
        return False
    # A removal whose orders were lost to damage holds against anyone who follows no unknown order.
    follows_lost = set(person.follows) - set(store.people.orders_against(person.name))
    removals = [
        each
        for each in store.people.removals_of(person.name)
        if set(each.orders) - set(person.follows) or not (each.name_digest or follows_lost)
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
