"""`Gallery`: named templates in memory, and the search for the nearest."""

from dataclasses import dataclass

import numpy as np

from iriscap.match.odds import DEFAULT_FALSE_ACCEPT_RATE, threshold
from iriscap.match.scores import DISTANCE, Codes, score
from iriscap.template import Template


@dataclass(frozen=True)
class Found:
    name: str
    distance: float


class Gallery:
    """A plain index: it has no policy and does not look for duplicates. A name may have many templates."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._codes = Codes.of((), "add")

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, template: Template) -> None:
        new = Codes.of((template,), "add")
        row = len(self)
        for table, value in zip(self._codes, new, strict=True):
            if row == len(table):
                table.resize((row + row // 8 + 16, *table.shape[1:]), refcheck=False)
            table[row] = value[0]
        self._names.append(name)

    def remove(self, name: str) -> None:
        """Forget every template of a name."""
        for row in reversed([row for row, owner in enumerate(self._names) if owner == name]):
            last = len(self) - 1
            for table in self._codes:
                table[row], table[last] = table[last], 0
            self._names[row] = self._names[last]
            self._names.pop()

    def nearest(self, template: Template) -> Found | None:
        """The closest template, whether or not it matches. None if the gallery is empty."""
        probe = Codes.of((template,), "a search")
        if not self._names:
            return None
        rows = np.arange(len(self))
        found = score(probe, 0, self._codes, rows)[DISTANCE]
        return Found(self._names[rows[found.argmin()]], float(found.min()))

    def identify(
        self, template: Template, *, false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE, probes: int = 1
    ) -> Found | None:
        """The closest template if it matches. The rate covers all `probes` searches of an attempt."""
        limit = threshold(false_accept_rate, max(len(self), 1) * probes)
        found = self.nearest(template)
        return found if found and found.distance < limit else None
