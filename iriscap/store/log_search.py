"""What is asked of the log, and the summaries by which a search passes over pages without opening them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from iriscap.store.records import Line


@dataclass(frozen=True)
class Summary:
    """Of one page of the log. It is sealed as the lines are, since their times tell who comes and goes."""

    earliest: datetime
    latest: datetime
    outcomes: frozenset[str]
    sources: frozenset[str]
    events: frozenset[str]

    @staticmethod
    def of(lines: Sequence[Line]) -> "Summary":
        times = [line.time for line in lines]
        words = zip(*((line.outcome, line.source, line.event) for line in lines), strict=True)
        return Summary(min(times), max(times), *map(frozenset, words))


@dataclass(frozen=True)
class Query:
    """By default, it takes every line."""

    name: str | None = None
    holder_only: bool = False
    """Leaves out the lines of anyone who had that name before."""
    named: Callable[[str], bool] | None = None
    since: datetime | None = None
    before: datetime | None = None
    outcomes: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    events: frozenset[str] = frozenset()

    def may_take_from(self, page: Summary) -> bool:
        asked = ((self.outcomes, page.outcomes), (self.sources, page.sources), (self.events, page.events))
        return self._meets(page.earliest, page.latest) and all(not want or want & has for want, has in asked)

    def takes(self, line: Line) -> bool:
        """Whatever its name."""
        return (
            self._meets(line.time, line.time)
            and (not self.outcomes or line.outcome in self.outcomes)
            and (not self.sources or line.source in self.sources)
            and (not self.events or line.event in self.events)
        )

    def _meets(self, earliest: datetime, latest: datetime) -> bool:
        return (not self.since or latest >= self.since) and (not self.before or earliest < self.before)
