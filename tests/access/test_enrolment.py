import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from iriscap import BadInput, Reason, Register, Retry
from iriscap.access import enrolment
from iriscap.access.matcher import Matcher
from iriscap.formats.iso import IrisImage, Side, write_record
from iriscap.store import Sample
from tests.access.visitors import enrol, eye, eyes, fresh, live, names, picture

BLANK = np.full((480, 640), 128, np.uint8)


def test_one_file_is_enough(register, tmp_path):
    Image.fromarray(picture(1)).save(tmp_path / "eye.png")
    enrolled = register.enrol("visitor-1", tmp_path / "eye.png")
    assert enrolled.as_dict() == {"name": "visitor-1", "eyes": 1, "samples": 1, "skipped": []}
    assert register.verify("visitor-1", picture(1, 3))


def test_sources_in_any_order_are_grouped_into_eyes(register):
    mixed = [each for pair in zip(eyes(1), eyes(1, "right"), strict=True) for each in pair]
    enrolled = register.enrol("visitor-1", iter(mixed))
    assert (enrolled.eyes, enrolled.samples) == (2, 6)
    assert register.verify("visitor-1", fresh(1))
    assert register.verify("visitor-1", fresh(1, "right"))


def test_the_three_best_samples_are_kept(register, monkeypatch):
    scores, real = iter([0.9, 0.1, 0.8, 0.7]), enrolment._candidate
    monkeypatch.setattr(enrolment, "_candidate", lambda each: replace(real(each), quality=next(scores)))
    register.enrol("visitor-1", eyes(1, shots=range(4)))
    kept = [each.image.tobytes() for each in register.eyes("visitor-1")]
    assert kept == [eye(1, shot).image.tobytes() for shot in (0, 2, 3)]


@pytest.mark.parametrize("seeds", [(1, 2), (1, 2, 3), (1, 1, 2, 3), (1, 1, 2, 2, 3, 3)])
def test_sources_that_disagree_are_refused(register, seeds):
    with pytest.raises(Retry) as caught:
        register.enrol("visitor-1", [eye(seed, index % 2) for index, seed in enumerate(seeds)])
    assert caught.value.reason is Reason.SAMPLES_DISAGREE
    assert caught.value.value > caught.value.limit
    assert names(register) == []
    assert register.log()[-1].outcome == "refused"


def test_a_stray_or_unusable_source_is_left_out_and_named(register):
    enrolled = register.enrol("visitor-1", [*eyes(1), eye(2), BLANK])
    assert (enrolled.eyes, enrolled.samples) == (1, 3)
    assert sorted(note.partition(":")[0] for note in enrolled.skipped) == ["sample 4", "sample 5"]
    assert not register.verify("visitor-1", fresh(2))


def test_two_eyes_that_were_captured_together_are_one_person(register, tmp_path):
    (tmp_path / "record").write_bytes(write_record([picture(1), picture(1, side="right")]))
    assert register.enrol("visitor-1", [tmp_path / "record"]).eyes == 2
    assert register.enrol("visitor-2", [live(eye(2)), live(eye(2, side="right"))]).eyes == 2


def record(path, *images):
    path.write_bytes(write_record([IrisImage(picture(seed, shot), side) for seed, shot, side in images]))
    return path


def test_two_eyes_of_one_side_are_two_peoples(register, tmp_path):
    files = [
        record(tmp_path / f"{seed}-{shot}", (seed, shot, Side.LEFT)) for seed in (1, 2) for shot in (0, 1)
    ]
    for sources in (files, record(tmp_path / "both", (1, 0, Side.LEFT), (2, 0, Side.LEFT))):
        with pytest.raises(Retry) as caught:
            register.enrol("visitor-1", sources)
        assert "two different left eyes" in caught.value.__notes__[0]
    assert names(register) == []


def test_an_enrolment_says_which_sources_became_which_eye(register, tmp_path):
    known = record(tmp_path / "record", (1, 0, Side.LEFT))
    sources = register.enrol("visitor-1", [known, eye(1, 0, "right"), eye(1, 1), eye(1, 1, "right")]).sources
    assert [(each.side, each.labels) for each in sources] == [
        ("left", (str(known), "sample 3")),
        (None, ("sample 2", "sample 4")),
    ]


