"""The calls that work a simulator. A real reader refuses them all."""

import itertools
import queue
import time
from typing import Annotated, Any, Literal

from pydantic import Field

from iriscap.access import Decision
from iriscap.device.controller import TICK_S, State
from iriscap.errors import BadInput, DeviceFault
from iriscap.reader import Reader
from iriscap.service import results
from iriscap.service.results import Trouble
from iriscap.sim import Person, Print, Screen, Subject
from iriscap.sim.device import Simulator
from iriscap.sim.faults import Fault

PRESS_TIMEOUT_S = 300.0

TROUBLES: dict[Trouble, dict[str, Any]] = {
    "glare": {"glasses": True, "glare_mm": (-0.5, 0), "speed_mm_s": 0},
    "harsh_sun": {"sunlight": 30},
    "moving": {"speed_mm_s": 80},
    "squinting": {"openness": 0.44, "pupil_mm": 6.5},
    "blurred": {"defocus_mm": 1.6},
    "wide_pupils": {"pupil_mm": 9},
}
"""A scene's conditions, each of which raises its hint. That of wide pupils comes only in an enrolment."""
TROUBLED_SEED = 1
"""It settles the gaze and the lids, and with other ones a trouble may hide the eye or leave it usable."""

_BUSY = {
    State.ENROLLING: "Someone is being enrolled",
    State.TESTING: "The self-test is running",
    State.CAPTURING: "The reader is looking at someone",
    State.DECIDING: "The reader is looking at someone",
}

Offset = Annotated[float, Field(ge=-500, le=500)]


class SimulatorCalls:
    """A part of `Api`."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._visits = itertools.count(1)
        self._scene = results.Presented(
            visit=0,
            person=0,
            artefact=None,
            glasses=False,
            sunlight=0,
            distance_mm=None,
            offset_mm=(0, 0),
            trouble=None,
        )

    def present(
        self,
        person: Annotated[int, Field(ge=0)] | None = 0,
        artefact: Literal["print", "screen"] | None = None,
        glasses: bool = False,
        sunlight: float = 0.0,
        distance_mm: float | None = None,
        offset_mm: tuple[Offset, Offset] = (0, 0),
        trouble: Trouble | None = None,
    ) -> results.Presented:
        """Stand a simulated person, a picture of them, or with None nobody, before the simulator."""
        subject: Subject | None = None if person is None else Person(person)
        if subject and artefact:
            subject = Print(subject) if artefact == "print" else Screen(subject)
        given: dict[str, Any] = {
            "glasses": glasses,
            "sunlight": sunlight,
            "distance_mm": distance_mm,
            "offset_mm": offset_mm,
        }
        visit = next(self._visits)
        conditions = given | (TROUBLES[trouble] | {"seed": TROUBLED_SEED} if trouble else {"seed": visit})
        self._simulator().present(subject, **conditions)
        self._scene = results.Presented(
            visit=visit, person=person, artefact=artefact, trouble=trouble, **given
        )
        return self._scene

    def press(self) -> results.Decided:
        """Press the simulator's button, and give the decision once the reader's loop has served it."""
        simulator, controller = self._simulator(), self.reader.controller
        if Fault.BUTTON_STUCK in simulator.faults:
            raise BadInput("The button is stuck down, so it cannot be pressed.")
        deadline_s = time.monotonic() + PRESS_TIMEOUT_S
        while controller.state is State.AWAITING_RELEASE and time.monotonic() < deadline_s:
            time.sleep(TICK_S)  # The finger of the press before has yet to let go.
        if doing := _BUSY.get(controller.state):
            raise BadInput(f"{doing}, so the button does nothing just now.")
        events: queue.SimpleQueue[Decision | DeviceFault] = queue.SimpleQueue()
        self.reader.listeners.append(events.put)
        try:
            simulator.press()
            event = events.get(timeout=PRESS_TIMEOUT_S)
        except queue.Empty:
            raise DeviceFault("the press was not answered", part="service") from None
        finally:
            self.reader.listeners.remove(events.put)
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

    def _simulation(self) -> results.Simulation | None:
        return (
            results.Simulation(**dict(self._scene), **dict(self._faults())) if self.reader.simulator else None
        )

    def _faults(self) -> results.InjectedFaults:
        present = sorted(self._simulator().faults, key=lambda fault: fault.value)
        return results.InjectedFaults(faults=present, possible_faults=list(Fault))

    def _simulator(self) -> Simulator:
        if self.reader.simulator is None:
            raise BadInput("this is a real reader: only `iriscap run --sim` has a simulator to control")
        return self.reader.simulator
