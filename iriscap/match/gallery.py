"""`Gallery`: named templates in memory, and the search for the nearest."""

from dataclasses import dataclass
from threading import Lock

import numpy as np

from iriscap.match.odds import DEFAULT_FALSE_ACCEPT_RATE, threshold
from iriscap.match.scores import DISTANCE, Codes, score
from iriscap.match.screening import TILE, Screen
from iriscap.template import Template, Words


@dataclass(frozen=True)
class Found:
    name: str
    distance: float


class Gallery:
    """A plain index: it has no policy and does not look for duplicates. A name may have many templates."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._codes = Codes.of((), "add")
        self._screen = Screen()
        self._lock = Lock()  # the tables may move as they grow, so no search may be reading them

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, template: Template) -> None:
        new = Codes.of((template,), "add")
        with self._lock:
            if len(self) == len(self._codes.words):
                self._grow()
            self._put(len(self), new.words[0], new.redundancy[0])
            self._names.append(name)

    def remove(self, name: str) -> None:
        """Forget every template of a name."""
        with self._lock:
            for row in reversed([row for row, owner in enumerate(self._names) if owner == name]):
                last = len(self) - 1
                self._put(row, self._codes.words[last], self._codes.redundancy[last])
                self._put(last, np.zeros_like(self._codes.words[last]), 0)
                self._names[row] = self._names[last]
                self._names.pop()

    def nearest(self, template: Template) -> Found | None:
        """The closest template on the shortlist, whether or not it matches. None if the gallery is empty."""
        probe = Codes.of((template,), "a search")
        with self._lock:
            if not self._names:
                return None
            rows = self._screen.shortlist(template.words, len(self))
            distances = score(probe, 0, self._codes, rows)[DISTANCE]
            return Found(self._names[rows[distances.argmin()]], float(distances.min()))

    def identify(
        self, template: Template, *, false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE, probes: int = 1
    ) -> Found | None:
        """The closest template if it matches. The rate covers all `probes` searches of an attempt."""
        limit = threshold(false_accept_rate, max(len(self), 1) * probes)
        found = self.nearest(template)
        return found if found and found.distance < limit else None

    def _put(self, row: int, words: Words, redundancy: float) -> None:
        self._codes.words[row], self._codes.redundancy[row] = words, redundancy
        self._screen.put(row, words)

    def _grow(self) -> None:
        """By an eighth and in place, so that a large gallery never needs twice its memory."""
        tiles = len(self) // TILE * 9 // 8 + 1
        self._screen.resize(tiles)
        self._codes.words.resize((tiles * TILE, *self._codes.words.shape[1:]), refcheck=False)
        self._codes.redundancy.resize(tiles * TILE, refcheck=False)
