import math

import numpy as np
import pytest

from iriscap import BadInput, Template, compare, distances, encode
from iriscap.match import false_accept_rate, threshold
from iriscap.sim import Person
from iriscap.template import MASK


def test_a_template_is_at_no_distance_from_itself(codes):
    template = codes.new()
    match = compare(template, template)
    assert (match.matched, match.distance, match.bits, match.rotation_deg) == (True, 0, 49152, 0)


def test_distance_grows_with_the_bits_that_differ(codes):
    template = codes.new()
    found = [
        compare(template, codes.noisy(template, share)).distance for share in (0.05, 0.2, 0.35, 0.45, 0.5)
    ]
    assert found == sorted(set(found))


def test_a_result_is_true_only_if_it_matched(codes):
    template = codes.new()
    assert compare(template, codes.noisy(template, 0.2))
    assert not compare(template, codes.new())


@pytest.mark.parametrize("roll", [-36, -16, -15, -1, 11, 15, 16, 32])
def test_roll_is_found(codes, roll):
    template = codes.new()
    match = compare(template, codes.noisy(template, 0.2, roll))
    assert match.matched
    assert match.rotation_deg == roll * 360 / 256


def test_a_rolled_head_must_agree_a_little_more_and_no_more_for_a_far_roll(codes):
    template = codes.new()
    mate = codes.noisy(template, 0.44)
    upright, tilted, rolled, far = (
        compare(template, Template(np.roll(mate.words, roll, 1))).apparent_distance for roll in (0, 3, 10, 30)
    )
    assert upright + 0.002 < tilted < rolled - 0.002 and far == pytest.approx(rolled, abs=0.002)


def test_roll_past_the_search_is_no_match(codes):
    template = codes.new()
    assert not any(compare(template, codes.noisy(template, 0, roll)) for roll in (60, -60, 128))


def test_parts_of_the_ring_may_shift_and_slip(codes):
    template = codes.new()
    words = template.words.copy()
    words[:, 64:128] = np.roll(template.words, 1, 1)[:, 64:128]
    words[:, 192:] <<= np.uint64(4)
    assert compare(template, Template(words)).distance < 0.02


def test_masked_bits_do_not_count(codes):
    template = codes.new(np.s_[:128])
    words = template.words.copy()
    words[:MASK, 128:] = ~words[:MASK, 128:]
    words[MASK] = words[MASK, 0]
    match = compare(template, Template(words))
    assert (match.distance, match.bits) == (0, 24576)


@pytest.mark.parametrize("sectors", [0, 1, 15])
def test_too_few_bits_never_match(codes, sectors):
    template = codes.new(np.s_[:sectors])
    match = compare(template, template, false_accept_rate=0.1)
    assert (match.matched, match.distance) == (False, 0.5)


@pytest.mark.parametrize("period", [1, 2, 6, 16])
def test_blank_and_striped_codes_match_nothing(codes, period):
    words = codes.new().words
    words[:MASK] = words[MASK] * (np.arange(256) % period < period / 2)
    template = Template(words)
    assert not compare(template, template)


def test_distances_are_those_of_compare_either_way_round(codes):
    templates = [codes.new(np.s_[start:200]) for start in range(0, 100, 20)]
    templates += [codes.noisy(each, 0.3, 3) for each in templates]
    matrix = distances(templates, templates[::-1])[:, ::-1]
    assert matrix.dtype == np.float32
    assert matrix.tolist() == [[compare(a, b).distance for b in templates] for a in templates]
    assert np.array_equal(matrix, matrix.T)
    assert np.array_equal(matrix, distances(templates, templates))


def test_a_large_matrix_is_the_same_on_threads(codes):
    templates = [codes.new() for _ in range(150)]
    assert np.array_equal(distances(templates, templates)[-9:], distances(templates[-9:], templates))


def test_no_templates_give_an_empty_matrix(codes):
    assert distances([], [codes.new()]).shape == (0, 1)
    assert distances([codes.new()], []).shape == (1, 0)


def test_only_templates_are_compared(codes):
    with pytest.raises(BadInput, match=r"encode\(\), not str"):
        compare(codes.new(), "eye.png")


def test_the_threshold_is_the_distance_with_the_stated_odds():
    for rate in (1e-3, 1e-6, 1e-12):
        assert false_accept_rate(threshold(rate)) == pytest.approx(rate, rel=1e-3)
    assert threshold(1e-6, comparisons=1000) == pytest.approx(threshold(1e-9))
    assert threshold(1e-15, comparisons=10**9) > 0.25


def test_more_comparisons_turn_a_marginal_match_away(codes):
    template = codes.new()
    marginal = codes.noisy(template, 0.455)
    assert compare(template, marginal)
    assert not compare(template, marginal, comparisons=10**9)


@pytest.mark.parametrize("rate", [0, 1, -1, math.nan])
def test_a_senseless_rate_is_bad_input(rate):
    with pytest.raises(BadInput, match="false_accept_rate"):
        threshold(rate)


@pytest.mark.long
def test_the_stated_odds_hold_between_simulated_strangers():
    templates = [encode(Person(seed).eye_image(side)) for seed in range(100) for side in ("left", "right")]
    strangers = distances(templates, templates)[np.triu_indices(len(templates), 1)]
    assert np.mean(strangers < threshold(1e-2)) < 3e-2
    assert strangers.min() > threshold(1e-6)


def test_arguments_of_the_wrong_kind_are_named(codes):
    template = codes.new()
    with pytest.raises(BadInput, match="probes"):
        distances(template, [template])
    with pytest.raises(BadInput, match="false_accept_rate"):
        compare(template, template, false_accept_rate="1e-6")
    with pytest.raises(BadInput, match="comparisons"):
        compare(template, template, comparisons=math.inf)
