from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap import Reason, Rig
from iriscap.capture import examine
from iriscap.optics import HAND_SPEED_MM_S, PRESETS
from iriscap.sim import Person, Scene

PARK = Rig.preset("park2008")
SCENE = Scene(Person(1), seed=1)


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
def test_a_hopeless_burst_is_not_searched(rig, fault, reason):
    findings = examine(replace(SCENE, **fault).burst(PRESETS[rig]), PRESETS[rig])
    assert findings.retry.reason is reason
    assert len(findings.sites) <= 1


def with_a_lamp(frames, rig):
    """Something starker than any glint, so that the first site is no eye and the band is glanced at."""
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        cv2.circle(frame, (rig.width // 2, rig.band[0] + 50), 45, 0, cv2.FILLED)
        cv2.circle(frame, (rig.width // 2, rig.band[0] + 50), 5, 255, cv2.FILLED)
    return frames


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_a_glance_passes_a_steady_hand_at_the_near_end_of_the_range(rig):
    near = rig.working_range_mm[0] + 5
    scene = replace(SCENE, distance_mm=near, speed_mm_s=HAND_SPEED_MM_S, offset_mm=(8, 0))
    findings = examine(with_a_lamp(scene.burst(rig, focus_mm=near if rig.motorised else None), rig), rig)
    assert findings.sites[0][1] < rig.band[0] + 70
    assert findings.eyes


def test_a_blurred_and_busy_background_does_not_cost_the_visitor_a_burst():
    frames = with_a_lamp(replace(SCENE, offset_mm=(-31, 0)).burst(PARK), PARK)
    street = cv2.GaussianBlur(Person(5).eye_image(), (0, 0), 16)[:, 60:]
    street = cv2.normalize(street, None, 0, 230, cv2.NORM_MINMAX)
    for index, frame in enumerate(frames):
        frame[566:1046, -580:] = np.roll(street, 50 * index - 50, 1)
    findings = examine(frames, PARK)
    assert findings.sites[0][1] < PARK.band[0] + 70
    assert findings.eyes


def test_movement_beyond_the_leds_reach_is_nobody():
    street = cv2.resize(
        np.random.default_rng(0).integers(60, 160, (6, 8), np.uint8), (PARK.width, PARK.height)
    )
    frames = [np.roll(street, 60 * index, 1) for index in range(5)]
    assert examine(frames, PARK).retry.reason is Reason.NO_EYE
