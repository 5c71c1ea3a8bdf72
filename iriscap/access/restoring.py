"""Restoring a backup: read all of it and plan, then carry the plan out in one transaction."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from iriscap.access.backups import OWN_GROUPS
from iriscap.access.changes import erase, note
from iriscap.access.health import roll
from iriscap.access.names import clean_name
from iriscap.access.results import Progress, Restored
from iriscap.access.samples import eye_of
from iriscap.access.terms import MEMBERSHIP_FILE, Terms
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened
from iriscap.store import Damage, Line, Person, Removal, Store
from iriscap.store.archive import Archive, Part
from iriscap.store.files import make_folder, write_private
from iriscap.store.people import People
from iriscap.store.records import IRIS, load, load_enrolment, new_id, unpack

if TYPE_CHECKING:
    from iriscap.access.register import Register


@dataclass
class _Plan:
    change: int
    """The state of the register for which it holds."""
    people: dict[str, Person] = field(default_factory=dict)
    """Who is to be added or mended, by their id in the backup."""
    already_here: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    removals: dict[str, Removal] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    without_card: list[str] = field(default_factory=list)
    terms: Terms | None = None
    """For a blank card that takes the place of a door which has left its site."""


def restore(
    register: "Register",
    path: Path,
    passphrase: str,
    files: Mapping[str, Path],
    bring_back: set[str],
    progress: Progress | None,
) -> Restored:
    store = register.store
    terms = Terms.of(store)
    terms.require_restorable()
    roll(store)  # Raises if a removal may have been lost, since its person would come back.
    in_site = terms.groups is not None or MEMBERSHIP_FILE in files
    with opened(path) as file:
        archive = Archive(file, passphrase, progress)
        while True:
            plan = _plan(register, archive, bring_back, in_site)
            labels = tuple(label for label in plan.files if label in files)
            for label in labels:
                _put_back(files[label], plan.files[label])
            with store.writing():
                if store.people.last_change == plan.change:  # Or someone was enrolled or removed meanwhile.
                    removed = _carry_out(store, archive, plan)
                    break
    register.warm()
    names = tuple(person.name for person in plan.people.values())
    return Restored(
        names, tuple(plan.already_here), plan.skipped, tuple(removed), labels, tuple(plan.without_card)
    )


def _plan(register: "Register", archive: Archive, bring_back: set[str], in_site: bool) -> _Plan:
    people, matcher = register.store.people, register.matcher
    plan = _Plan(people.last_change)
    for part, content in archive:
        if part is Part.REMOVAL:
            removal = load(Removal, content)
            # Another register's orders must not reach namesakes who were enrolled here.
            plan.removals[removal.id] = replace(removal, orders=()) if plan.change else removal
        elif part is Part.FILE:
            label, data = unpack(content)
            plan.files[label.decode()] = data
    has_people, names = len(people) > 0, set()
    if OWN_GROUPS in plan.files and MEMBERSHIP_FILE not in plan.files and not (plan.change or in_site):
        plan.terms = Terms(groups=tuple(group.decode() for group in unpack(plan.files[OWN_GROUPS])))
    loses_limits = plan.files.keys() & {MEMBERSHIP_FILE, OWN_GROUPS} and not (in_site or plan.terms)

    for part, content in archive:
        if part is not Part.PERSON:
            continue
        person, samples = load_enrolment(content)
        if person.id in plan.removals:
            continue
        if clean_name(person.name) != person.name or person.name in names or person.id in plan.people:
            raise BadInput(f"the record of {person.name} is malformed")
        names.add(person.name)
        for sample in samples:
            if sample.trait == IRIS:
                eye_of(sample)  # So that no picture is stored that could not be read again.

        holder = people.id_of(person.name)
        removed_here = people.removal(person.id) or people.removals_of(person.name)
        damaged = people.is_damaged(person.id)
        if damaged and (register.store.folder / MEMBERSHIP_FILE).exists():  # The site's copy may be newer.
            plan.skipped[person.name] = "damaged here, which `iriscap site sync` mends"
        elif damaged and not _has_record(people, person.id) and person.version < people.version_of(person.id):
            plan.skipped[person.name] = (
                "damaged here, and their groups or card changed after this backup: "
                "remove them, and restore with --bring-back"
            )
        elif damaged and matcher.owners(register.codes.encode_samples(samples)) - {person.id, *plan.removals}:
            plan.skipped[person.name] = "damaged here, and the eye is now enrolled under another name"
        elif damaged:
            plan.people[person.id] = person
        elif people.get(person.id):
            plan.already_here.append(person.name)
        elif holder and holder not in plan.removals:
            plan.skipped[person.name] = "another enrolment has this name"
        elif removed_here and person.name not in bring_back:
            plan.skipped[person.name] = "removed from this register"
        elif person.groups and loses_limits:
            plan.skipped[person.name] = "limited to some doors of a site that this reader is not in"
        elif has_people and matcher.owners(register.codes.encode_samples(samples)) - plan.removals.keys():
            plan.skipped[person.name] = "the eye is enrolled under another name"
        else:
            # A removal is final for its id, so bringing someone back is a new enrolment.
            id = new_id() if removed_here else person.id
            follows = people.orders_against(person.name) if plan.change else person.follows
            plan.people[person.id] = replace(person, id=id, follows=follows)
    if unknown := bring_back - names:
        raise BadInput(f"it holds nobody named {min(unknown)}")
    _withhold_taken_cards(register.store, plan)
    return plan


def _has_record(people: People, id: str) -> bool:
    with suppress(Damage):
        return people.get(id) is not None
    return False


def _withhold_taken_cards(store: Store, plan: _Plan) -> None:
    """A panel would take whoever has a card's number for its holder."""
    cards = {each.id: each.card for each in roll(store).people if each.id not in plan.removals}
    taken = set(cards.values()) - {None}
    for id, person in plan.people.items():
        if person.card in taken and id not in cards:  # A record that is here already keeps its own number.
            plan.people[id] = replace(person, card=None)
            plan.without_card.append(person.name)


def _carry_out(store: Store, archive: Archive, plan: _Plan) -> list[str]:
    """Returns the names of those whom the backup's removals took out."""
    removed = []
    if plan.terms:
        plan.terms.keep(store)
    for removal in plan.removals.values():
        if not store.people.removal(removal.id):
            name = store.people.name_of(removal.id)
            erase(store, removal, name, "Recorded in a backup.")
            removed += [name] if name else []
    for part, content in archive:
        if part is Part.PERSON:
            person, samples = load_enrolment(content)
            if person.id in plan.people:
                store.people.mend(plan.people[person.id], samples)
        elif part is Part.LINE and plan.change == 0:  # A register with a past keeps to its own log.
            store.audit.add(load(Line, content))
    for person in plan.people.values():
        note(store, "restore", person.name)
    return removed


def _put_back(path: Path, content: bytes) -> None:
    """Keep a file that differs, beside the one from the backup."""
    try:
        make_folder(path.parent)
        if path.exists():
            if (before := path.read_bytes()) == content:
                return
            write_private(path.with_name(f"{path.name}.before-restore"), before)
        write_private(path, content)
    except (OSError, DeviceFault) as error:
        raise DeviceFault(f"Cannot restore {path}: {error}") from error
