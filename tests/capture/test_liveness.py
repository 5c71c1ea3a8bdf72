from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap import Reason, Rig
from iriscap.capture import examine, haar
from iriscap.sim import Person, Print, Scene, Screen
from iriscap.values import BURST_LIGHTS
from tools.crude_bursts import shade
from tools.measure_capture import ARTEFACTS, artefact_burst, refusals, visit

PARK = Rig.preset("park2008")
KINDS = [*ARTEFACTS, "frozen camera"]
SCENE = Scene(Person(2), distance_mm=310, speed_mm_s=0, offset_mm=(31, 0), pupil_mm=5)
SPACING = PARK.glint_spacing_px(310)


def painted(picture, centre, spacing=SPACING, step=(0, 0), lights=BURST_LIGHTS):
    """A burst of a picture that moves a step each frame, with a dot for whichever LED is on."""
    frames = []
    for index, ((right, left), lit) in enumerate(zip(lights, BURST_LIGHTS, strict=True)):
        frame = picture.copy() if any(lit) else picture // 16
        shade(frame, centre, PARK.pixels_per_mm(310), lit[0] - lit[1])
        if right or left:
            cv2.circle(frame, (round(centre[0] + (right - left) * spacing / 2), round(centre[1])), 2, 255, -1)
        frames.append(np.roll(frame, np.multiply(step, index - 1), (1, 0)))
    return frames


@pytest.fixture(scope="module")
def eye():
    """A picture of an eye with no glint, and the centre of its pupil."""
    pupil = SCENE.truth(PARK)[0].pupil
    return replace(SCENE, subject=Print(SCENE.subject, glints=0)).frame(PARK, 0), (pupil.x, pupil.y)


@pytest.mark.parametrize("kind", KINDS)
def test_an_artefact_is_named_as_one(kind):
    assert refusals((artefact_burst(kind, PARK, seed) for seed in range(3)), PARK) == {"NOT_LIVE": 3}


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_no_artefact_of_many_is_accepted(kind):
    verdicts = refusals((artefact_burst(kind, PARK, seed) for seed in range(0, 420, 7)), PARK)
    assert "ACCEPTED" not in verdicts
    assert verdicts["NOT_LIVE"] >= 54


@pytest.mark.parametrize("step", [(0, 0), (8, 0), (-6, 6)])
def test_glints_that_follow_the_leds_pass_however_the_eye_moves(eye, step):
    assert len(examine(painted(*eye, step=step), PARK).eyes) == 1


def test_a_print_that_moves_by_exactly_the_spacing_fakes_no_pair(eye):
    findings = examine(painted(*eye, spacing=0, step=(-round(SPACING / 2), 0)), PARK)
    assert findings.retry.reason is Reason.NOT_LIVE
    assert findings.sightings[0].pair is None


@pytest.mark.parametrize("radius", [14, 20, 30])
def test_glare_that_bites_the_pupil_cannot_turn_a_printed_glint_into_a_pair(eye, radius):
    picture, (x, y) = eye
    for angle in np.radians([150, 180, 210]):
        frames = painted(picture, (x, y), spacing=0)
        for index, side in ((0, -1), (1, -1), (3, 1), (4, 1)):
            for turn in (-0.45, 0.45):
                place = round(x - side * 44 * np.cos(angle + turn)), round(y + 44 * np.sin(angle + turn))
                cv2.circle(frames[index], place, radius, 255, cv2.FILLED)
        findings = examine(frames, PARK)
        assert not findings.eyes
        assert all(abs(each.shift.x) < 2 for each in findings.sightings if each.shift.trusted)


def test_two_patches_of_glare_of_different_sizes_are_no_pair(eye):
    picture, (x, y) = eye
    frames = painted(picture, (x, y), lights=[(0, 0)] * 5)
    for index, side, radius in ((0, 1, 9), (1, 1, 9), (3, -1, 5), (4, -1, 5)):
        cv2.circle(frames[index], (round(x + side * 8), round(y)), radius, 255, cv2.FILLED)
    assert examine(frames, PARK).retry.reason is Reason.GLARE


