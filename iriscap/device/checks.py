"""One line of the self-test."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from typing import Self

from pydantic import BaseModel, Field

from iriscap.errors import DeviceFault


class Verdict(Enum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


@dataclass(frozen=True)
class Check:
    """What one check measured and, unless that is in order, how to fix it."""

    name: str
    verdict: Verdict
    measured: str
    fix: str = ""

    @staticmethod
    def of(name: str, holds: bool, measured: str, fix: str, otherwise: Verdict = Verdict.FAIL) -> "Check":
        return Check(name, Verdict.OK, measured) if holds else Check(name, otherwise, measured, fix)

    @staticmethod
    def from_fault(fault: DeviceFault, name: str | None = None) -> "Check":
        """Every fault of the device names its part, so one that names none is the register's."""
        return Check(name or fault.part or "register", Verdict.FAIL, fault.measured, fault.fix)


class SelfTest(BaseModel):
    ok: bool = Field(description="Whether no check failed. Some may have been skipped.")
    summary: str
    time: datetime
    checks: list[Check]

    @classmethod
    def of(cls, checks: list[Check]) -> Self:
        failed, skipped = (
            ", ".join(check.name for check in checks if check.verdict is verdict)
            for verdict in (Verdict.FAIL, Verdict.SKIP)
        )
        if failed:
            summary = f"The reader needs attention. These checks failed: {failed}."
        elif skipped:
            summary = f"Nothing failed, but these were not tested: {skipped}."
        else:
            summary = "The reader is in order."
        return cls(ok=not failed, summary=summary, time=datetime.now(UTC), checks=checks)
