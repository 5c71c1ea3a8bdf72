"""What a register answers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import Enum

from iriscap.access.timekeeping import wall_time
from iriscap.store import Person

Progress = Callable[[int, int], None]
"""Called with (done, total)."""


class Outcome(Enum):
    """How an attempt ended."""

    ACCEPTED = "accepted"
    DENIED = "denied"
    LOCKED_OUT = "locked_out"


@dataclass(frozen=True)
class Decision:
    """The answer to one attempt. True only when accepted."""

    outcome: Outcome
    name: str | None = None
    """Who was accepted, or whose name was claimed."""
    distance: float | None = None
    liveness_checked: bool = False
    wait_s: float = 0.0
    """How long until another attempt will be heard."""
    reason: str = ""

    @property
    def matched(self) -> bool:
        """Whether the person was accepted."""
        return self.outcome is Outcome.ACCEPTED

    def __bool__(self) -> bool:
        return self.matched

    def as_dict(self) -> dict[str, object]:
        """The same facts as plain values, ready for JSON."""
        return asdict(self) | {"outcome": self.outcome.value, "matched": self.matched}


@dataclass(frozen=True)
class Likeness:
    """How an ear or a face compares with a person's own. It is no `Decision`, and admits nobody."""

    name: str
    distances: dict[str, float]
    """By trait, as `limits` is."""
    limits: dict[str, float]
    false_match_rate: float

    @property
    def reason(self) -> str:
        """A sentence for each trait that does not match. It is empty if they all do."""
        return " ".join(
            f"The {trait} does not match (distance: {distance:.3f}, limit {self.limits[trait]:.3f})."
            for trait, distance in self.distances.items()
            if not distance < self.limits[trait]
        )

    @property
    def matched(self) -> bool:
        """Whether every trait that was given matches."""
        return not self.reason

    def __bool__(self) -> bool:
        return self.matched

    def as_dict(self) -> dict[str, object]:
        """The same facts as plain values, ready for JSON."""
        return asdict(self) | {"matched": self.matched, "reason": self.reason}


@dataclass(frozen=True)
class EyeSources:
    """The sources that were taken for one eye."""

    labels: tuple[str, ...]
    side: str | None
    """Left or right, where ISO records say so."""


@dataclass(frozen=True)
class Enrolled:
    """What an enrolment stored."""

    name: str
    eyes: int
    samples: int
    skipped: tuple[str, ...] = ()
    """Each source that was left out as unusable or as unlike the others, and why."""
    sources: tuple[EyeSources, ...] = ()

    def as_dict(self) -> dict[str, object]:
        """The name, the counts and what was skipped, ready for JSON."""
        return {"name": self.name, "eyes": self.eyes, "samples": self.samples, "skipped": list(self.skipped)}


@dataclass(frozen=True)
class Roll:
    """Everyone who is enrolled."""

    people: list[Person]
    damaged: list[str]
    """The names of those whose record does not open, or its id where the name is lost too."""


@dataclass(frozen=True)
class Restored:
    """What a restore did, by name."""

    people: tuple[str, ...]
    already_here: tuple[str, ...]
    skipped: dict[str, str]
    """Who was left out, and why."""
    removed: tuple[str, ...]
    """Who was still here, though the backup records their removal."""
    files: tuple[str, ...]
    without_card: tuple[str, ...] = ()
    """Whose card number is now someone else's."""
    suspended: dict[str, str] = field(default_factory=dict)
    """Whom the restore suspended, and why."""
    notices: tuple[str, ...] = ()
    """Sentences on what the keeper should check, since the backup may be out of date."""

    def as_dict(self) -> dict[str, object]:
        """The same facts as plain values, ready for JSON."""
        return asdict(self)


@dataclass(frozen=True)
class Repaired:
    """What `Register.repair` did."""

    dealt_with: tuple[str, ...]
    """What was damaged, and has been written afresh from its spare copy or else dropped."""
    still_damaged: tuple[str, ...]
    """The names, or else the ids, of those who need a restore or a removal."""
    may_have_lost: bool
    """Whether people or removals may be gone without a trace, so that a restore should follow."""


@dataclass(frozen=True)
class Health:
    """What `Register.check` found. A register with no `problems` is whole and can decide."""

    people: int
    problems: tuple[str, ...]
    last_backup: datetime | None
    changed_since_backup: bool

    @property
    def backup_age_s(self) -> float | None:
        """How long ago the last backup was made, or None if there has been none."""
        return (wall_time() - self.last_backup).total_seconds() if self.last_backup else None