@pytest.mark.parametrize(("offset", "patches", "eyes"), [(0, 4, 1), (36, 0, 1), (36, 4, 0)])
def test_a_pair_off_centre_counts_only_if_it_is_not_among_glare(eye, offset, patches, eyes):
    picture, (x, y) = eye
    frames = painted(picture, (x, y + offset))
    for patch in range(patches):
        for index in ((0, 1), (3, 4))[patch % 2]:
            cv2.circle(frames[index], (round(x) - 45 + 30 * patch, round(y) - 25 + 14 * patch), 4, 255, -1)
    assert len(examine(frames, PARK).eyes) == eyes


@pytest.mark.parametrize(
    ("offset", "radius", "glare", "eyes"),
    [
        (42, 2, False, 1),
        (42, 2, True, 0),
        (25, 2, True, 1),
        (25, 5, False, 1),
        (25, 5, True, 0),
        (0, 5, True, 1),
    ],
)
def test_one_patch_anywhere_on_the_iris_casts_doubt_on_an_odd_pair(eye, offset, radius, glare, eyes):
    picture, (x, y) = eye
    frames = painted(picture, (x, y), lights=[(0, 0)] * 5)
    for index, side in ((0, 1), (1, 1), (3, -1), (4, -1)):
        cv2.circle(frames[index], (round(x + side * SPACING / 2), round(y) + offset), radius, 255, cv2.FILLED)
        if glare and side > 0:
            cv2.circle(frames[index], (round(x) - 80, round(y) - 20), 10, 255, cv2.FILLED)
    findings = examine(frames, PARK)
    assert len(findings.eyes) == eyes
    assert eyes or findings.retry.reason is Reason.GLARE


@pytest.mark.parametrize("factor", [-1, 0.55, 1.7])
def test_the_spacing_must_suit_the_iris(eye, factor):
    assert examine(painted(*eye, spacing=factor * SPACING), PARK).retry.reason is Reason.NOT_LIVE


@pytest.mark.parametrize(("frame", "lit"), [(0, (0, 1)), (0, (0, 0)), (2, (1, 0)), (2, (0, 1)), (4, (1, 0))])
def test_every_frame_must_agree_with_its_led(eye, frame, lit):
    lights = [lit if index == frame else each for index, each in enumerate(BURST_LIGHTS)]
    assert examine(painted(*eye, lights=lights), PARK).retry.reason is Reason.NOT_LIVE


def test_a_video_in_step_with_the_leds_is_given_away_by_the_dark_frame():
    findings = examine(Scene(Screen(Person(1), video=True), seed=5).burst(PARK), PARK)
    assert findings.sightings[0].pair.spacing > 0
    assert (findings.retry.reason, findings.retry.metric) == (Reason.NOT_LIVE, "the LED's share of the light")


def test_a_blink_is_never_called_a_forgery():
    for seed in range(16):
        scene = replace(visit(Person(seed // 4), PARK, seed), blink_s=(seed / 40 - 0.2, seed / 40 - 0.1))
        assert "NOT_LIVE" not in refusals([scene.burst(PARK)], PARK)


@pytest.mark.parametrize(
    "rings", [[(40, 15)], [(120, 15)], [(120, 80), (40, 15)]], ids=["dot", "ball", "target"]
)
def test_a_valid_pair_on_a_drawn_shape_is_no_eye(rings):
    picture = np.full((1536, 2048), 150, np.uint8)
    for radius, level in rings:
        cv2.circle(picture, (1000, 800), radius, level, cv2.FILLED)
    assert examine(painted(picture, (1000, 800)), PARK).retry.reason is Reason.NO_EYE


def test_the_cascade_alone_turns_away_a_valid_pair_on_something_that_is_no_eye(eye, monkeypatch):
    picture, (x, y) = eye
    # An iris, set in a bright ring on a chequerboard, satisfies every other stage.
    rows, columns = np.ogrid[:1536, :2048]
    board = np.where(((rows - int(y)) // 100 + (columns - int(x)) // 100) % 2, 230, 10).astype(np.uint8)
    frames = painted(np.where(np.hypot(columns - x, rows - y) < 150, picture, board), (x, y))
    assert examine(frames, PARK).retry.reason is Reason.NO_EYE
    monkeypatch.setattr(haar, "stages_passed", lambda *_: haar.SURE)
    assert len(examine(frames, PARK).eyes) == 1
