"""Adding a person to a register, under a name and with eyes that nobody else has."""

from dataclasses import replace
from typing import TYPE_CHECKING

from iriscap.access.changes import note
from iriscap.access.enrolment import Chosen, choose, require_confirmation
from iriscap.access.results import Enrolled
from iriscap.access.samples import Sources
from iriscap.access.timekeeping import wall_time
from iriscap.errors import BadInput, Retry
from iriscap.store import Person, Sample
from iriscap.store.records import new_id

if TYPE_CHECKING:
    from iriscap.access.register import Register


def enrol(
    register: "Register",
    name: str,
    groups: tuple[str, ...],
    sources: Sources,
    confirm: Sources | None,
    other_traits: list[Sample],
) -> Enrolled:
    store = register.store
    try:
        chosen = choose(sources)
        if confirm is not None:
            require_confirmation(chosen, confirm, register.false_accept_rate)
    except Retry as retry:
        note(store, "enrol", name, str(retry), outcome="refused")
        raise
    if owner_id := _add_unless_enrolled(register, name, groups, chosen, other_traits):
        note(store, "enrol", name, "The eye is enrolled under another name.", outcome="refused")
        owner = store.people.get(owner_id)
        raise BadInput(f"This eye is already enrolled as {owner.name if owner else 'someone else'}.")
    return Enrolled(name, chosen.eyes, len(chosen.samples), tuple(chosen.skipped), chosen.sources)


def _add_unless_enrolled(
    register: "Register", name: str, groups: tuple[str, ...], chosen: Chosen, other_traits: list[Sample]
) -> str | None:
    """Returns the id of whoever has one of these eyes already."""
    store, people, matcher = register.store, register.store.people, register.matcher
    # Search before taking the lock, which a door would wait for, and under it only after a race.
    searched, owners = people.last_change, matcher.owners(chosen.templates)
    with store.writing():
        register.require_enrolable(name)
        if people.last_change != searched:
            owners = matcher.owners(chosen.templates)
        if owners:
            return min(owners)
        person = Person(new_id(), name, wall_time(), chosen.eyes, len(chosen.samples), groups)
        people.put(replace(person, follows=people.orders_against(name)), chosen.samples + other_traits)
        matcher.keep(person.id, chosen.templates)
        note(store, "enrol", name, liveness_checked=chosen.live)
    return None
