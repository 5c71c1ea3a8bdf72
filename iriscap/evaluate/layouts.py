"""Who each image in a folder shows, from the layouts in which research sets come."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from iriscap.errors import BadInput
from iriscap.formats.folders import SIDE, files_in
from iriscap.formats.images import looks_like_image

MAX_IMAGES = 20_000
"""Every pair's distance is held in memory."""

_CASIA_NAME = re.compile(r"S\d(?P<subject>\d{3})(?P<side>[LR])\d\d")
_FLAT_NAMES = (
    _CASIA_NAME,
    re.compile(r"(?P<subject>\d{2,3})0(?P<side>[12])\d\d"),  # MMU 2
    re.compile(r"(?P<subject>[^_]+)_(?:(?P<side>[LRlr])_)?.+"),  # CASIA v1, and the ear sets
)


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    name: str
    """The path within the folder."""
    identity: str
    """Images of one identity should match. A person's two eyes are two identities."""
    subject: str
    """The person, by whom intervals are resampled."""


def find_samples(
    folder: Path, *, sided: bool = True, takes: Callable[[Path], bool] = looks_like_image
) -> list[LabelledImage]:
    """Label a folder's images. `sided` says whether "left" and "right" in a path are two identities."""
    if not folder.is_dir():
        raise BadInput(f"{folder}: not a folder")
    paths = []
    for path in filter(takes, files_in(folder)):
        paths.append(path)
        if len(paths) > MAX_IMAGES:
            raise BadInput(f"{folder}: past the limit of {MAX_IMAGES:,} images")

    samples = []
    for path, parts in _within_set(sorted(paths), folder).items():
        if label := _label(parts, sided):
            samples.append(LabelledImage(path, path.relative_to(folder).as_posix(), *label))
    identities = {sample.identity for sample in samples}
    if not 2 <= len(identities) < len(samples):
        raise BadInput(
            f"{folder}: found {len(samples)} labelled images of {len(identities)} identities. "
            "Give a folder per identity: two at least, and one of them with two images. "
            "For scans or sounds, name the method."
        )
    return samples


def _within_set(paths: list[Path], folder: Path) -> dict[Path, tuple[str, ...]]:
    """Each path below the folders that merely wrap the set, without loose pictures beside its people."""
    parts = {path: path.relative_to(folder).parts for path in paths}
    while True:
        nested = {path: each for path, each in parts.items() if len(each) > 1}
        if 2 * len(nested) <= len(parts):
            return {path: each for path, each in parts.items() if len(each) == 1}
        if len({each[0] for each in nested.values()}) > 1:
            return nested
        parts = {path: each[1:] for path, each in nested.items()}


def _label(parts: tuple[str, ...], sided: bool) -> tuple[str, str] | None:
    """The identity and the subject."""
    stem = Path(parts[-1]).stem
    if len(parts) == 1:
        named = next(filter(None, (pattern.fullmatch(stem) for pattern in _FLAT_NAMES)), None)
        if not named:
            return None
        owner, side = named["subject"], named if named["side"] else SIDE.search(stem)
    else:
        owner = parts[0]
        marks = (_CASIA_NAME.fullmatch(stem), *map(SIDE.search, (*parts[1:-1], stem)))
        side = next(filter(None, marks), None)
    if not sided:
        return owner, owner
    if (own_side := SIDE.search(owner)) and own_side.end("side") == len(owner):
        return owner, owner[: own_side.start()]
    return f"{owner}/{side['side'][0].upper()}" if side else owner, owner
