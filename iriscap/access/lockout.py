"""The wait after failures in a row: per person when verifying; per reader, or for files, when identifying."""

from copy import copy
from dataclasses import dataclass

from iriscap.access.timekeeping import Moment
from iriscap.actors import Origin
from iriscap.clock import Clock
from iriscap.store import Store

FAILURES_BEFORE_WAIT = 5
FIRST_WAIT_S = 30.0
_FAILURES = "failures "
_READER = "reader"
_POOR = " poor"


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

    Tests have counts of their own, and so does identifying from files, so that trying either neither shuts
    the door nor clears its count.
    """

    def __init__(
        self, store: Store, clock: Clock, person_id: str | None, source: Origin = Origin.BUTTON
    ) -> None:
        self._store = store
        self._clock = clock
        self._rule = PERSON if person_id else READER
        whose = person_id or ("files" if source in (Origin.FILE, Origin.STREAM) else _READER)
        self._key = f"{_FAILURES}{whose}{' tests' * (source is Origin.TEST)}"

    def of_poor_captures(self) -> "Lockout":
        """The same count for misses by poor captures, whose wait keeps out only poor captures."""
        poor = copy(self)
        poor._key += _POOR
        return poor

    def wait_s(self) -> float:
        return self._standing()[1]

    def fail(self) -> None:
        with self._store.writing():
            count = min(self._standing()[0] + 1, self._rule.most_failures)
            self._store.keep(self._key, _Failures(count, Moment.now(self._clock)))

    def clear(self) -> None:
        for key in (self._key, self._key + _POOR):
            self._store.drop(key)

    def _standing(self) -> tuple[int, float]:
        """The failures that still count, and the wait that is left."""
        failures = self._store.recall(self._key, _Failures)
        if failures is None:
            return 0, 0.0
        left_s = self._rule.wait_s(failures.count) - failures.last.age_s(self._clock)
        forgiven = int(max(-left_s, 0) / self._rule.forgive_s)
        return max(failures.count - forgiven, 0), max(left_s, 0.0)


def clear(store: Store, person_id: str | None = None) -> None:
    """Every count of one person, or with None everyone's and the reader's."""
    store.drop(f"{_FAILURES}{person_id or ''}*")


def waits(store: Store, clock: Clock) -> dict[str, float]:
    """How long each person must wait at the door, by id, for those who must."""
    with store.reading():
        ids = (key.removeprefix(_FAILURES) for key in store.keys(f"{_FAILURES}*"))
        left_s = {id: Lockout(store, clock, id).wait_s() for id in ids if store.people.knows(id)}
    return {id: wait_s for id, wait_s in left_s.items() if wait_s}
