"""Enrolment at the reader: three agreeing samples of each eye in view, and a fresh capture to confirm."""

from collections.abc import Callable
from dataclasses import dataclass

from iriscap.access.enrol import SAMPLES_PER_EYE, Group, group_by_eye, one_person
from iriscap.access.samples import EncodedSample, encode_sources
from iriscap.device.acquisition import Acquisition
from iriscap.errors import Reason, Retry
from iriscap.iris.pairing import why_not_one_face
from iriscap.values import Eye

EXTRA_BURSTS = 3
"""How many more bursts a second eye gets once the first has all its samples."""


@dataclass(frozen=True)
class Progress:
    """How an enrolment stands after a burst, which gave either `samples` or a `retry`."""

    taken: int
    needed: int = SAMPLES_PER_EYE
    samples: tuple[EncodedSample, ...] = ()
    retry: Retry | None = None


class Enrolment:
    """The samples so far. If people swap places, only those of the one who was seen most are used."""

    def __init__(self) -> None:
        self._samples: list[EncodedSample] = []
        self._eyes: list[Group] = [[]]

    @property
    def taken(self) -> int:
        return min(max(map(len, self._eyes)), SAMPLES_PER_EYE)

    def gather(
        self, acquisition: Acquisition, on_progress: Callable[[Progress], object]
    ) -> tuple[list[EncodedSample], list[EncodedSample]]:
        """The samples to store, and those of the confirming capture."""
        while True:
            samples = acquisition.acquire(self._encode)
            if self._is_complete():
                return [each for eye in self._eyes if len(eye) >= SAMPLES_PER_EYE for each in eye], samples
            self._samples += samples
            self._eyes = one_person(group_by_eye(self._samples))
            on_progress(Progress(self.taken, samples=tuple(samples)))
            if acquisition.expired and not self._is_complete():
                raise Retry(Reason.SAMPLES_DISAGREE, "agreeing samples", self.taken, SAMPLES_PER_EYE)

    def _is_complete(self) -> bool:
        counts = [len(eye) for eye in self._eyes]
        return min(counts) >= SAMPLES_PER_EYE or max(counts) >= SAMPLES_PER_EYE + EXTRA_BURSTS

    def _encode(self, eyes: list[Eye]) -> list[EncodedSample]:
        for other in eyes[1:]:
            if retry := why_not_one_face(eyes[0], other):
                self._samples, self._eyes = [], [[]]  # Those so far may be the bystander's.
                raise retry
        return encode_sources(eyes, enrolable=True)[0]
