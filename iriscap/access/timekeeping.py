"""Time on a board that has no clock battery."""

import ctypes
import platform
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from iriscap.clock import Clock
from iriscap.store import Damage, Store

_TIME_ERROR = 5  # What adjtimex returns while nothing has set the clock.
BATTERY_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")
_AGREEMENT_S = 60
"""Hours are given to the minute."""
_WRITTEN = datetime(2026, 1, 1, tzinfo=UTC)
"""No true time is earlier than this code."""
_CONFIRMED = "clock confirmed"


@cache
def boot_id() -> str:
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().strip() if path.exists() else ""


def wall_time() -> datetime:
    return datetime.now(UTC)


def clock_is_set() -> bool:
    """Whether a time service has set the wall clock since the last boot, or a battery has kept it going."""
    is_pc = sys.platform != "linux" or platform.machine() == "x86_64"
    if is_pc or Path("/run/systemd/timesync/synchronized").exists() or _agrees_with_battery_clock():
        return True
    query_only = ctypes.create_string_buffer(512)
    return ctypes.CDLL(None).adjtimex(query_only) not in (-1, _TIME_ERROR)


def time_is_known(store: Store) -> bool:
    """Whether the clock is set, or a keeper has vouched for it since the last boot."""
    with suppress(Damage):
        return clock_is_set() or store.recall(_CONFIRMED, str) == boot_id()
    return False


def vouch_for_clock(store: Store) -> None:
    store.keep(_CONFIRMED, boot_id())


def _agrees_with_battery_clock() -> bool:
    """One without its battery starts again from its earliest date, which is in 1970 or 2000."""
    with suppress(OSError, ValueError):
        kept_s = int(BATTERY_CLOCK.read_text())
        return kept_s > _WRITTEN.timestamp() and abs(kept_s - wall_time().timestamp()) < _AGREEMENT_S
    return False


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
