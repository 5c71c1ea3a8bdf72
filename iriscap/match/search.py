"""The search for the nearest of many named templates, wherever the whole templates are kept."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from numbers import Integral
from threading import Lock
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.match.hamming import Counts
from iriscap.match.odds import DEFAULT_FALSE_ACCEPT_RATE, threshold
from iriscap.match.scores import APPARENT, DISTANCE, Codes, score
from iriscap.match.screening import TILE, ScreeningCodes
from iriscap.template import Template, Words

Probe: TypeAlias = Template | list[Template] | tuple[Template, ...]
"""One template, or several of one person."""

MOST_CANDIDATES = 500


@dataclass(frozen=True)
class Found:
    """A name in a gallery, and how close its closest template is."""

    name: str
    distance: float
    apparent_distance: float
    """As in `Match`."""


class Searchable(ABC):
    """A row for each template, with its name and its screening code. A subclass adds `tables` of its own."""

    def __init__(self, tables: Sequence[NDArray[Any]]) -> None:
        self._names: list[str] = []
        self._counts = Counter[str]()
        self._tables = tables
        self._screen = ScreeningCodes()
        self._lock = Lock()  # the tables may move as they grow, so no search may be reading them

    def __len__(self) -> int:
        """How many templates it holds."""
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._counts

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    @property
    def names(self) -> list[str]:
        """Each name once, in the order in which they were added."""
        with self._lock:
            return list(self._counts)

    def remove(self, name: str) -> None:
        """Forget every template of a name."""
        with self._lock:
            if not self._counts.pop(name, 0):
                return
            for row in reversed([row for row, owner in enumerate(self._names) if owner == name]):
                last = len(self) - 1
                self._screen.move(last, row)
                for table in self._tables:
                    table[row], table[last] = table[last], 0
                self._names[row] = self._names[last]
                self._names.pop()

    def nearest(self, template: Probe) -> Found | None:
        """The closest template on the shortlist, whether or not it matches. None if the gallery is empty."""
        return next(iter(self.candidates(template, 1)), None)

    def candidates(self, template: Probe, k: int = 10) -> list[Found]:
        """The `k` closest names, closest first, whether or not they match. `k` is at most 500."""
        if not (isinstance(k, Integral) and 1 <= k <= MOST_CANDIDATES):
            raise BadInput(f"k must be from 1 to {MOST_CANDIDATES}, not {k!r}")
        scored = [found for each in _templates(template) for found in self._shortlist(each, k)]
        closest: dict[str, Found] = {}
        for found in sorted(scored, key=lambda each: each.distance):
            closest.setdefault(found.name, found)
        return list(closest.values())[:k]

    def identify(
        self, template: Probe, *, false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE, probes: int = 1
    ) -> Found | None:
        """The closest template if it matches. The rate covers all `probes` searches of an attempt.

        Given several templates, such as both eyes, it finds nobody if they match different names.
        """
        templates = _templates(template)
        limit = threshold(false_accept_rate, max(len(self), 1) * len(templates) * probes)
        matches = [found for each in templates if (found := self.nearest(each)) and found.distance < limit]
        if len({found.name for found in matches}) != 1:
            return None
        return min(matches, key=lambda found: found.distance)

    def _shortlist(self, template: Template, k: int) -> list[Found]:
        probe = Codes.of((template,), "a search")
        with self._lock:
            for doublings in count(1):  # Until it holds `k` names, of which each may have many rows.
                rows = self._screen.shortlist(template.words, len(self), k << doublings)
                names = [self._names[row] for row in rows.tolist()]
                if len(set(names)) >= min(k, len(self._counts)) or k << doublings >= len(self):
                    break
            rows, codes, places = self._whole(rows)
            names, scores = [self._names[row] for row in rows.tolist()], score(probe, 0, codes, places)
        return list(map(Found, names, scores[DISTANCE].tolist(), scores[APPARENT].tolist()))

    @abstractmethod
    def _whole(self, rows: Counts) -> tuple[Counts, Codes, Counts]:
        """Those of the rows whose templates are at hand, a stack that holds them, and their places in it."""

    def _append(self, names: list[str], screening: Words, tables: Sequence[NDArray[Any]]) -> None:
        with self._lock:
            rows = np.arange(len(self), len(self) + len(names))
            self._make_room(len(self) + len(names))
            self._screen.put(rows, screening)
            for table, values in zip(self._tables, tables, strict=True):
                table[rows] = values
            self._names += names
            self._counts.update(names)

    def _make_room(self, rows: int) -> None:
        """Grow by an eighth and in place, so that a large gallery never needs twice its memory."""
        if rows > len(self._tables[0]):
            tiles = rows // TILE * 9 // 8 + 1
            self._screen.resize(tiles)
            for table in self._tables:
                table.resize((tiles * TILE, *table.shape[1:]), refcheck=False)


def _templates(probe: Probe) -> list[Template]:
    templates = list(probe) if isinstance(probe, list | tuple) else [probe]
    if not templates:
        raise BadInput("a search needs at least one template")
    return templates
