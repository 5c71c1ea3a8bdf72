from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap import Reason, Retry, Rig
from iriscap.capture import examine
from iriscap.capture.gates import check_relief_in_frame
from iriscap.capture.relief import LEAST_READ_OTHERWISE, LEAST_RELIEF, check_relief
from iriscap.device.exposure import TOLERANCE
from iriscap.optics import PRESETS
from iriscap.sim import Dirt, Person, Photo, Print, Scene
from tools.measure_capture import behind_lenses, visit
from tools.measure_presses import KINDS, presses

RIG = Rig.preset("gs16")
SCENE = Scene(Person(3), offset_mm=(31, 0), speed_mm_s=0)
FORGED = replace(SCENE, subject=Print(Person(3), glints=0, contact_lens=True))
BY_RELIEF = (Reason.NOT_LIVE, "relief around the eye")


def refusal(frames, rig=RIG):
    retry = examine(frames, rig).retry
    return retry and (retry.reason, retry.metric)


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_only_relief_tells_a_face_from_its_print_behind_contact_lenses(rig):
    for seed in (1, 2):
        living = visit(Person(seed), rig, seed)
        assert examine(living.burst(rig), rig).relief.strength > 2 * LEAST_RELIEF
        forged = replace(living, subject=behind_lenses(living.subject, seed, bent=seed == 2))
        assert refusal(forged.burst(rig), rig) == BY_RELIEF


