"""Strangers must not match by what lies over their eyes, and their own irises must still count."""

import math

import cv2
import numpy as np
import pytest

from iriscap import Circle, Reason, Register, Retry, Template, compare, encode
from iriscap.access import matcher
from iriscap.iris import find_eye, patterns
from iriscap.match import threshold
from iriscap.sim import Person, PrintedLenses
from iriscap.template import LONG, MASK, SHORT
from iriscap.testing import Bench
from tools.measure_patterns import PATTERNS, count_admitted, count_pairs, spoilt

IRIS = Circle(320, 240, 105)
LENS = PATTERNS["mottled lens"][0]
FAINT_INK = 0.15
"""About the most that one picture does not give away."""


def shot(seed, number=0):
    """Of one size and in one place, which is the worst case, and as soft as a real camera's."""
    image = Person(seed).eye_image(shot=number)
    iris = find_eye(image).iris
    zoom = IRIS.radius / iris.radius
    placing = np.float32([[zoom, 0, IRIS.x - zoom * iris.x], [0, zoom, IRIS.y - zoom * iris.y]])
    placed = cv2.warpAffine(image, placing, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(placed, (0, 0), 1.5), IRIS


@pytest.fixture(scope="module")
def strangers():
    return [shot(seed) for seed in range(10)]


@pytest.mark.parametrize("name", [name for name in PATTERNS if name != "mirrored leaves"])
def test_no_strength_of_a_pattern_makes_strangers_match(strangers, name):
    spoil, strengths = PATTERNS[name]
    counts = [count_pairs([spoilt(each, spoil, strength) for each in strangers]) for strength in strengths]
    assert sum(each.alike + each.refused for each in counts) > 0, "the pattern is too faint to prove anything"
    assert sum(each.matched for each in counts) == 0


@pytest.mark.parametrize("name", ["mottled lens", "mirrored room", "mirrored leaves", "watermark"])
def test_no_stranger_gets_into_a_register(strangers, name):
    spoil, strengths = PATTERNS[name]
    images = [spoilt(each, spoil, strengths[2]) for each in strangers]
    enrolled, admitted = count_admitted([[image] for image in images[:5]], images[5:])
    assert enrolled > 0 and admitted == 0


@pytest.fixture
def unnoticed(monkeypatch):
    """As if no one picture gave the lens away, which on real irises holds for the fainter half of them."""
    monkeypatch.setattr(patterns, "_MOST_OUTER_CONTRAST", math.inf)


@pytest.mark.parametrize("seed", range(4))
def test_a_lens_wearer_is_known_by_their_own_iris(unnoticed, seed):
    assert compare(encode(spoilt(shot(seed), LENS, FAINT_INK)), encode(shot(seed, 2)[0]))
    assert compare(*(encode(spoilt(shot(seed, number), LENS, FAINT_INK / 2)) for number in (0, 1)))


def test_a_stranger_in_the_same_lens_is_told_to_take_it_out(tmp_path, strangers, unnoticed):
    first, second = (spoilt(each, LENS, 0.3) for each in strangers[:2])
    with Register.open(tmp_path) as register:
        register.enrol("visitor-1", first)
        decision = register.verify("visitor-1", second)
        assert not decision and "take out printed contact lenses" in decision.reason
        with pytest.raises(Retry, match="other people") as refusal:
            register.enrol("visitor-2", second)
        assert refusal.value.reason is Reason.OVERLAID and len(register.people()) == 1


def test_two_eyes_that_look_alike_do_not_enrol(tmp_path, strangers, unnoticed):
    left, right = (spoilt(each, LENS, 0.3) for each in strangers[:2])
    with Register.open(tmp_path) as register, pytest.raises(Retry, match="between the two eyes"):
        register.enrol("visitor-1", left=left, right=right)


@pytest.mark.parametrize(
    ("margin", "cohort", "accepted"), [(0.02, 0.45, True), (0.02, 0.3, False), (0.12, 0.3, True)]
)
def test_an_eye_that_looks_like_others_needs_a_close_match(margin, cohort, accepted):
    found = [matcher.Found("owner", threshold() - margin, 0.2), matcher.Found("other", 0.45, cohort)]
    assert bool(matcher._decide(found, threshold(), [], found, 2).person_id) is accepted


@pytest.mark.parametrize("ink", [0.15, 0.4])
def test_at_the_button_no_stranger_in_the_members_lenses_gets_in(ink):
    with Bench.of(access={"attempt_s": 1, "enrolment_s": 5}) as bench:
        try:
            bench.enrol("member", PrintedLenses(Person(1), ink=ink))
        except Retry as retry:
            assert retry.reason is Reason.OVERLAID
            bench.enrol("member", Person(1))
        for seed in (2, 3):
            bench.present(PrintedLenses(Person(seed), ink=ink))
            assert not bench.press()
            bench.advance(2)


def test_a_template_of_encoder_1_is_held_to_its_inner_ring(strangers, unnoticed):
    def of_encoder_1(template):
        words = np.zeros_like(template.words)
        words[[LONG, SHORT, MASK, MASK + 1]] = template.words[[LONG, SHORT, MASK, MASK]]
        return Template(words)

    first, second = (encode(spoilt(each, LENS, FAINT_INK)) for each in strangers[:2])
    for other in (second, of_encoder_1(second)):
        match = compare(of_encoder_1(first), other)
        assert match.apparent_distance < threshold() < match.distance
