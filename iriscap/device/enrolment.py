"""Gathers three agreeing samples of each eye in view, and a fresh capture to confirm them."""

from collections.abc import Callable
from dataclasses import dataclass

from iriscap.access.enrolment import AGREEMENT_RATE, SAMPLES_PER_EYE
from iriscap.device.attempt import Attempt
from iriscap.errors import Reason, Retry
from iriscap.iris import analyse, measure_quality
from iriscap.match import compare
from iriscap.template import Template
from iriscap.values import Eye

PATIENCE = 3
"""How many more bursts a second eye gets once the first has all its samples."""


@dataclass(frozen=True)
class Sample:
    eye: Eye
    template: Template
    quality: float


@dataclass(frozen=True)
class Progress:
    """How an enrolment stands after a burst, which gave either `samples` or a `retry`."""

    taken: int
    needed: int = SAMPLES_PER_EYE
    samples: tuple[Sample, ...] = ()
    retry: Retry | None = None


Track = dict[int, Sample]
"""One eye's samples, by the number of their burst."""


class Enrolment:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._bursts = 0

    @property
    def taken(self) -> int:
        return min(max(map(len, self._tracks), default=0), SAMPLES_PER_EYE)

    def gather(
        self, attempt: Attempt, on_progress: Callable[[Progress], object]
    ) -> tuple[list[Eye], list[Eye]]:
        """The samples to store, and the eyes of the confirming capture."""
        while not (tracks := self._complete()):
            if attempt.expired:
                raise Retry(Reason.SAMPLES_DISAGREE, "agreeing samples", self.taken, SAMPLES_PER_EYE)
            samples = attempt.capture(_sample)
            self._add(samples)
            on_progress(Progress(self.taken, samples=tuple(samples)))
        fresh = attempt.capture(_sample)
        return [sample.eye for track in tracks for sample in track.values()], [sample.eye for sample in fresh]

    def _add(self, samples: list[Sample]) -> None:
        self._bursts += 1
        for sample in samples:
            track = next((track for track in self._tracks if _agrees(sample, track)), None)
            if track is None:
                self._tracks.append(track := {})
            track[self._bursts] = sample

    def _complete(self) -> list[Track]:
        """The best-seen eye and its fellow, or nothing while either needs more samples."""
        if self.taken < SAMPLES_PER_EYE:
            return []
        leader = max(self._tracks, key=len)
        # Only an eye that shared a burst with the leader is known to be the same person's.
        together = sorted((track for track in self._tracks if track.keys() & leader.keys()), key=len)[-2:]
        complete = [track for track in together if len(track) >= SAMPLES_PER_EYE]
        return complete if len(complete) == len(together) or len(leader) >= SAMPLES_PER_EYE + PATIENCE else []


def _sample(eye: Eye) -> Sample:
    analysis = analyse(eye)
    quality = measure_quality(analysis)
    quality.require_enrolable()
    return Sample(eye, analysis.template, quality.score)


def _agrees(sample: Sample, track: Track) -> bool:
    rate = AGREEMENT_RATE / 100  # Stricter than the register, so that it accepts what agrees here.
    return any(
        compare(sample.template, kept.template, false_accept_rate=rate).matched for kept in track.values()
    )
