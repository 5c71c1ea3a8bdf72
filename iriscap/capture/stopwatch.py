"""Where the time goes, stage by stage."""

from collections import defaultdict
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds: defaultdict[str, float] = defaultdict(float)
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        """Put the time since the last lap down to a stage."""
        now = perf_counter()
        self.milliseconds[stage] += 1000 * (now - self._last)
        self._last = now