def test_bad_sources_store_nothing(register, tmp_path):
    with pytest.raises(BadInput, match=r"absent\.png"):
        register.enrol("visitor-1", [*eyes(1), tmp_path / "absent.png"])
    for nothing in ([], None, 7, b"bytes"):
        with pytest.raises(BadInput):
            register.enrol("visitor-1", nothing)
    with pytest.raises(Retry):
        register.enrol("visitor-1", BLANK)
    assert names(register) == []


def test_the_confirming_capture_must_match(register):
    with pytest.raises(Retry, match="confirming"):
        register.enrol("visitor-1", eyes(1), confirm=[fresh(2)])
    assert names(register) == []
    register.enrol("visitor-1", eyes(1), confirm=[fresh(1)])
    assert names(register) == ["visitor-1"]


def test_a_name_is_never_overwritten(register):
    enrol(register, 1)
    with pytest.raises(BadInput, match="already enrolled"):
        register.enrol("visitor-1", eyes(2))
    assert register.verify("visitor-1", fresh(1))


def test_an_eye_has_one_name_even_as_a_second_eye(register):
    enrol(register, 1)
    with pytest.raises(BadInput, match="already enrolled as visitor-1"):
        register.enrol("visitor-2", [*eyes(2), *eyes(1, shots=(2, 3))])
    register.remove("visitor-1")
    register.enrol("visitor-2", eyes(1))
    assert register.identify(fresh(1)).name == "visitor-2"


@pytest.mark.parametrize("rival", [("visitor-2", 1), ("visitor-1", 2)], ids=["one eye", "one name"])
def test_of_two_racing_enrolments_one_wins(folder, monkeypatch, rival):
    both_searched, owners, waited, refusals = threading.Barrier(2, timeout=120), Matcher.owners, set(), []

    def search_then_wait(self, templates):
        found = owners(self, templates)
        if self not in waited:
            waited.add(self)
            both_searched.wait()
        return found

    monkeypatch.setattr(Matcher, "owners", search_then_wait)

    def race(name, sources):
        with Register.open(folder) as register:
            try:
                register.enrol(name, sources)
            except BadInput as error:
                refusals.append(error)

    racers = [threading.Thread(target=race, args=(n, eyes(seed))) for n, seed in (("visitor-1", 1), rival)]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    with Register.open(folder) as register:
        assert (len(register.people()), len(refusals)) == (1, 1)


@pytest.mark.parametrize(
    "name", ["訪問者", "می\u200cبیند", "आगंतुक", "посетитель 1", "'; DROP TABLE people; --", "../*"]
)
def test_names_in_any_script(register, name):
    register.enrol(name, eye(1))
    assert register.identify(fresh(1)).name == register.log()[0].name == name


def test_a_name_is_the_same_however_it_was_typed(register):
    register.enrol(" invite\u0301  1\n", eye(1))
    assert names(register) == ["invit\u00e9 1"]
    assert "invite\u0301 1" in register


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "a\x1b[2J", "a\0", "a\udcff", "a\u202eb", "a" * 101, 7])
def test_what_is_no_name(register, name):
    with pytest.raises(BadInput, match="name"):
        register.enrol(name, eye(1))


def test_a_sample_of_another_trait_is_kept_and_never_matched_as_an_iris(register):
    enrol(register, 1)
    people, person = register.store.people, register.person("visitor-1")
    people.put(person, [*people.samples(person.id), Sample("ear", b"picture")])
    assert register.identify(fresh(1))
    assert people.samples(person.id)[-1] == Sample("ear", b"picture")
    assert len(register.eyes("visitor-1")) == 3


def test_a_name_from_a_file_loses_its_byte_order_mark_and_must_be_visible(register):
    assert register.require_enrolable("\ufeff visitor") == "visitor"
    with pytest.raises(BadInput, match="no visible character"):
        register.require_enrolable("\u200b")
