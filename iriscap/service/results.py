"""What the API answers. The socket, the console and its OpenAPI document all take their shapes from here."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from iriscap.access import Outcome
from iriscap.device.checks import SelfTest
from iriscap.device.controller import State
from iriscap.sim.faults import Fault

Trouble = Literal["glare", "harsh_sun", "moving", "squinting", "blurred", "wide_pupils"]


def if_any(**optional: object) -> dict[str, Any]:
    return {key: value for key, value in optional.items() if value}


class Presented(BaseModel):
    """Who or what stands before the simulator."""

    visit: int = Field(description="It rises with each `present`.")
    person: int | None
    artefact: Literal["print", "screen"] | None
    glasses: bool
    sunlight: float
    distance_mm: float | None
    offset_mm: tuple[float, float]
    trouble: Trouble | None


class InjectedFaults(BaseModel):
    faults: list[Fault]
    possible_faults: list[Fault]


class Simulation(Presented, InjectedFaults):
    pass


@dataclass(frozen=True)
class Problem:
    """Plain words first. The `detail` has whatever was measured."""

    headline: str
    advice: str = ""
    detail: str = ""
    stops_door: bool = True
    wait_s: float = 0
    """How long it will last, if it ends by itself."""
    remedy: Literal["unlock", "self_test", "confirm_time"] | None = None
    """The call that may end it."""


class Clock(BaseModel):
    time: datetime
    zone: str
    known: bool


class Settings(BaseModel):
    time_zone: str
    log_days: int | None


class RegisterStatus(BaseModel):
    last_change: int = Field(description="It rises with each change to a person.")
    last_line: int = Field(description="It rises with each line of the log.")
    may_change: bool = Field(description="False at a site's door that is no enrolment station.")
    has_groups: bool
    clock: Clock
    settings: Settings
    last_backup: datetime | None
    changed_since_backup: bool


class ServiceStatus(BaseModel):
    state: State
    fault: str | None
    problems: list[Problem]
    self_test: SelfTest | None = Field(description="The latest since the service started.")
    in_site: bool
    site_problem: str | None
    outputs: dict[str, str | None] = Field(description="Each output's problem, or null if it is well.")
    simulated: bool
    simulator: Simulation | None
    rig: dict[str, Any]
    people: int
    wait_s: float
    records: RegisterStatus | None = Field(description="Null if the register cannot be read.")


class Details(BaseModel):
    """Text as people type it. What is left out stays as it is, and null or "" clears it."""

    model_config = ConfigDict(extra="forbid")

    valid_from: str | None = None
    valid_until: str | None = None
    hours: str | None = None
    member_number: str | None = None
    note: str | None = None
    consent: str | None = Field(default=None, description="How it was given, such as: Signed form.")

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class Edits(Details):
    """The details, and the rest of what a keeper may type about someone who is enrolled."""

    name: str | None = None
    card: int | None = Field(default=None, description="The number that an access panel holds for them.")
    groups: tuple[str, ...] = Field(default=(), description="Of a site's doors. With none, all admit them.")


class Consent(BaseModel):
    time: str
    by: str
    how: str


class Bar(BaseModel):
    kind: str
    reason: str


class ListedPerson(BaseModel):
    id: str
    name: str
    enrolled: str
    eyes: int
    samples: int
    groups: list[str]
    card: int | None
    valid_from: str | None
    valid_until: str | None
    hours: str
    suspended: bool
    member_number: str
    note: str
    consent: Consent | None
    former_names: list[str]
    bar: Bar | None = Field(description="Why they would be refused now.")
    wait_s: float


class Counts(BaseModel):
    found: int
    enrolled: int
    locked_out: int


class PeopleList(BaseModel):
    people: list[ListedPerson]
    damaged: list[str] = Field(default=[], description="Names, or else ids. `remove` takes either.")
    counts: Counts | None = Field(default=None, description="With `first`.")


class Changed(BaseModel):
    name: str
    warning: str | None = None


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
    source: str
    by: str


class Log(BaseModel):
    lines: list[LogLine]


class Arrival(BaseModel):
    name: str
    time: datetime


class Today(BaseModel):
    let_in: int
    turned_away: int
    faults: int
    arrivals: list[Arrival] = Field(description="Each person's first entry, in order.")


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
