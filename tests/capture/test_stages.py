import cv2
import numpy as np
import pytest
from pytest import approx

from iriscap import Rig
from iriscap.capture.blocks import block_means
from iriscap.capture.candidates import reduce_blocks
from iriscap.capture.focus import edge_width_mm
from iriscap.capture.frames import cut
from iriscap.capture.limits import limits_of
from iriscap.capture.registration import Patch
from iriscap.capture.spots import find_spots
from iriscap.gamma import TONE_CURVES
from iriscap.iris.morphology import dilated, eroded, opened
from iriscap.sim import Person

LIMITS = limits_of(Rig.preset("park2008"))
EYE, SITE = Person(1).eye_image(), (320, 250)


@pytest.mark.parametrize("cell", [1, 6, 7])
def test_reducing_keeps_each_blocks_peak_and_mean(cell):
    image = np.random.default_rng(0).integers(256, size=(50, 83), dtype=np.uint8)
    blocks = image[: 50 // cell * cell, : 83 // cell * cell].reshape(50 // cell, cell, -1, cell)
    peak, mean, *_ = reduce_blocks(image, cell)
    assert np.array_equal(peak, blocks.max((1, 3)))
    assert np.abs(mean - blocks.mean((1, 3))).max() <= 0.51


@pytest.mark.parametrize("levels", [(120, 121), (40, 200), (10, 90)])
def test_a_blocks_light_is_that_of_its_pixels_and_not_of_their_mean_grey(levels):
    image = np.random.default_rng(0).choice(np.array(levels, np.uint8), (40, 60))
    lights, means = np.array([each.light_table for each in TONE_CURVES.values()], float), np.empty((2, 4, 6))
    block_means(image, 0, 0, 10, lights, means)
    assert means.mean((1, 2)) == approx(lights[:, image].mean((1, 2)), rel=0.03)


@pytest.mark.parametrize(("left", "top"), [(2, 3), (-4, 8), (9, -2), (-30, 40)])
def test_a_cut_over_the_edge_repeats_it(left, top):
    image = np.arange(120, dtype=np.uint8).reshape(10, 12)
    expected = np.pad(image, 50, mode="edge")[50 + top :, 50 + left :][:5, :7]
    assert np.array_equal(cut(image, left, top, 7, 5), expected)


@pytest.mark.parametrize("shift", [(0, 0), (0.5, -0.25), (-17.3, 17), (33, 8.6)])
@pytest.mark.parametrize("glare", [False, True])
def test_registration_ignores_gain_and_glare(shift, glare):
    moved = cv2.warpAffine(EYE, np.c_[np.eye(2), shift], (640, 480), borderMode=cv2.BORDER_REPLICATE)
    moved = cv2.convertScaleAbs(moved, alpha=0.7, beta=20)
    if glare:
        cv2.circle(
            moved, (round(SITE[0] + shift[0]) + 50, round(SITE[1] + shift[1]) + 20), 32, 255, cv2.FILLED
        )
    found = Patch(EYE, SITE, LIMITS).shift_to(Patch(moved, SITE, LIMITS))
    assert found.trusted
    assert (found.x, found.y) == approx(shift, abs=0.4)


def test_the_focus_measure_follows_blur_and_not_brightness():
    def width(image):
        return edge_width_mm(Patch(image, SITE, LIMITS), 18.3)

    blurred = [cv2.GaussianBlur(EYE, (0, 0), sigma) for sigma in (0.5, 2, 4)]
    sharp, soft, lost = map(width, blurred)
    assert 2 * sharp < 1.5 * soft < lost
    assert width(blurred[1] // 3 + 40) == approx(soft, rel=0.15)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (45, 38)])
@pytest.mark.parametrize("side", [0, 1, 2, 5, 16, 43, 99])
def test_morphology_agrees_with_opencv(shape, side):
    image = np.random.default_rng(side).integers(256, size=(100, 100), dtype=np.uint8)[: shape[0], : shape[1]]
    square = np.ones((side | 1, side | 1), np.uint8)
    for ours, theirs in ((eroded, cv2.MORPH_ERODE), (dilated, cv2.MORPH_DILATE), (opened, cv2.MORPH_OPEN)):
        assert np.array_equal(ours(image, side), cv2.morphologyEx(image.copy(), theirs, square))


def test_spots_are_opencvs_connected_components():
    image = cv2.blur(np.random.default_rng(0).integers(256, size=(40, 50), dtype=np.uint8), (5, 5))
    _, _, boxes, _ = cv2.connectedComponentsWithStats((image >= 145).astype(np.uint8))
    spots = find_spots(image, 145)
    assert len(spots) > 10
    assert sorted([spot.width, spot.height, spot.area] for spot in spots) == sorted(boxes[1:, 2:].tolist())
    assert all(image[spot.peak[::-1]] == spot.contrast for spot in spots)
