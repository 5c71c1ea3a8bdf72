import csv
from io import BytesIO, StringIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from iriscap.errors import Reason, Retry
from iriscap.evaluate.layouts import LabelledImage
from iriscap.evaluate.rates import RESAMPLES, measure
from iriscap.evaluate.scores import Scores, compare_all, encode_all, write_csv
from iriscap.evaluate.summary import figures


def quiet(done, total):
    pass


def scored(points, identities):
    """Templates are points, and NaN is an image that fails. Identities pair up as subjects."""

    def encode(path):
        if np.isnan(point := points[int(path.name)]).any():
            raise Retry(Reason.NO_EYE, "edge", 0, 1)
        return np.atleast_1d(point)

    def distances(probes, references):
        # Rounded, so that there are ties.
        return np.linalg.norm(np.array(probes)[:, None] - references, axis=2).round(2).astype(np.float32)

    samples = [
        LabelledImage(Path(str(n)), f'={n},"', f"{each:03}", f"{each // 2:03}")
        for n, each in enumerate(identities)
    ]
    trait = SimpleNamespace(find=encode, describe=lambda point: point, distances=distances)
    templates, failures = encode_all(samples, trait, quiet)
    return Scores(samples, compare_all(templates, len(samples), trait, quiet), failures)


def population(seed, identities=60, shots=5):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(identities), shots))
    points = random.normal(size=(identities, 6))[labels] + random.normal(0, 0.4, (len(labels), 6))
    points[:2] = np.nan
    return scored(points, labels)


def by_definition(scores, drawn):
    """EER, FNMR at 1e-3 and d-prime, with each pair repeated as often as its subjects were drawn."""
    rows, columns = np.triu_indices(len(scores.samples), 1)
    first, second = scores.subjects[rows], scores.subjects[columns]
    repeats = np.where(first == second, drawn[first], drawn[first] * drawn[second])
    pairs = np.repeat(scores.distances[rows, columns], repeats).astype(float)
    same = np.repeat(scores.identities[rows] == scores.identities[columns], repeats)
    genuine, impostor = np.sort(pairs[same]), np.sort(pairs[~same])
    fnmr = 1 - np.searchsorted(genuine, np.unique(pairs)) / len(genuine)
    fmr = np.searchsorted(impostor, np.unique(pairs)) / len(impostor)
    genuine, impostor = genuine[genuine < np.inf], impostor[impostor < np.inf]
    d_prime = (impostor.mean() - genuine.mean()) / np.sqrt((genuine.var() + impostor.var()) / 2)
    return np.maximum(fnmr, fmr).min(), fnmr[fmr <= 1e-3].min(), d_prime


@pytest.mark.parametrize("seed", range(3))
def test_figures_follow_their_definitions(seed):
    scores = population(seed)
    rates = measure(scores)
    found = (rates.eer.value, rates.fnmr_at_fmr[1e-3].value, rates.d_prime.value)
    assert found == pytest.approx(by_definition(scores, np.ones(30, int)))
    assert (rates.genuine_pairs, rates.impostor_pairs, rates.failures_to_acquire) == (600, 44_250, 2)
    assert list(rates.fnmr_at_fmr) == [1e-2, 1e-3, 1e-4]


def test_intervals_resample_whole_subjects():
    scores = population(0, identities=24, shots=3)
    draws = np.random.default_rng(0).multinomial(12, np.full(12, 1 / 12), RESAMPLES)
    expected = np.percentile([by_definition(scores, drawn) for drawn in draws], [2.5, 97.5], axis=0)
    rates = measure(scores)
    found = [(each.low, each.high) for each in (rates.eer, rates.fnmr_at_fmr[1e-3], rates.d_prime)]
    assert np.array(found) == pytest.approx(expected.T)


def test_a_small_set_worked_by_hand():
    # 0 and 1 find each other. 10 lies nearer to the lone 11 than to its mate 13, which also finds 11.
    rates = measure(scored(np.array([0, 1, 10, 13, 11, np.nan]), [0, 0, 1, 1, 2, 0]), threshold=2.0)
    assert rates.rank_1.value == 2 / 5 and rates.cmc[:3] == [2 / 5, 4 / 5, 4 / 5]
    assert (rates.by_default.false_non_matches, rates.by_default.false_matches) == (3, 1)
    assert rates.eer.value == 0.5


def test_when_every_image_fails_nothing_matches():
    rates = measure(scored(np.full(4, np.nan), [0, 0, 1, 1]))
    assert (rates.eer.value, rates.rank_1.value) == (1, 0) and np.isnan(rates.d_prime.value)


def test_the_csv_holds_each_pair_once_and_names_stay_text():
    file = BytesIO()
    write_csv(scored(np.array([0, 0.25, np.nan]), [0, 0, 1]), file, quiet)
    assert list(csv.reader(StringIO(file.getvalue().decode()))) == [
        ["first", "second", "genuine", "distance"],
        ['./=0,"', './=1,"', "1", "0.25"],
        ['./=0,"', './=2,"', "0", ""],
        ['./=1,"', './=2,"', "0", ""],
    ]


def test_two_labels_of_one_eye_are_named_and_one_chance_match_is_not():
    points = np.array([[0.0], [0.1], [0.2], [0.3], [5], [5.4], [5.8], [6.2]])
    rates = measure(scored(points, np.repeat(np.arange(4), 2)), threshold=0.5)
    assert rates.by_default.false_matches == 5
    assert rates.by_default.likely_label_errors == [("000", "001", 4)]
    assert figures(rates)[-1] == ("Likely label error", "4 matches", "000 and 001 seem to share an eye")
