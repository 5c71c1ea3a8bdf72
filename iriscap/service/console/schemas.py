"""The shapes of the API's answers, for its OpenAPI document. The tests hold the answers to them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from iriscap.access import Outcome
from iriscap.device.checks import Check
from iriscap.device.controller import State
from iriscap.sim.faults import Fault
from iriscap.values import Circle


class Failure(BaseModel):
    """Only a retry has the fields after `message`."""

    kind: Literal["refused", "bad_input", "retry", "device_fault"]
    message: str
    reason: str | None = None
    hint: str | None = None
    metric: str | None = None
    value: float | None = None
    limit: float | None = None
    advice: str | None = None


class Failed(BaseModel):
    failure: Failure


class Scene(BaseModel):
    person: int | None
    artefact: Literal["print", "screen"] | None
    glasses: bool
    sunlight: float
    distance_mm: float | None


class Faults(BaseModel):
    faults: list[Fault]
    possible_faults: list[Fault]


class Simulation(Scene, Faults):
    pass


class Status(BaseModel):
    state: State
    fault: str | None
    in_site: bool
    site_problem: str | None
    outputs: dict[str, str | None] = Field(description="Each output's problem, or null if it is well.")
    simulated: bool
    simulator: Simulation | None
    rig: dict[str, Any]
    people: int
    wait_s: float


class Person(BaseModel):
    name: str
    enrolled: str
    eyes: int
    samples: int
    groups: list[str]
    card: int | None
    wait_s: float


class People(BaseModel):
    people: list[Person]
    damaged: list[str] = Field(
        [], description="Names, or ids where the name is lost too. `remove` takes either."
    )


class Removed(BaseModel):
    removed: str
    forgotten: bool


class Unlocked(BaseModel):
    unlocked: bool
    name: str | None


class Line(BaseModel):
    time: str
    clock_set: bool
    event: str
    outcome: str
    name: str | None
    reason: str
    distance: float | None
    liveness_checked: bool


class Log(BaseModel):
    lines: list[Line]


class Decision(BaseModel):
    outcome: Outcome
    matched: bool
    name: str | None
    distance: float | None
    liveness_checked: bool
    wait_s: float
    reason: str


class SelfTest(BaseModel):
    ok: bool
    checks: list[Check]


class Picture(BaseModel):
    """Like circles and glints, its place is in pixels of the full frame."""

    url: str = Field(description="A data: URL.")
    x: int
    y: int
    width: int
    height: int


class Eye(BaseModel):
    picture: Picture
    pupil: Circle | None
    iris: Circle | None
    glints: list[tuple[float, float]]


class Sighting(Eye):
    usable: bool


class View(BaseModel):
    ready: Literal[True]
    picture: Picture
    eyes: list[Sighting]
    hint: Failure | None
    suspected_fault: str | None = Field(description="An LED that looks dead, stuck or swapped in this burst.")
    distance_mm: float | None
    offset_mm: tuple[float, float] | None
    edge_mm: float | None = Field(description="The focus measure: lower is sharper.")
    widest_edge_mm: float
    exposure_us: int
    gain: float


class NoView(BaseModel):
    ready: Literal[False]


class Sample(Eye):
    quality: float


class Progress(BaseModel):
    taken: int
    needed: int
    samples: list[Sample]
    hint: Failure | None


class Enrolled(BaseModel):
    name: str
    eyes: int
    samples: int
    skipped: list[str]
    warning: str | None = Field(None, description="If no door is in one of the groups.")


class Cancelled(BaseModel):
    name: str
    enrolled: bool


class EnrolmentLine(BaseModel):
    """Each line has one of these. The last has the result or the failure."""

    progress: Progress | None = None
    result: Enrolled | None = None
    failure: Failure | None = None


RESULTS: dict[str, Any] = {
    "status": Status,
    "people": People,
    "remove": Removed,
    "log": Log,
    "unlock": Unlocked,
    "enrol": EnrolmentLine,
    "cancel": Cancelled,
    "verify": Decision,
    "identify": Decision,
    "self_test": SelfTest,
    "preview": View | NoView,
    "present": Scene,
    "press": Decision,
    "inject": Faults,
    "repair": Faults,
}
"""The calls that the console serves: all but `record`, which leaves a file of faces on the reader."""
