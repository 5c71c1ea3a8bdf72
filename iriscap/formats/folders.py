"""Folders of pictures, and the names in them that say which eye."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

SIDE = re.compile(r"(?:^|(?<=\d)|[ _-])(?P<side>left|right|l|r)(?:[ _-]?eye)?(?:[ _-]?\d+)?$", re.IGNORECASE)
"""At the end of a folder's name or of a file's stem."""

_NOT_PEOPLE = {"__MACOSX", "Normalized_Images"}  # The second holds IIT Delhi's unwrapped irises.


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _NOT_PEOPLE


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below a folder, in order of name, but for hidden ones. A link is followed once."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        yield from (Path(parent, name) for name in sorted(files) if not is_hidden(name))
