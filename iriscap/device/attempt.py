"""Bursts, one after another, until one is good or the time is up."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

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

    def capture(self, encode: Callable[[list[Eye]], T]) -> T:
        """What `encode` gives for the eyes of the next good burst. It refuses them by raising `Retry`."""
        while True:
            findings = self._imager.find()
            try:
                if findings.retry:
                    raise findings.retry
                return encode(findings.eyes)
            except Retry as refusal:
                retry = refusal.with_traceback(None)  # Or it would keep the burst's frames alive.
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
