"""Whose eyes these are: probes against the stored templates, at a false-accept rate.

Everybody else in the register, and the visitor's own other eye, are strangers to an iris. If it looks like
one of them, something lies over it that others have too, and only a very close match is believed.
"""

from dataclasses import dataclass
from itertools import combinations

from iriscap.access.codes import CodeCache
from iriscap.access.samples import EncodedSample
from iriscap.errors import Reason, Retry
from iriscap.match import Found, compare, threshold
from iriscap.match.search import Searchable
from iriscap.template import Template

DUPLICATE_RATE = 1e-4
"""How often a new eye may be refused as like another's. Wider than a match, so none slips through."""
LOOKALIKE_RATE = 1e-3
"""How often a clean eye may look like a stranger's by chance, and then need a close match."""
CLOSE_MARGIN = 0.1
"""How far under the limit a close match is: six standard deviations."""

_TWO_PEOPLE = "The eyes match two different people."
_OVERLAID = f"{Reason.OVERLAID.value}."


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

    def verify(self, person_id: str, probes: list[EncodedSample], bursts: int) -> Finding:
        references = self._codes.templates(person_id)
        if not references:
            return Finding(None, reason="No stored sample of this person is usable: enrol them again.")
        nearest = [
            min((compare(probe.template, each) for each in references), key=lambda match: match.distance)
            for probe in probes
        ]
        found = [Found(person_id, each.distance, each.apparent_distance) for each in nearest]
        limit = threshold(self._rate, len(probes) * len(references) * bursts)
        # Only a doubt, or an eye that is not this person's, makes it worth loading everybody.
        distances = [each.distance for each in found]
        if min(distances) >= limit or (max(distances) < limit and min(distances) < limit - CLOSE_MARGIN):
            return _decide(found, limit, probes, [], 1)
        others, comparisons = self._search([probe.template for probe in probes])
        return self._unless_another(
            _decide(found, limit, probes, others, comparisons), others, comparisons * bursts
        )

    def identify(self, probes: list[EncodedSample], bursts: int) -> Finding:
        found, comparisons = self._search([probe.template for probe in probes])
        if not found:
            return Finding(None, reason="Nobody is enrolled.")
        finding = _decide(found, threshold(self._rate, comparisons * bursts), probes, found, comparisons)
        return self._unless_another(finding, found, comparisons * bursts)

    def owners(self, templates: list[Template]) -> set[str]:
        """The ids of those who are enrolled with any of these eyes. Raises Retry if they only look so."""
        with self._codes.gallery() as gallery:
            return owners_in(gallery, templates, self._rate)

    def owners_of_stored(self, templates: list[Template]) -> set[str]:
        """As `owners`, for eyes that were enrolled elsewhere, whose person is not here to try again."""
        try:
            return self.owners(templates)
        except Retry:  # Each attempt is weighed against lookalikes, so they need not be kept out.
            return set()

    def _search(self, templates: list[Template]) -> tuple[list[Found], int]:
        with self._codes.gallery() as gallery:
            return _search(gallery, templates)

    def _unless_another(self, finding: Finding, found: list[Found], comparisons: int) -> Finding:
        limit = threshold(self._rate, comparisons)
        if finding.person_id and any(
            each.distance < limit and each.name != finding.person_id for each in found
        ):
            return Finding(None, finding.distance, _TWO_PEOPLE)
        return finding


def owners_in(gallery: Searchable, templates: list[Template], false_accept_rate: float) -> set[str]:
    """The names in a gallery that have any of these eyes. Raises Retry if they only look so."""
    found, comparisons = _search(gallery, templates)
    limit = threshold(max(DUPLICATE_RATE, false_accept_rate), comparisons)
    owners = {each.name for each in found if each.distance < limit}
    if not owners:
        require_unlike([each.apparent_distance for each in found], limit, "distance to other people")
    return owners


def _search(gallery: Searchable, templates: list[Template]) -> tuple[list[Found], int]:
    """The nearest people to each template, and how many comparisons that stands for."""
    found = [each for template in templates for each in gallery.candidates(template)]
    return found, max(len(gallery), 1) * len(templates)


def distances_within_bursts(samples: list[EncodedSample]) -> list[float]:
    """The apparent distance between the two eyes of each burst."""
    return [
        compare(a.template, b.template).apparent_distance
        for a, b in combinations(samples, 2)
        if a.eye.face_id and a.eye.face_id == b.eye.face_id and a.eye.live and a.eye.origin != b.eye.origin
    ]


def require_unlike(apparent_distances: list[float], limit: float, metric: str) -> None:
    """Raise Retry if eyes that are known to be different look alike."""
    if (nearest := min(apparent_distances, default=limit)) < limit:
        raise Retry(Reason.OVERLAID, metric, nearest, limit)


def _decide(
    found: list[Found], limit: float, probes: list[EncodedSample], cohort: list[Found], comparisons: int
) -> Finding:
    best = min(found, key=lambda each: each.distance)
    overlaid = best.apparent_distance < limit <= best.distance
    if limit - CLOSE_MARGIN <= best.distance < limit:
        strangers = [each.apparent_distance for each in cohort if each.name != best.name]
        strangers += distances_within_bursts(probes)
        if overlaid := min(strangers, default=1) < threshold(LOOKALIKE_RATE, comparisons):
            limit -= CLOSE_MARGIN
    if best.distance < limit:
        return Finding(best.name, best.distance)
    reason = f"No match (distance: {best.distance:.3f}, limit {limit:.3f})."
    return Finding(None, best.distance, f"{reason} {_OVERLAID}" if overlaid else reason)
