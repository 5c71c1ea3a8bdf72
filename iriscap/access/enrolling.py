"""What an enrolment does to the register: store a person, replace their samples, or add an eye."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from iriscap.access import lockout
from iriscap.access.audit import note
from iriscap.access.changes import fix_time_zone, list_if_decisive
from iriscap.access.details import Details, checked_details, described
from iriscap.access.results import Enrolled
from iriscap.access.site_policy import SitePolicy
from iriscap.access.timekeeping import wall_time
from iriscap.errors import BadInput, Duplicate
from iriscap.store import Damage, Person, Sample, Store
from iriscap.store.edits import edit_id, edited
from iriscap.store.records import IRIS, new_id
from iriscap.template import Template

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.access.codes import CodeCache
    from iriscap.access.enrol import Chosen
    from iriscap.access.matcher import Matcher

CANCELLED = "The enrolment was cancelled, and nobody was enrolled."


@dataclass(frozen=True)
class Enrolling:
    """All that is asked of an enrolment, but for the pictures."""

    name: str
    groups: tuple[str, ...] = ()
    details: Details = field(default_factory=lambda: Details())
    replace: bool = False
    add: bool = False
    cancelled: Callable[[], bool] = lambda: False

    @property
    def undone(self) -> str:
        """What a failure leaves."""
        return "Their samples are as they were." if self.replace or self.add else "Nobody was enrolled."

    def check(self, store: Store) -> Person:
        """The person as they stand, who may be a blank. Raises BadInput if this cannot be done now."""
        policy = SitePolicy.of(store)
        policy.require_station()
        policy.require_groups(self.groups)
        if self.replace and self.add:
            raise BadInput("Either replace a person's samples or add to them, not both.")
        if self.replace or self.add:
            if not (person := store.people.named(self.name)):
                raise BadInput(f"{self.name} is not enrolled, so there is nothing to replace or add to.")
            if self.add and person.eyes == 2:
                raise BadInput(f"Both eyes of {self.name} are enrolled. Replace their samples instead.")
        elif store.people.id_of(self.name):
            raise BadInput(
                f"{self.name} is already enrolled. Use --replace for new samples, or --add for the other eye."
            )
        else:
            follows = store.people.orders_against(self.name)
            person = Person(new_id(), self.name, wall_time(), 0, 0, self.groups, follows=follows)
        if self.details:
            checked_details(store, person, self.details)
        if self.cancelled():
            raise BadInput(CANCELLED)
        return person

    def carry_out(
        self, store: Store, codes: "CodeCache", matcher: "Matcher", chosen: "Chosen", others: list[Sample]
    ) -> Enrolled:
        """Store eyes that nobody else has, along with the samples of any other traits."""
        people, name, stored = store.people, self.name, None
        # Search before taking the lock, which a door would wait for, and under it only after a race.
        searched, owners = people.last_change, matcher.owners(chosen.templates)
        try:
            with store.writing():
                if people.last_change != searched:
                    owners = matcher.owners(chosen.templates)
                before = self.check(store)
                if not (owners := owners - {before.id}):
                    stored = self._put(store, codes, before, chosen, others)
                    if self.replace or self.add:
                        list_if_decisive(store, before, stored)
        except KeyboardInterrupt as interrupt:
            if stored and people.get(stored.id) == stored:
                interrupt.add_note(f"It was too late to cancel: {name} is enrolled.")
            raise
        if not stored:
            note(store, "enrol", name, "The eye is enrolled under another name.", outcome="refused")
            raise duplicate_of(store, owners)
        return Enrolled(name, stored.eyes, stored.samples, tuple(chosen.skipped), chosen.sources)

    def _put(
        self, store: Store, codes: "CodeCache", person: Person, chosen: "Chosen", other_traits: list[Sample]
    ) -> Person:
        irises, templates, kept = chosen.samples, chosen.templates, list[Sample]()
        if self.add:
            kept = store.people.samples(person.id)
            irises, templates = _with_other_eye(kept, codes.templates(person.id), chosen)
        elif self.replace:
            with suppress(Damage):  # New samples are a remedy for damaged ones.
                kept = store.people.samples(person.id)
        renewed = {IRIS, *(each.trait for each in other_traits if self.replace)}
        counts: dict[str, Any] = {"eyes": len({each.part for each in irises}), "samples": len(irises)}
        fields = checked_details(store, person, self.details) if self.details else {}
        done = "Added the other eye." if self.add else "Replaced the samples." if self.replace else ""
        reason = f"{done} {described(fields)}".strip()
        if done:
            fields |= counts | {"sample_set": edit_id()} | ({"groups": self.groups} if self.groups else {})
            lockout.clear(store, person.id)
        person = dataclasses.replace(person, **counts)
        person = edited(person, **fields) if fields else person
        store.people.put(person, irises + other_traits + [each for each in kept if each.trait not in renewed])
        codes.keep(person.id, templates)
        fix_time_zone(store, person)
        note(store, "enrol", person.name, reason, liveness_checked=chosen.live)
        return person


def duplicate_of(store: Store, owners: set[str]) -> Duplicate:
    return Duplicate(store.people.name_of(min(owners)) or "someone else")


def _with_other_eye(
    stored: list[Sample], references: list[Template], chosen: "Chosen"
) -> tuple[list[Sample], list[Template]]:
    """A capture may show the enrolled eye too. Its stored samples stay as they are."""
    from iriscap.access.matcher import DUPLICATE_RATE
    from iriscap.match import distances, threshold

    if not references:
        raise BadInput("No stored sample of this person is usable. Replace their samples instead.")
    gaps = distances(chosen.templates, references)
    matches = gaps.min(axis=1) < threshold(DUPLICATE_RATE, gaps.size)
    known = {sample.part for sample, match in zip(chosen.samples, matches, strict=True) if match}
    if len(known) == chosen.eyes:
        raise BadInput("This is the eye that is enrolled already: show the other one.")
    if chosen.eyes == 2 and not known:
        raise BadInput("Neither of these two eyes is the one that is enrolled, so they are someone else's.")
    irises = [dataclasses.replace(each, part=0) for each in stored if each.trait == IRIS]
    new = [pair for pair in zip(chosen.samples, chosen.templates, strict=True) if pair[0].part not in known]
    irises += [dataclasses.replace(sample, part=1) for sample, _ in new]
    return irises, references + [template for _, template in new]
