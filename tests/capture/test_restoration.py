"""Eyes that are out of focus, moving, tilted and off centre."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from iriscap import BadInput, Burst, Reason, Rig, compare, encode, find_eyes
from iriscap.capture import examine, pipeline
from iriscap.capture.stacking import Stacks
from iriscap.sim import Person, Scene
from iriscap.values import BURST_LIGHTS

RIG = Rig.preset("hq16")
SCENE = Scene(Person(1), offset_mm=(31, 0), seed=1)


def distance(eye, side="right"):
    return compare(encode(eye), encode(Person(1).eye_image(side))).distance


@pytest.mark.parametrize("down", [-30, 30])
def test_an_eye_is_used_anywhere_in_the_frame(down):
    (eye,) = find_eyes(replace(SCENE, offset_mm=(50, down)).burst(RIG), RIG)
    assert not RIG.band[0] < eye.iris.y < RIG.band[1]
    assert eye.flaw is None and distance(eye) < 0.3


@pytest.mark.parametrize(
    ("trouble", "cure", "blur_mm"),
    [
        ({"distance_mm": 225}, Reason.FURTHER, RIG.defocus_mm(225)),
        ({"distance_mm": 375, "offset_mm": (45, 0)}, Reason.CLOSER, RIG.defocus_mm(375)),
        ({"defocus_mm": 0.9}, Reason.OUT_OF_FOCUS, 0.9),
    ],
)
def test_the_glints_measure_the_blur_and_undoing_it_helps(monkeypatch, trouble, cure, blur_mm):
    frames = replace(SCENE, **trouble).burst(RIG)
    eye = find_eyes(frames, RIG)[0]
    assert eye.flaw.reason is cure
    assert eye.flaw.value == approx(blur_mm, abs=0.1)
    monkeypatch.setattr(pipeline, "sharpened", lambda image, *_: image)
    monkeypatch.setattr("iriscap.iris.pipeline.has_soft_edge", lambda *_: False)
    assert distance(eye) < distance(find_eyes(frames, RIG)[0]) - 0.02


@pytest.mark.parametrize("numbers", [(0, 1, 2, 3, 4), (0, 1, 3, 5, 6)], ids=["running", "skipping"])
@pytest.mark.parametrize("seed", range(3))
def test_a_fast_head_is_followed_and_timed_by_the_time_stamps(numbers, seed):
    scene, period_ns = replace(SCENE, speed_mm_s=50, seed=seed), RIG.frame_period_us * 1000
    stamps = tuple(number * period_ns for number in numbers)
    frames = (scene.frame(RIG, at / 1e9, *lights) for at, lights in zip(stamps, BURST_LIGHTS, strict=True))
    findings = examine(Burst(tuple(frames), stamps, RIG.exposure_us, 6.0), RIG)
    assert findings.sightings[0].speed_mm_s == approx(50, rel=0.12)
    assert distance(findings.eyes[0]) < 0.33


@pytest.mark.parametrize(("stamps", "gain", "message"), [((0, 1), 1, "time stamps"), ((0,) * 5, 0, "gain")])
def test_a_burst_with_impossible_timing_is_bad_input(stamps, gain, message):
    with pytest.raises(BadInput, match=message):
        examine(Burst(tuple(np.zeros((5, RIG.height, RIG.width), np.uint8)), stamps, 1000, gain), RIG)


@pytest.mark.parametrize("roll", [-33, 5, 25])
def test_two_eyes_level_the_head(roll):
    eyes = find_eyes(Scene(Person(1), roll_deg=roll, seed=1).burst(RIG), RIG)
    upright = find_eyes(Scene(Person(1), seed=2).burst(RIG), RIG)
    for eye, other in zip(eyes, upright, strict=True):
        match = compare(encode(other), encode(eye))
        assert match and eye.roll_deg + match.rotation_deg == approx(roll, abs=3)
        assert abs(match.rotation_deg) < 8


def test_stacking_bursts_takes_noise_out_of_each_eye():
    scene, stacks = Scene(Person(1), distance_mm=375, speed_mm_s=30, noise=5, seed=1), Stacks()
    singles = [find_eyes(scene.burst(RIG, 0.2 * number), RIG) for number in range(4)]
    first, *_, last = map(stacks.add, singles)
    assert first == []
    for place, side in enumerate(("right", "left")):
        assert distance(last[place], side) < min(distance(eyes[place], side) for eyes in singles) - 0.01


@pytest.mark.parametrize("change", [{"pupil_mm": 6}, {"offset_mm": (-31, 0)}], ids=["dilated", "elsewhere"])
def test_pictures_that_would_smear_each_other_are_not_stacked(change):
    scene, stacks = replace(SCENE, offset_mm=(55, 0), pupil_mm=4), Stacks()
    stacks.add(find_eyes(scene.burst(RIG), RIG))
    assert stacks.add(find_eyes(replace(scene, **change).burst(RIG), RIG)) == []
