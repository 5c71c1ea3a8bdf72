"""`Stream`: a clip or a camera as one attempt, made with its best few frames.

Frames are chosen by their quality alone, before any is compared. So however long a stranger stands there,
the attempt makes only the comparisons that its threshold allows for.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING, Self

from iriscap.errors import BadInput, Reason, Retry
from iriscap.formats import video
from iriscap.formats.images import read_image
from iriscap.values import Grey, ImageSource

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.iris import Analysis

BEST_FRAMES = 4
LEAST_GAP = 3
"""In frames, between two that are kept. Neighbours are so alike that they would fail together."""
PATIENCE = 15
"""Frames without a gain, after which a live stream is unlikely to get better: about half a second."""
LEAST_GAIN = 1.02
MOST_PASSED = 2
"""Frames that are passed over after one that is too blurred, unless they are sharper. Those take longest."""
OVALITY_COST = 0.04
"""Of a score, for each per cent. An eye that looks aside is sharp and wide open, and yet matches badly."""
LIVE_FRAMES = 900
"""How long a live stream is watched for one attempt: half a minute at 30 frames a second."""


@dataclass(frozen=True, eq=False)
class Glimpse:
    """What a stream made of one frame."""

    number: int
    """From 1, in each attempt."""
    image: Grey = field(repr=False)
    eyes: tuple["Analysis", ...] = field(default=(), repr=False)
    """The usable ones, from left to right. `.eye.iris` says where each lies."""
    score: float = 0.0
    """The sum of their quality scores, less for an eye that looks aside."""
    hint: Retry | None = None
    """What would make a better frame, or None if this one is good enough to enrol."""

    @property
    def shows_eye(self) -> bool:
        """Whether an eye is in view, usable or not."""
        return not (self.hint and self.hint.reason is Reason.NO_EYE)


class Stream:
    """Frames for `Register.enrol`, `verify` or `identify`: a video's path, or any iterable of images.

    A file or a list is read to its end. Anything else is taken to be live: an attempt reads on from where the
    last one stopped, until the eye gets no better or `most_frames` have passed. `on_frame` is called with a
    `Glimpse` of each frame. Nothing in a stream shows that an eye is alive.
    """

    def __init__(
        self,
        frames: str | PathLike[str] | Iterable[ImageSource],
        on_frame: Callable[[Glimpse], object] = lambda _: None,
        most_frames: int = LIVE_FRAMES,
    ) -> None:
        if not isinstance(frames, PathLike | Iterable):
            raise BadInput(
                f"a stream is a video's path or an iterable of frames, not {type(frames).__name__}"
            )
        if not 1 <= most_frames <= video.MAX_FRAMES:
            raise BadInput(f"most_frames must be from 1 to {video.MAX_FRAMES:,}, not {most_frames}")
        self._source = frames if isinstance(frames, PathLike | Sized) else iter(frames)
        self._on_frame = on_frame
        self._most_frames = most_frames
        self.label = str(frames) if isinstance(frames, str | PathLike) else "stream"
        """What messages call it."""

    @classmethod
    def camera(
        cls,
        number: int = 0,
        on_frame: Callable[[Glimpse], object] = lambda _: None,
        most_frames: int = LIVE_FRAMES,
    ) -> Self:
        """The stream of a camera that OpenCV can open, such as a USB one. Use it in a `with` block."""
        stream = cls(video.camera_frames(number), on_frame, most_frames)
        stream.label = f"camera {number}"
        return stream

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the camera."""
        if isinstance(self._source, Generator):
            self._source.close()

    def wait_for_eye(self) -> bool:
        """Read a live stream until an eye comes into view. False if the stream ends first."""
        return any(each.shows_eye for each in self._glimpses())

    def wait_until_gone(self) -> None:
        """Read a live stream until no eye has been in view for longer than a blink."""
        last_seen = 0
        for each in self._glimpses():
            if each.shows_eye:
                last_seen = each.number
            elif each.number - last_seen >= PATIENCE:
                return

    def best(self, enrolable: bool = False) -> list[Glimpse]:
        """Watch for one attempt, and give its best frames, best first. Raises Retry if none is usable."""
        live = isinstance(self._source, Iterator)
        kept: list[Glimpse] = []
        hints, counts = dict[Reason, Retry](), Counter[Reason]()
        bar, last_gain = 0.0, 0
        for each in islice(self._glimpses(enrolable), self._most_frames if live else None):
            if each.eyes:
                kept = _with(kept, each)
            elif each.hint:
                hints[each.hint.reason] = each.hint
                counts[each.hint.reason] += 1
            if each.score > bar:
                bar, last_gain = each.score * LEAST_GAIN, each.number
            # A poor best frame is worth waiting on, for as long as the person is still trying.
            if (
                live
                and kept
                and each.number - last_gain >= PATIENCE
                and not (kept[0].hint and each.shows_eye)
            ):
                break
        if kept:
            return kept
        if not counts:
            raise BadInput("No source was given: the stream has no frames.")
        raise hints[max(counts, key=lambda reason: (reason is not Reason.NO_EYE, counts[reason]))]

    def _glimpses(self, enrolable: bool = False) -> Iterator[Glimpse]:
        source = self._source
        if isinstance(source, str | PathLike):
            source = video.clip_frames(source)
        elif isinstance(source, Sized):
            video.check_length(len(source))
        blurred: Glimpse | None = None
        for number, frame in enumerate(source, 1):
            image = read_image(frame)
            if blurred and number - blurred.number <= MOST_PASSED and not _sharper(image, blurred.image):
                glimpse = replace(blurred, number=number, image=image)
            else:
                glimpse = _glimpse(number, image, enrolable)
                too_blurred = not glimpse.eyes and glimpse.hint and glimpse.hint.reason is Reason.OUT_OF_FOCUS
                blurred = replace(glimpse, image=image.copy()) if too_blurred else None
            self._on_frame(glimpse)
            yield glimpse


def _sharper(image: Grey, other: Grey) -> bool:
    """By the edges in the whole of each, at a size at which noise adds little."""
    import cv2

    from iriscap.iris.sampling import Pyramid

    new, old = (cv2.Laplacian(Pyramid(each).level(2), cv2.CV_32F).std() for each in (image, other))
    return bool(new > old * LEAST_GAIN)


def _glimpse(number: int, image: Grey, enrolable: bool) -> Glimpse:
    from iriscap.iris import analyse_eyes, measure_quality

    eyes, score, hint = [], 0.0, None
    try:
        found = analyse_eyes(image)
    except Retry as retry:
        return Glimpse(number, image, hint=retry.with_traceback(None))
    for analysis in found:
        quality = measure_quality(analysis)
        flaw = quality.flaw_for_enrolment()
        refusal = flaw if enrolable else quality.flaw_for_comparison()
        hint = hint or refusal or flaw
        if not refusal:
            eyes.append(analysis)
            score += quality.score * max(1 - OVALITY_COST * quality.pupil_ovality, 0.1)
    return Glimpse(number, image, tuple(eyes), score, hint)


def _with(kept: list[Glimpse], new: Glimpse) -> list[Glimpse]:
    """The best frames so far, of which no two are neighbours."""
    apart = [each for each in kept if new.number - each.number >= LEAST_GAP]
    if any(each.score >= new.score for each in kept if each not in apart):
        return kept
    return sorted([*apart, new], key=lambda each: -each.score)[:BEST_FRAMES]
