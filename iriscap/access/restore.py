"""Restoring a backup: read all of it and plan, then carry the plan out in one transaction."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from iriscap.access.audit import new_line
from iriscap.access.backup import OWN_GROUPS, SETTINGS
from iriscap.access.changes import (
    OUTDATED,
    differ_in_access,
    erase,
    later_limits,
    list_if_decisive,
    suspend,
    suspend_outdated,
)
from iriscap.access.codes import CodeCache, templates_in, up_to_date
from iriscap.access.health import roll
from iriscap.access.matcher import Matcher
from iriscap.access.names import clean_name
from iriscap.access.results import Restored
from iriscap.access.samples import from_stored
from iriscap.access.settings import Settings
from iriscap.access.site_policy import MEMBERSHIP_FILE, SitePolicy, in_site
from iriscap.errors import BadInput, DeviceFault
from iriscap.paging import pages
from iriscap.store import Line, Person, PersonRecord, Removal, Store
from iriscap.store.amended import listed_as_amended
from iriscap.store.archive import Archive, Part
from iriscap.store.files import make_folder, write_private
from iriscap.store.records import load, load_enrolment, name_digest, new_id, unpack
from iriscap.store.removed import listed_as_removed

_LINES_AT_ONCE = 10_000
_SUSPENDED_THERE = "The backup records a suspension that this register had not heard of."
_CHANGED_THERE = "The backup has later dates, hours, groups or samples: set them again, and resume them."
_KNOWS_NO_MORE = (
    "The backup's log ends on {:%Y-%m-%d at %H:%M} UTC. If you removed or suspended anyone after that, or "
    "narrowed their dates, hours or doors, check that it still holds."
)


@dataclass
class _Plan:
    change: int
    """The state of the register for which it holds. At 0 the register is blank."""
    here: dict[str, Person]
    """Whose record opens here, by id."""
    listed: dict[str, bool]
    """The ids that this folder lists as removed, which a new database in it does not know."""
    people: dict[str, Person] = field(default_factory=dict)
    """Who is to be added or mended, by their id in the backup."""
    damaged: set[str] = field(default_factory=set)
    """Those of the backup's people who are damaged here."""
    owners: dict[str, set[str]] = field(default_factory=dict)
    """Who has their eyes here, for those who might be added or mended."""
    already_here: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    removals: dict[str, Removal] = field(default_factory=dict)
    removed_since: list[Removal] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    taken_cards: set[int] = field(default_factory=set)
    without_card: list[str] = field(default_factory=list)
    policy: SitePolicy | None = None
    """For a blank card that takes the place of a door which has left its site."""
    loses_limits: bool = False
    """Whether the backup is from a site, and this reader would not enforce its groups."""
    to_suspend: dict[str, str] = field(default_factory=dict)
    """The reason, by id."""
    heard_of: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the backup's suspensions and limiting edits that are new here, by the person's id."""
    notices: list[str] = field(default_factory=list)


@dataclass
class Restoration:
    store: Store
    codes: CodeCache
    matcher: Matcher
    archive: Archive
    files: Mapping[str, Path]
    bring_back: set[str]

    def run(self) -> Restored:
        SitePolicy.of(self.store).require_restorable()
        while True:
            plan = self._plan()
            labels = tuple(label for label in plan.files if label in self.files)
            for label in labels:
                _put_back(self.files[label], plan.files[label])
            with self.store.writing():
                if self.store.people.last_change == plan.change:  # Or someone came or went meanwhile.
                    removed = self._carry_out(plan)
                    self._take_settings(plan)
                    suspended = self._suspend(plan)
                    break
        self.codes.catch_up()
        names = tuple(person.name for person in plan.people.values())
        here, cardless, notices = tuple(plan.already_here), tuple(plan.without_card), tuple(plan.notices)
        return Restored(names, here, plan.skipped, removed, labels, cardless, suspended, notices)

    def _plan(self) -> _Plan:
        # The roll raises if a removal may have been lost, since its person would come back.
        change, here = self.store.people.last_change, {each.id: each for each in roll(self.store).people}
        plan = _Plan(change, here, listed_as_removed(self.store.folder))
        last_line, people = None, []
        for part, content in self.archive:
            if part is Part.PERSON:
                people.append(self._examined(plan, load_enrolment(content)))
            elif part is Part.LINE:
                last_line = content
            elif part is Part.REMOVAL:
                removal = load(Removal, content)
                # Another register's orders must not reach namesakes who were enrolled here.
                plan.removals[removal.id] = replace(removal, orders=()) if plan.change else removal
            elif part is Part.FILE:
                label, data = unpack(content)
                plan.files[label.decode()] = data
        if SitePolicy.of(self.store).groups is None and MEMBERSHIP_FILE not in self.files:
            if OWN_GROUPS in plan.files and MEMBERSHIP_FILE not in plan.files and not plan.change:
                plan.policy = SitePolicy(
                    groups=tuple(group.decode() for group in unpack(plan.files[OWN_GROUPS]))
                )
            else:
                plan.loses_limits = MEMBERSHIP_FILE in plan.files or OWN_GROUPS in plan.files
        staying = (each for each in plan.here.values() if each.id not in plan.removals)
        plan.taken_cards, names = {each.card for each in staying if each.card is not None}, set()
        for person in people:
            if person.id in plan.removals:
                continue
            if clean_name(person.name) != person.name or person.name in names or person.id in plan.people:
                raise BadInput(f"the record of {person.name} is malformed")
            names.add(person.name)
            self._plan_person(plan, person)
        if unknown := self.bring_back - names:
            raise BadInput(f"it holds nobody named {min(unknown)}")
        if plan.people and last_line:
            plan.notices.append(_KNOWS_NO_MORE.format(load(Line, last_line).time))
        return plan

    def _examined(self, plan: _Plan, record: PersonRecord) -> Person:
        """Learn all that the plan needs of someone's samples, which are too large to keep."""
        id, codes = record.person.id, record.codes
        if not codes:  # They would show that every picture can be read.
            from_stored(record.samples, lambda eye: eye)
        if plan.change and self.store.people.is_damaged(id):
            plan.damaged.add(id)
        if plan.change and (id in plan.damaged or id not in plan.here):
            plan.owners[id] = self.matcher.owners_of_stored(templates_in(up_to_date(codes, record.samples)))
        return record.person

    def _plan_person(self, plan: _Plan, person: Person) -> None:
        people, id, damaged = self.store.people, person.id, person.id in plan.damaged
        if here := plan.here.get(id):
            self._plan_known(plan, here, person)
            if not damaged:
                plan.already_here.append(here.name)
                return
        if id in plan.listed and not people.knows(id):
            plan.removed_since.append(
                Removal(id, name_digest(person.name), plan.listed[id] and not plan.change)
            )
        if objection := self._objection(plan, person, damaged):
            plan.skipped[person.name] = objection
            return
        if self._was_removed(plan, person) and not damaged:
            person = replace(person, id=new_id())  # A removal is final for its id.
            if person.version < listed_as_amended(self.store.folder).get(id, 0):
                plan.to_suspend[person.id] = OUTDATED
        if plan.change and not damaged:
            person = replace(person, follows=people.orders_against(person.name))
        # A panel would take whoever has a card's number for its holder.
        if person.card in plan.taken_cards and id not in plan.here:
            person = replace(person, card=None)
            plan.without_card.append(person.name)
        plan.people[id] = person

    def _plan_known(self, plan: _Plan, here: Person, there: Person) -> None:
        """The record here stays, so that no restore widens access. Whatever may narrow it suspends them."""
        suspensions = set(there.suspensions) - {*there.lifted, *here.suspensions}
        # A site's server has the edits themselves, and a suspension would spread to every door.
        edits = set() if in_site(self.store) else later_limits(here, there) - set(here.suspensions)
        if suspensions or edits:
            plan.to_suspend[here.id] = _SUSPENDED_THERE if suspensions else _CHANGED_THERE
            plan.heard_of[here.id] = sorted(suspensions | edits)
        if edits or (not suspensions and there.version > here.version and differ_in_access(here, there)):
            plan.notices.append(
                f"The backup has later terms or samples of {here.name}, which were not taken."
            )

    def _objection(self, plan: _Plan, person: Person, damaged: bool) -> str:
        people = self.store.people
        if damaged:
            if in_site(self.store):  # The site's copy may be newer.
                return "damaged here, which `iriscap site sync` mends"
            if person.id in plan.here and person.sample_set != plan.here[person.id].sample_set:
                return "damaged here, and the backup has other samples of them: enrol them with --replace"
            if person.id not in plan.here and person.version < people.version_of(person.id):
                return "damaged here, and changed after this backup: remove them, and use --bring-back"
        elif (holder := people.id_of(person.name)) and holder not in plan.removals:
            return "another enrolment has this name"
        elif self._was_removed(plan, person) and person.name not in self.bring_back:
            return "removed from this register"
        elif person.groups and plan.loses_limits:
            return "limited to some doors of a site that this reader is not in"
        owners = plan.owners.get(person.id, set())
        return "the eye is enrolled under another name" if owners - {person.id} - plan.removals.keys() else ""

    def _was_removed(self, plan: _Plan, person: Person) -> bool:
        people = self.store.people
        return person.id in plan.listed or bool(people.removal(person.id) or people.removals_of(person.name))

    def _carry_out(self, plan: _Plan) -> tuple[str, ...]:
        """Returns the names of those whom the backup's removals took out."""
        store, removed = self.store, []
        if plan.policy:
            plan.policy.keep(store)
        for removal in plan.removals.values():
            if not store.people.removal(removal.id):
                name = store.people.name_of(removal.id)
                erase(store, removal, name, "Recorded in a backup.")
                removed += [name] if name else []
        self._log(self._storing_people(plan))
        for removal in plan.removed_since:  # After the log, which may have their name to forget.
            erase(store, removal)
        self._log(new_line(store, "restore", person.name) for person in plan.people.values())
        return tuple(removed)

    def _storing_people(self, plan: _Plan) -> Iterator[Line]:
        """Gives the lines that are to be taken, from the same pass through the file."""
        for part, content in self.archive:
            if part is Part.PERSON:
                record = load_enrolment(content)
                if person := plan.people.get(record.person.id):
                    self.store.people.mend(person, record.samples)
                    if record.codes:
                        self.store.people.put_codes(person.id, record.codes)
            elif part is Part.LINE and not plan.change:  # A register with a past keeps to its own log.
                yield load(Line, content)

    def _log(self, lines: Iterable[Line]) -> None:
        for page in pages(lines, _LINES_AT_ONCE):
            self.store.audit.add(*page)

    def _take_settings(self, plan: _Plan) -> None:
        """What is set here stays. The backup's hours were meant in its own time zone, though."""
        if SETTINGS not in plan.files:
            return
        here, there = Settings.of(self.store), load(Settings, plan.files[SETTINGS])
        # Another register's limit must not erase the log of one that has a past.
        taken = (
            here if plan.change or here.versions[1] else replace(there, versions=here.joined(there).versions)
        )
        replace(taken, time_zone=here.time_zone or there.time_zone).keep(self.store)
        if here.time_zone not in ("", there.time_zone):
            meant = f"Their dates and hours were meant for {there.time_zone}, and this is {here.time_zone}."
            plan.to_suspend |= {each.id: meant for each in plan.people.values() if each.is_timed}

    def _suspend(self, plan: _Plan) -> dict[str, str]:
        """Whoever might otherwise get in when they should not. Returns the reasons, by name."""
        suspended = dict.fromkeys(suspend_outdated(self.store), OUTDATED)
        for id, reason in plan.to_suspend.items():
            if (person := self.store.people.get(id)) and not person.suspended:
                # With the backup's own ids, a second restore does not undo a keeper's later resume.
                person = replace(person, suspensions=(*person.suspensions, *plan.heard_of.get(id, ())))
                list_if_decisive(self.store, person, suspend(self.store, person, reason))
                suspended[person.name] = reason
        return suspended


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
