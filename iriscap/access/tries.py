"""The comparisons of one attempt, and what a miss means.

A good capture that misses is a failure. A poor one may be the right person's, so the caller is told to look
again. Such misses have a count and a wait of their own, during which only good captures are compared. So they
lock nobody out, and yet are rationed as failures are.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from iriscap.access.lockout import Lockout
from iriscap.access.samples import EncodedSample, Sources, encode_sources
from iriscap.errors import BadInput, Reason, Retry

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.access.matcher import Finding

Compare: TypeAlias = Callable[[Sources], "Finding"]
"""Says whose eyes a capture shows, if anybody's. It raises `Retry` if the capture is too poor to tell."""
Look: TypeAlias = Callable[[Compare], "Finding"]
"""Hands captures to a `Compare` until that returns, or else raises `Retry`."""

MOST_OVALITY = 4.5
"""Per cent of the pupil's radius: a gaze 25 degrees aside. CASIA and MMU eyes that look ahead have less."""


class Tries:
    """`bursts` captures share the attempt's false-accept rate, and no more are compared."""

    def __init__(
        self, match: Callable[[list[EncodedSample]], "Finding"], bursts: int, poor_misses: Lockout
    ) -> None:
        self._match, self._poor_misses = match, poor_misses
        self._left = bursts
        self._kept = int(bursts > 1)  # The last of several is kept for a good capture.
        self._counted = False
        self.live = False
        """Whether all the eyes of the last capture had passed the liveness check."""

    def compare(self, sources: Sources) -> "Finding":
        probes, _ = encode_sources(sources, comparable=True)
        self.live = all(each.eye.live for each in probes)
        self._require_a_try(probes)
        finding = self._match(probes)
        self._require_a_try(probes)  # Another process may have missed meanwhile.
        self._left -= 1
        if finding.person_id or finding.distance is None or not (flaw := _flaw_of_all(probes)):
            return finding
        if not self._counted:
            self._poor_misses.fail()
        self._counted = True
        raise flaw

    def _require_a_try(self, probes: list[EncodedSample]) -> None:
        waiting = not self._counted and self._poor_misses.wait_s()
        if (waiting or self._left <= self._kept) and (flaw := _flaw_of_all(probes)):
            raise flaw
        if not self._left:
            raise BadInput("The attempt has compared as many captures as `bursts` allows.")


def _flaw_of_all(probes: list[EncodedSample]) -> Retry | None:
    """What is wrong with the first, unless any of them is good."""
    flaws = list(map(_flaw, probes))
    return flaws[0] if all(flaws) else None


def _flaw(probe: EncodedSample) -> Retry | None:
    """Why the right person might fail with this picture."""
    if flaw := probe.flaw_for_enrolment():
        return flaw
    quality = probe.quality
    if quality.pupil_ovality > MOST_OVALITY:
        return Retry(Reason.OFF_AXIS, "pupil ovality", quality.pupil_ovality, MOST_OVALITY)
    if quality.blur_undone:
        return Retry(Reason.OUT_OF_FOCUS, "blur undone", quality.blur_undone, 0)
    return None
