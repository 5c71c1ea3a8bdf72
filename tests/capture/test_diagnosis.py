from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

from iriscap import Burst, Reason, Retry, Rig, find_eyes
from iriscap.capture import examine
from iriscap.optics import HAND_SPEED_MM_S, PRESETS
from iriscap.sim import Person, Scene
from tools.measure_capture import second_burst

PARK = Rig.preset("park2008")
SCENE = Scene(Person(1), seed=1)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"subject": None}, Reason.NO_EYE),
        ({"subject": None, "sunlight": 1}, Reason.NO_EYE),
        ({"blink_s": (0, 1)}, Reason.NO_EYE),
        ({"blink_s": (0.1, 0.2)}, Reason.HOLD_STILL),
        ({"speed_mm_s": 35}, Reason.HOLD_STILL),
        ({"speed_mm_s": 60}, Reason.HOLD_STILL),
        ({"defocus_mm": 1.6}, Reason.OUT_OF_FOCUS),
        ({"sunlight": 5}, Reason.TOO_BRIGHT),
        ({"sunlight": 30}, Reason.TOO_BRIGHT),
        ({"glasses": True, "glare_mm": (0, 0)}, Reason.GLARE),
        ({"offset_mm": (0, 35)}, Reason.OFF_CENTRE),
    ],
    ids=str,
)
def test_a_refusal_names_its_cause(fault, reason):
    with pytest.raises(Retry, match="limit") as refusal:
        find_eyes(replace(SCENE, **fault).burst(PARK), PARK)
    assert refusal.value.reason is reason


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_a_visitor_out_of_range_is_told_which_way_to_go(rig):
    near, far = rig.working_range_mm
    for distance, reason in ((near - 50, Reason.FURTHER), (far + 60, Reason.CLOSER)):
        findings = examine(second_burst(replace(SCENE, distance_mm=distance, offset_mm=(25, 0)), rig), rig)
        assert findings.retry.reason is reason
        assert findings.distance_mm == approx(distance, rel=0.08)


@pytest.mark.parametrize("name", ["park2008", "hq16", "gs16"])
@pytest.mark.parametrize(
    ("way", "hint"),
    [
        ((0, -1), "Move down"),
        ((0, 1), "Move up"),
        ((1, 0), "Move to your right"),
        ((-1, 0), "Move to your left"),
    ],
)
def test_an_eye_at_the_frames_edge_is_told_the_way_back(name, way, hint):
    rig = PRESETS[name]
    scale, (left, right) = rig.pixels_per_mm(rig.ideal_distance_mm), SCENE.truth(rig)
    across = (rig.width + right.iris.x - left.iris.x) / 2 / scale - 4
    offset = way[0] * across, way[1] * (rig.height / 2 / scale - 4) - (rig.mark[1] - rig.height / 2) / scale
    retry = examine(replace(SCENE, offset_mm=offset, speed_mm_s=0).burst(rig), rig).retry
    assert (retry.reason, retry.hint) == (Reason.OFF_CENTRE, hint)
    assert str(retry).startswith(hint)


def test_a_face_with_an_eye_over_each_side_is_sent_back_and_not_aside():
    rig = PRESETS["gs16"]
    apart_px = abs(np.subtract(*(eye.iris.x for eye in SCENE.truth(rig))))
    scene = replace(SCENE, distance_mm=rig.ideal_distance_mm * apart_px / (rig.width - 150))
    assert examine(scene.burst(rig), rig).retry.reason is Reason.FURTHER


@pytest.mark.parametrize("distance", [140, 150, 170])
@pytest.mark.parametrize("aside", [0, 30])
def test_a_face_too_near_to_show_glints_is_sent_back_by_its_light(distance, aside):
    rig = PRESETS["hq16"]
    frames = replace(SCENE, distance_mm=distance, offset_mm=(aside, 0)).burst(rig)
    burst = Burst(tuple(frames), (0,) * 5, rig.exposure_us, rig.nominal_light_us / rig.exposure_us)
    assert examine(burst, rig).retry.hint == "Move further away"


@pytest.mark.parametrize("name", ["hq16", "gs16"])
def test_a_nostril_gives_no_direction(name):
    rig = Rig.preset(name)
    for seed in range(6):
        scene = Scene(Person(seed), offset_mm=(0, -50), seed=5)
        assert examine(scene.burst(rig), rig).retry.reason in (Reason.NO_EYE, Reason.OFF_CENTRE)


