"""One line of the self-test."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import Enum

from iriscap.errors import DeviceFault


class Verdict(Enum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    measured: str
    fix: str = ""

    @staticmethod
    def of(name: str, holds: bool, measured: str, fix: str, otherwise: Verdict = Verdict.FAIL) -> "Check":
        return Check(name, Verdict.OK, measured) if holds else Check(name, otherwise, measured, fix)

    @staticmethod
    def from_fault(fault: DeviceFault | str, name: str | None = None) -> "Check":
        """The device's faults read "part: what was measured; the fix"."""
        part, colon, rest = str(fault).partition(": ")
        if not colon or "/" in part or len(part) > 20:  # Not the device's own: a file of the register.
            return Check(name or "register", Verdict.FAIL, str(fault))
        measured, _, fix = rest.partition("; ")
        return Check(name or part, Verdict.FAIL, measured, fix)


def as_facts(checks: Sequence[Check]) -> dict[str, object]:
    return {
        "ok": all(check.verdict is not Verdict.FAIL for check in checks),
        "checks": [asdict(check) | {"verdict": check.verdict.value} for check in checks],
    }
