"""Sources to encoded samples, and eyes to stored samples and back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from itertools import chain, combinations, islice
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

import numpy as np
from PIL import Image

from iriscap.access.streams import Stream
from iriscap.errors import BadInput, Retry
from iriscap.formats import pixels
from iriscap.formats.compact import compact_jpeg
from iriscap.formats.images import is_encoded, read_described
from iriscap.formats.iso import Side
from iriscap.formats.video import is_clip
from iriscap.store import Sample
from iriscap.store.records import IRIS, new_id
from iriscap.template import Template
from iriscap.values import Eye, ImageSource, Source

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.iris import Analysis, Quality

MOST_STILLS = 10
"""An iterator of more images than this is taken for a camera's, which may never end."""
MOST_SOURCES = 1000
"""Of one attempt or enrolment. Each is kept in memory, and an enrolment compares every pair."""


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

    def flaw_for_enrolment(self) -> Retry | None:
        """Why it should not be stored. A burst's blur has been undone, and so is not in `quality`."""
        return self.eye.flaw or self.quality.flaw_for_enrolment()


T = TypeVar("T")
Sources: TypeAlias = Source | Stream | Iterable[Source | Stream | EncodedSample]
Photos: TypeAlias = ImageSource | Iterable[ImageSource]


def listed(sources: Source | Stream | Iterable[T]) -> Iterable[Source | Stream | T]:
    one = is_encoded(sources) or isinstance(sources, np.ndarray) or not isinstance(sources, Iterable)
    return cast("Iterable[Source | Stream | T]", [sources] if one else sources)


def gathered(sources: Sources) -> list[Source | Stream | EncodedSample]:
    """The sources as a list, with a `Stream` for each video, and for a long iterator of frames."""
    if isinstance(sources, Iterator) and not is_encoded(sources):
        # A camera may fill one array again for each frame.
        first = [
            each.copy() if isinstance(each, np.ndarray) else each for each in islice(sources, MOST_STILLS + 1)
        ]
        sources = chain(first, sources)
        if len(first) > MOST_STILLS and isinstance(first[0], np.ndarray | Image.Image):
            return [Stream(cast(Iterator[ImageSource], sources))]
    given = list(islice(listed(sources), MOST_SOURCES + 1))
    if len(given) > MOST_SOURCES:
        raise BadInput(
            f"Past the limit of {MOST_SOURCES:,} sources at once: give a clip's frames as a Stream."
        )
    return [Stream(each) if isinstance(each, str | PathLike) and is_clip(each) else each for each in given]


def encode_sources(
    sources: Sources,
    *,
    left: Sources = (),
    right: Sources = (),
    enrolable: bool = False,
    comparable: bool = False,
) -> tuple[list[EncodedSample], list[str]]:
    """Encode each usable eye, and say why the others were not. Raises Retry if none is usable.

    `enrolable` or `comparable` says what an eye's quality must be good enough for.
    """
    samples, skipped, first_retry = [], [], None
    named_together = new_id()
    for said, given in ((Side.LEFT, left), (Side.RIGHT, right), (Side.UNKNOWN, sources)):
        for number, source in enumerate(gathered(given), 1):
            if isinstance(source, EncodedSample):
                samples.append(source)
                continue
            name = source.label if isinstance(source, Stream) else source
            is_named = isinstance(name, str | PathLike)
            label = str(name) if is_named else f"{said.name.lower() if said else 'sample'} {number}"
            for found in _eyes_in(source, label, enrolable, said):
                retry = found if isinstance(found, Retry) else _flaw(found, enrolable, comparable)
                if retry:
                    if is_named:
                        retry.add_note(f"{label}:")
                    first_retry = first_retry or retry
                    skipped.append(f"{label}: {retry}")
                elif isinstance(found, EncodedSample):
                    samples.append(_as_said(found, said, named_together) if said else found)
    if not samples:
        raise first_retry or BadInput("No source was given: pass at least one file, image or Eye.")
    return samples, skipped


def _eyes_in(
    source: Source | Stream, label: str, enrolable: bool, said: Side
) -> Iterator[EncodedSample | Retry]:
    """A record is of one person, and so is a picture in which two eyes lie as those of one face do."""
    from iriscap.iris import analyse_eyes

    if isinstance(source, Stream):
        try:
            frames = source.best(enrolable)
        except Retry as retry:
            yield retry
            return
        for frame in frames:
            yield from _of_picture(frame.eyes, f"{label} (frame {frame.number})", enrolable, said)
        return
    record_id = new_id()
    for each in [source] if isinstance(source, Eye) else read_described(source):
        try:
            analyses = analyse_eyes(each if isinstance(each, Eye) else each.image)
        except Retry as retry:
            yield retry
            continue
        if isinstance(each, Eye) or len(analyses) > 1:
            yield from _of_picture(analyses, label, enrolable, said)
        else:
            yield EncodedSample(analyses[0], label, each.side, record_id)


def _of_picture(
    analyses: Sequence["Analysis"], label: str, enrolable: bool, said: Side
) -> Sequence[EncodedSample | Retry]:
    from iriscap.iris.pairing import why_not_one_face

    if said and len(analyses) > 1:
        raise BadInput(
            f"{label} is given as {said.name.lower()}, but shows both eyes: give it without a side."
        )
    for first, second in combinations(analyses, 2):
        if enrolable and (retry := why_not_one_face(first.eye, second.eye)):
            return [retry]
    return [EncodedSample(each, label, Side.UNKNOWN, each.eye.face_id) for each in analyses]


def _flaw(sample: EncodedSample, enrolable: bool, comparable: bool) -> Retry | None:
    if enrolable:
        return sample.flaw_for_enrolment()
    # A burst's eye has been through the gates of capture/ already.
    return sample.quality.flaw_for_comparison() if comparable and not sample.eye.live else None


def _as_said(sample: EncodedSample, said: Side, face_id: str) -> EncodedSample:
    if sample.side not in (said, Side.UNKNOWN):
        given, held = said.name.lower(), sample.side.name.lower()
        raise BadInput(f"{sample.label} is given as {given}, but holds a {held} eye.")
    return replace(sample, side=said, face_id=face_id)


def sample_of(eye: Eye, part: int) -> Sample:
    return Sample(IRIS, compact_jpeg(eye), part, eye.origin, eye.pupil, eye.iris, eye.distance_mm, eye.glints)


def eye_of(sample: Sample) -> Eye:
    if sample.pupil is None or sample.iris is None:
        raise BadInput("an iris sample lacks its circles")
    image = pixels.decode(BytesIO(sample.content))
    return Eye(image, sample.origin, sample.pupil, sample.iris, sample.distance_mm, sample.glints)


def from_stored(samples: Iterable[Sample], make: Callable[[Eye], T]) -> list[T]:
    """Make something of each iris sample, but for any that a later encoder no longer accepts."""
    made = []
    for sample in samples:
        if sample.trait == IRIS:
            with suppress(Retry):
                made.append(make(eye_of(sample)))
    return made
