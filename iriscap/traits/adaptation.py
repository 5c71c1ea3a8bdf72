"""The file that holds what a method has learnt from a user's own labelled samples."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.formats.files import opened

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_MAX_BYTES = 2**29
_MADE_FOR = "made_for"
"""The array that names the method and its variant."""


@dataclass(frozen=True)
class Adaptation:
    arrays: Arrays
    digest: str
    """It tells one adaptation's templates from another's."""


def adaptation_file(arrays: Arrays, method: str, variant: str) -> bytes:
    file = BytesIO()
    members: dict[str, Any] = {**arrays, _MADE_FOR: np.array(label(method, variant))}
    np.savez(file, **members)
    return file.getvalue()


def read_adaptation(path: str | PathLike[str], method: str, variant: str = "") -> Adaptation:
    """`variant` is that of the method without an adaptation. The file is read again only if it changes."""
    with opened(path):
        adaptation = _read(Path(path).resolve(), Path(path).stat().st_mtime_ns)
        made_for, wanted = str(adaptation.arrays[_MADE_FOR]), label(method, variant)
        if made_for != wanted:
            raise BadInput(f"this adaptation is for {made_for}, not for {wanted}")
    return adaptation


@lru_cache(maxsize=4)
def _read(path: Path, modified_ns: int) -> Adaptation:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise ValueError("too large")
        with np.load(path, allow_pickle=False) as members:
            arrays = {name: np.asarray(members[name]) for name in sorted({*members, _MADE_FOR})}
    except (BadZipFile, EOFError, KeyError, MemoryError, ValueError) as error:
        raise BadInput("this is no file from `iriscap adapt`, or it is damaged") from error
    digest = hashlib.sha256(b"".join(each.tobytes() for each in arrays.values()))
    return Adaptation(arrays, digest.hexdigest()[:12])


def label(method: str, variant: str) -> str:
    return f"the {method} method ({variant})" if variant else f"the {method} method"
