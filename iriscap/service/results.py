"""What the API answers. The socket, the console and its OpenAPI document all take their shapes from here."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from iriscap.access import Outcome
from iriscap.device.controller import State
from iriscap.sim.faults import Fault


class Presented(BaseModel):
    """Who or what stands before the simulator."""

    person: int | None
    artefact: Literal["print", "screen"] | None
    glasses: bool
    sunlight: float
    distance_mm: float | None


class InjectedFaults(BaseModel):
    faults: list[Fault]
    possible_faults: list[Fault]


class Simulation(Presented, InjectedFaults):
    pass


class ServiceStatus(BaseModel):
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


class ListedPerson(BaseModel):
    name: str
    enrolled: str
    eyes: int
    samples: int
    groups: list[str]
    card: int | None
    wait_s: float


class PeopleList(BaseModel):
    people: list[ListedPerson]
    damaged: list[str] = Field(default=[], description="Names, or else ids. `remove` takes either.")


class Removed(BaseModel):
    removed: str
    forgotten: bool


class Unlocked(BaseModel):
    unlocked: bool
    name: str | None


class LogLine(BaseModel):
    time: str
    clock_set: bool
    event: str
    outcome: str
    name: str | None
    reason: str
    distance: float | None
    liveness_checked: bool


class Log(BaseModel):
    lines: list[LogLine]


class Decided(BaseModel):
    outcome: Outcome
    matched: bool
    name: str | None
    distance: float | None
    liveness_checked: bool
    wait_s: float
    reason: str


class Stored(BaseModel):
    name: str
    eyes: int
    samples: int
    skipped: list[str]
    warning: str | None = Field(default=None, description="If no door is in one of the groups.")


class Cancelled(BaseModel):
    name: str
    enrolled: bool


class Recorded(BaseModel):
    file: str
    bursts: list[str]