def test_a_motorised_lens_can_be_driven_from_a_blurred_burst():
    rig, scene = Rig.preset("module3"), replace(SCENE, distance_mm=255)
    blurred = examine(scene.burst(rig, focus_mm=160), rig)
    assert blurred.retry.reason is Reason.OUT_OF_FOCUS
    assert len(find_eyes(scene.burst(rig, focus_mm=blurred.distance_mm), rig)) == 2


@pytest.mark.parametrize(("sunlight", "exposure"), [(0, 0.08), (0, 8), (3, 2)])
def test_the_advised_exposure_settles_on_a_good_burst(sunlight, exposure):
    for _ in range(4):
        findings = examine(replace(SCENE, sunlight=sunlight).burst(PARK, exposure=exposure), PARK)
        exposure *= findings.exposure_factor
    assert len(findings.eyes) == 2
    assert findings.exposure_factor == approx(1, abs=0.15)


def test_blur_that_wipes_out_the_glints_is_not_called_a_forgery():
    frames = [cv2.GaussianBlur(frame, (0, 0), 8) for frame in SCENE.burst(PARK)]
    assert examine(frames, PARK).retry.reason is Reason.OUT_OF_FOCUS


def test_black_frames_show_no_eye():
    assert examine(np.zeros((5, 1536, 2048), np.uint8), PARK).retry.reason is Reason.NO_EYE


@pytest.mark.parametrize(
    ("rig", "fault", "reason"),
    [
        *((name, {"speed_mm_s": 70}, Reason.HOLD_STILL) for name in PRESETS),
        ("park2008", {"speed_mm_s": 200}, Reason.HOLD_STILL),
        ("park2008", {"defocus_mm": 2}, Reason.OUT_OF_FOCUS),
        ("park2008", {"defocus_mm": 5}, Reason.OUT_OF_FOCUS),
        ("park2008", {"sunlight": 6}, Reason.TOO_BRIGHT),
    ],
    ids=str,
)
def test_a_hopeless_burst_still_gets_its_hint(rig, fault, reason):
    findings = examine(replace(SCENE, **fault).burst(PRESETS[rig]), PRESETS[rig])
    assert findings.retry.reason is reason


def with_a_lamp(frames, rig):
    """Something starker than any glint, so that the first candidate is no eye."""
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        cv2.circle(frame, (rig.width // 2, rig.band[0] + 50), 45, 0, cv2.FILLED)
        cv2.circle(frame, (rig.width // 2, rig.band[0] + 50), 5, 255, cv2.FILLED)
    return frames


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_a_lamp_does_not_hide_a_steady_hand_at_the_near_end_of_the_range(rig):
    near = rig.working_range_mm[0] + 5
    scene = replace(SCENE, distance_mm=near, speed_mm_s=HAND_SPEED_MM_S, offset_mm=(8, 0))
    findings = examine(with_a_lamp(scene.burst(rig, focus_mm=near if rig.motorised else None), rig), rig)
    assert findings.candidates[0][1] < rig.band[0] + 70
    assert findings.eyes


def test_a_blurred_and_busy_background_does_not_cost_the_visitor_a_burst():
    frames = with_a_lamp(replace(SCENE, offset_mm=(-31, 0)).burst(PARK), PARK)
    street = cv2.GaussianBlur(Person(5).eye_image(), (0, 0), 16)[:, 60:]
    street = cv2.normalize(street, None, 0, 230, cv2.NORM_MINMAX)
    for index, frame in enumerate(frames):
        frame[566:1046, -580:] = np.roll(street, 50 * index - 50, 1)
    findings = examine(frames, PARK)
    assert findings.candidates[0][1] < PARK.band[0] + 70
    assert findings.eyes


def test_movement_beyond_the_leds_reach_is_nobody():
    street = cv2.resize(
        np.random.default_rng(0).integers(60, 160, (6, 8), np.uint8), (PARK.width, PARK.height)
    )
    frames = [np.roll(street, 60 * index, 1) for index in range(5)]
    assert examine(frames, PARK).retry.reason is Reason.NO_EYE
