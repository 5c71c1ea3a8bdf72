"""A person's ears and faces. Imported only when one is handed in."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, cast

from iriscap.access.results import Likeness
from iriscap.access.samples import Photos, listed
from iriscap.errors import BadInput
from iriscap.store import Sample
from iriscap.traits.methods import Method, SecondTrait
from iriscap.traits.trait import second_trait

MOST_SAMPLES = 5
"""Of each kind."""


@dataclass(frozen=True)
class Given:
    """The sources of each trait, and the method, if one is named, for those traits that have it."""

    sources: Mapping[str, Photos | None]
    method: str | None = None
    options: Mapping[str, object] | None = None


@dataclass(frozen=True)
class _Batch:
    trait: str
    method: Method
    sources: list[Any]


def samples_of(given: Given) -> list[Sample]:
    """Only the ear or the face itself is kept, never the whole photograph, scan or recording."""
    samples = []
    for batch in _batches(given):
        medium = batch.method.medium
        samples += [Sample(medium.kind, medium.to_file(medium.find(source))) for source in batch.sources]
    return samples


def compare(name: str, stored: Sequence[Sample], given: Given, rate: float) -> Likeness:
    """Each kind of source that is handed in must match at the rate."""
    batches = _batches(given, {sample.trait for sample in stored})
    if not batches:
        raise BadInput("Give an ear or a face to compare.")
    distances, limits, kinds = {}, {}, Counter(batch.trait for batch in batches)
    for batch in batches:
        method, medium = batch.method, batch.method.medium
        files = [sample.content for sample in stored if sample.trait == medium.kind]
        if not files:
            raise BadInput(f"{name} was enrolled with no {batch.trait} for the {method.name} method.")
        label = batch.trait if kinds[batch.trait] == 1 else medium.kind
        limits[label] = method.threshold(rate, len(batch.sources) * len(files))
        probes = [method.describe(medium.find(source)) for source in batch.sources]
        references = [method.describe(medium.from_file(file)) for file in files]
        distances[label] = float(method.distances(probes, references).min())
    return Likeness(name, distances, limits, rate)


def _batches(given: Given, stored: Collection[str] = ()) -> list[_Batch]:
    traits = {name: second_trait(name) for name, sources in given.sources.items() if sources is not None}
    chosen_for = [name for name, trait in traits.items() if given.method in trait.methods] or list(traits)
    batches: dict[str, _Batch] = {}
    for name, trait in traits.items():
        most = MOST_SAMPLES * len(trait.methods)
        sources = list(islice(listed(cast(Iterable[Any], given.sources[name])), most))
        if not sources:
            raise BadInput(f"Give from 1 to {MOST_SAMPLES} images of the {name}, not 0.")
        named, options = (given.method, given.options) if name in chosen_for else (None, None)
        for source in sources:
            method = trait.using(named or _suited(trait, source, stored), options)
            batch = batches.setdefault(method.medium.kind, _Batch(name, method, []))
            batch.sources.append(source)
            if len(batch.sources) > MOST_SAMPLES:
                raise BadInput(f"Give from 1 to {MOST_SAMPLES} images, scans or sounds of the {name}.")
    return list(batches.values())


def _suited(trait: SecondTrait, source: object, stored: Collection[str]) -> str | None:
    """The method that the file's name calls for, or else the first that the person was enrolled for."""
    if (named := trait.method_for(source)) or not stored:
        return named
    path = Path(source) if isinstance(source, str | PathLike) else None
    for method in map(trait.using, trait.installed()):
        if method.limit and method.medium.kind in stored and (path is None or method.takes(path)):
            return method.name
    return None
