"""Compare two ears by a backbone's features, patch by patch, and learn what in them is the person.

The constants were chosen on half of the people of AWE and AMI, with tools/measure_learned.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.traits.methods import euclidean
from iriscap.traits.photos import Floats, oval

ROWS, COLUMNS = 13, 9
_WEIGHTS = oval(ROWS, COLUMNS, 1.05)
_CHANNELS = 48
_CONDITIONS = 6
"""How many ways in which one person's pictures differ, such as in pose and light, are set aside."""
_SHRINKAGE = 1.0
"""The share of the mean variance that is added to each, since few people give a poor covariance."""
_OWN_WEIGHT = 1.6
"""Of a patch, beside 1 for each of its four neighbours."""
_ALLOWANCE, _GREATEST_CHANGE = 0.06, 2.5
"""The distance that is forgiven for a usual change of conditions, and for how many such at most."""
_USUAL_TYPICALITY, _TYPICALITY_WEIGHT = 0.4, 0.2
"""Typicality is the mean cosine with the mean ear's patches. Hair, blur and a turned head lower it."""
_TILE = 64

Grid: TypeAlias = NDArray[np.floating[Any]]
"""`ROWS` x `COLUMNS` patches, each with its channels."""


@dataclass(frozen=True, eq=False)
class Embedding:
    grid: Grid
    conditions: Floats
    """How much the picture shows of each of a `Discriminant`'s conditions."""
    handicap: float = 0.0
    """The share by which its distances are raised, since it is nearer to strangers than most pictures are."""


@dataclass(frozen=True)
class Discriminant:
    """What tells people apart in a grid of patches, as fitted to labelled pictures."""

    projection: Floats
    """From a patch's channels to those in which people differ most, for how little their own pictures do."""
    mean: Floats
    """The mean ear, after the projection."""
    conditions: Floats
    """The directions of a whole grid in which one person's pictures differ most."""
    spread: Floats
    """How far a picture lies along them from its person's mean, as a root mean square."""

    @classmethod
    def fit(cls, grids: Grid, people: NDArray[np.intp]) -> Self:
        stack = grids.astype(np.float32)
        mean = stack.mean(axis=0)
        weighted = (stack - mean) * _WEIGHTS[..., None]
        within = _scatter(weighted, people)
        whitener = _whitener(within.reshape(-1, stack.shape[-1]))
        between = (weighted - within).reshape(-1, stack.shape[-1]) @ whitener
        projection = whitener @ np.linalg.eigh(between.T @ between)[1][:, -_CHANNELS:]
        changes = (within @ projection).reshape(len(stack), -1)
        variances, mixtures = (each[..., -_CONDITIONS:] for each in np.linalg.eigh(changes @ changes.T))
        spread = np.sqrt(variances.sum() / len(stack)) + 1e-6
        return cls(projection, mean @ projection, _directions(mixtures.T @ changes), spread)

    def __call__(self, grid: Grid) -> Embedding:
        projected = np.asarray(grid @ self.projection, np.float32)
        typicality = _over_the_ear((_directions(projected) * _directions(self.mean)).sum(axis=-1))
        own = projected - self.mean
        amounts: Floats = self.conditions @ own.ravel()
        own -= (amounts @ self.conditions).reshape(own.shape)
        handicap = _TYPICALITY_WEIGHT * (float(typicality) - _USUAL_TYPICALITY)
        return Embedding(own.astype(np.float16), amounts / self.spread, handicap)


def centred(grid: Floats) -> Floats:
    """Less the ear's mean patch, which shows the camera and the light more than the person."""
    return grid - _over_the_ear(grid)


def distances(probes: Sequence[Embedding], references: Sequence[Embedding]) -> Floats:
    """From 0 for equal pictures to about 0.7 for strangers.

    Pictures in different poses are unlike whoever they show, so such a pair is forgiven a little.
    """
    likeness = _likeness([each.grid for each in probes], [each.grid for each in references])
    change = euclidean([each.conditions for each in probes], [each.conditions for each in references])
    gaps: Floats = (1 - likeness - _ALLOWANCE * change.clip(max=_GREATEST_CHANGE)).clip(min=0)
    gaps *= 1 + np.add.outer([each.handicap for each in probes], [each.handicap for each in references])
    return gaps


def _over_the_ear(values: Floats) -> Floats:
    mean: Floats = np.tensordot(_WEIGHTS / _WEIGHTS.sum(), values, 2)
    return mean


def _scatter(values: Floats, people: NDArray[np.intp]) -> Floats:
    """How far each row is from the mean of its person's rows."""
    people = np.unique(people, return_inverse=True)[1]
    means = np.array([values[people == person].mean(axis=0) for person in range(people.max() + 1)])
    deviations: Floats = values - means[people]
    return deviations


def _whitener(deviations: Floats) -> Floats:
    variances, directions = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    whitener: Floats = directions / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-9)
    return whitener


def _likeness(probes: Sequence[Grid], references: Sequence[Grid]) -> Floats:
    """The mean cosine between each patch and the best of the nine at and around its place, both ways."""
    result = np.empty((len(probes), len(references)), np.float32)
    for top in range(0, len(probes), _TILE):
        ours = _in_context(probes[top : top + _TILE])
        for left in range(0, len(references), _TILE):
            theirs = _in_context(references[left : left + _TILE]).swapaxes(2, 3)
            best = np.full((2, ROWS, COLUMNS, ours.shape[2], theirs.shape[3]), -1, np.float32)
            for down, across in product((-1, 0, 1), repeat=2):
                here, there = _overlap(down, across), _overlap(-down, -across)
                cosines = ours[here] @ theirs[there]
                for kept in (best[0][here], best[1][there]):
                    np.maximum(kept, cosines, out=kept)
            result[top : top + _TILE, left : left + _TILE] = _over_the_ear(best[0] + best[1]) / 2
    return result


def _directions(vectors: Floats) -> Floats:
    """Each vector of the last axis at a length of 1."""
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def _in_context(grids: Sequence[Grid]) -> Floats:
    """By row, column and picture: each patch joined to its neighbours, so that they slip together."""
    padded = np.pad(_directions(np.stack(grids, axis=2, dtype=np.float32)), ((1, 1), (1, 1), (0, 0), (0, 0)))
    around = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    return _directions(np.concatenate([_OWN_WEIGHT * padded[1:-1, 1:-1], *around], axis=-1))


def _overlap(down: int, across: int) -> tuple[slice, slice]:
    return slice(max(down, 0), ROWS + min(down, 0)), slice(max(across, 0), COLUMNS + min(across, 0))
