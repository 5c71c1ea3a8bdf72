"""Bursts, one after another, until one is good or the time is up."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from iriscap.capture import Findings
from iriscap.device.imager import Imager
from iriscap.errors import Reason, Retry
from iriscap.values import Eye

T = TypeVar("T")

LIVENESS_TRIES = 3
"""One odd burst must not turn a person away, and a forgery must not get a try in every burst."""


class Attempt:
    def __init__(self, imager: Imager, seconds: float, on_retry: Callable[[Retry], object]) -> None:
        self._imager = imager
        self._on_retry = on_retry
        self._deadline_ns = imager.clock.now_ns() + round(seconds * 1e9)
        self._counts: Counter[Reason] = Counter()
        self._latest: dict[Reason, Retry] = {}
        imager.blackout.begin()

    @property
    def expired(self) -> bool:
        return self._imager.clock.now_ns() >= self._deadline_ns

    def capture(self, make: Callable[[Eye], T]) -> list[T]:
        """What `make` gives for the eyes of the next good burst. It refuses an eye by raising `Retry`."""
        while True:
            made, retry = _make_each(self._imager.find(), make)  # No name keeps the frames alive.
            if made:
                return made
            assert retry is not None
            self._counts[retry.reason] += 1
            self._latest[retry.reason] = retry
            if self.expired or self._counts[Reason.NOT_LIVE] >= LIVENESS_TRIES:
                ending = self._most_telling()
                self._imager.blackout.check(ending)
                raise ending
            self._on_retry(retry)

    def _most_telling(self) -> Retry:
        """A failed liveness check, or else the commonest refusal while someone was in view."""

        def weight(reason: Reason) -> tuple[bool, bool, int]:
            return reason is Reason.NOT_LIVE, reason is not Reason.NO_EYE, self._counts[reason]

        return self._latest[max(self._latest, key=weight)]


def _make_each(findings: Findings, make: Callable[[Eye], T]) -> tuple[list[T], Retry | None]:
    made, refusal = [], findings.retry
    for eye in findings.eyes:
        try:
            made.append(make(eye))
        except Retry as retry:
            refusal = retry.with_traceback(None)
    return made, refusal
