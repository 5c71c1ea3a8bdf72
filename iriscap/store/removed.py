"""The ids of removed people, listed beside the database so that the list outlives it.

Without it, an older copy of the database, or a backup that is restored after its loss, would admit them
again. The ids are random and say nothing of anybody, so the list needs no key.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from iriscap.errors import DeviceFault
from iriscap.store.damage import faults
from iriscap.store.files import write_private
from iriscap.store.records import Removal

REMOVED_FILE = "removed-ids"
_FORGOTTEN = "forgotten"


def listed_as_removed(folder: Path) -> dict[str, bool]:
    """For each id, whether the name was to be forgotten too."""
    path = folder / REMOVED_FILE
    with faults(path):
        lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    return {id: mark == _FORGOTTEN for id, _, mark in (line.partition(" ") for line in lines)}


def list_as_removed(folder: Path, removals: Iterable[Removal]) -> None:
    with suppress(DeviceFault):  # If the disk refuses, the next opening tries again.
        listed = listed_as_removed(folder)
        merged = listed | {each.id: each.forget or listed.get(each.id, False) for each in removals}
        if merged != listed:
            text = "".join(f"{id}{f' {_FORGOTTEN}' * forget}\n" for id, forget in merged.items())
            write_private(folder / REMOVED_FILE, text.encode())
