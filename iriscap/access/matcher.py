"""Whose eyes these are: probes against the stored templates, at a false-accept rate."""

from dataclasses import dataclass

import numpy as np

from iriscap.access.codes import CodeCache
from iriscap.access.samples import Sources, encode_sources
from iriscap.match import Found, distances, threshold
from iriscap.template import Template

DUPLICATE_RATE = 1e-4
"""How often a new eye may be refused as someone else's. Wider than a match, so that none slips through."""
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
    def __init__(self, codes: CodeCache, false_accept_rate: float) -> None:
        self._codes = codes
        self._rate = false_accept_rate

    def probes(self, sources: Sources) -> Probes:
        samples, _ = encode_sources(sources)
        return Probes([each.template for each in samples], all(each.eye.live for each in samples))

    def verify(self, person_id: str, probes: list[Template], bursts: int) -> Finding:
        references = self._codes.templates(person_id)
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

    def _nearest(self, templates: list[Template], rate: float, probes: int) -> tuple[list[Found], float]:
        """Each template's nearest, and the distance below which that is a match."""
        with self._codes.gallery() as gallery:
            limit = threshold(rate, max(len(gallery), 1) * probes)
            return [found for found in map(gallery.nearest, templates) if found], limit

    def _search(self, templates: list[Template], rate: float, probes: int) -> set[str]:
        """Everyone who is the match of some template."""
        nearest, limit = self._nearest(templates, rate, probes)
        return {found.name for found in nearest if found.distance < limit}


def _no_match(distance: float, limit: float) -> Finding:
    return Finding(None, distance, f"No match (distance: {distance:.3f}, limit {limit:.3f}).")
