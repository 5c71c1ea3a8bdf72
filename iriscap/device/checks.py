"""One line of the self-test."""

from dataclasses import dataclass
from enum import Enum
from typing import Self

from pydantic import BaseModel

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
    ok: bool
    checks: list[Check]

    @classmethod
    def of(cls, checks: list[Check]) -> Self:
        return cls(ok=all(check.verdict is not Verdict.FAIL for check in checks), checks=checks)
