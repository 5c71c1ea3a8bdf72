"""All that an administrator can ask of a reader, with plain values in and typed results out."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, validate_call

from iriscap.access import Decision
from iriscap.access.site_policy import in_site
from iriscap.device.checks import SelfTest
from iriscap.device.controller import State
from iriscap.errors import BadInput, DeviceFault, Error
from iriscap.formats.files import partial_in
from iriscap.home import home
from iriscap.reader import Reader
from iriscap.service import results
from iriscap.service.views import EnrolmentView, LiveView, NoView
from iriscap.service.wire import Facts, Failure
from iriscap.sim import Person, Print, Screen, Subject
from iriscap.sim.device import Simulator
from iriscap.sim.faults import Fault
from iriscap.site import SiteSync, publish
from iriscap.site.groups import warning_about

log = logging.getLogger("iriscap")

CALLS = (
    *("status", "people", "remove", "log", "unlock"),
    *("enrol", "cancel", "verify", "identify", "self_test", "preview", "record"),
    *("present", "press", "inject", "repair"),
)

PRESS_TIMEOUT_S = 300.0
RELEASE_S = 0.3
"""Long enough for the simulated finger of the press before to let go."""


@dataclass(frozen=True)
class Caller:
    """Whoever waits for a long call's answer. By default they listen to nothing, and never leave."""

    on_progress: Callable[[Facts], object] = lambda _: None
    has_gone: Callable[[], bool] = lambda: False


PATIENT = Caller()


