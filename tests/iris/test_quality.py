"""Each measure on a drawn eye, for which the standard's formula can be worked by hand."""

import math
import tracemalloc

import cv2
import numpy as np
import pytest

from iriscap import Reason, Retry
from iriscap.iris import analyse, measure_quality
from iriscap.iris.quality import _sharpness
from iriscap.values import Circle, Eye


def quality_of(image):
    return measure_quality(analyse(image))


def test_a_clear_centred_eye(drawn_eye):
    quality = quality_of(drawn_eye())
    weber = (100 - 20) / (20 + 20)
    assert quality.usable_iris_area > 90
    assert quality.iris_sclera_contrast == pytest.approx(100 * (180 - 100) / (180 + 100 - 2 * 20), abs=0.5)
    assert quality.iris_pupil_contrast == pytest.approx(100 * weber / (0.75 + weber), abs=0.5)
    assert quality.pupil_boundary_circularity > 99.5
    assert quality.iris_radius_px == pytest.approx(90, abs=0.7)
    assert quality.pupil_dilation == pytest.approx(40, abs=0.7)
    assert quality.concentricity > 99.5
    assert quality.margin_adequacy == pytest.approx(100, abs=1)
    quality.require_enrolable()


def test_usable_area_is_the_ring_less_the_segment_under_the_lid(drawn_eye):
    segment = 90**2 * math.acos(45 / 90) - 45 * math.sqrt(90**2 - 45**2)
    expected = 100 * (1 - segment / (math.pi * (90**2 - 36**2)))
    assert quality_of(drawn_eye(lids=(105, 300))).usable_iris_area == pytest.approx(expected, abs=6)


def test_concentricity(drawn_eye):
    assert quality_of(drawn_eye(pupil=(209, 150, 36))).concentricity == pytest.approx(90, abs=1)


@pytest.mark.parametrize(("cut", "share"), [(np.s_[:, 83:], 50), (np.s_[:, :318], 50), (np.s_[:250], 50)])
def test_margin_adequacy_on_each_side(drawn_eye, cut, share):
    assert quality_of(drawn_eye()[cut]).margin_adequacy == pytest.approx(share, abs=4)


def test_circularity_of_an_oval(drawn_eye):
    amplitude = 36 * (1.03 - 1 / 1.03) / 2
    expected = 100 - (amplitude * 64 / 2) ** 2 / 64
    assert quality_of(drawn_eye(squash=1.03)).pupil_boundary_circularity == pytest.approx(expected, abs=4)


def test_grey_scale_utilisation_loses_two_bits_with_a_quarter_of_the_levels(image):
    full, coarse = (quality_of(each).grey_scale_utilisation_bits for each in (image, image // 4 * 4))
    assert full - coarse == pytest.approx(2, abs=0.1)


def test_blur_lowers_sharpness_and_the_score_until_enrolment_refuses(image):
    sharp, soft, blurred = (quality_of(cv2.GaussianBlur(image, (0, 0), sigma)) for sigma in (0.3, 2, 5))
    assert sharp.sharpness > soft.sharpness > blurred.sharpness
    assert sharp.score > soft.score > blurred.score
    with pytest.raises(Retry, match=r"focus: .*limit 15") as refusal:
        blurred.require_enrolable()
    assert refusal.value.reason is Reason.OUT_OF_FOCUS


def test_sharpness_has_the_power_of_the_standards_kernel():
    """Upright stripes meet only the sums of its columns: 10, 29, 26, -28, -74 and back again."""
    stripes = np.tile(128 + 10 * np.cos(np.arange(65) * np.pi / 4), (64, 1))
    gain = -74 + 2 * sum(tap * math.cos(step * math.pi / 4) for step, tap in enumerate((-28, 26, 29, 10), 1))
    power = (10 * gain) ** 2
    assert _sharpness(stripes.astype(np.float32)) == pytest.approx(
        100 / (1 + (1_800_000 / power) ** 2), rel=1e-3
    )


def test_focus_does_not_depend_on_size_or_brightness(image):
    other = cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC) // 2
    assert quality_of(other).focus == pytest.approx(quality_of(image).focus, abs=4)


@pytest.mark.parametrize(
    ("drawing", "reason"),
    [({"lids": (132, 196)}, Reason.EYE_COVERED), ({"pupil": (200, 150, 66)}, Reason.PUPIL_SIZE)],
)
def test_enrolment_refuses_what_encoding_takes(drawn_eye, drawing, reason):
    quality = quality_of(drawn_eye(**drawing))
    with pytest.raises(Retry) as refusal:
        quality.require_enrolable()
    assert refusal.value.reason is reason


def test_a_tiny_iris_in_a_large_image_is_measured_in_little_memory():
    noise = np.random.default_rng(0).integers(0, 256, (303, 562), np.uint8)
    analysis = analyse(Eye(noise, (0, 0), Circle(193, 200, 5), Circle(193, 200, 10)))
    tracemalloc.start()
    try:
        assert measure_quality(analysis).iris_radius_px < 12
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
