"""Enrolling many people at once. Each is stored on their own, so an import can stop and run again."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path

from iriscap.access.applicants import Applicant, applicants_in
from iriscap.access.enrol import Chosen, check_enrolment, choose
from iriscap.access.enrolling import Enrolling, duplicate_of
from iriscap.access.names import clean_name, clean_names
from iriscap.access.register import Register
from iriscap.access.results import Progress
from iriscap.access.site_policy import SitePolicy
from iriscap.errors import BadInput, Duplicate, Retry
from iriscap.formats.iso import Side
from iriscap.match import Gallery
from iriscap.threads import in_threads


@dataclass(frozen=True)
class Imported:
    """What an import did, or in a dry run would do. It is true if everybody is in the register."""

    enrolled: list[str] = field(default_factory=list)
    already_here: list[str] = field(default_factory=list)
    """Who was enrolled before, under this name and with these eyes. They are left as they are."""
    duplicates: dict[str, str] = field(default_factory=dict)
    """Whose eye is enrolled under another name, and that name."""
    refused: dict[str, str] = field(default_factory=dict)
    """Who else was left out, and why."""
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """The files that were not used, of people who were enrolled from their others."""
    encoding: str | None = None
    """In which a CSV file was read."""
    unused_columns: tuple[str, ...] = ()
    """Of a CSV file. One of them may have been meant to limit people's access."""

    def __bool__(self) -> bool:
        return not (self.duplicates or self.refused)

    def as_dict(self) -> dict[str, object]:
        """The same, for JSON."""
        return asdict(self)


def import_people(
    register: Register,
    source: str | PathLike[str],
    *,
    dry_run: bool = False,
    encoding: str | None = None,
    progress: Progress = lambda *_: None,
) -> Imported:
    """Enrol everybody in a folder of folders, or in a CSV file. One person's refusal stops nobody else.

    A `dry_run` makes every check and stores nothing. `progress` is called with (done, total).
    """
    SitePolicy.of(register.store).require_station()
    applicants, encoding, unused_columns = applicants_in(Path(source), encoding)
    imported, rehearsed = Imported(encoding=encoding, unused_columns=unused_columns), Gallery()
    for applicant, chosen in zip(applicants, in_threads(_prepared, applicants, progress), strict=True):
        name = applicant.name
        try:
            if not isinstance(chosen, Chosen):
                raise chosen
            name = clean_name(name)
            if name in register and register.person(name).id in register.matcher.owners(chosen.templates):
                imported.already_here.append(name)
                continue
            if dry_run:
                _rehearse(
                    register,
                    rehearsed,
                    Enrolling(name, clean_names(applicant.groups), applicant.details()),
                    chosen,
                )
            else:
                register.enrol(name, chosen, groups=applicant.groups, **applicant.details())
        except Duplicate as duplicate:
            imported.duplicates[name] = duplicate.name
        except (BadInput, Retry) as error:
            label = name or f"(no name for {applicant.paths[0][0]})"
            imported.refused[label] = " ".join([*getattr(error, "__notes__", ()), str(error)])
        else:
            imported.enrolled.append(name)
            if chosen.skipped:
                imported.skipped[name] = chosen.skipped
    return imported


def _prepared(applicant: Applicant) -> Chosen | BadInput | Retry:
    try:
        files = applicant.files()
        return choose(files[Side.UNKNOWN], left=files[Side.LEFT], right=files[Side.RIGHT])
    except (BadInput, Retry) as error:
        return error


def _rehearse(register: Register, rehearsed: Gallery, enrolling: Enrolling, chosen: Chosen) -> None:
    """Raise what enrolment would, if those who are in `rehearsed` had been enrolled too."""
    name = enrolling.check(register.store).name
    if name in rehearsed:
        raise BadInput(f"{name} is listed twice.")
    if owners := register.matcher.owners(chosen.templates):
        raise duplicate_of(register.store, owners)
    check_enrolment(chosen, gallery=rehearsed, false_accept_rate=register.false_accept_rate)
    for template in chosen.templates:
        rehearsed.add(name, template)
