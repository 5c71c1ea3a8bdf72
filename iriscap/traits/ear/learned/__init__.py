"""The `learned` method: a pretrained network finds the ear in a photograph, and describes it.

`model.npz` holds the detector's head and a `Discriminant`, both for `DINO`. They were fitted to renders of
ICT-FaceKit (copyright 2020 USC Institute for Creative Technologies; its licence is in `../NOTICE`).
"""

from collections.abc import Sequence
from dataclasses import asdict, astuple, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.traits.adaptation import Arrays, read_adaptation
from iriscap.traits.ear.learned import patches
from iriscap.traits.ear.learned.backbone import DINO, Backbone, is_dino, joined, load
from iriscap.traits.ear.learned.detector import STRIP, Box, Detector, Head
from iriscap.traits.ear.learned.patches import COLUMNS, ROWS, Discriminant, Embedding
from iriscap.traits.methods import Limit, Method, photo_medium, require_extra
from iriscap.traits.photos import Floats, Photo, whole_photo
from iriscap.values import ImageSource

_Fitted = TypeVar("_Fitted", Head, Discriminant)

MODEL = Path(__file__).with_name("model.npz")
_LIMIT = Limit(0.495, 0.045)
"""The strictest that half of the people of AWE, AMI and IIT Delhi called for (tools/measure_learned.py)."""
_STRIP_HANDICAP = 0.11
"""Strangers' strips are more alike than their whole ears. This lets one threshold serve both."""
_MOST_CHANNELS = 192
"""Of any other backbone than `DINO`. A random projection to this many keeps cosines nearly as they are."""
_LEAST_PEOPLE, _MOST_PICTURES = 10, 5000
"""For adapting. With fewer people, there are too few pairs of strangers to set a threshold by."""
_MARGIN_DECADES = 0.5
_COHORT, _LEAST_COHORT = 100, 30
_STRANGERS = 0.7
"""About the median distance of strangers."""


def detect(image: ImageSource, backbone: str | Path = DINO) -> list[Box]:
    """The ears in a photograph as (x, y, width, height), the surest first. It is empty if there is none.

    `backbone` may be a folder with a copy of facebook/dinov2-small. This needs the `learned` extra.
    """
    require_extra("learned", "ear.detect")
    if not is_dino(str(backbone)):
        raise BadInput(f"the detector works with {DINO} only, and {backbone} is no copy of it")
    photo = whole_photo(image)
    return _detector(str(backbone)).detect(photo)


def method(backbone: str | Path = DINO, adaptation: Path | None = None, cohort: bool = False) -> Method:
    """`cohort` takes from each distance how far its two pictures usually are from the references."""
    name = str(backbone)
    variant = DINO if is_dino(name) else str(Path(name).resolve() if Path(name).is_dir() else name)
    if variant == DINO:
        finder, stages, limit = name, [_shipped(Discriminant)], _LIMIT
    else:
        load(name)  # So that a wrong name is refused once, and not for every picture.
        finder, stages, limit = DINO, [], None
    if adaptation:
        adapted = read_adaptation(adaptation, "learned", variant)
        stages.append(_from_arrays(Discriminant, adapted.arrays))
        limit, variant = Limit(*adapted.arrays["limit"].tolist()), f"{variant}, adapted as {adapted.digest}"
    return Method(
        photo_medium("ear-photo", lambda source: _detector(finder).cut_out(source)),
        partial(_embed, name, stages, 0 if adaptation else _STRIP_HANDICAP),
        _against_cohort if cohort else patches.distances,
        fitted=cohort,
        limit=None if cohort else limit,
        adapt=_adapt,
        variant=f"{variant}, with a cohort" if cohort else variant,
    )


