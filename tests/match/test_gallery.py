from concurrent.futures import ThreadPoolExecutor

import pytest

from iriscap import BadInput, Gallery, Template, compare
from iriscap.match.hamming import FAR_ROLL
from iriscap.template import COARSE


def filled(codes, count):
    templates = [codes.smooth() for _ in range(count)]
    gallery = Gallery()
    for index, template in enumerate(templates):
        gallery.add(str(index), template)
    return gallery, templates


def test_an_empty_gallery_finds_nobody(codes):
    assert Gallery().identify(codes.new()) is None


@pytest.mark.parametrize("count", [1, 10, 11, 128, 129, 387, 388, 3000])
def test_the_mate_is_found_wherever_it_lies_and_a_stranger_is_not(codes, count):
    gallery, templates = filled(codes, count)
    for index, roll in ((0, -11), (count // 2, 0), (count - 1, 11)):
        probe = codes.noisy(templates[index], 0.35, roll)
        found = gallery.identify(probe)
        assert (found.name, found.distance) == (str(index), compare(probe, templates[index]).distance)
    assert gallery.identify(codes.smooth()) is None
    assert gallery.nearest(codes.smooth()).distance > 0.39


def test_the_screen_keeps_a_faint_mate_at_every_roll(codes):
    gallery, templates = filled(codes, 3000)
    for index, roll in enumerate(range(-FAR_ROLL - 1, FAR_ROLL + 2)):
        assert gallery.nearest(codes.noisy(templates[index], 0.38, roll)).name == str(index)


def test_templates_without_a_coarse_code_are_found_and_can_search(codes):
    def of_encoder_1(template):
        words = template.words.copy()
        words[COARSE] = 0
        return Template(words)

    gallery, templates = filled(codes, 1000)
    old = [codes.smooth() for _ in range(100)]
    for index, template in enumerate(old):
        gallery.add(f"old-{index}", of_encoder_1(template))
    for index in range(0, 100, 9):
        assert gallery.identify(codes.noisy(old[index], 0.33, 5)).name == f"old-{index}"
        assert gallery.identify(of_encoder_1(codes.noisy(templates[index], 0.33, 5))).name == str(index)


def test_the_threshold_tightens_with_the_gallery_and_the_probes(codes):
    gallery, template = Gallery(), codes.new()
    gallery.add("only", template)
    marginal = codes.noisy(template, 0.455)
    assert gallery.identify(marginal)
    assert gallery.identify(marginal, probes=10**9) is None


def test_removal_takes_every_template_of_a_name_and_no_other(codes):
    gallery, templates = filled(codes, 300)
    others = [codes.new(), codes.new()]
    for template in others:
        gallery.add("7", template)
    gallery.add("last", last := codes.new())
    gallery.remove("7")
    assert len(gallery) == 300
    assert not any(gallery.identify(template) for template in (templates[7], *others))
    assert gallery.identify(last).name == "last"
    assert gallery.identify(templates[299]).name == "299"


def test_a_gallery_may_grow_while_it_is_searched(codes):
    gallery, templates = filled(codes, 100)
    with ThreadPoolExecutor(1) as pool:
        searches = [pool.submit(gallery.identify, template) for template in templates]
        for _ in range(1000):
            gallery.add("more", codes.new())
    assert [search.result().name for search in searches] == [str(index) for index in range(100)]


def test_only_templates_are_added():
    with pytest.raises(BadInput, match="Template"):
        Gallery().add("name", b"bytes")


def test_names_follow_what_is_added_and_removed(codes):
    gallery = Gallery()
    for name in "abab":
        gallery.add(name, codes.new())
    assert (gallery.names, list(gallery), len(gallery)) == (["a", "b"], ["a", "b"], 4)
    gallery.remove("a")
    assert "a" not in gallery and "b" in gallery and len(gallery) == 2


def test_as_many_candidates_come_as_are_asked_for(codes):
    gallery, templates = Gallery(), [codes.smooth() for _ in range(60)]
    for index, template in enumerate(templates * 4):
        gallery.add(str(index % 60), template)
    found = gallery.candidates(templates[7], 50)
    assert found[0].name == "7" and len({each.name for each in found}) == 50
    assert len(gallery.candidates(templates[7], 500)) == 60
    with pytest.raises(BadInput, match="k must be"):
        gallery.candidates(templates[7], 501)


def test_a_search_with_both_eyes_needs_one_match_and_no_second_name(codes):
    gallery, templates = filled(codes, 5)
    assert gallery.identify([codes.smooth(), templates[2]]).name == "2"
    assert gallery.identify([templates[1], templates[2]]) is None
    assert {each.name for each in gallery.candidates([templates[1], templates[2]], 2)} == {"1", "2"}
