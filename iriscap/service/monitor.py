"""What stands between a visitor and an open door, worked out afresh for whoever asks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from iriscap.access.backup import last_backup
from iriscap.access.site_policy import SitePolicy
from iriscap.device import faults
from iriscap.device.acquisition import SIGHTINGS_OF_A_FAULT, Capture
from iriscap.device.checks import SelfTest
from iriscap.device.controller import State
from iriscap.errors import DeviceFault
from iriscap.reader import Reader
from iriscap.service.results import Problem, RegisterStatus
from iriscap.site import SiteSync

HUNG_S = 10.0
"""An idle camera is asked for a frame every 2 s, and systemd's watchdog acts after 20."""
STUCK_S = 4.0
"""Nobody holds a button down for this long."""
BUSY_S = 2.0
"""Half of the silence after which a page says that the reader does not answer."""


@dataclass(frozen=True)
class Standing:
    """The register's part of the status. By default, that of one that cannot be read."""

    people: int = 0
    wait_s: float = 0.0
    records: RegisterStatus | None = None


class Monitor:
    """It reads the real clock, since a simulated one stands still while the reader hangs."""

    def __init__(self, reader: Reader, site: SiteSync | None) -> None:
        self._reader, self._register, self._controller = reader, reader.register, reader.controller
        self._site = site
        self.self_test: SelfTest | None = None
        """The latest."""
        self._latest = Standing()
        self._sightings = 0
        self._frame_s = time.monotonic()
        self._down_since_s: float | None = None
        imager = self._controller.imager
        self._also_when_alive, imager.when_alive = imager.when_alive, self._note_frame

    def look(self) -> tuple[list[Problem], Standing]:
        """Problems that stop the door come first. A busy register is one of them, and is not waited for."""
        found, lock, standing = list(self._of_device()), self._register.store.lock, Standing()
        if lock.acquire(timeout=BUSY_S):
            try:
                self._latest = standing = self._standing()
                found += self._of_policy()
            except DeviceFault as fault:
                found.append(Problem(headline="The register cannot decide.", detail=str(fault)))
            finally:
                lock.release()
        else:
            advice = "Visitors must wait until a restore, a repair or another long change has ended."
            found.append(Problem(headline="The register is busy.", advice=advice))
            standing = self._latest
        return sorted([*found, *self._of_peers()], key=lambda problem: not problem.stops_door), standing

    def note_view(self, capture: Capture) -> DeviceFault | None:
        """A live view finds broken optics as a press would, and shows when they have been mended."""
        controller = self._controller
        fault = controller.imager.fault_in(capture)
        self._sightings = self._sightings + 1 if fault else 0
        if self._sightings == SIGHTINGS_OF_A_FAULT:
            controller.fault = str(fault)
        elif not fault and capture.findings.eyes and faults.is_optical(controller.fault or ""):
            controller.fault = None
        return fault

    def _note_frame(self) -> None:
        self._frame_s = time.monotonic()
        self._also_when_alive()

    def _standing(self) -> Standing:
        register, store = self._register, self._register.store
        with store.reading():
            backup, policy, change = last_backup(store), SitePolicy.of(store), store.people.last_change
            facts = {
                "last_change": change,
                "last_line": store.audit.last_number,
                "may_change": policy.may_enrol,
                "has_groups": policy.groups is not None,
                "clock": register.now(),
                "settings": register.settings(),
                "last_backup": backup and backup.time,
                "changed_since_backup": change > (backup.change if backup else 0),
            }
            records = RegisterStatus.model_validate(facts, from_attributes=True)
            return Standing(len(store.people), register.wait_s(), records)

    def _of_device(self) -> Iterator[Problem]:
        controller, now_s = self._controller, time.monotonic()
        if fault := controller.fault:
            part = fault.partition(":")[0]
            if part != "access.owner":  # The policy says how that stands now.
                part = {"steady light": "LEDs"}.get(part, part) if faults.is_optical(fault) else "reader"
                headline = f"Something is wrong with the {part}."
                yield Problem(headline=headline, detail=fault, remedy="self_test")
        if controller.state is not State.FAULT and now_s - self._frame_s > HUNG_S:
            advice = "If it does not restart by itself, switch it off and on."
            yield Problem(headline="The reader has stopped taking pictures.", advice=advice)
        self._down_since_s = since_s = (self._down_since_s or now_s) if controller.button.is_down else None
        if since_s and now_s - since_s > STUCK_S:
            yield Problem(headline="The button is stuck down.", advice="Free it, or check its wires.")
        if self.self_test and not self.self_test.ok and not fault:
            headline, detail = "The last self-test failed.", self.self_test.summary
            yield Problem(headline=headline, detail=detail, stops_door=False, remedy="self_test")

    def _of_policy(self) -> Iterator[Problem]:
        register, owner = self._register, self._reader.config.access.owner
        now = register.now()
        if not now.known:
            yield Problem(
                headline="The reader cannot be sure of the time.",
                advice="Until it is, it refuses anyone who has dates or hours.",
                stops_door=False,
                remedy="confirm_time",
            )
        only = f"This door opens only for {owner}"
        if owner and owner not in register:
            yield Problem(headline=f"{only}, who is not enrolled.")
        elif owner and (bar := now.bar(register.person(owner))):
            yield Problem(headline=f"{only}, who may not come in now.", advice=bar.reason)
        elif wait_s := register.wait_s(owner):
            headline = f"{owner or 'Everyone'} is locked out, after too many failures in a row."
            yield Problem(headline=headline, wait_s=wait_s, remedy="unlock")
        SitePolicy.of(register.store).require_contact(register.clock)

    def _of_peers(self) -> Iterator[Problem]:
        if self._site and (problem := self._site.problem):
            yield Problem(
                headline="The reader is not in step with its site.", detail=problem, stops_door=False
            )
        for output in self._reader.outputs:
            if problem := output.problem:
                # It may be what opens the door, so the door cannot be said to work.
                yield Problem(headline=f"{output.name} is not working.", detail=problem)
