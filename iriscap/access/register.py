"""People on disk, and the decisions about them."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from iriscap.access import audit, backup, changes, health, lockout
from iriscap.access.audit import Filters, note
from iriscap.access.decide import Attempt
from iriscap.access.details import Details, checked_details
from iriscap.access.enrolling import Enrolling
from iriscap.access.names import clean_name, clean_names
from iriscap.access.results import Decision, Enrolled, Health, Likeness, Progress, Repaired, Restored, Roll
from iriscap.access.samples import Photos, Sources, eye_of, gathered
from iriscap.access.settings import Choices, Settings
from iriscap.access.site_policy import SitePolicy, in_site
from iriscap.access.streams import Stream
from iriscap.access.terms import SiteTime
from iriscap.access.timekeeping import vouch_for_clock
from iriscap.access.tries import Look
from iriscap.access.veto import Veto
from iriscap.actors import Origin, acting
from iriscap.clock import Clock, SystemClock
from iriscap.errors import BadInput, DeviceFault, Retry
from iriscap.formats.files import opened
from iriscap.formats.images import is_encoded
from iriscap.home import home
from iriscap.store import Line, Person, PersonRecord, Store
from iriscap.store.archive import Archive
from iriscap.store.records import IRIS
from iriscap.values import FALSE_ACCEPT_RATES, Eye

if TYPE_CHECKING:
    from iriscap.access.codes import CodeCache
    from iriscap.access.enrol import Chosen
    from iriscap.access.matcher import Matcher

log = logging.getLogger("iriscap")

SECOND_TRAIT_RATE = 0.01
"""How often, by default, a stranger's ear or face may match."""


def _log_progress(done: int, total: int) -> None:
    log.warning("Rebuilding iris codes: %d of %d people", done, total)