def test_a_camera_with_another_tone_curve_than_its_rig_states_admits_no_print():
    linear = replace(RIG, tone_curve="linear")

    def with_one_dim_led(scene):
        frames = scene.burst(linear)
        dimmed = (np.where(each < 250, (each + frames[2].astype(int)) // 2, each) for each in frames[3:])
        return frames[:3] + [each.astype(np.uint8) for each in dimmed]

    prints = (visit(behind_lenses(Person(seed), seed, bent=seed > 2), linear, seed) for seed in range(1, 7))
    refusals = [refusal(with_one_dim_led(scene)) for scene in prints]
    assert all(refusals) and (Reason.NOT_LIVE, "relief by its flattest reading") in refusals
    assert refusal(with_one_dim_led(SCENE)) is None


@pytest.mark.parametrize("radius", [20, -20, 80])
@pytest.mark.parametrize("axis", [0, 34, 90, 100])
def test_no_bend_gives_paper_relief(radius, axis):
    bent = replace(FORGED.subject, bend_mm=radius, bend_axis_deg=axis, tilt_deg=(15, -10))
    findings = examine(replace(FORGED, subject=bent).burst(RIG), RIG)
    assert findings.relief.strength < LEAST_RELIEF / 2
    assert np.nanstd(findings.relief.slopes) > LEAST_RELIEF


@pytest.mark.parametrize("seed", [100_117, 100_225, 100_365])
def test_nor_does_a_tight_bend_that_is_steeply_tilted(seed):
    scene = visit(behind_lenses(Person(seed // 20), seed, bent=True), RIG, seed)
    assert not examine(scene.burst(RIG), RIG).eyes


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("bent-print-one-eye", 300_454), ("bent-print", 300_255), ("glance-bent-print", 300_181)],
)
def test_correcting_for_movement_gives_a_sparkling_print_no_relief(kind, seed):
    scene = KINDS[kind](visit(Person(seed // 20), RIG, seed), RIG)
    findings = examine(scene.burst(RIG, exposure=(scene.distance_mm / RIG.ideal_distance_mm) ** 2), RIG)
    reliefs = [each.relief for each in findings.sightings if each.relief]
    assert reliefs and max(each.read_otherwise for each in reliefs) < 0.6 * LEAST_READ_OTHERWISE


def test_paper_by_the_frames_edge_is_a_forgery_and_a_faint_face_there_is_guided():
    top = (31, -RIG.height / 2 / RIG.pixels_per_mm(300) + 9)
    assert refusal(replace(FORGED, offset_mm=top).burst(RIG)) == BY_RELIEF
    seen = examine(replace(SCENE, offset_mm=top).burst(RIG), RIG).sightings[0]
    with pytest.raises(Retry, match="Move down"):
        check_relief_in_frame(replace(seen.relief, strength=0.04), seen.centre, 300, RIG)


def test_nor_does_a_fold():
    class Folded(Print):
        def height_mm(self, x, y):
            return -np.abs(x + 20 + y / 3) / 2

    folded = Folded(Person(3), glints=0, contact_lens=True)
    assert refusal(replace(FORGED, subject=folded).burst(RIG)) == BY_RELIEF


@pytest.mark.parametrize("degrees", [1, 3, 7, 12])
@pytest.mark.parametrize("steps", [(0, 0, 0, 1, 1), (-0.5, 0, 0.5, 1, 1.5)], ids=["jerk", "steady"])
def test_nor_does_twisting_it_between_frames(degrees, steps):
    pupil = FORGED.truth(RIG)[0].pupil
    frames = [
        cv2.warpAffine(
            frame, cv2.getRotationMatrix2D((pupil.x, pupil.y), degrees * step, 1), frame.shape[::-1]
        )
        for frame, step in zip(FORGED.burst(RIG), steps, strict=True)
    ]
    assert refusal(frames)[1].startswith("relief")


@pytest.mark.parametrize(
    "trouble",
    [{"noise": 14, "sunlight": 1}, {"dirt": Dirt(0.1, 12), "speed_mm_s": 13}],
    ids=["noise", "dirt"],
)
def test_nor_does_a_poor_camera(trouble):
    assert refusal(replace(FORGED, **trouble).burst(RIG))[1].startswith("relief")


@pytest.mark.parametrize(("level", "reason"), [(255, Reason.TOO_BRIGHT), (0, Reason.EYE_COVERED)])
def test_relief_that_cannot_be_measured_is_no_pass(level, reason):
    frames, iris = SCENE.burst(RIG), SCENE.truth(RIG)[0].iris
    rows, columns = np.indices(frames[0].shape)
    for frame in frames:
        frame[(abs(columns - iris.x) > 260) | (abs(rows - iris.y) > 170)] = level
    assert refusal(frames) == (reason, "places around the eye where relief can be measured")


def test_exposure_spares_the_skin_around_a_dark_iris():
    image = Person(5).eye_image()
    scene = Scene(Photo(np.where(image < 125, image // 2, image)))
    exposure = 1.0
    for _ in range(3):
        findings = examine(scene.burst(RIG, exposure=exposure), RIG)
        exposure *= findings.exposure_factor
    assert findings.eyes


def test_weak_relief_on_clipped_skin_is_not_called_a_forgery():
    flat = examine(FORGED.burst(RIG), RIG).relief
    with pytest.raises(Retry, match="Too bright"):
        check_relief(replace(flat, obstacle=Reason.TOO_BRIGHT))


def test_clipped_skin_brings_the_exposure_down():
    rig = replace(RIG, tone_curve="linear")  # A gamma curve leaves far more room above skin.
    scene = replace(visit(Person(10_000), rig, 200_013), glasses=True, sunlight=1.25)
    findings = examine(scene.burst(rig), rig)
    assert findings.retry.reason is Reason.TOO_BRIGHT
    assert findings.exposure_factor < 1 / TOLERANCE
    assert examine(scene.burst(rig, exposure=findings.exposure_factor), rig).eyes


def test_a_subject_that_states_no_shape_is_given_a_face():
    class Plain:
        glow = 0.0
        eyes, backdrop, detail, highlights = (
            getattr(Person(3), name) for name in ("eyes", "backdrop", "detail", "highlights")
        )

    assert refusal(replace(SCENE, subject=Plain()).burst(RIG)) is None


@pytest.mark.parametrize(
    ("kind", "admitted"), [("one-eye", 4), ("bent-print-one-eye", 0), ("room", 4), ("room-stranger", 0)]
)
def test_at_the_button(kind, admitted):
    outcomes = presses(kind, RIG, range(60, 64))
    assert (outcomes.total(), outcomes["ADMITTED"]) == (4, admitted)
