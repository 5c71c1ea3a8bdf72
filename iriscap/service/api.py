"""All that an administrator can ask of a reader, with plain values in and typed results out."""

import logging
import threading
from collections import deque
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError, validate_call

from iriscap.access.enrolling import CANCELLED
from iriscap.access.site_policy import in_site
from iriscap.device.checks import SelfTest
from iriscap.errors import BadInput, DeviceFault, Error
from iriscap.formats.files import partial_in
from iriscap.home import home
from iriscap.reader import Reader
from iriscap.service import results
from iriscap.service.caller import PATIENT, Caller
from iriscap.service.monitor import Monitor
from iriscap.service.register_calls import RegisterCalls
from iriscap.service.results import if_any
from iriscap.service.simulator_calls import SimulatorCalls
from iriscap.service.views import EnrolmentView, LiveView, NoView
from iriscap.service.wire import Facts, Failure
from iriscap.site import SiteSync, publish
from iriscap.site.groups import warning_about

log = logging.getLogger("iriscap")

__all__ = ["CALLS", "Api", "Caller"]

CALLS = (
    *("status", "people", "log", "today"),
    *("amend", "suspend", "resume", "remove", "unlock", "configure", "confirm_time"),
    *("enrol", "cancel", "verify", "identify", "self_test", "preview", "record"),
    *("present", "press", "inject", "repair"),
)

ENROLMENTS_REMEMBERED = 64
"""As many as can wait at once on the socket."""


@dataclass
class _Enrolment:
    name: str
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    stored: bool = False


class Api(RegisterCalls, SimulatorCalls):
    """Any thread may call it. Only `press` fires the reader's callbacks, and only a simulator has it."""

    def __init__(self, reader: Reader, site: SiteSync | None = None) -> None:
        RegisterCalls.__init__(self, reader.register, reader.config)
        SimulatorCalls.__init__(self, reader)
        self._controller, self._site = reader.controller, site
        self._monitor = Monitor(reader, site)
        self._previewing = threading.Lock()
        self._enrolments: deque[_Enrolment] = deque(maxlen=ENROLMENTS_REMEMBERED)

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
        """What the reader is doing, and whatever keeps its door from working."""
        reader, (problems, standing) = self.reader, self._monitor.look()
        return results.ServiceStatus(
            state=self._controller.state,
            fault=self._controller.fault,
            problems=problems,
            self_test=self._monitor.self_test,
            in_site=in_site(self._register.store),
            site_problem=self._site.problem if self._site else None,
            outputs={output.name: output.problem for output in reader.outputs},
            simulated=reader.simulator is not None,
            simulator=self._simulation(),
            rig=asdict(reader.config.rig),
            people=standing.people,
            wait_s=standing.wait_s,
            records=standing.records,
        )

    def enrol(
        self,
        name: str,
        groups: tuple[str, ...] = (),
        replace: bool = False,
        add: bool = False,
        details: results.Details | None = None,
        caller: Caller = PATIENT,
    ) -> results.Stored:
        """Enrol whoever looks into the reader, and tell of each burst. Hanging up cancels it.

        For someone who is enrolled, `replace` takes all their samples afresh, and `add` those of another eye.
        """

        def cancelled() -> bool:
            return enrolment.cancelled.is_set() or caller.has_gone()

        warning, is_new = warning_about(self._register.store, groups), not (replace or add)
        self._enrolments.append(enrolment := _Enrolment(name))
        try:
            enrolled = self.reader.enrol(
                name,
                lambda progress: caller.on_progress(_as_facts(EnrolmentView.of(progress))),
                groups=groups,
                cancelled=cancelled,
                replace=replace,
                add=add,
                **(details.given() if details else {}),
            )
            enrolment.stored = True
            try:
                if not (is_new and cancelled()):
                    publish(self._register, name)
            finally:
                # Whoever left during these writes would never hear of them, so a newcomer is taken out again.
                if is_new and cancelled():
                    self.remove(name)
                    enrolment.stored = False
                    raise BadInput(CANCELLED)
        finally:
            enrolment.ended.set()
        return results.Stored.model_validate(enrolled.as_dict() | if_any(warning=warning))

    def cancel(self, name: str) -> results.Cancelled:
        """Stop this person's enrolment and wait for its end. `enrolled` is true if that came too late."""
        theirs = [each for each in self._enrolments.copy() if each.name == name]
        running = [each for each in theirs if not each.ended.is_set()] or theirs[-1:]
        for enrolment in running:
            enrolment.cancelled.set()
        for enrolment in running:
            enrolment.ended.wait()
        return results.Cancelled(name=name, enrolled=any(each.stored for each in running))

    def verify(self, name: str) -> results.Decided:
        """A test: capture now, and compare with one person. It opens no door, and locks no visitor out."""
        return results.Decided.model_validate(self.reader.verify(name, test=True).as_dict())

    def identify(self) -> results.Decided:
        """A test: capture now, and search everyone. It opens no door, and locks no visitor out."""
        return results.Decided.model_validate(self.reader.identify(test=True).as_dict())

    def self_test(self, unattended: bool = False) -> SelfTest:
        """Unless `unattended`, someone must look into the reader meanwhile."""
        self._monitor.self_test = done = SelfTest.of(self.reader.self_test(unattended))
        return done

    def preview(self) -> LiveView | NoView:
        """One burst for a live view, or `"ready": false` while the reader is busy or its LEDs rest."""
        if self._previewing.acquire(blocking=False):  # Or each watcher would queue for the camera.
            try:
                if capture := self._controller.preview():
                    return LiveView.of(capture, self._monitor.note_view(capture))
            finally:
                self._previewing.release()
        return NoView(ready=False)

    def record(
        self, bursts: Annotated[int, Field(ge=1, le=100)] = 5, caller: Caller = PATIENT
    ) -> results.Recorded:
        """Record into the data folder, where a confined service may write. The caller moves the file."""
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = str(partial_in(home()))
        seen = self.reader.record(path, bursts)
        try:
            caller.on_progress({"bursts": len(seen)})
        except BaseException:  # The caller has gone, and nobody else would take the face off the card.
            Path(path).unlink()
            raise
        return results.Recorded(file=path, bursts=seen)


def _as_facts(result: BaseModel) -> Facts:
    return result.model_dump(mode="json", exclude_unset=True)