@dataclass(frozen=True)
class _PendingEnrolment:
    name: str
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class Api:
    """Any thread may call it. Only `press` fires the reader's callbacks, and only a simulator has it."""

    def __init__(self, reader: Reader, site: SiteSync | None = None) -> None:
        self._reader, self._register, self._controller = reader, reader.register, reader.controller
        self._site = site
        self._visits = itertools.count(1)
        self._scene = results.Presented(person=0, artefact=None, glasses=False, sunlight=0, distance_mm=None)
        self._previewing = threading.Lock()
        self._pending: list[_PendingEnrolment] = []

    def answer(self, method: str, arguments: Facts, caller: Caller = PATIENT) -> Facts:
        """As `call`, for a caller outside the process: either a `result` or a `failure`."""
        try:
            return {"result": self.call(method, arguments, caller)}
        except Error as error:
            return Failure.of(error).as_answer()
        except Exception as error:
            log.exception("A call failed")
            return Failure.of(DeviceFault(f"internal error: {error!r}", part="service")).as_answer()

    def call(self, method: str, arguments: Facts, caller: Caller = PATIENT) -> Facts:
        """Call a method by its name, with arguments that come from outside and may be anything."""
        if method not in CALLS:
            raise BadInput(f"there is no call {method!r}: choose from {', '.join(CALLS)}")
        if method in ("enrol", "record"):
            arguments = arguments | {"caller": caller}
        try:
            return _as_facts(validate_call(getattr(self, method))(**arguments))
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInput(f"{method}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error

    def status(self) -> results.ServiceStatus:
        """What the reader is doing, its rig, and how long until it identifies again."""
        simulated = self._reader.simulator is not None
        return results.ServiceStatus(
            state=self._controller.state,
            fault=self._controller.fault,
            in_site=in_site(self._register.store),
            site_problem=self._site.problem if self._site else None,
            outputs={output.name: output.problem for output in self._reader.outputs},
            simulated=simulated,
            simulator=results.Simulation(**dict(self._scene), **dict(self._faults())) if simulated else None,
            rig=asdict(self._reader.config.rig),
            people=len(self._register.store.people),
            wait_s=self._register.wait_s(),
        )

    def people(self) -> results.PeopleList:
        """Everyone enrolled, each with the wait before they may verify again, and whose record is damaged."""
        roll, wait_s = self._register.roll(), self._register.wait_s
        people = [each.as_dict() | {"wait_s": wait_s(each.name)} for each in roll.people]
        return results.PeopleList.model_validate({"people": people} | _if_any(damaged=roll.damaged))

    def remove(self, name: str, forget: bool = False) -> results.Removed:
        """Erase a person. `forget` also takes their name out of the log."""
        self._register.remove(name, forget)
        publish(self._register)
        return results.Removed(removed=name, forgotten=forget)

    def log(self, name: str | None = None, last: Annotated[int, Field(ge=1, le=10**6)] = 100) -> results.Log:
        """The newest lines of the log, or of one person's, oldest first."""
        lines = [line.as_dict() for line in self._register.log(name=name, last=last)]
        return results.Log.model_validate({"lines": lines})

    def unlock(self, name: str | None = None) -> results.Unlocked:
        """Clear one person's failures, or without a name everyone's and the reader's."""
        self._register.unlock(name)
        return results.Unlocked(unlocked=True, name=name)

    def enrol(self, name: str, groups: tuple[str, ...] = (), caller: Caller = PATIENT) -> results.Stored:
        """Enrol whoever looks into the reader, and tell of each burst. Hanging up cancels it."""
        warning = warning_about(self._register.store, groups)
        self._pending.append(pending := _PendingEnrolment(name))
        try:
            enrolled = self._reader.enrol(
                name,
                lambda progress: caller.on_progress(_as_facts(EnrolmentView.of(progress))),
                groups=groups,
                cancelled=lambda: pending.cancelled.is_set() or caller.has_gone(),
            )
        finally:
            self._pending.remove(pending)
            pending.ended.set()
        publish(self._register, name)
        return results.Stored.model_validate(enrolled.as_dict() | _if_any(warning=warning))

    def cancel(self, name: str) -> results.Cancelled:
        """Stop this person's enrolment and wait for its end. `enrolled` is true if that came too late."""
        theirs = [each for each in self._pending.copy() if each.name == name]
        for pending in theirs:
            pending.cancelled.set()
        for pending in theirs:
            pending.ended.wait()
        return results.Cancelled(name=name, enrolled=name in self._register)

    def verify(self, name: str) -> results.Decided:
        """Capture now, and compare with one person. It opens no door."""
        return results.Decided.model_validate(self._reader.verify(name).as_dict())

    def identify(self) -> results.Decided:
        """Capture now, and search everyone. It opens no door."""
        return results.Decided.model_validate(self._reader.identify().as_dict())

    def self_test(self, unattended: bool = False) -> SelfTest:
        """Unless `unattended`, someone must look into the reader meanwhile."""
        return SelfTest.of(self._reader.self_test(unattended))

    def preview(self) -> LiveView | NoView:
        """One burst for a live view, or `"ready": false` while the reader is busy or its LEDs rest."""
        if self._previewing.acquire(blocking=False):  # Or each watcher would queue for the camera.
            try:
                if capture := self._controller.preview():
                    return LiveView.of(capture, self._controller.imager.fault_in(capture))
            finally:
                self._previewing.release()
        return NoView(ready=False)

    def record(
        self, bursts: Annotated[int, Field(ge=1, le=100)] = 5, caller: Caller = PATIENT
    ) -> results.Recorded:
        """Record into the data folder, where a confined service may write. The caller moves the file."""
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = str(partial_in(home()))
        seen = self._reader.record(path, bursts)
        try:
            caller.on_progress({"bursts": len(seen)})
        except BaseException:  # The caller has gone, and nobody else would take the face off the card.
            Path(path).unlink()
            raise
        return results.Recorded(file=path, bursts=seen)

    def present(
        self,
        person: Annotated[int, Field(ge=0)] | None = 0,
        artefact: Literal["print", "screen"] | None = None,
        glasses: bool = False,
        sunlight: float = 0.0,
        distance_mm: float | None = None,
    ) -> results.Presented:
        """Stand a simulated person, a picture of them, or with None nobody, before the simulator."""
        subject: Subject | None = None if person is None else Person(person)
        if subject and artefact:
            subject = Print(subject) if artefact == "print" else Screen(subject)
        conditions: Facts = {"glasses": glasses, "sunlight": sunlight, "distance_mm": distance_mm}
        self._simulator().present(subject, seed=next(self._visits), **conditions)
        self._scene = results.Presented(person=person, artefact=artefact, **conditions)
        return self._scene

    def press(self) -> results.Decided:
        """Press the simulator's button, and give the decision once the reader's loop has served it."""
        simulator = self._simulator()
        if self._controller.state is State.AWAITING_RELEASE:
            time.sleep(RELEASE_S)
        if self._controller.state not in (State.IDLE, State.FAULT):
            raise BadInput(f"the reader takes no press now: its state is {self._controller.state.value}")
        events: queue.SimpleQueue[Decision | DeviceFault] = queue.SimpleQueue()
        self._reader.listeners.append(events.put)
        try:
            simulator.press()
            event = events.get(timeout=PRESS_TIMEOUT_S)
        except queue.Empty:
            raise DeviceFault("the press was not answered", part="service") from None
        finally:
            self._reader.listeners.remove(events.put)
        if isinstance(event, DeviceFault):
            raise event
        return results.Decided.model_validate(event.as_dict())

    def inject(self, fault: str) -> results.InjectedFaults:
        """Break a part of the simulator."""
        self._simulator().inject(fault)
        return self._faults()

    def repair(self, fault: str | None = None) -> results.InjectedFaults:
        """Mend one of the simulator's faults, or all."""
        self._simulator().repair(fault)
        return self._faults()

    def _faults(self) -> results.InjectedFaults:
        present = sorted(self._simulator().faults, key=lambda fault: fault.value)
        return results.InjectedFaults(faults=present, possible_faults=list(Fault))

    def _simulator(self) -> Simulator:
        if self._reader.simulator is None:
            raise BadInput("this is a real reader: only `iriscap run --sim` has a simulator to control")
        return self._reader.simulator


def _as_facts(result: BaseModel) -> Facts:
    return result.model_dump(mode="json", exclude_unset=True)


def _if_any(**optional: object) -> Facts:
    return {key: value for key, value in optional.items() if value}
