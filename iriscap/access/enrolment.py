"""From a heap of sources to the best agreeing samples of one person's eyes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.access.results import EyeSources
from iriscap.access.samples import Seen, Sources, look, sample_of
from iriscap.errors import Reason, Retry
from iriscap.formats.iso import Side
from iriscap.iris import analyse, encode, measure_quality
from iriscap.iris.speckle import check_speckle
from iriscap.match import distances, threshold
from iriscap.store import Sample
from iriscap.template import Template
from iriscap.values import Eye, Grey

SAMPLES_PER_EYE = 3
AGREEMENT_RATE = 1e-4
"""How often, per enrolment, different eyes may be taken for one. It opens no door, so it can be lenient."""


@dataclass(frozen=True)
class _Candidate:
    eye: Eye
    template: Template
    quality: float


_Group: TypeAlias = list[Seen[_Candidate]]


@dataclass(frozen=True)
class Chosen:
    sources: tuple[EyeSources, ...]
    samples: list[Sample]
    templates: list[Template]
    skipped: list[str]
    live: bool

    @property
    def eyes(self) -> int:
        return len(self.sources)


def choose(sources: Sources) -> Chosen:
    seen, skipped = look(sources, _candidate)
    templates = [each.made.template for each in seen]
    gaps = distances(templates, templates)
    limit = threshold(AGREEMENT_RATE, max(len(seen) * (len(seen) - 1) // 2, 1))
    groups = _connected(gaps < limit)

    eyes = _eyes_of_one_person([[seen[index] for index in group] for group in groups])
    loner = min(groups, key=len)
    sources_of_eyes = tuple(map(_sources_of, eyes))
    if objection := _objection(sources_of_eyes, seen[loner[0]].label):
        retry = Retry(
            Reason.SAMPLES_DISAGREE, "distance", float(np.delete(gaps[loner], loner, axis=1).min()), limit
        )
        retry.add_note(objection)
        raise retry

    kept = {id(each) for eye in eyes for each in eye}
    skipped += [f"{each.label}: it matches no other sample." for each in seen if id(each) not in kept]
    best = [
        (part, each)
        for part, eye in enumerate(eyes)
        for each in sorted(eye, key=lambda each: -each.made.quality)[:SAMPLES_PER_EYE]
    ]
    check_speckle([each.made.eye for _, each in best])
    return Chosen(
        sources=sources_of_eyes,
        samples=[sample_of(each.made.eye, part) for part, each in best],
        templates=[each.made.template for _, each in best],
        skipped=skipped,
        live=all(each.live for _, each in best),
    )


def require_confirmation(chosen: Chosen, confirm: Sources, false_accept_rate: float) -> None:
    """A fresh capture must pass as it would at the door, or the enrolment would be of no use."""
    fresh, _ = look(confirm, encode)
    gaps = distances([each.made for each in fresh], chosen.templates)
    limit = threshold(false_accept_rate, gaps.size)
    if not gaps.min() < limit:
        raise Retry(Reason.SAMPLES_DISAGREE, "distance of the confirming capture", float(gaps.min()), limit)


def _candidate(picture: Grey | Eye) -> _Candidate:
    analysis = analyse(picture)
    quality = measure_quality(analysis)
    quality.require_enrolable()
    return _Candidate(analysis.eye, analysis.template, quality.score)


def _connected(agree: NDArray[np.bool_]) -> list[list[int]]:
    """Group the indices that agree, directly or through others."""
    labels = np.arange(len(agree))
    for first, second in np.argwhere(agree):
        labels[labels == labels[second]] = labels[first]
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels.tolist())]


def _eyes_of_one_person(groups: list[_Group]) -> list[_Group]:
    """The groups to enrol, or none if the samples do not make a clear case.

    A person's two irises are as unlike as two strangers', so a lone sample is never taken for the second
    eye unless it was captured together with the first.
    """
    everything = [each for group in groups for each in group]
    one_record = len({each.source for each in everything}) == 1
    one_burst = len(everything) == 2 and all(each.live for each in everything)
    if len(groups) == 1 or (len(groups) == 2 and (one_record or one_burst)):
        return groups
    eyes = [group for group in groups if len(group) > 1]
    return eyes if len(eyes) <= 2 and 2 * sum(map(len, eyes)) > len(everything) else []


def _sources_of(eye: _Group) -> EyeSources:
    sides = {each.side for each in eye} - {Side.UNKNOWN}
    side = sides.pop().name.lower() if len(sides) == 1 else None
    return EyeSources(tuple(dict.fromkeys(each.label for each in eye)), side)


def _objection(eyes: tuple[EyeSources, ...], loner: str) -> str | None:
    if not eyes:
        return f"{loner} is unlike the rest. Give two samples or more of each eye, of one person."
    if len(eyes) == 2 and (side := eyes[0].side) and side == eyes[1].side:
        return f"{eyes[0].labels[0]} and {eyes[1].labels[0]} hold two different {side} eyes, so two people's."
    return None
