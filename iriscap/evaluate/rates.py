"""Error rates from all pairs, with intervals from resampling the subjects.

An image that failed is a non-match in each of its pairs, so refusing hard images buys nothing.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.evaluate.scores import Progress, Scores

Floats: TypeAlias = NDArray[np.float64]

FIXED_FMRS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
RESAMPLES = 500
MAX_RANK = 20


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Decisions:
    """What one threshold does."""

    threshold: float
    false_non_matches: int
    false_matches: int
    likely_label_errors: list[tuple[str, str, int]]
    """Two identities that seem to share an eye, and their number of false matches. The most come first."""


@dataclass(frozen=True)
class Rates:
    """Rates are shares of 1."""

    images: int
    identities: int
    subjects: int
    failures_to_acquire: int
    genuine_pairs: int
    impostor_pairs: int
    eer: Estimate
    fnmr_at_fmr: dict[float, Estimate]
    """At the fixed FMRs that there are enough impostor pairs to show."""
    rank_1: Estimate
    cmc: list[float]
    d_prime: Estimate
    by_default: Decisions | None


def measure(scores: Scores, threshold: float | None = None, progress: Progress = lambda *_: None) -> Rates:
    subjects = int(scores.subjects.max()) + 1
    # A row says how often each subject is drawn. The first row is the set itself.
    draws = np.random.default_rng(0).multinomial(subjects, np.full(subjects, 1 / subjects), RESAMPLES)
    weights = np.vstack([np.ones(subjects), draws])
    genuine, impostor = _moments(scores, weights)
    ranks = identification_ranks(scores)
    probes = ~np.isnan(ranks)
    # A draw may hold no pair of one kind. Its figures are then NaN, and left out of the interval.
    with np.errstate(divide="ignore", invalid="ignore"):
        eer, *fnmrs = _error_rates(scores, weights, genuine[0], impostor[0], progress).T
        hits, tries = (weights @ np.bincount(scores.subjects, each) for each in (ranks == 1, probes))
        rank_1, d_prime = hits / tries, _d_prime(genuine, impostor)
    return Rates(
        images=len(scores.samples),
        identities=int(scores.identities.max()) + 1,
        subjects=subjects,
        failures_to_acquire=len(scores.failures),
        genuine_pairs=len(scores.genuine),
        impostor_pairs=len(scores.impostor),
        eer=_estimate(eer),
        fnmr_at_fmr={
            fmr: _estimate(fnmr)
            for fmr, fnmr in zip(FIXED_FMRS, fnmrs, strict=True)
            if fmr * len(scores.impostor) >= 1
        },
        rank_1=_estimate(rank_1),
        cmc=[float(np.mean(ranks[probes] <= rank)) for rank in range(1, MAX_RANK + 1) if probes.any()],
        d_prime=_estimate(d_prime),
        by_default=None if threshold is None else _decisions(scores, threshold),
    )


def det_curve(scores: Scores) -> tuple[Floats, Floats]:
    """FMR and FNMR with the threshold below every distance, and then at each genuine distance."""
    thresholds = _thresholds(scores)
    fmr = _within(scores.impostor, thresholds) / len(scores.impostor)
    return fmr, 1 - _within(scores.genuine, thresholds) / len(scores.genuine)


def identification_ranks(scores: Scores) -> Floats:
    """Where each image's identity comes in a search of all the other images.

    A tie counts against it. The rank is infinite for a failure, and NaN for an identity's only image.
    A list of pairs is no search, so then every rank is NaN.
    """
    if scores.listed is not None:
        return np.full(len(scores.samples), np.nan)
    order = np.argsort(scores.identities, kind="stable")
    _, starts, counts = np.unique(scores.identities[order], return_index=True, return_counts=True)
    ranks = np.full(len(order), np.nan)
    for probe in np.flatnonzero(counts[scores.identities] > 1):
        nearest = np.minimum.reduceat(scores.distances[probe, order], starts)
        own = nearest[scores.identities[probe]]
        ranks[probe] = np.count_nonzero(nearest <= own) if own < np.inf else np.inf
    return ranks


def _thresholds(scores: Scores) -> NDArray[np.float32]:
    """Only at a genuine distance does a higher threshold gain anything."""
    return np.unique(np.append(scores.genuine[scores.genuine < np.inf], np.float32(-np.inf)))


def _within(distances: NDArray[np.float32], thresholds: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.searchsorted(distances, thresholds, side="right")


def _error_rates(
    scores: Scores, weights: Floats, genuine_pairs: Floats, impostor_pairs: Floats, progress: Progress
) -> Floats:
    """For each row of weights, the EER and then the FNMR at each fixed FMR."""
    # Only the closest impostors decide these figures, so only they are weighed again for each draw.
    fmr, fnmr = det_curve(scores)
    thresholds = _thresholds(scores)[fmr <= 4 * max(np.maximum(fmr, fnmr).min(), *FIXED_FMRS)]
    kinds = []
    for genuine in (True, False):
        first, second = scores.pairs(genuine=genuine, up_to=thresholds[-1])
        accepted = _within(scores.distances[first, second], thresholds)
        kinds.append((scores.subjects[first], scores.subjects[second], accepted))

    figures = []
    for weight, genuine_total, impostor_total in zip(weights, genuine_pairs, impostor_pairs, strict=True):
        true_matches, false_matches = (
            np.append(0, np.cumsum(weight[first] * np.where(first == second, 1, weight[second])))[accepted]
            for first, second, accepted in kinds
        )
        fmr, fnmr = false_matches / impostor_total, 1 - true_matches / genuine_total
        at_fixed = [fnmr[fmr <= limit].min() if impostor_total else np.nan for limit in FIXED_FMRS]
        figures.append([np.maximum(fmr, fnmr).min(), *at_fixed])
        progress(len(figures), len(weights))
    return np.array(figures)


def _moments(scores: Scores, weights: Floats) -> tuple[Floats, Floats]:
    """For genuine and for impostor pairs, by draw: how many there are, how many were compared, and the
    sums of their distances and of the squares.

    A pair within one subject counts as often as that subject is drawn; one across two, as the product.
    """
    subjects = weights.shape[1]
    genuine, impostor = np.zeros((2, 4, len(weights)))
    for row, later, distances, same in scores.rows():
        compared = distances < np.inf
        values = np.where(compared, distances, 0).astype(np.float64)
        terms = np.array([np.ones(len(values)), compared, values, values**2])
        own = scores.subjects[row]
        by_subject = np.array([np.bincount(scores.subjects[later], t * ~same, subjects) for t in terms])
        within_subject = by_subject[:, own, None].copy()
        by_subject[:, own] = 0
        genuine += terms[:, same].sum(axis=1, keepdims=True) * weights[:, own]
        impostor += (by_subject @ weights.T + within_subject) * weights[:, own]
    return genuine, impostor


def _d_prime(genuine: Floats, impostor: Floats) -> Floats:
    _, count, total, squares = np.stack([genuine, impostor], axis=1)
    mean = total / count
    variance = squares / count - mean**2
    d_prime: Floats = np.abs(mean[1] - mean[0]) / np.sqrt(variance.mean(axis=0))
    return d_prime


def _estimate(figures: Floats) -> Estimate:
    drawn = figures[1:][np.isfinite(figures[1:])]
    low, high = np.percentile(drawn, [2.5, 97.5]) if len(drawn) else (np.nan, np.nan)
    return Estimate(float(figures[0]), float(low), float(high))


def _decisions(scores: Scores, threshold: float) -> Decisions:
    true_matches = bisect_left(scores.genuine, threshold, key=float)
    false_matches = bisect_left(scores.impostor, threshold, key=float)
    return Decisions(
        threshold, len(scores.genuine) - true_matches, false_matches, _label_errors(scores, threshold)
    )


def _label_errors(scores: Scores, threshold: float) -> list[tuple[str, str, int]]:
    """One false match may be chance. Several between the same two identities seldom are."""
    pairs = zip(*scores.pairs(genuine=False, up_to=threshold), strict=True)
    counts = Counter(
        tuple(sorted(scores.samples[index].identity for index in pair))
        for pair in pairs
        if float(scores.distances[pair]) < threshold
    )
    return [(first, second, count) for (first, second), count in counts.most_common() if count > 1]