def grid_of(backbone: Backbone, cut_out: Photo) -> Floats:
    """The features of the middle layers. Early ones show only edges, and late ones only that it is an ear."""
    maps = backbone(cut_out, (COLUMNS, ROWS))
    if len(maps[0]) == len(maps[-1]):
        chosen = [maps[len(maps) // 2], maps[2 * len(maps) // 3]]
    else:  # The last stages of a convolutional network are at 1/8, 1/16 and 1/32 of the picture's size.
        chosen = list({len(each): each for each in maps}.values())[-3:-1]
    return patches.centred(joined([_resampled(each) for each in chosen]))


def _resampled(layer: Floats) -> Floats:
    """At `ROWS` x `COLUMNS`. OpenCV takes too few channels at once, so it only gives the weights."""
    down, across = (
        cv2.resize(np.eye(have, dtype=np.float32), (have, want), interpolation=cv2.INTER_AREA)
        for have, want in zip(layer.shape, (ROWS, COLUMNS), strict=False)
    )
    return np.asarray(across @ np.tensordot(down, layer, 1), np.float32)


def _embed(backbone: str, stages: Sequence[Discriminant], of_strips: float, cut_out: Photo) -> Embedding:
    grid = grid_of(load(backbone), cut_out)
    if (channels := grid.shape[-1]) > _MOST_CHANNELS and not is_dino(backbone):
        grid = np.asarray(grid @ _random_projection(channels), np.float32)
    embedding = Embedding(grid.astype(np.float16), np.zeros(1, np.float32))
    for stage in stages:
        embedding = stage(embedding.grid)
    return replace(embedding, handicap=embedding.handicap + of_strips * (cut_out.shape[1::-1] == STRIP))


@cache
def _random_projection(channels: int) -> Floats:
    # RandomState gives the same numbers in every release of numpy, which adaptations rely on.
    return np.random.RandomState(0).normal(0, channels**-0.5, (channels, _MOST_CHANNELS)).astype(np.float32)


def _against_cohort(probes: Sequence[Embedding], references: Sequence[Embedding]) -> Floats:
    if len(references) < _LEAST_COHORT:
        raise BadInput(f"the option `cohort` needs {_LEAST_COHORT} references or more, of many people")
    cohort = references[:: -(-len(references) // _COHORT)]
    ours, theirs = (np.median(patches.distances(side, cohort), axis=1) for side in (probes, references))
    gaps = patches.distances(probes, references) - ours[:, None] - theirs + 2 * _STRANGERS
    return np.asarray(gaps, np.float32)


def _adapt(embeddings: Sequence[Embedding], names: Sequence[str]) -> Arrays:
    """A second discriminant, and its threshold as measured on each half of the people by the other's fit."""
    grids, people = np.array([each.grid for each in embeddings]), np.unique(names, return_inverse=True)[1]
    repeated = np.flatnonzero(np.bincount(people) > 1)
    if len(repeated) < _LEAST_PEOPLE or len(people) > _MOST_PICTURES:
        raise BadInput(
            f"adapting needs {_LEAST_PEOPLE} people at least who have two pictures each, and takes "
            f"{_MOST_PICTURES:,} pictures at most: {len(repeated)} have two, and there are {len(people):,}"
        )
    strangers = []
    for half in (first := np.isin(people, repeated[::2]), ~first):
        fitted = Discriminant.fit(grids[~half], people[~half])
        held, owners = [fitted(each) for each in grids[half]], people[half]
        strangers.append(patches.distances(held, held)[owners[:, None] < owners])
    return {
        **asdict(Discriminant.fit(grids, people)),
        "limit": np.array(astuple(_limit_of(np.concatenate(strangers)))),
    }


def _limit_of(strangers: Floats) -> Limit:
    """The line through these distances' lowest hundredth that stays below their tenth and thousandth too.

    It is lowered by a margin, since other people may be more alike than these few.
    """
    tenth, hundredth, thousandth = np.quantile(strangers, [0.1, 0.01, 0.001]).tolist()
    fall = max(tenth - hundredth, hundredth - thousandth)
    return Limit(min(hundredth, tenth - fall) - _MARGIN_DECADES * fall, fall)


def _detector(backbone: str) -> Detector:
    return Detector(load(backbone), _shipped(Head))


@cache
def _shipped(kind: type[_Fitted]) -> _Fitted:
    with np.load(MODEL) as arrays:
        return _from_arrays(kind, arrays)


def _from_arrays(kind: type[_Fitted], arrays: Arrays) -> _Fitted:
    return kind(*(arrays[field.name].astype(np.float32) for field in fields(kind)))
