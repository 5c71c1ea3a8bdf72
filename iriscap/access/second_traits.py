"""A person's ears and faces. Imported only when one is handed in."""

from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import cast

from iriscap.access.results import Likeness
from iriscap.access.samples import Photos, listed
from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.store import Sample
from iriscap.traits.trait import trait_named
from iriscap.values import Grey, ImageSource

MOST_PHOTOS = 5


def samples_of(photos: Mapping[str, Photos | None]) -> list[Sample]:
    """Only the aligned cut-outs are kept, never the photographs."""
    return [
        Sample(trait, pixels.encode(cut_out, "PNG"))
        for trait, cut_outs in _found(photos).items()
        for cut_out in cut_outs
    ]


def compare(
    name: str, stored: Sequence[Sample], photos: Mapping[str, Photos | None], rate: float
) -> Likeness:
    """Each trait that is handed in must match at the rate."""
    distances, limits = {}, {}
    for kind, cut_outs in _found(photos).items():
        trait = trait_named(kind)
        references = [trait.describe(pixels.decode(BytesIO(s.content))) for s in stored if s.trait == kind]
        if not references:
            raise BadInput(f"{name} was enrolled with no {kind}.")
        gaps = trait.distances([trait.describe(each) for each in cut_outs], references)
        distances[kind], limits[kind] = float(gaps.min()), trait.threshold(rate, gaps.size)
    if not distances:
        raise BadInput("Give an ear or a face to compare.")
    return Likeness(name, distances, limits, rate)


def _found(photos: Mapping[str, Photos | None]) -> dict[str, list[Grey]]:
    found = {}
    for trait, given in photos.items():
        if given is None:
            continue
        sources = list(cast(Iterable[ImageSource], listed(given)))
        if not 1 <= len(sources) <= MOST_PHOTOS:
            raise BadInput(f"Give from 1 to {MOST_PHOTOS} images of the {trait}, not {len(sources)}.")
        found[trait] = [trait_named(trait).find(source) for source in sources]
    return found
