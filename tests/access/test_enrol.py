import threading
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
from PIL import Image

from iriscap import BadInput, Reason, Register, Retry, Rig, find_eyes, iris, sim
from iriscap.access.matcher import Matcher
from iriscap.formats.iso import IrisImage, Kind, Side, write_record
from iriscap.formats.iso_kinds import cut
from iriscap.store import Sample
from tests.access.visitors import enrol, eye, eyes, fresh, names, picture

BLANK = np.full((480, 640), 128, np.uint8)


def test_one_file_is_enough(register, tmp_path):
    Image.fromarray(picture(1)).save(tmp_path / "eye.png")
    enrolled = register.enrol("visitor-1", tmp_path / "eye.png")
    assert enrolled.as_dict() == {"name": "visitor-1", "eyes": 1, "samples": 1, "skipped": []}
    assert register.verify("visitor-1", picture(1, 3))


@cache
def burst(seed, visit=0):
    """The two eyes that `find_eyes` gives."""
    rig = Rig.preset("gs16")
    return find_eyes(sim.Scene(sim.Person(seed), seed=visit).burst(rig), rig)


def refused(register, *sources, **named):
    with pytest.raises(Retry) as caught:
        register.enrol("visitor-1", *sources, **named)
    assert caught.value.reason is Reason.SAMPLES_DISAGREE and names(register) == []
    return caught.value


def test_sources_in_any_order_are_grouped_into_eyes(register):
    mixed = [*burst(1, 0), *burst(1, 1)[::-1], *burst(1, 2)]
    enrolled = register.enrol("visitor-1", iter(mixed))
    assert (enrolled.eyes, enrolled.samples) == (2, 6)
    assert register.verify("visitor-1", fresh(1))
    assert register.verify("visitor-1", fresh(1, "right"))


def test_the_three_best_samples_are_kept(register, monkeypatch):
    scores = iter([0.9, 0.1, 0.8, 0.7])
    monkeypatch.setattr(iris.Quality, "score", property(lambda _: next(scores)))
    register.enrol("visitor-1", eyes(1, shots=range(4)))
    kept = [each.iris for each in register.eyes("visitor-1")]
    assert kept == [eye(1, shot).iris for shot in (0, 2, 3)]


@pytest.mark.parametrize("seeds", [(1, 2), (1, 2, 3), (1, 1, 2, 2), (1, 1, 2, 3), (1, 1, 2, 2, 3, 3)])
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
    assert register.enrol("visitor-2", burst(2)).eyes == 2


@pytest.mark.parametrize("visits", [1, 3])
def test_live_eyes_of_two_bursts_are_not_one_persons(register, visits):
    sources = [burst(seed, visit)[seed - 1] for seed in (1, 2) for visit in range(visits)]
    assert "left= and right=" in str(refused(register, sources))


def test_a_whole_burst_of_each_of_two_people_is_refused(register):
    refused(register, [*burst(1), *burst(2)])
    refused(register, [*burst(1), burst(2)[0]])


def test_files_of_two_eyes_need_the_callers_word(register, tmp_path):
    assert "--left and --right" in str(refused(register, [*eyes(1), *eyes(1, "right")]))
    refused(register, [record(tmp_path / side.name, (side, 0, side)) for side in (Side.LEFT, Side.RIGHT)])
    refused(register, eyes(1, "right"), left=eyes(1))
    enrolled = register.enrol("visitor-1", left=eyes(1), right=eye(1, 0, "right"))
    assert [(each.side, len(each.labels)) for each in enrolled.sources] == [("left", 3), ("right", 1)]
    assert register.verify("visitor-1", fresh(1)) and register.verify("visitor-1", fresh(1, "right"))


@pytest.mark.parametrize("shots", [(0,), (0, 1)])
@pytest.mark.parametrize("right", [(), (0,), (0, 1, 2)])
def test_one_side_holds_one_eye(register, shots, right):
    left = [*eyes(1, shots=shots), *eyes(2, shots=shots)]
    assert (
        "two different left eyes" in refused(register, left=left, right=eyes(1, "right", right)).__notes__[0]
    )


def test_a_lone_stray_among_one_sides_samples_is_left_out(register):
    enrolled = register.enrol("visitor-1", left=[*eyes(1), eye(2)])
    assert enrolled.eyes == 1 and enrolled.skipped[0].startswith("left 4")
    assert not register.verify("visitor-1", fresh(2))


def test_one_eye_has_one_side(register, tmp_path):
    with pytest.raises(BadInput, match="same eye"):
        register.enrol("visitor-1", left=eye(1, 0), right=eye(1, 1))
    with pytest.raises(BadInput, match="given as right, but holds a left eye"):
        register.enrol("visitor-1", left=eye(1), right=record(tmp_path / "record", (2, 0, Side.LEFT)))
    assert names(register) == []


def test_a_confirming_face_must_have_both_eyes(register):
    assert "confirming" in refused(register, left=burst(1)[1], right=burst(2)[0], confirm=burst(1, 1)).metric
    assert register.enrol("visitor-1", burst(1)[0], confirm=burst(1, 1)).eyes == 1


def test_exported_eyes_enrol_again_together(register, tmp_path):
    register.enrol("visitor-1", left=eyes(1), right=eyes(1, "right"))
    exported = register.eyes("visitor-1")
    (tmp_path / "record").write_bytes(write_record([cut(each, Kind.CROPPED) for each in exported]))
    for sources in (exported, tmp_path / "record"):
        register.remove("visitor-1")
        enrolled = register.enrol("visitor-1", sources)
        assert (enrolled.eyes, enrolled.samples) == (2, 6)


def test_a_cancelled_enrolment_stores_nobody(register):
    with pytest.raises(BadInput, match="nobody was enrolled"):
        register.enrol("visitor-1", eyes(1), cancelled=lambda: True)
    assert names(register) == []


def test_an_interrupt_after_the_commit_says_that_it_came_too_late(register, monkeypatch):
    writing = register.store.writing

    @contextmanager
    def interrupted_once_written():
        monkeypatch.undo()  # Only the outermost transaction commits.
        with writing():
            yield
        raise KeyboardInterrupt

    register.warm()
    monkeypatch.setattr(register.store, "writing", interrupted_once_written)
    with pytest.raises(KeyboardInterrupt, match="too late to cancel: visitor-1"):
        register.enrol("visitor-1", eye(1))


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
    sources = register.enrol("visitor-1", [known, burst(1)[0], burst(1)[1], eye(1, 1, "right")]).sources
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
        register.enrol("visitor-2", right=eyes(2), left=eyes(1, shots=(2, 3)))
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
