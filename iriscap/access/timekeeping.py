"""Time on a board that has no clock battery."""

import ctypes
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from iriscap.clock import Clock

_TIME_ERROR = 5  # What adjtimex returns while nothing has set the clock.


@cache
def boot_id() -> str:
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().strip() if path.exists() else ""


def wall_time() -> datetime:
    return datetime.now(UTC)


def clock_is_set() -> bool:
    """Whether a time service has set the wall clock since the last boot."""
    if sys.platform != "linux" or Path("/run/systemd/timesync/synchronized").exists():
        return True
    query_only = ctypes.create_string_buffer(512)
    return ctypes.CDLL(None).adjtimex(query_only) not in (-1, _TIME_ERROR)


@dataclass(frozen=True)
class Moment:
    """A reading of the monotonic clock that can be stored, and still means something after a reboot."""

    boot: str
    ns: int

    @staticmethod
    def now(clock: Clock) -> "Moment":
        return Moment(boot_id(), clock.now_ns())

    def age_s(self, clock: Clock) -> float:
        """The time that has certainly passed: after a reboot, the time since that boot."""
        now = Moment.now(clock)
        same_boot = now.boot == self.boot and now.ns >= self.ns
        return (now.ns - self.ns if same_boot else now.ns) / 1e9
