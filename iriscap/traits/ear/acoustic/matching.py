"""Signatures compared by correlation, as they are or after a linear discriminant."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from iriscap.errors import BadInput
from iriscap.traits.adaptation import Arrays
from iriscap.traits.ear.acoustic.signature import LENGTH
from iriscap.traits.methods import Features
from iriscap.traits.photos import Floats

LEAST_PEOPLE = 10
"""For an adaptation. The mean of fewer is so far off that all strangers would seem alike beside it."""

_SHRINKAGE = 0.4
"""A few dozen people cannot fix a whole covariance, so it is drawn this far towards a sphere."""
_ONE_EAR, _NO_BANDS = 0.07, 0.6
"""Strangers correlate better with one ear, or without the high bands. These keep one threshold true."""
_SHARED_WEIGHT = 100
"""What everybody shares counts for nothing: the mean signature, and how the two earphones differ.

Subtracting the mean instead would make all faint signatures alike.
"""


def fit(signatures: Features, names: Sequence[str]) -> Arrays:
    """Fisher's model: how a signature varies from one seating to the next."""
    length = min(each.shape[1] for each in signatures)
    ears: dict[tuple[str, int, int], list[Floats]] = {}
    for name, signature in zip(names, signatures, strict=True):
        for side, ear in enumerate(signature):
            ears.setdefault((name, len(signature), side), []).append(ear[:length])
    means = np.array([np.mean(own, axis=0) for own in ears.values()])
    changes = np.concatenate([own - mean for own, mean in zip(ears.values(), means, strict=True)])
    scatter = changes.T.astype(np.float64) @ changes
    scatter /= max(np.trace(scatter) / length, 1e-9)
    within = (1 - _SHRINKAGE) * scatter + _SHRINKAGE * np.eye(length)
    within += _SHARED_WEIGHT * np.outer(*[means.mean(axis=0)] * 2)
    if sides := [left[:length] - right[:length] for left, right in (s for s in signatures if len(s) == 2)]:
        within += _SHARED_WEIGHT * np.outer(*[np.mean(sides, axis=0)] * 2)
    return {"within": within}


def adapt(signatures: Features, names: Sequence[str]) -> Arrays:
    if len(set(names)) < LEAST_PEOPLE:
        raise BadInput(f"adapting the acoustic method needs {LEAST_PEOPLE} people, not {len(set(names))}")
    return {**fit(signatures, names), "people": np.array(len(set(names)))}


def classify(probes: Features, references: Features, names: Sequence[str]) -> Floats:
    if len(set(names)) < 2:
        raise BadInput("a discriminant needs references of two people at least: leave out `names`")
    return compare(probes, references, fit(references, names))


def compare(probes: Features, references: Features, model: Arrays | None = None) -> Floats:
    """One less the correlation, over the bands that both have. One ear is tried against either of two."""
    distances = np.empty((len(probes), len(references)), np.float32)
    for (rows, ours), (columns, theirs) in product(_by_shape(probes), _by_shape(references)):
        length = min(ours.shape[2], theirs.shape[2], len(model["within"]) if model else LENGTH)
        first, second = (_whitened(each[..., :length], model) for each in (ours, theirs))
        if (ears := min(len(first), len(second))) == 2:
            # Side by side, so that a noisy ear, whose signature is weak, counts for less.
            likeness = _cosines(np.hstack(list(first)), np.hstack(list(second)))
        else:
            likeness = np.max([_cosines(a, b) for a, b in product(first, second)], axis=0)
        handicap = _ONE_EAR * (ears == 1) + _NO_BANDS * (1 - length / LENGTH)
        distances[np.ix_(rows, columns)] = np.maximum(1 - likeness, 0) + handicap
    return distances


def _by_shape(signatures: Features) -> list[tuple[list[int], Floats]]:
    """Those with the same ears and bands: their places, and their values by ear, signature and band."""
    places: dict[tuple[int, ...], list[int]] = {}
    for place, signature in enumerate(signatures):
        places.setdefault(signature.shape, []).append(place)
    return [(own, np.stack([signatures[place] for place in own], axis=1)) for own in places.values()]


def _whitened(values: Floats, model: Arrays | None) -> Floats:
    """With all the ways in which a seating varies made equally small."""
    if not model:
        return values
    own = slice(values.shape[-1])
    return values @ np.linalg.inv(np.linalg.cholesky(model["within"][own, own])).T.astype(np.float32)


def _cosines(first: Floats, second: Floats) -> Floats:
    first, second = (
        each / np.linalg.norm(each, axis=1, keepdims=True).clip(min=1e-9) for each in (first, second)
    )
    cosines: Floats = first @ second.T
    return cosines
