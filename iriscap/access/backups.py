"""Writing a backup, and trying one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from iriscap.access.changes import note
from iriscap.access.results import Progress
from iriscap.access.terms import Terms
from iriscap.access.timekeeping import wall_time
from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.files import opened, replacing
from iriscap.store import Store
from iriscap.store.archive import MAGIC, Archive, Part, write_archive
from iriscap.store.database import REMEDY, skipping_damage
from iriscap.store.records import dump, dump_enrolment, pack

SHORTEST_PASSPHRASE = 8
LAST_BACKUP = "last backup"
OWN_GROUPS = "door groups"
"""The label under which a backup holds the groups of a door that is, or was, in a site."""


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
    with skipping_damage(skipped):
        if (groups := Terms.of(store).groups) is not None:
            contents.append(pack([OWN_GROUPS.encode(), pack(group.encode() for group in groups)]))

    def parts() -> Iterator[tuple[Part, bytes]]:
        nonlocal written
        yield from ((Part.FILE, content) for content in contents)
        for done, id in enumerate(ids, 1):
            person = None
            with skipping_damage(skipped), store.reading():
                person, samples = store.people.get(id), store.people.samples(id)
            if person:
                written += 1
                yield Part.PERSON, dump_enrolment(person, samples)
            if progress:
                progress(done, len(ids))
        yield from ((Part.LINE, dump(line)) for page in store.audit.after(0, skipped) for _, line in page)
        # Last, so that they include whoever was removed while the backup ran.
        yield from ((Part.REMOVAL, dump(removal)) for removal in store.people.removals(0, skipped))

    spared = Path(f"{path.resolve()}.before-damage")
    with replacing(path) as file:
        write_archive(file, passphrase, parts())
        # The backup that is being replaced may hold the last whole copy of someone.
        if skipped and path.is_file() and not spared.exists():
            path.resolve().rename(spared)
    if not skipped:
        spared.unlink(missing_ok=True)
    # A full or read-only card cannot note its backup, and needs it most.
    with suppress(DeviceFault), store.writing():
        store.keep(LAST_BACKUP, LastBackup(wall_time(), change))
        note(store, "backup", reason=f"People: {written}.", outcome="incomplete" if skipped else "done")
    if skipped:
        left_out = "; ".join(dict.fromkeys(skipped))
        kept = f" The earlier backup is kept as {spared}." if spared.exists() else ""
        raise DeviceFault(
            f"Backed up to {path}. People: {written}. Left out as damaged: {left_out}.{kept} {REMEDY}"
        )
    return written


def require_whole(path: Path, passphrase: str) -> None:
    """Raises BadInput unless all of a backup opens."""
    with opened(path) as file:
        for _ in Archive(file, passphrase):
            pass


def _require_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(MAGIC)) in (MAGIC, b""):
                return
    if path.exists():
        raise BadInput(f"{path} is not an iriscap backup, so it will not be overwritten.")
