"""`Gallery`: named templates in memory, and the search for the nearest."""

from dataclasses import dataclass
from threading import Lock

from iriscap.match.odds import DEFAULT_FALSE_ACCEPT_RATE, threshold
from iriscap.match.scores import APPARENT, DISTANCE, Codes, score
from iriscap.match.screening import TILE, Screen
from iriscap.template import Template


@dataclass(frozen=True)
class Found:
    """A name in a gallery, and how close its closest template is."""

    name: str
    distance: float
    apparent_distance: float
    """As in `Match`."""


class Gallery:
    """A plain index: it has no policy and does not look for duplicates. A name may have many templates."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._codes = Codes.blank(0)
        self._screen = Screen()
        self._lock = Lock()  # the tables may move as they grow, so no search may be reading them

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, template: Template) -> None:
        """Add a template. A name may have several."""
        new = Codes.of((template,), "add")
        with self._lock:
            if len(self) == len(self._codes.words):
                self._grow()
            self._put(len(self), new, 0)
            self._names.append(name)

    def remove(self, name: str) -> None:
        """Forget every template of a name."""
        with self._lock:
            for row in reversed([row for row, owner in enumerate(self._names) if owner == name]):
                last = len(self) - 1
                self._put(row, self._codes, last)
                self._put(last, Codes.blank(1), 0)
                self._names[row] = self._names[last]
                self._names.pop()

    def nearest(self, template: Template) -> Found | None:
        """The closest template on the shortlist, whether or not it matches. None if the gallery is empty."""
        return next(iter(self.candidates(template, 1)), None)

    def candidates(self, template: Template, k: int = 10) -> list[Found]:
        """The `k` closest names, closest first, whether or not they match."""
        probe = Codes.of((template,), "a search")
        with self._lock:
            rows = self._screen.shortlist(template.words, len(self))
            scores = score(probe, 0, self._codes, rows)
            names = [self._names[row] for row in rows.tolist()]
        found: dict[str, Found] = {}
        for i in scores[DISTANCE].argsort(kind="stable").tolist():
            if len(found) < k and names[i] not in found:
                found[names[i]] = Found(names[i], float(scores[DISTANCE, i]), float(scores[APPARENT, i]))
        return list(found.values())

    def identify(
        self, template: Template, *, false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE, probes: int = 1
    ) -> Found | None:
        """The closest template if it matches. The rate covers all `probes` searches of an attempt."""
        limit = threshold(false_accept_rate, max(len(self), 1) * probes)
        found = self.nearest(template)
        return found if found and found.distance < limit else None

    def _put(self, row: int, codes: Codes, source: int) -> None:
        own = self._codes
        own.words[row], own.measures[row] = codes.words[source], codes.measures[source]
        own.redundancy[row] = codes.redundancy[source]
        self._screen.put(row, codes.words[source])

    def _grow(self) -> None:
        """By an eighth and in place, so that a large gallery never needs twice its memory."""
        tiles = len(self) // TILE * 9 // 8 + 1
        self._screen.resize(tiles)
        for table in self._codes:
            table.resize((tiles * TILE, *table.shape[1:]), refcheck=False)
