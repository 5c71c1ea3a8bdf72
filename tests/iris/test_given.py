from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from iriscap import BadInput, Circle, compare, encode
from iriscap.iris import analyse
from iriscap.iris.fixed import PIXEL
from iriscap.template import SHORT
from tests.access.visitors import example, picture


@pytest.fixture(scope="module")
def ours():
    return analyse(picture(1))


def test_circles_are_kept_though_they_are_a_little_off(ours):
    pupil, iris = ours.eye.pupil.moved(2, 0), replace(ours.eye.iris, radius=ours.eye.iris.radius - 4)
    for source in (picture(1), ours.eye):
        analysis = analyse(source, pupil=pupil, iris=(iris.x, iris.y, iris.radius))
        assert (analysis.eye.pupil, analysis.eye.iris) == (pupil, iris)
        limbus = analysis.boundaries.limbus
        assert limbus.disc.circle().moved(*analysis.eye.origin) == iris and not limbus.ripples.any()
        assert compare(analysis.template, ours.template)


def test_points_are_kept(ours):
    turns, iris = np.random.default_rng(0).permutation(64) * np.pi / 32, ours.eye.iris
    oval = np.stack([iris.x + iris.radius * np.cos(turns), iris.y + 0.9 * iris.radius * np.sin(turns)], 1)
    analysis = analyse(picture(1), pupil=ours.eye.pupil, iris=oval)
    x, y = (analysis.boundaries.limbus.points(64) / PIXEL + analysis.eye.origin - (iris.x, iris.y)).T
    assert np.hypot(x, y / 0.9) == pytest.approx(iris.radius, abs=0.5)


def test_a_mask_is_kept_and_comes_back_in_the_images_pixels(ours):
    rows, columns = np.indices((480, 640))
    pupil, iris = ours.eye.pupil, ours.eye.iris
    ring = (np.hypot(columns - pupil.x, rows - pupil.y) > pupil.radius) & (
        np.hypot(columns - iris.x, rows - iris.y) < iris.radius
    )
    right_half = columns > iris.x
    analysis = analyse(picture(1), pupil=pupil, iris=iris, mask=right_half)
    assert (analysis.mask != (ring & right_half)).sum() < 0.04 * ring.sum()
    assert (
        analysis.template.mask[:, :, 10:118].mean() > 0.9 and not analysis.template.mask[:, :, 138:246].any()
    )
    assert encode(picture(1), mask=right_half) == encode(picture(1), mask=right_half * np.uint8(255))


def test_code_and_mask_are_the_templates_bits(ours):
    template = ours.template
    assert template.code.shape == template.mask.shape == (3, 16, 256, 4)
    assert template.mask.sum() == template.bits
    assert int(template.words[SHORT, 9]) == sum(
        1 << int(bit) for bit in np.flatnonzero(template.code[SHORT, :, 9])
    )


@pytest.mark.parametrize(
    "given",
    [
        {"pupil": Circle(320, 240, 30)},
        {"pupil": Circle(320, 240, 90), "iris": Circle(320, 240, 30)},
        {"pupil": Circle(9000, 240, 30), "iris": Circle(9000, 240, 90)},
        {"pupil": (320, 240, float("nan")), "iris": (320, 240, 90)},
        {"pupil": "round", "iris": [(1, 2)]},
        {"mask": np.ones((10, 10), bool)},
    ],
)
def test_what_cannot_be_kept_to_is_refused(given):
    with pytest.raises(BadInput):
        encode(picture(1), **given)


def test_an_eye_made_of_tuples_is_refused(ours):
    with pytest.raises(BadInput, match="Circle"):
        analyse(replace(ours.eye, pupil=(320, 240, 30)))


def test_the_manuals_example(ours, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(picture(1)).save("eye.png")
    Image.fromarray(ours.mask).save("mask.png")
    exec(example("evaluation.md"), {})
    assert capsys.readouterr().out.startswith("(3, 16, 256, 4) 0.")
