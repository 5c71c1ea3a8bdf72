"""From eyes to a decision. The lockout, the door's policy and the audit line are one transaction."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from iriscap.access.audit import note
from iriscap.access.lockout import Lockout
from iriscap.access.results import Decision, Outcome
from iriscap.access.samples import Sources, encode_sources
from iriscap.access.site_policy import SitePolicy, count_time_offline
from iriscap.clock import Clock
from iriscap.errors import BadInput, DeviceFault, Reason, Retry
from iriscap.store import Person, Store

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.access.codes import CodeCache
    from iriscap.access.matcher import Finding, Matcher

_FAULT = "The register could not decide: run `iriscap doctor`."
_SOME_DAMAGED = "Some people are damaged, and were not searched: run `iriscap doctor`."


class Attempt:
    """To verify a claimed person, or with None to identify. No answer is given until it is on the disk."""

    def __init__(self, store: Store, clock: Clock, claimed: Person | None, files: bool = False) -> None:
        self._store = store
        self._clock = clock
        self._claimed = claimed
        self._name = claimed.name if claimed else None
        self.lockout = Lockout(store, clock, claimed.id if claimed else None, files)

    def judge(
        self, codes: "CodeCache", matcher: "Matcher", sources: Sources, bursts: int, objection: str
    ) -> Decision:
        """An `objection` denies even the right eye."""
        if bursts < 1:
            raise BadInput(f"bursts must be 1 or more, not {bursts}.")
        if (locked := self._locked_out()) is not None:
            return locked
        try:
            probes, _ = encode_sources(sources, comparable=True)
            if self._claimed is None:
                finding = matcher.identify(probes, bursts)
            else:
                finding = matcher.verify(self._claimed.id, probes, bursts)
            if objection and finding.person_id:
                finding = replace(finding, person_id=None, reason=objection)
            if not finding.person_id and codes.unreadable:
                finding = replace(finding, reason=f"{finding.reason} {_SOME_DAMAGED}")
            return self._decide(finding, all(each.eye.live for each in probes))
        except Retry as retry:
            self.refuse(retry)
            raise
        except DeviceFault:
            with suppress(DeviceFault):  # Its own message can hold a name, so that stays out of the log.
                self._logged(Decision(Outcome.DENIED, self._name, reason=_FAULT), "fault")
            raise

    def _locked_out(self) -> Decision | None:
        if not (wait_s := self.lockout.wait_s()):
            return None
        reason = f"Too many failures in a row: wait {math.ceil(wait_s)} s."
        return self._logged(Decision(Outcome.LOCKED_OUT, self._name, wait_s=wait_s, reason=reason))

    def _decide(self, finding: "Finding", live: bool) -> Decision:
        # Another process may have failed, or removed this person, while the eyes were being compared.
        with self._store.writing():
            if (locked := self._locked_out()) is not None:
                return locked
            policy = SitePolicy.of(self._store)
            policy.require_contact(self._clock)
            denied = Decision(Outcome.DENIED, self._name, finding.distance, live)
            person = self._store.people.get(finding.person_id) if finding.person_id else None
            if person is None:
                return self._failed(replace(denied, reason=finding.reason or "This person was just removed."))
            if not policy.admits(person):
                return self._logged(replace(denied, name=person.name, reason="Not admitted at this door."))
            self.lockout.clear()
            return self._logged(Decision(Outcome.ACCEPTED, person.name, finding.distance, live))

    def refuse(self, retry: Retry) -> Decision:
        not_live = retry.reason is Reason.NOT_LIVE
        denied = Decision(Outcome.DENIED, self._name, liveness_checked=not_live, reason=str(retry))
        with self._store.writing():
            if (locked := self._locked_out()) is not None:
                return locked
            return self._failed(denied) if not_live else self._logged(denied, "no_usable_eye")

    def _failed(self, decision: Decision) -> Decision:
        self.lockout.fail()
        return self._logged(replace(decision, wait_s=self.lockout.wait_s()))

    def _logged(self, decision: Decision, outcome: str | None = None) -> Decision:
        with self._store.writing():
            # Someone removed during their own attempt may have been forgotten too.
            gone = self._claimed is not None and self._store.people.removal(self._claimed.id) is not None
            note(
                self._store,
                "verify" if self._claimed else "identify",
                None if gone else decision.name,
                decision.reason,
                outcome=outcome or decision.outcome.value,
                distance=decision.distance,
                liveness_checked=decision.liveness_checked,
            )
            count_time_offline(self._store, self._clock)
        return decision
