"""The wait after failures in a row: per person when verifying; per reader, or for files, when identifying."""

from dataclasses import dataclass

from iriscap.access.timekeeping import Moment
from iriscap.clock import Clock
from iriscap.store import Store

FAILURES_BEFORE_WAIT = 5
FIRST_WAIT_S = 30.0


@dataclass(frozen=True)
class Rule:
    longest_wait_s: float
    most_failures: int
    """Counting stops where the wait stops growing."""
    forgive_s: float = float("inf")
    """Each quiet spell of this length, once the wait is over, takes one failure off."""

    def wait_s(self, failures: int) -> float:
        doublings = failures - FAILURES_BEFORE_WAIT
        return min(FIRST_WAIT_S * 2.0**doublings, self.longest_wait_s) if doublings >= 0 else 0.0


PERSON = Rule(longest_wait_s=3600, most_failures=12)
# Anyone can fail at the reader, and a passer-by must not be able to shut everyone out.
READER = Rule(longest_wait_s=60, most_failures=6, forgive_s=60)


@dataclass(frozen=True)
class _Failures:
    count: int
    last: Moment


class Lockout:
    """The count of one person, or with None that of the reader.

    `files` have a count beside the reader's, so that trying them neither shuts the door nor clears its count.
    """

    def __init__(self, store: Store, clock: Clock, person_id: str | None, files: bool = False) -> None:
        self._store = store
        self._clock = clock
        self._rule = PERSON if person_id else READER
        self._key = f"failures {person_id or ('files' if files else 'reader')}"

    def wait_s(self) -> float:
        return self._standing()[1]

    def fail(self) -> None:
        with self._store.writing():
            count = min(self._standing()[0] + 1, self._rule.most_failures)
            self._store.keep(self._key, _Failures(count, Moment.now(self._clock)))

    def clear(self) -> None:
        self._store.drop(self._key)

    def _standing(self) -> tuple[int, float]:
        """The failures that still count, and the wait that is left."""
        failures = self._store.recall(self._key, _Failures)
        if failures is None:
            return 0, 0.0
        left_s = self._rule.wait_s(failures.count) - failures.last.age_s(self._clock)
        forgiven = int(max(-left_s, 0) / self._rule.forgive_s)
        return max(failures.count - forgiven, 0), max(left_s, 0.0)


def clear_all(store: Store) -> None:
    store.drop("failures *")
