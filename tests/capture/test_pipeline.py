import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

import iriscap
from iriscap import BadInput, Burst, Rig, find_eyes
from iriscap.capture import draw, examine
from iriscap.optics import PRESETS
from iriscap.sim import Person, Scene
from iriscap.sim.person import CLOSE_UP
from tools.crude_bursts import pasted_burst
from tools.measure_capture import Tally, detection, visit

PARK = Rig.preset("park2008")
SCENE = Scene(Person(4), seed=4)


def assert_good(tally, found):
    assert len(tally.errors) >= found * tally.eyes
    assert tally.false_eyes == 0
    assert np.sqrt(np.mean(np.square(tally.errors), axis=0)).max() < 2


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_both_eyes_are_found_and_match(rig):
    for seed in range(4):
        scene = visit(Person(seed), rig, seed)
        eyes = find_eyes(scene.burst(rig), rig)
        for eye, true in zip(eyes, scene.truth(rig), strict=True):
            assert eye.live
            assert math.dist((eye.pupil.x, eye.pupil.y), (true.pupil.x, true.pupil.y)) < 2
            assert eye.distance_mm == approx(true.distance_mm, rel=0.06)
            enrolled = iriscap.encode(Person(seed).eye_image(true.side))
            assert iriscap.compare(iriscap.encode(eye), enrolled).matched


@pytest.mark.long
def test_many_visits():
    for tally in detection((visit(Person(seed), PARK, seed) for seed in range(400)), PARK).values():
        assert_good(tally, 0.995)


def test_bursts_that_the_simulator_did_not_make():
    tally = Tally()
    for seed in range(24):
        scene = Person(seed).close_up()
        (true,) = scene.truth(CLOSE_UP, 0)
        unlit = scene.frame(CLOSE_UP, 0, right=0, exposure=33)
        frames, pupil, iris = pasted_burst(unlit, true.pupil, true.iris, seed)
        tally.add(frames, PARK, [(pupil, iris)])
    assert_good(tally, 1)


def test_one_eye_is_enough():
    scene = replace(SCENE, offset_mm=(30, 0))
    (eye,) = find_eyes(scene.burst(PARK), PARK)
    assert eye.iris.x == approx(scene.truth(PARK)[0].iris.x, abs=3)


def test_the_image_lies_at_its_origin_and_has_lost_the_sun():
    def iris_level(sunlight):
        eye = find_eyes(replace(SCENE, sunlight=sunlight, pupil_mm=4).burst(PARK), PARK)[0]
        x, y = round(eye.pupil.x) - eye.origin[0], round(eye.pupil.y) - eye.origin[1]
        assert np.median(eye.image[y - 20 : y + 20, x - 20 : x + 20]) < 25
        return eye.image[y + 50 : y + 80, x - 30 : x + 30].mean()

    assert iris_level(1.2) == approx(iris_level(0), rel=0.15)


@pytest.mark.parametrize("dazzled", [(0, 1), (3, 4)], ids=["right", "left"])
def test_the_image_comes_from_the_led_with_less_glare(dazzled):
    scene = replace(SCENE, speed_mm_s=0)
    frames, iris = scene.burst(PARK), scene.truth(PARK)[0].iris
    x, y = round(iris.x), round(iris.y + 0.7 * iris.radius)
    for index in dazzled:
        cv2.circle(frames[index], (x, y), 22, 255, cv2.FILLED)
    eye = find_eyes(frames, PARK)[0]
    assert eye.image[y - eye.origin[1], x - eye.origin[0]] < 150


def test_every_form_of_five_frames_gives_the_same_eyes():
    frames = SCENE.burst(PARK)
    padded = np.zeros((5, PARK.height, PARK.width + 64), np.uint8)
    padded[..., : PARK.width] = frames
    padded.flags.writeable = False
    expected = [eye.iris for eye in find_eyes(frames, PARK)]
    assert np.array_equal(frames, padded[..., : PARK.width])
    for form in (Burst(tuple(frames), (0,) * 5, 1000, 1.0), np.stack(frames), padded[..., : PARK.width]):
        assert [eye.iris for eye in find_eyes(form, PARK)] == expected


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frames: frames[:4], "five images"),
        (lambda frames: None, "five images"),
        (lambda frames: [*frames[:4], frames[4][:100]], r"frames\[4\] is 2048 x 100"),
        (lambda frames: [frames[0].astype(float), *frames[1:]], r"frames\[0\].*uint8"),
        (lambda frames: ["a.png"] * 5, r"frames\[0\]"),
    ],
)
def test_bad_frames_are_named(spoil, message):
    with pytest.raises(BadInput, match=message):
        find_eyes(spoil([np.zeros((1536, 2048), np.uint8)] * 5), PARK)


def test_a_preset_name_is_not_a_rig():
    with pytest.raises(BadInput, match="must be a Rig"):
        find_eyes([], "park2008")


@pytest.mark.parametrize("seed", range(30))
def test_odd_rigs_and_noise_end_in_a_refusal(seed):
    rng = np.random.default_rng(seed)
    width, height = (int(side) for side in 2 ** rng.uniform(0, 9.5, 2))
    top = int(rng.integers(height))
    rig = Rig(
        width=width,
        height=height,
        band=(top, int(rng.integers(top, height)) + 1),
        focal_length_mm=2 ** rng.uniform(0, 6),
        pixel_um=rng.uniform(1, 6),
        working_range_mm=(rng.uniform(70, 200), rng.uniform(201, 900)),
        frame_period_us=int(10 ** rng.uniform(4, 6)),
    )
    frames = rng.integers(256, size=(5, height, width), dtype=np.uint8) >> seed % 3
    frames[:, rng.random((height, width)) < 0.9 * (seed % 2)] = 0
    findings = examine(frames, rig)
    assert findings.retry and not findings.eyes
    assert draw(findings).shape[2] == 3


def test_findings_hold_every_stage():
    findings = examine(replace(SCENE, offset_mm=(2, -3), speed_mm_s=0).burst(PARK), PARK)
    assert findings.retry is None
    assert findings.offset_mm == approx((2, -3), abs=0.7)
    assert findings.ambient_level < 15 < 90 < findings.lit_level
    assert {"candidates", "registration", "glints", "cascade", "circles"} <= set(findings.timings)
    picture = draw(findings)
    assert (picture[..., 1] > picture[..., 0].astype(int) + 100).any()


def test_the_drawn_difference_takes_in_eyes_outside_the_band():
    rig = Rig.preset("gs16")
    on_the_mark, above = (
        examine(Scene(Person(7), offset_mm=(0, down_mm), distance_mm=360).burst(rig), rig)
        for down_mm in (0, -20)
    )
    assert len(on_the_mark.eyes) == len(above.eyes) == 2 and above.eyes[0].iris.y < rig.band[0]
    assert len(draw(above)) > len(draw(on_the_mark))
