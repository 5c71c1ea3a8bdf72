from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap import Reason, Rig, find_eyes
from iriscap.capture import examine
from iriscap.sim import Person, Room, Scene

RIG = Rig.preset("gs16")
SCENE = Scene(Person(2), offset_mm=(31, 0), noise=0.5, seed=2)


def iris_in(frames, scene):
    (eye,), iris = find_eyes(frames, RIG), scene.truth(RIG)[0].iris
    x, y = round(iris.x) - eye.origin[0], round(iris.y) - eye.origin[1]
    return eye.image[y - 70 : y + 70, x - 70 : x + 70].astype(float)


@pytest.mark.parametrize("levels", [10, 40, 120])
@pytest.mark.parametrize(("speed", "jerk"), [(3, 0), (12, 0), (3, 5)])
def test_a_mirrored_room_is_taken_out_of_the_eye(levels, speed, jerk):
    scene = replace(SCENE, speed_mm_s=speed)
    plain, mirrored = scene.burst(RIG), replace(scene, room=Room(levels)).burst(RIG)
    mirrored[2] = np.roll(mirrored[2], jerk, 1)
    left_over = iris_in(mirrored, scene) - iris_in(plain, scene)
    # Smoothed, since the two bursts' frames may round to different pixels.
    assert np.abs(cv2.GaussianBlur(left_over, (0, 0), 2)).mean() < 0.5 + levels / 100


def test_a_dark_frame_that_cannot_be_aligned_is_refused():
    frames = replace(SCENE, room=Room(60)).burst(RIG)
    frames[2] = np.roll(frames[2], 11, 1)
    assert examine(frames, RIG).retry.reason is Reason.HOLD_STILL


def test_a_room_too_bright_to_see_through_is_named():
    scenes = (replace(SCENE, room=Room(240, pattern), speed_mm_s=13) for pattern in range(12))
    retries = [examine(scene.burst(RIG), RIG).retry for scene in scenes]
    assert {retry.reason for retry in retries if retry} - {Reason.NO_EYE, Reason.TOO_BRIGHT} == {Reason.GLARE}
