"""Changing and removing people, each with its audit line, for a register and a site alike."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from iriscap.access import lockout
from iriscap.access.audit import note
from iriscap.access.details import described
from iriscap.access.settings import Choices, Settings
from iriscap.access.site_policy import SitePolicy, in_site
from iriscap.errors import BadInput
from iriscap.store import Damage, Person, Removal, Store
from iriscap.store.amended import list_as_amended, listed_as_amended
from iriscap.store.edits import edit_id, edited, part_of
from iriscap.store.records import name_digest, new_id
from iriscap.store.removed import listed_as_removed

_LIMITING_PARTS = ("valid_from", "valid_until", "hours", "groups", "samples")
OUTDATED = "Their access was changed after this copy of their record was made: check it, and resume them."


def amend(store: Store, person: Person, fields: dict[str, Any]) -> Person:
    """`fields` are checked details."""
    if not fields:
        return person
    person = _put(store, edited(person, **fields), "set", described(fields))
    fix_time_zone(store, person)
    return person


def regroup(store: Store, person: Person, groups: tuple[str, ...]) -> Person:
    SitePolicy.of(store).require_groups(groups)
    return _put(store, edited(person, groups=groups), "groups", ", ".join(groups) or "Every door.")


def suspend(store: Store, person: Person, reason: str = "") -> Person:
    """Even someone who is suspended already, whom another station may be resuming."""
    return _put(store, edited(person, suspensions=(*person.suspensions, edit_id())), "suspend", reason)


def resume(store: Store, person: Person) -> Person:
    return _put(store, edited(person, lifted=person.suspensions), "resume") if person.suspended else person


def rename(store: Store, person: Person, name: str) -> Person:
    if name == person.name:
        return person
    if store.people.id_of(name):
        raise BadInput(f"{name} is already enrolled: choose another name.")
    former = tuple(each for each in (*person.former_names, person.name) if each != name)
    follows = store.people.orders_against(name)
    return _put(store, edited(person, name=name, former_names=former, follows=follows), "rename")


def configure(store: Store, choices: Choices) -> None:
    settings = Settings.of(store).changed(choices)
    settings.keep(store)
    note(store, "settings", reason=str(settings))


def fix_time_zone(store: Store, person: Person) -> None:
    """From the first dates or hours on, every program, door and backup must read them in one zone."""
    if person.is_timed and not (settings := Settings.of(store)).time_zone:
        settings.in_force().keep(store)


def differ_in_access(first: Person, second: Person) -> bool:
    """Whether two copies of a record differ in anything that bears on who gets in."""
    return any(part_of(first, part) != part_of(second, part) for part in ("suspension", *_LIMITING_PARTS))


def later_limits(here: Person, there: Person) -> set[str]:
    """The ids of the edits by which `there` has other dates, hours, groups or samples than `here`."""
    return {
        there.edits[part][-1]
        for part in _LIMITING_PARTS
        if len(there.edits.get(part, ())) > len(here.edits.get(part, ()))
        and part_of(there, part) != part_of(here, part)
    }


def list_if_decisive(store: Store, before: Person, after: Person) -> None:
    """Note this transaction's change beside the database, so that undoing it suspends the person."""
    if differ_in_access(before, after):
        store.after_commit(lambda: list_as_amended(store.folder, after.id, after.version))


def suspend_outdated(store: Store) -> list[str]:
    """Suspend whoever came back with an older record than this folder has held, and give their names."""
    if in_site(store):  # Its server has their latest record.
        return []
    listed, people, names = listed_as_amended(store.folder), store.people, []
    with store.reading():
        outdated = [id for id, version in listed.items() if 0 < people.version_of(id) < version]
    for id in outdated:
        with suppress(Damage), store.writing():  # A damaged record admits nobody.
            if not (person := people.get(id)) or person.version >= listed[id]:
                continue  # Another program has just done it.
            # At the listed version, the record no longer counts as outdated.
            behind = listed[id] - person.version - 1
            caught_up = replace(
                person, version=person.version + behind, groups_version=person.groups_version + behind
            )
            names.append(suspend(store, caught_up, OUTDATED).name)
    return names


def _put(store: Store, person: Person, event: str, reason: str = "") -> Person:
    store.people.put(person)
    note(store, event, person.name, reason)
    return person


def order_removal(store: Store, name: str, forget: bool) -> bool:
    """Returns False if there was nobody to remove and nothing to forget."""
    digest = name_digest(name)
    if id := store.people.id_of(name):
        erase(store, Removal(id, digest, forget, (new_id(),), _former_digests(store, id)), name)
        return True
    if store.people.is_damaged(id := name):
        known = store.people.name_of(id)
        erase(store, Removal(id, name_digest(known or id), forget, orders=(new_id(),)), known or id)
        return True
    remembered = [removal for removal in store.people.removals_of(name) if not removal.forget]
    if not (forget and (store.audit.names.forget(digest) or remembered)):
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
        if name is not None:
            note(store, "remove", name, reason)
        store.people.remove(removal)
        lockout.clear(store, removal.id)
        if removal.forget:
            for digest in names_to_forget(store, removal):
                store.audit.names.forget(digest)


def names_to_forget(store: Store, removal: Removal) -> list[str]:
    """As digests. A reader that missed a renaming has lines under a former name, unless that is in use."""
    return [removal.name_digest, *(each for each in removal.former if not store.people.id_of_digest(each))]


def _former_digests(store: Store, id: str) -> tuple[str, ...]:
    with suppress(Damage):
        return tuple(map(name_digest, person.former_names if (person := store.people.get(id)) else ()))
    return ()
