"""Sources to eyes and templates, and eyes to stored samples and back."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from iriscap.errors import BadInput, Retry
from iriscap.formats import pixels
from iriscap.formats.images import read_described
from iriscap.formats.iso import Side
from iriscap.store import Sample
from iriscap.store.records import IRIS
from iriscap.values import Eye, Grey, ImageSource, Source

T = TypeVar("T")
Sources: TypeAlias = Source | Iterable[Source]
Photos: TypeAlias = ImageSource | Iterable[ImageSource]


@dataclass(frozen=True)
class Seen(Generic[T]):
    """What was made of one picture."""

    made: T
    label: str
    source: int
    """Which source it came from: one ISO record may give several."""
    live: bool
    side: Side
    """Only an ISO record can say."""


def listed(sources: Sources) -> Iterable[Source]:
    if isinstance(sources, str | bytes | PathLike | np.ndarray | Eye) or not isinstance(sources, Iterable):
        return [sources]
    return sources


def look(sources: Sources, make: Callable[[Grey | Eye], T]) -> tuple[list[Seen[T]], list[str]]:
    """Make something of each usable picture, and say why the others were not. Raises Retry if none is."""
    seen, skipped, first_retry = [], [], None
    for number, source in enumerate(listed(sources)):
        label = str(source) if isinstance(source, str | PathLike) else f"sample {number + 1}"
        live = isinstance(source, Eye) and source.live
        for picture, side in _pictures_in(source):
            try:
                seen.append(Seen(make(picture), label, number, live, side))
            except Retry as retry:
                if isinstance(source, str | PathLike):
                    retry.add_note(f"{label}:")
                first_retry = first_retry or retry
                skipped.append(f"{label}: {retry}")
    if not seen:
        raise first_retry or BadInput("No source was given: pass at least one file, image or Eye.")
    return seen, skipped


def _pictures_in(source: Source) -> list[tuple[Grey | Eye, Side]]:
    if isinstance(source, Eye):
        return [(source, Side.UNKNOWN)]
    return [(each.image, each.side) for each in read_described(source)]


def sample_of(eye: Eye, part: int) -> Sample:
    png = pixels.encode(eye.image, "PNG", compress_level=1)
    return Sample(IRIS, png, part, eye.origin, eye.pupil, eye.iris, eye.distance_mm, eye.glints)


def eye_of(sample: Sample) -> Eye:
    if sample.pupil is None or sample.iris is None:
        raise BadInput("an iris sample lacks its circles")
    image = pixels.decode(BytesIO(sample.png))
    return Eye(image, sample.origin, sample.pupil, sample.iris, sample.distance_mm, sample.glints)


def from_stored(samples: Iterable[Sample], make: Callable[[Eye], T]) -> list[T]:
    """Make something of each iris sample, but for any that a later encoder no longer accepts."""
    made = []
    for sample in samples:
        if sample.trait == IRIS:
            with suppress(Retry):
                made.append(make(eye_of(sample)))
    return made