class Register:
    """People on disk, and the decisions about them. Get one from `Register.open`.

    Threads may share it, it survives a fork, and several processes may open one folder.
    """

    veto: Veto | None = None
    """Asked about each `Person` who would be accepted. It returns a reason to deny them, or else None."""

    def __init__(self, store: Store, false_accept_rate: float, clock: Clock, progress: Progress) -> None:
        self.store = store
        self._rate = false_accept_rate
        self.clock = clock
        self._progress = progress

    @classmethod
    def open(
        cls,
        folder: str | PathLike[str] | None = None,
        *,
        false_accept_rate: float = 1e-6,
        clock: Clock | None = None,
        progress: Progress = _log_progress,
        replace_lost: bool = False,
    ) -> Self:
        """Open the register in a folder, by default IRISCAP_HOME, or start one there.

        `progress` is called with (done, total) while codes are rebuilt for a new encoder.
        A register whose database has gone is a DeviceFault, unless `replace_lost` asks for an empty one.
        """
        _require_rate(false_accept_rate)
        store = Store(home() if folder is None else Path(folder).expanduser(), replace_lost)
        with suppress(DeviceFault):  # A damaged or read-only register must open all the same.
            changes.repeat_lost_removals(store)
            changes.suspend_outdated(store)
        return cls(store, false_accept_rate, clock or SystemClock(), progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __contains__(self, name: str) -> bool:
        return self.store.people.id_of(clean_name(name)) is not None

    def close(self) -> None:
        """Let go of the files. Leaving a `with` block does this too."""
        self.store.close()

    @property
    def false_accept_rate(self) -> float:
        """For a whole attempt. A new value holds from the next attempt."""
        return self._rate

    @false_accept_rate.setter
    def false_accept_rate(self, rate: float) -> None:
        _require_rate(rate)
        self._rate = rate
        vars(self).pop("matcher", None)

    @cached_property
    def codes(self) -> "CodeCache":
        """Everyone's iris codes. They are loaded on first use, as is the image code that makes them."""
        from iriscap.access.codes import CodeCache

        return CodeCache(self.store, self._progress)

    @cached_property
    def matcher(self) -> "Matcher":
        """What compares eyes with `codes`."""
        from iriscap.access.matcher import Matcher

        return Matcher(self.codes, self._rate)

    def warm(self) -> None:
        """Rebuild and load everyone's codes now, so that the first visitor does not wait for it."""
        self.codes.catch_up()

    def require_enrolable(self, name: str) -> str:
        """The name as it would be stored. Raises BadInput unless it can be enrolled here."""
        return Enrolling(clean_name(name)).check(self.store).name

    def enrol(
        self,
        name: str,
        sources: "Sources | Chosen" = (),
        *,
        left: Sources = (),
        right: Sources = (),
        confirm: Sources | None = None,
        groups: Iterable[str] = (),
        ear: Photos | None = None,
        face: Photos | None = None,
        method: str | None = None,
        options: Mapping[str, object] | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        replace: bool = False,
        add: bool = False,
        **details: Unpack[Details],
    ) -> Enrolled:
        """Store the best agreeing samples of one or two eyes. `confirm`, a fresh capture, must match.

        Two eyes must come from one burst or one record, or else be given as `left` and `right`.
        For someone who is enrolled, `replace` swaps their samples for these, and `add` adds their other eye.
        If `cancelled()` is true just before the person would be stored, BadInput is raised instead.
        """
        from iriscap.access.enrol import choose, require_confirmation

        enrolling = Enrolling(name := clean_name(name), clean_names(groups), details, replace, add, cancelled)
        enrolling.check(self.store)
        others = []
        if ear is not None or face is not None:
            from iriscap.access.second_traits import Given, samples_of

            others = samples_of(Given({"ear": ear, "face": face}, method, options))
        try:
            chosen = choose(sources, left=left, right=right)
            if confirm is not None:
                require_confirmation(chosen, confirm, self.false_accept_rate)
            return enrolling.carry_out(self.store, self.codes, self.matcher, chosen, others)
        except Retry as retry:
            note(self.store, "enrol", name, str(retry), outcome="refused")
            raise

    def verify(
        self,
        name: str,
        sources: Sources,
        *,
        bursts: int = 1,
        ear: Photos | None = None,
        face: Photos | None = None,
        method: str | None = None,
        options: Mapping[str, object] | None = None,
        false_match_rate: float = SECOND_TRAIT_RATE,
    ) -> Decision:
        """One attempt, 1:1. Logs and raises Retry if no source shows a usable eye.

        `bursts` is how many such comparisons the visitor gets for one press. An `ear` or a `face` that is
        handed in must match as well, at `false_match_rate`.
        """
        person, objection = self.person(name), ""
        if ear is not None or face is not None:
            objection = self._likeness(person, ear, face, method, options, false_match_rate).reason
        return self._judge(person, sources, bursts, objection)

    def likeness(
        self,
        name: str,
        *,
        ear: Photos | None = None,
        face: Photos | None = None,
        method: str | None = None,
        options: Mapping[str, object] | None = None,
        false_match_rate: float = SECOND_TRAIT_RATE,
    ) -> Likeness:
        """Compare an ear or a face, or both, with a person's own. It admits nobody and clears no wait.

        An ear may be a photograph, a scan or a sound. `method` and its `options` are as for `ear.encode`. By
        default the method suits the file and what was enrolled.
        """
        likeness = self._likeness(self.person(name), ear, face, method, options, false_match_rate)
        outcome = "alike" if likeness else "unlike"
        with acting(source=Origin.FILE):
            note(self.store, "likeness", likeness.name, likeness.reason, outcome=outcome)
        return likeness

    def identify(self, sources: Sources, *, bursts: int = 1) -> Decision:
        """One attempt, 1:N. Otherwise as `verify`. Files have a wait apart from the reader's."""
        return self._judge(None, sources, bursts)

    def watch(self, name: str | None, look: Look, bursts: int) -> Decision:
        """One attempt over several captures, as a reader makes it: verify, or with None identify.

        `look` is given a function that compares one capture, and returns what that returns. The function
        raises Retry while the captures are too poor to tell, and compares no more than `bursts` of them.
        """
        return self._attempt(name).judge(self.codes, self.matcher, look, bursts, "")

    def refuse(self, name: str | None, retry: Retry) -> Decision:
        """Log an attempt whose capture ended in a Retry. Only a failed liveness check counts as a failure."""
        return self._attempt(name).refuse(retry)

    def note_fault(self, name: str | None, fault: DeviceFault) -> None:
        """Log an attempt that a broken part refused. It counts as no failure."""
        Attempt(self.store, self.clock, self.store.people.named(name) if name else None).note_fault(fault)

    def wait_s(self, name: str | None = None, *, test: bool = False) -> float:
        """How long until this person may verify, or with None until the reader identifies again.

        Test captures have a wait of their own.
        """
        with acting(source=Origin.TEST if test else None):
            return self._attempt(name).lockout.wait_s()

    def waits(self) -> dict[str, float]:
        """How long until each person may verify, by `Person.id`, for those who must wait."""
        return lockout.waits(self.store, self.clock)

    def unlock(self, name: str | None = None) -> None:
        """Clear one person's failures, or with None everyone's and the reader's."""
        with self.store.writing():
            person = None if name is None else self.person(name)
            lockout.clear(self.store, person.id if person else None)
            note(self.store, "unlock", person.name if person else None)

    def people(self) -> list[Person]:
        """Everyone whose record opens. Any others bring a warning, and `roll` names them."""
        if (roll := self.roll()).damaged:
            log.warning(
                "Left out as damaged: %d people. `iriscap people list` names them.", len(roll.damaged)
            )
        return roll.people

    def roll(self) -> Roll:
        """Everyone who is enrolled, in order of name, with those whose record is damaged apart."""
        return health.roll(self.store)

    def person(self, name: str) -> Person:
        """One person's record. Raises BadInput if nobody has this name."""
        if (person := self.store.people.named(name := clean_name(name))) is None:
            raise _not_enrolled(name)
        return person

    def eyes(self, name: str) -> list[Eye]:
        """A person's stored samples, for export. The log records that they were handed out."""
        person = self.person(name)
        note(self.store, "export", person.name)
        samples = self.store.people.samples(person.id)
        return [
            dataclasses.replace(eye_of(sample), face_id=person.id)
            for sample in samples
            if sample.trait == IRIS
        ]

    def photos(self, name: str) -> dict[str, list[bytes]]:
        """A person's stored ears and faces as PNG, PLY or WAV files, by kind. The log records an export."""
        person, photos = self.person(name), dict[str, list[bytes]]()
        for sample in self.store.people.samples(person.id):
            if sample.trait != IRIS:
                photos.setdefault(sample.trait, []).append(sample.content)
        if photos:
            note(self.store, "export", person.name, f"Photos: {' and '.join(photos)}.")
        return photos

    def dossier(self, name: str) -> bytes:
        """Everything that is held about a person, as one HTML page. The log records an export."""
        from iriscap.access.dossier import dossier

        person = self.person(name)
        record = PersonRecord(person, self.store.people.samples(person.id))
        note(self.store, "export", person.name, "Everything that is held.")
        lines = audit.lines_of(self.store, person)
        return dossier(record, lines, self.now(), self.settings(), in_site(self.store))

    def amend(self, name: str, **details: Unpack[Details]) -> Person:
        """Change a person's dates, hours, member number, note or record of consent: all or none."""
        store = self.store
        return self._change(name, lambda it: changes.amend(store, it, checked_details(store, it, details)))

    def suspend(self, name: str) -> Person:
        """Refuse a person everywhere until `resume`. They keep their samples and terms."""
        return self._change(name, lambda person: changes.suspend(self.store, person))

    def resume(self, name: str) -> Person:
        """End a person's suspension. Their dates and hours still hold."""
        return self._change(name, lambda person: changes.resume(self.store, person))

    def rename(self, old: str, new: str) -> Person:
        """Give a person a name that is free. Their lines in this reader's log take it too."""
        return self._change(old, lambda person: changes.rename(self.store, person, clean_name(new)))

    def set_groups(self, name: str, groups: Iterable[str]) -> Person:
        """Limit a person to some groups of a site's doors, or with none admit them at all."""
        return self._change(name, lambda person: changes.regroup(self.store, person, clean_names(groups)))

    def remove(self, name: str, forget: bool = False) -> None:
        """Erase a person, or a damaged record by its id. `forget` also clears the log of the name."""
        with self.store.writing():
            SitePolicy.of(self.store).require_station()
            if not changes.order_removal(self.store, name := clean_name(name), forget):
                raise _not_enrolled(name)

    def log(
        self, *, name: str | None = None, last: int | None = None, **filters: Unpack[Filters]
    ) -> list[Line]:
        """The audit log, oldest first: the lines with this name that pass the filters, or the last few."""
        return audit.find_lines(self.store, name, last, filters)

    def now(self) -> SiteTime:
        """The time at the site. Its `bar` says why a person's terms would refuse them now."""
        return SiteTime.for_display(self.store)

    def confirm_time(self) -> None:
        """Vouch for the system's clock until the next boot, at a door that no time service reaches."""
        with self.store.writing():
            vouch_for_clock(self.store)
            note(self.store, "clock", reason="Confirmed as right.")

    def settings(self) -> Settings:
        """The time zone that is in force, and the age at which the log expires."""
        return Settings.of(self.store).in_force()

    def configure(self, **choices: Unpack[Choices]) -> Settings:
        """Set `time_zone`, or `log_days`, or both. Lines that are now too old are erased at once."""
        with self.store.writing():
            SitePolicy.of(self.store).require_station()
            changes.configure(self.store, choices)
        audit.expire(self.store)
        return self.settings()

    def check(self) -> Health:
        """Read and authenticate every record, and try a write."""
        return health.check(self.store, self.clock)

    def repair(self) -> Repaired:
        """Write the register afresh from all that is whole. Damaged people stay, to be mended or removed."""
        return health.repair(self.store)

    def backup(
        self,
        path: str | PathLike[str],
        passphrase: str,
        *,
        files: Mapping[str, Path] | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Write people, removals, the log and the labelled `files` to one file. Returns how many people.

        On damage, or if the file holds people whom this register lacks, it raises and the file stays.
        """
        audit.expire(self.store)
        return backup.back_up(self.store, Path(path), passphrase, files or {}, progress)

    def restore(
        self,
        path: str | PathLike[str],
        passphrase: str,
        *,
        files: Mapping[str, Path] | None = None,
        bring_back: Iterable[str] = (),
        progress: Progress | None = None,
    ) -> Restored:
        """Add a backup's people, all or none. Whoever was removed here stays out, unless in `bring_back`."""
        from iriscap.access.restore import Restoration

        names = set(clean_names(bring_back))
        with opened(path) as file:
            archive = Archive(file, passphrase, progress)
            return Restoration(self.store, self.codes, self.matcher, archive, files or {}, names).run()

    def _judge(self, claimed: Person | None, sources: Sources, bursts: int, objection: str = "") -> Decision:
        given = gathered(sources)
        with acting(source=_origin_of(given)):
            attempt = Attempt(self.store, self.clock, claimed, self.veto)
            return attempt.judge(self.codes, self.matcher, lambda compare: compare(given), bursts, objection)

    def _change(self, name: str, change: Callable[[Person], Person]) -> Person:
        with self.store.writing():
            SitePolicy.of(self.store).require_station()
            after = change(before := self.person(name))
            changes.list_if_decisive(self.store, before, after)
        return after

    def _attempt(self, name: str | None) -> Attempt:
        return Attempt(self.store, self.clock, None if name is None else self.person(name), self.veto)

    def _likeness(
        self,
        person: Person,
        ear: Photos | None,
        face: Photos | None,
        method: str | None,
        options: Mapping[str, object] | None,
        rate: float,
    ) -> Likeness:
        from iriscap.access.second_traits import Given, compare

        given = Given({"ear": ear, "face": face}, method, options)
        return compare(person.name, self.store.people.samples(person.id), given, rate)


def _origin_of(given: Sequence[object]) -> Origin | None:
    """None for eyes and arrays, whose caller says where they are from."""
    if any(isinstance(source, Stream) for source in given):
        return Origin.STREAM
    return Origin.FILE if any(map(is_encoded, given)) else None


def _require_rate(rate: float) -> None:
    least, greatest = FALSE_ACCEPT_RATES
    if not least <= rate <= greatest:
        raise BadInput(f"false_accept_rate must be from {least} to {greatest}, not {rate}.")


def _not_enrolled(name: str) -> BadInput:
    return BadInput(f"{name} is not enrolled.")
