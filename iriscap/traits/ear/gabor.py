"""Gabor magnitudes at five scales and eight orientations, and one-against-one SVMs over them."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.traits.ear.locate import SIZE, normalised
from iriscap.traits.methods import Features, euclidean, unit
from iriscap.traits.photos import Floats
from iriscap.values import Grey

SCALES, ORIENTATIONS = 5, 8
_FINEST = np.pi / 2
"""Radians a pixel. Each further scale is coarser by the root of two."""
_SIGMA = np.pi
_PADDED = (96, 64)
_GRID = (6, 10)
"""Each response is brought down about 64 times."""
_PENALTY = 100.0


def describe(cut_out: Grey) -> Floats:
    (columns, rows), pixels = SIZE, np.sqrt(normalised(cut_out), dtype=np.float32)
    top, left = (_PADDED[0] - rows) // 2, (_PADDED[1] - columns) // 2
    padded = np.pad(pixels, ((top, _PADDED[0] - rows - top), (left, _PADDED[1] - columns - left)), "reflect")
    responses = abs(np.fft.ifft2(np.fft.fft2(padded) * _bank()))[:, top : top + rows, left : left + columns]
    pooled = np.array([cv2.resize(each, _GRID, interpolation=cv2.INTER_AREA) for each in responses])
    by_scale = np.sqrt(pooled).reshape(SCALES, ORIENTATIONS, -1)
    return unit(by_scale - by_scale.mean(axis=1, keepdims=True))


def classify(probes: Features, references: Features, names: Sequence[str]) -> Floats:
    """By how much each reference's person loses their worst duel. Below zero, they win them all."""
    from sklearn.svm import SVC

    people, labels = np.unique(names, return_inverse=True)
    if len(people) < 2:
        raise BadInput("the gabor-svm method is fitted on the references, so it needs two people or more")
    # The RBF kernel is worked out here, since a matrix product is far faster than libsvm's loop.
    among, towards = (np.exp(-(euclidean(side, references) ** 2) / 2) for side in (references, probes))
    machines = SVC(C=_PENALTY, kernel="precomputed", decision_function_shape="ovo").fit(among, labels)
    margins = machines.decision_function(towards)
    if len(people) == 2:  # For two classes, scikit-learn drops an axis and turns the sign.
        margins = -margins[:, None]
    worst = np.full((len(people), len(probes)), -np.inf, np.float32)
    for (first, second), margin in zip(combinations(range(len(people)), 2), margins.T, strict=True):
        worst[first], worst[second] = np.maximum(worst[first], -margin), np.maximum(worst[second], margin)
    return worst[labels].T


@cache
def _bank() -> Floats:
    """The wavelets' spectra: a Gaussian about each wave vector, less the term that cancels the mean."""
    y, x = (2 * np.pi * np.fft.fftfreq(side) for side in _PADDED)
    frequency = x + 1j * y[:, None]
    turns = np.exp(1j * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS)
    waves = np.outer(_FINEST / np.sqrt(2) ** np.arange(SCALES), turns).reshape(-1, 1, 1)
    width = -(_SIGMA**2) / (2 * abs(waves) ** 2)
    mean = np.exp(width * (abs(frequency) ** 2 + abs(waves) ** 2))
    bank: Floats = (np.exp(width * abs(frequency - waves) ** 2) - mean).astype(np.float32)
    return bank
