"""Writing a backup, and trying one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from iriscap.access.changes import note
from iriscap.access.results import Progress
from iriscap.access.terms import Terms
from iriscap.access.timekeeping import wall_time
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened, replacing
from iriscap.store import Store
from iriscap.store.archive import MAGIC, Archive, Part, write_archive
from iriscap.store.database import REMEDY, Damage, skipping_damage
from iriscap.store.records import dump, dump_enrolment, load_enrolment, pack

SHORTEST_PASSPHRASE = 8
LAST_BACKUP = "last backup"
OWN_GROUPS = "door groups"
"""The label under which a backup holds the groups of a door that is, or was, in a site."""
_SPARED = ".before-damage"


@dataclass(frozen=True)
class LastBackup:
    time: datetime
    change: int


def back_up(
    store: Store,
    path: Path,
    passphrase: str,
    files: Mapping[str, Path],
    progress: Progress | None,
) -> int:
    """A person at a time, so that memory stays small and the door keeps working.

    Damaged records are left out, and are a DeviceFault once all the rest has been written.
    """
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise BadInput(f"The passphrase must have {SHORTEST_PASSPHRASE} characters or more.")
    store.require_not_own(path)
    _require_replaceable(path)
    change, ids, written = store.people.last_change, store.people.changed_since(0), 0
    contents = [pack([label.encode(), file.read_bytes()]) for label, file in files.items() if file.exists()]
    skipped: list[str] = []
    left_out: set[str] = set()
    with skipping_damage(skipped):
        if (groups := Terms.of(store).groups) is not None:
            contents.append(pack([OWN_GROUPS.encode(), pack(group.encode() for group in groups)]))

    def parts() -> Iterator[tuple[Part, bytes]]:
        nonlocal written
        yield from ((Part.FILE, content) for content in contents)
        for done, id in enumerate(ids, 1):
            try:
                with store.reading():
                    person, samples = store.people.get(id), store.people.samples(id)
            except Damage as damage:
                skipped.append(damage.record)
                left_out.add(id)
                person = None
            if person:
                written += 1
                yield Part.PERSON, dump_enrolment(person, samples)
            if progress:
                progress(done, len(ids))
        yield from ((Part.LINE, dump(line)) for page in store.audit.after(0, skipped) for _, line in page)
        # Last, so that they include whoever was removed while the backup ran.
        yield from ((Part.REMOVAL, dump(removal)) for removal in store.people.removals(0, skipped))

    with replacing(path) as file:
        write_archive(file, passphrase, parts())
        if left_out and path.is_file() and _may_hold(path, passphrase, left_out):
            _spare(path)
    # A damaged log line never mends, and must not keep removed people in an old backup for ever.
    if not left_out:
        for spared in _spared(path):
            spared.unlink()
    # A full or read-only card cannot note its backup, and needs it most.
    with suppress(DeviceFault), store.writing():
        store.keep(LAST_BACKUP, LastBackup(wall_time(), change))
        note(store, "backup", reason=f"People: {written}.", outcome="incomplete" if skipped else "done")
    if skipped:
        records = "; ".join(dict.fromkeys(skipped))
        kept = "".join(f" An earlier backup is kept as {spared}." for spared in _spared(path))
        raise DeviceFault(
            f"Backed up to {path}. People: {written}. Left out as damaged: {records}.{kept} {REMEDY}"
        )
    return written


def require_whole(path: Path, passphrase: str) -> None:
    """Raises BadInput unless all of a backup opens."""
    with opened(path) as file:
        for _ in Archive(file, passphrase):
            pass


def _spare(path: Path) -> None:
    """Set aside a backup that may hold the last whole copy of someone."""
    names = (Path(f"{path.resolve()}{_SPARED}{f'-{n}' if n > 1 else ''}") for n in count(1))
    path.resolve().rename(next(name for name in names if not name.exists()))


def _spared(path: Path) -> list[Path]:
    target = path.resolve()
    pattern = re.compile(rf"{re.escape(target.name + _SPARED)}(-\d+)?")
    return sorted(each for each in target.parent.glob(f"*{_SPARED}*") if pattern.fullmatch(each.name))


def _may_hold(path: Path, passphrase: str, ids: set[str]) -> bool:
    with suppress(BadInput), opened(path) as file:
        parts = Archive(file, passphrase)
        return any(part is Part.PERSON and load_enrolment(content)[0].id in ids for part, content in parts)
    return True


def _require_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(MAGIC)) in (MAGIC, b""):
                return
    if path.exists():
        raise BadInput(f"{path} is not an iriscap backup, so it will not be overwritten.")
