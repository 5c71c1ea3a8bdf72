"""The version at which each person's access last changed, listed beside the database to outlive it.

Without it, an older copy of the database, or a backup that is restored after its loss, would lift a
suspension or widen someone's hours, and nobody would know. It holds only random ids and counts.
"""

import os
from contextlib import suppress
from pathlib import Path

from iriscap.errors import DeviceFault
from iriscap.store.damage import faults
from iriscap.store.files import write_private

AMENDED_FILE = "amended-ids"


def listed_as_amended(folder: Path) -> dict[str, int]:
    """By id. Of several lines for one id, the last holds."""
    path = folder / AMENDED_FILE
    with faults(path):
        lines = path.read_text("ascii", "replace").splitlines() if path.exists() else []
    return {
        id: int(version) for id, _, version in (line.partition(" ") for line in lines) if version.isdigit()
    }


def list_as_amended(folder: Path, id: str, version: int) -> None:
    path = folder / AMENDED_FILE
    with suppress(DeviceFault), faults(path):  # The change is in force, even if the disk refuses this.
        if not path.exists():
            write_private(path, b"")
        with path.open("a") as file:
            file.write(f"\n{id} {version}")  # A line that a power cut left unfinished spoils no other.
            file.flush()
            os.fsync(file.fileno())
