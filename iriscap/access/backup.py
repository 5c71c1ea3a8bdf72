"""Writing a backup. It is whole or it fails, and it replaces only a backup that it makes needless."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path

from iriscap.access.audit import note
from iriscap.access.results import Progress
from iriscap.access.settings import Settings
from iriscap.access.site_policy import MEMBERSHIP_FILE, SitePolicy
from iriscap.access.timekeeping import wall_time
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened, replacing
from iriscap.formats.ours import FileKind, kind_of
from iriscap.home import home
from iriscap.store import Damage, Line, PersonRecord, Removal, Store
from iriscap.store.archive import Archive, Part, salt_of, write_archive
from iriscap.store.records import dump, dump_enrolment, load, load_enrolment, pack

SHORTEST_PASSPHRASE = 8
_LAST_BACKUP = "last backup"
OWN_BACKUPS = "own backups"
"""The salts of this register's latest backups, by which it knows them without their passphrase."""
_OWN_BACKUPS_KNOWN = 32
OWN_GROUPS = "door groups"
"""The label under which a backup holds the groups of a door that is, or was, in a site."""
SETTINGS = "register settings"
"""The label of its time zone and the age of its log."""
_INCOMPLETE = ".incomplete"


@dataclass(frozen=True)
class LastBackup:
    time: datetime
    change: int


@dataclass
class _Contents:
    """The parts of a backup, a person at a time, so that memory stays small and the door keeps working."""

    store: Store
    files: Mapping[str, Path]
    progress: Progress | None
    people: int = 0
    damage: list[Damage] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[Part, bytes]]:
        self.people, self.damage, total = 0, [], len(self.store.people)
        for label, file in self.files.items():
            if file.exists():
                yield Part.FILE, pack([label.encode(), file.read_bytes()])
        with suppress(Damage):  # The scan reports it.
            if (groups := SitePolicy.of(self.store).groups) is not None:
                yield Part.FILE, pack([OWN_GROUPS.encode(), pack(group.encode() for group in groups)])
            yield Part.FILE, pack([SETTINGS.encode(), dump(Settings.of(self.store))])
        for found in self.store.scan(deep=True):
            if isinstance(found, Damage):
                self.damage.append(found)
            elif isinstance(found, PersonRecord):
                yield Part.PERSON, dump_enrolment(found)
                self.people += 1
                if self.progress:
                    self.progress(self.people, total)
            else:
                yield Part.LINE if isinstance(found, Line) else Part.REMOVAL, dump(found)


def back_up(
    store: Store, path: Path, passphrase: str, files: Mapping[str, Path], progress: Progress | None
) -> int:
    """Returns how many people. Damage is a DeviceFault, and what is whole then goes to a file beside."""
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise BadInput(f"The passphrase must have {SHORTEST_PASSPHRASE} characters or more.")
    if objection := _objection(store, path, passphrase):
        raise BadInput(f"{path} will not be overwritten: {objection}. Move it, or choose another name.")
    contents, change = _Contents(store, files, progress), store.people.last_change
    try:
        with replacing(path, FileKind.BACKUP) as file:
            salt = write_archive(file, passphrase, contents)
            if contents.damage:
                raise Damage.of_all(contents.damage)
    except Damage as damage:
        rescue = _write_incomplete(path, passphrase, contents)
        with suppress(DeviceFault):
            note(store, "backup", reason="The register is damaged.", outcome="failed")
        raise DeviceFault(
            f"The backup failed, and {path} is as it was. What is whole went to {rescue} "
            f"(people: {contents.people}). {damage}"
        ) from damage
    for earlier in _incomplete_beside(path):
        if not _objection(store, earlier, passphrase):
            earlier.unlink()
    # A full or read-only card cannot note its backup, and needs it most.
    with suppress(DeviceFault), store.writing():
        store.keep(_LAST_BACKUP, LastBackup(wall_time(), change))
        store.keep(OWN_BACKUPS, [*_own_salts(store), salt][-_OWN_BACKUPS_KNOWN:])
        note(store, "backup", reason=f"People: {contents.people}.")
    return contents.people


def settings_files(simulated: bool) -> dict[str, Path]:
    """What a reader's backup holds besides its register. A simulator must not take or replace these."""
    from iriscap.config import config_path

    return {} if simulated else {"config.toml": config_path(), MEMBERSHIP_FILE: home() / MEMBERSHIP_FILE}


def last_backup(store: Store) -> LastBackup | None:
    with suppress(Damage):  # The scan reports it.
        return store.recall(_LAST_BACKUP, LastBackup)
    return None


def require_whole(path: Path, passphrase: str) -> None:
    """Raises BadInput unless all of a backup opens."""
    with opened(path) as file:
        for _ in Archive(file, passphrase):
            pass


def _objection(store: Store, path: Path, passphrase: str, left_out: Collection[str | None] = ()) -> str:
    """Why a file must not be replaced. There is no reason if the new backup will have all that it has."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return ""
    if kind_of(path) is not FileKind.BACKUP:
        return "it is not an iriscap backup"
    with opened(path) as file:
        if salt_of(file) in _own_salts(store) and not left_out:
            return ""
        try:
            lacking = sum(_lacks(store, *each, left_out) for each in Archive(file, passphrase))
        except BadInput as error:
            return f"it may be another register's backup, and cannot be opened ({error})"
    return f"the register in {store.folder} lacks {lacking} of its people and removals" * bool(lacking)


def _lacks(store: Store, part: Part, content: bytes, left_out: Collection[str | None]) -> bool:
    if part is Part.PERSON:
        id = load_enrolment(content).person.id
        return id in left_out or not store.people.knows(id)
    return part is Part.REMOVAL and not store.people.removal(load(Removal, content).id)


def _own_salts(store: Store) -> list[str]:
    with suppress(Damage):
        return store.recall(OWN_BACKUPS, list[str]) or []
    return []


def _write_incomplete(path: Path, passphrase: str, contents: _Contents) -> Path:
    """An earlier one stays if it may hold the last whole copy of someone."""
    left_out = [each.person_id for each in contents.damage]
    names = (Path(f"{path}{_INCOMPLETE}{f'-{number}' * (number > 1)}") for number in count(1))
    free = next(name for name in names if not _objection(contents.store, name, passphrase, left_out))
    with replacing(free, FileKind.BACKUP) as file:
        write_archive(file, passphrase, contents)
    return free


def _incomplete_beside(path: Path) -> list[Path]:
    pattern = re.compile(rf"{re.escape(path.name + _INCOMPLETE)}(-\d+)?")
    return [each for each in path.parent.glob(f"*{_INCOMPLETE}*") if pattern.fullmatch(each.name)]
