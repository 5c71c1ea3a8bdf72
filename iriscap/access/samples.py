"""Sources to encoded samples, and eyes to stored samples and back."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from iriscap.errors import BadInput, Retry
from iriscap.formats import pixels
from iriscap.formats.images import read_described
from iriscap.formats.iso import Side
from iriscap.store import Sample
from iriscap.store.records import IRIS, new_id
from iriscap.template import Template
from iriscap.values import Eye, Grey, ImageSource, Source

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.iris import Analysis, Quality


@dataclass(frozen=True, eq=False)
class EncodedSample:
    """One picture of an eye, analysed once. The reader hands these to the register in place of sources."""

    analysis: "Analysis"
    label: str
    side: Side
    """What the caller, or else an ISO record, says."""
    face_id: str | None
    """The same for samples that a burst, a record or the caller has shown to be one person's."""

    @property
    def eye(self) -> Eye:
        return self.analysis.eye

    @property
    def template(self) -> Template:
        return self.analysis.template

    @cached_property
    def quality(self) -> "Quality":
        from iriscap.iris import measure_quality

        return measure_quality(self.analysis)


T = TypeVar("T")
Sources: TypeAlias = Source | Iterable[Source | EncodedSample]
Photos: TypeAlias = ImageSource | Iterable[ImageSource]


def listed(sources: Source | Iterable[T]) -> Iterable[Source | T]:
    if isinstance(sources, str | bytes | PathLike | np.ndarray | Eye) or not isinstance(sources, Iterable):
        return [sources]
    return sources


def encode_sources(
    sources: Sources, *, left: Sources = (), right: Sources = (), enrolable: bool = False
) -> tuple[list[EncodedSample], list[str]]:
    """Encode each usable picture, and say why the others were not. Raises Retry if none is usable."""
    from iriscap.iris import analyse

    samples, skipped, first_retry = [], [], None
    named_together = new_id()
    for said, given in ((Side.LEFT, left), (Side.RIGHT, right), (Side.UNKNOWN, sources)):
        for number, source in enumerate(listed(given), 1):
            if isinstance(source, EncodedSample):
                samples.append(source)
                continue
            is_file = isinstance(source, str | PathLike)
            label = str(source) if is_file else f"{said.name.lower() if said else 'sample'} {number}"
            for picture, side, face_id in _pictures_in(source):
                if said:
                    side, face_id = _as_said(said, side, label), named_together
                try:
                    sample = EncodedSample(analyse(picture), label, side, face_id)
                    if enrolable:
                        sample.quality.require_enrolable()
                    samples.append(sample)
                except Retry as retry:
                    if is_file:
                        retry.add_note(f"{label}:")
                    first_retry = first_retry or retry
                    skipped.append(f"{label}: {retry}")
    if not samples:
        raise first_retry or BadInput("No source was given: pass at least one file, image or Eye.")
    return samples, skipped


def _pictures_in(source: Source) -> list[tuple[Grey | Eye, Side, str | None]]:
    """Each with its side and its face's id. An ISO record is of one person."""
    if isinstance(source, Eye):
        return [(source, Side.UNKNOWN, source.face_id)]
    record_id = new_id()
    return [(each.image, each.side, record_id) for each in read_described(source)]


def _as_said(said: Side, recorded: Side, label: str) -> Side:
    if recorded not in (said, Side.UNKNOWN):
        raise BadInput(f"{label} is given as {said.name.lower()}, but holds a {recorded.name.lower()} eye.")
    return said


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
