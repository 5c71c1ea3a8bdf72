"""The stored people's templates: rebuilt when the encoder changes, and searched in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iriscap.access.results import Progress
from iriscap.access.samples import Sources, from_stored, look
from iriscap.iris import encode
from iriscap.match import Found, Gallery, distances, threshold
from iriscap.store import Sample, Store
from iriscap.store.records import IRIS
from iriscap.template import ENCODER_VERSION, Template

DUPLICATE_RATE = 1e-4
"""How often a new eye may be refused as someone else's. Wider than a match, so that none slips through."""
_REBUILD_BATCH = 16
_TWO_PEOPLE = "The eyes match two different people."


@dataclass(frozen=True)
class Probes:
    templates: list[Template]
    live: bool


@dataclass(frozen=True)
class Finding:
    """Whose eyes these are, or else why that cannot be said."""

    person_id: str | None
    distance: float | None = None
    reason: str = ""


class Matcher:
    def __init__(self, store: Store, false_accept_rate: float, progress: Progress) -> None:
        self._store = store
        self._rate = false_accept_rate
        self._progress = progress
        self._encoder = str(ENCODER_VERSION)
        self._gallery = Gallery()
        self._loaded: set[str] = set()
        self._change = 0

    def probes(self, sources: Sources) -> Probes:
        seen, _ = look(sources, encode)
        return Probes([each.made for each in seen], all(each.live for each in seen))

    def verify(self, person_id: str, probes: list[Template], bursts: int) -> Finding:
        references = self.templates(person_id)
        if not references:
            return Finding(None, reason="No stored sample of this person is usable: enrol them again.")
        nearest = distances(probes, references).min(axis=1)
        limit = threshold(self._rate, len(probes) * len(references) * bursts)
        distance = float(nearest.min())
        if not distance < limit:
            return _no_match(distance, limit)
        # Only an eye that is not this person's makes it worth loading everybody.
        others = [probes[index] for index in np.flatnonzero(nearest >= limit)]
        if others and self._search(others, self._rate, len(probes) * bursts) - {person_id}:
            return Finding(None, distance, _TWO_PEOPLE)
        return Finding(person_id, distance)

    def identify(self, probes: list[Template], bursts: int) -> Finding:
        nearest, limit = self._nearest(probes, self._rate, len(probes) * bursts)
        if not nearest:
            return Finding(None, reason="Nobody is enrolled.")
        best = min(nearest, key=lambda found: found.distance)
        if not best.distance < limit:
            return _no_match(best.distance, limit)
        if any(found.distance < limit and found.name != best.name for found in nearest):
            return Finding(None, best.distance, _TWO_PEOPLE)
        return Finding(best.name, best.distance)

    def owners(self, templates: list[Template]) -> set[str]:
        """The ids of those who are enrolled with any of these eyes."""
        return self._search(templates, max(DUPLICATE_RATE, self._rate), len(templates))

    def templates(self, person_id: str) -> list[Template]:
        codes = self._store.people.codes(person_id, IRIS, self._encoder)
        if codes is not None:
            return [Template.from_bytes(code) for code in codes]
        templates = self.encode_samples(self._store.people.samples(person_id))
        self.keep(person_id, templates)
        return templates

    def encode_samples(self, samples: Sequence[Sample]) -> list[Template]:
        return from_stored(samples, encode)

    def keep(self, person_id: str, templates: list[Template]) -> None:
        self._store.people.put_codes(person_id, IRIS, self._encoder, [each.to_bytes() for each in templates])

    def rebuild(self) -> None:
        """Make the codes that are missing or of another encoder. Each batch survives a power cut."""
        stale = self._store.people.without_codes(IRIS, self._encoder, self._change)
        for start in range(0, len(stale), _REBUILD_BATCH):
            self._progress(start, len(stale))
            batch = stale[start : start + _REBUILD_BATCH]
            rebuilt = {id: self.encode_samples(self._store.people.samples(id)) for id in batch}
            with self._store.writing():
                for id, templates in rebuilt.items():
                    self.keep(id, templates)
        if stale:
            self._progress(len(stale), len(stale))

    def catch_up(self) -> None:
        """Follow every enrolment and removal, of this process or another."""
        people = self._store.people
        with self._store.lock:
            if (change := people.last_change) == self._change:
                return
            self.rebuild()
            for removal in people.removals(self._change) if self._loaded else ():
                self._load(removal.id, [])
            for id in people.changed_since(self._change):
                self._load(id, self.templates(id))
            self._change = change

    def _load(self, person_id: str, templates: list[Template]) -> None:
        if person_id in self._loaded:
            self._gallery.remove(person_id)
            self._loaded.remove(person_id)
        for template in templates:
            self._gallery.add(person_id, template)
            self._loaded.add(person_id)

    def _nearest(self, templates: list[Template], rate: float, probes: int) -> tuple[list[Found], float]:
        """Each template's nearest, and the distance below which that is a match."""
        with self._store.lock:
            self.catch_up()
            limit = threshold(rate, max(len(self._gallery), 1) * probes)
            return [found for found in map(self._gallery.nearest, templates) if found], limit

    def _search(self, templates: list[Template], rate: float, probes: int) -> set[str]:
        """Everyone who is the match of some template."""
        nearest, limit = self._nearest(templates, rate, probes)
        return {found.name for found in nearest if found.distance < limit}


def _no_match(distance: float, limit: float) -> Finding:
    return Finding(None, distance, f"No match (distance: {distance:.3f}, limit {limit:.3f}).")
