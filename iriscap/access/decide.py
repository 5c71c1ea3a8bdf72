"""From eyes to a decision. The lockout, the door's policy and the audit line are one transaction."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from iriscap.access.audit import note
from iriscap.access.lockout import Lockout
from iriscap.access.results import Decision, Outcome
from iriscap.access.samples import EncodedSample
from iriscap.access.site_policy import SitePolicy, count_time_offline
from iriscap.access.terms import SiteTime
from iriscap.access.tries import Look, Tries
from iriscap.access.veto import Veto, objection_of
from iriscap.actors import origin
from iriscap.clock import Clock
from iriscap.errors import BadInput, DeviceFault, Reason, Retry
from iriscap.store import Person, Store

if TYPE_CHECKING:  # Listing and removing people must load no kernels.
    from iriscap.access.codes import CodeCache
    from iriscap.access.matcher import Finding, Matcher

_FAULT = "The reader could not decide ({}): run `iriscap doctor`."
_SOME_DAMAGED = "Some people are damaged, and were not searched: run `iriscap doctor`."


class Attempt:
    """To verify a claimed person, or with None to identify. No answer is given until it is on the disk."""

    def __init__(self, store: Store, clock: Clock, claimed: Person | None, veto: Veto | None = None) -> None:
        self._store = store
        self._clock = clock
        self._claimed = claimed
        self._name = claimed.name if claimed else None
        self._veto = veto
        self.lockout = Lockout(store, clock, claimed.id if claimed else None, origin())

    def judge(
        self, codes: "CodeCache", matcher: "Matcher", look: Look, bursts: int, objection: str
    ) -> Decision:
        """An `objection` denies even the right eye."""
        if bursts < 1:
            raise BadInput(f"bursts must be 1 or more, not {bursts}.")
        if (locked := self._locked_out()) is not None:
            return locked

        def match(probes: list[EncodedSample]) -> "Finding":
            if self._claimed is None:
                return matcher.identify(probes, bursts)
            return matcher.verify(self._claimed.id, probes, bursts)

        tries = Tries(match, bursts, self.lockout.of_poor_captures())
        try:
            finding = look(tries.compare)
            if objection and finding.person_id:
                finding = replace(finding, person_id=None, reason=objection)
            if not finding.person_id and codes.unreadable:
                finding = replace(finding, reason=f"{finding.reason} {_SOME_DAMAGED}")
            return self._decide(finding, tries.live)
        except Retry as retry:
            decision = self.refuse(retry)
            if retry.reason is Reason.NOT_LIVE:
                return decision
            raise
        except DeviceFault as fault:
            self.note_fault(fault)
            raise

    def note_fault(self, fault: DeviceFault) -> None:
        """Log that a fault refused the attempt, once, if the log can still be written."""
        if fault.is_logged:
            return
        fault.is_logged = True
        # The message of any other fault can hold a name, which could not be taken out of the log again.
        is_hardware = fault.part not in ("", "access.owner", "internal error")
        reason = (
            f"The reader has a fault ({fault})." if is_hardware else _FAULT.format(fault.part or "register")
        )
        with suppress(DeviceFault):
            self._logged(Decision(Outcome.DENIED, self._name, reason=reason), "fault")

    def _locked_out(self) -> Decision | None:
        if not (wait_s := self.lockout.wait_s()):
            return None
        reason = f"Too many failures in a row: wait {math.ceil(wait_s)} s."
        return self._logged(Decision(Outcome.LOCKED_OUT, self._name, wait_s=wait_s, reason=reason))

    def _decide(self, finding: "Finding", live: bool) -> Decision:
        vetoed = self._vetoed(finding)  # Before the lock is taken, as the program may use the register.
        # Another process may have failed, or removed this person, while the eyes were being compared.
        with self._store.writing():
            if (locked := self._locked_out()) is not None:
                return locked
            SitePolicy.of(self._store).require_contact(self._clock)
            denied = Decision(Outcome.DENIED, self._name, finding.distance, live)
            person = self._store.people.get(finding.person_id) if finding.person_id else None
            if person is None:
                return self._failed(replace(denied, reason=finding.reason or "This person was just removed."))
            if refusal := self._refusal(person) or vetoed:  # The eye was right, so this is no failure.
                return self._logged(replace(denied, name=person.name, reason=refusal))
            self.lockout.clear()
            return self._logged(Decision(Outcome.ACCEPTED, person.name, finding.distance, live))

    def _refusal(self, person: Person) -> str:
        """Why someone who is recognised may not come in here and now, if they may not."""
        if bar := SiteTime.of(self._store).bar(person):
            return bar.reason
        return "" if SitePolicy.of(self._store).admits(person) else "Not admitted at this door."

    def _vetoed(self, finding: "Finding") -> str:
        """The program hears only of those who would otherwise be let in."""
        if self._veto and finding.person_id and (person := self._store.people.get(finding.person_id)):
            return self._refusal(person) or objection_of(self._veto, person)
        return ""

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
