"""The rules by which a copy takes in what stations signed. Their result does not depend on the order."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from iriscap.access.audit import note
from iriscap.access.changes import erase
from iriscap.access.names import MAX_LENGTH
from iriscap.access.site_policy import SitePolicy
from iriscap.site.records import NO_DOOR
from iriscap.store import Person, Removal, Sample, Store
from iriscap.store.damage import Damage
from iriscap.store.edits import PARTS, part_of
from iriscap.store.records import name_digest

_OVERTAKEN = "Another station changed this person too, and its change stands ({})."
_NAME_TAKEN = "Another station gave this name to someone else first. The person here has it with a number."


def joined(first: Removal, second: Removal | None) -> Removal:
    if second is None:
        return first
    orders = tuple(sorted({*first.orders, *second.orders}))
    former = {*first.former, *second.former, second.name_digest} - {first.name_digest, ""}
    return replace(first, forget=first.forget or second.forget, orders=orders, former=tuple(sorted(former)))


def joined_edits(here: Person, there: Person) -> Person:
    """Each part follows the copy that changed it more often, so an edit of one undoes no edit of another.

    Of two copies that changed it as often, the one that reached the server stands.
    """
    fields: dict[str, Any] = {"edits": {}}
    for part in PARTS:
        standing = max(there, here, key=lambda person: len(person.edits.get(part, ())))
        fields |= part_of(standing, part)
        if part in standing.edits:
            fields["edits"][part] = standing.edits[part]
    for name in PARTS["suspension"]:
        fields[name] = tuple(dict.fromkeys(getattr(there, name) + getattr(here, name)))
    if not (here.edits and there.edits) or NO_DOOR in (here.groups, there.groups):
        # An older release drops the lists of edits, and so only the count can tell.
        later = max(there, here, key=lambda person: (person.groups_version, person.groups != NO_DOOR))
        fields["groups"] = later.groups
    merged = replace(there, **fields)
    edits = max(here.groups_version, there.groups_version + (merged != there))  # Older doors go by it.
    carded = max(there, here, key=lambda person: person.version - person.groups_version)
    version = carded.version - carded.groups_version + edits
    return replace(merged, card=carded.card, version=version, groups_version=edits)


def whole_person(store: Store, id: str) -> Person | None:
    with suppress(Damage):
        return store.people.get(id)
    return None


def take_removal(store: Store, removal: Removal) -> None:
    known = store.people.removal(removal.id)
    if (merged := joined(removal, known)) == known:
        return
    if here := whole_person(store, removal.id):  # It may know them by names that the other station did not.
        for name in (*here.former_names, here.name):
            merged = joined(merged, Removal(here.id, name_digest(name)))
    erase(store, merged)
    holder = _namesake(store, removal.name_digest, removal.id)
    # An order is about enrolments under a name, and not about whoever is given that name later.
    if holder and not holder.former_names and not set(merged.orders) <= set(holder.follows):
        _overrule(store, holder, merged.orders, merged.forget)


def needs_samples(here: Person, there: Person) -> bool:
    return joined_edits(here, there).sample_set != here.sample_set


def take_edit(store: Store, there: Person, samples: list[Sample] | None, edited_here: Container[str]) -> bool:
    """Returns whether the samples were stored. `edited_here` has the ids of those with unsent changes."""
    if (here := store.people.get(there.id)) is None or here == there:
        return False
    is_station = SitePolicy.of(store).may_enrol
    # A door's copy from before an upgrade may count every edit as one of the card, and so must not be joined.
    is_outdone = not (is_station or here.edits) and there.version >= here.version
    if (merged := there if is_outdone else joined_edits(here, there)) == here:
        return False
    resampled = merged.sample_set != here.sample_set
    _clear_name(store, merged, edited_here)
    store.people.put(merged, samples if resampled else None)
    lost = [
        part
        for part, edits in here.edits.items()
        if part != "suspension"
        and edits[-1] not in there.edits.get(part, ())
        and part_of(merged, part) != part_of(here, part)
    ]
    lost += ["card"] if merged.card != here.card and here.id in edited_here else []
    for part in lost if is_station else ():
        event = {"name": "rename", "samples": "enrol", "groups": "groups", "card": "card"}.get(part, "set")
        note(store, event, merged.name, _OVERTAKEN.format(part.replace("_", " ")), outcome="withdrawn")
    return resampled


def mend(store: Store, person: Person, samples: list[Sample]) -> None:
    """Raises Damage if that would undo a later change, which may have narrowed their access."""
    if here := whole_person(store, person.id):
        is_older = joined_edits(here, person).sample_set != person.sample_set
    else:
        is_older = store.people.version_of(person.id) > person.version
    if is_older:
        raise Damage(store.path, f"the record of {person.name}, of which the site has only an older copy")
    _clear_name(store, here or person, ())
    store.people.mend(person, samples)
    take_edit(store, person, samples, ())
    note(store, "restore", store.people.name_of(person.id), "Mended from the site.")


def take_person(store: Store, person: Person, samples: list[Sample], edited_here: Container[str]) -> bool:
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
    if removals and not person.former_names:
        _overrule(store, person, removals[0].orders, any(each.forget for each in removals))
        return False
    holder = _namesake(store, name_digest(person.name), person.id)
    if holder and (holder.former_names or person.former_names):
        _clear_name(store, person, edited_here)
    elif holder:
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


def _clear_name(store: Store, person: Person, edited_here: Container[str]) -> None:
    """Nobody is erased over a renaming: whoever has the name here gets a number after it.

    That counts as no edit. So if the server has another name for them, as when two swap, it still arrives.
    """
    if holder := _namesake(store, name_digest(person.name), person.id):
        names = (f"{holder.name[: MAX_LENGTH - 10].rstrip()} ({number})" for number in count(2))
        free = next(name for name in names if not store.people.id_of(name))
        store.people.put(replace(holder, name=free, follows=store.people.orders_against(free)))
        if holder.id in edited_here:
            for name in (free, holder.name):
                note(store, "rename", name, _NAME_TAKEN, outcome="withdrawn")


def _namesake(store: Store, digest: str, id: str) -> Person | None:
    """Whoever has this name under another id. The record of `id` itself stays shut, as it may be damaged."""
    holder_id = store.people.id_of_digest(digest)
    return store.people.get(holder_id) if holder_id and holder_id != id else None


def _overrule(store: Store, person: Person, orders: tuple[str, ...], forget: bool) -> None:
    reason = "Their name was removed at a station that this enrolment had not heard from."
    note(store, "enrol", person.name, reason, outcome="withdrawn")
    erase(store, Removal(person.id, name_digest(person.name), forget, orders))
