"""The pictures in fixtures/ are renders of ICT-FaceKit (see tools/heads.py) that were not fitted on."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data
from typer.testing import CliRunner

from iriscap import Register, ear
from iriscap.cli.main import app
from iriscap.errors import BadInput, DeviceFault
from iriscap.traits.ear import EAR
from iriscap.traits.ear.learned.backbone import DINO
from tests.access.visitors import eyes, fresh
from tools.measure_learned import overlap

pytestmark = pytest.mark.long

FIXTURES = Path(__file__).with_name("fixtures")
HEAD = np.array(Image.open(FIXTURES / "head.jpg"))
ITS_EAR = (178, 86, 30, 40)
EARS = np.array(Image.open(FIXTURES / "ears.jpg")).reshape(3, 96, 12, 72, 3).transpose(2, 0, 1, 3, 4).copy()
"""By person and shot."""


def again(image):
    """From the same place, by a tilted and dimmer camera with more pixels."""
    return (0.7 * np.array(Image.fromarray(image).resize((108, 144)).rotate(7, Image.BICUBIC))).astype(
        np.uint8
    )


def distances(people, second=lambda shots: shots[1], **options):
    """From each person's first shot, mirrored, to each one's second."""
    probes = [ear.encode(EARS[person, 0, :, ::-1], "learned", **options) for person in people]
    return ear.distances(
        probes, [ear.encode(second(EARS[person]), "learned", **options) for person in people]
    )


def test_each_ear_of_a_photograph_gets_one_box_in_its_own_pixels():
    pair = Image.fromarray(np.hstack([HEAD, HEAD[:, ::-1]])).resize((1920, 720))
    left, right = sorted(ear.detect(pair))
    assert overlap(left, 3 * np.array(ITS_EAR)) > 0.6
    assert overlap(right, 3 * np.array((640 - 178 - 30, 86, 30, 40))) > 0.6


@pytest.mark.parametrize(
    "image", [data.coffee(), data.brick(), HEAD[:, :150], HEAD * 0, HEAD[:1], HEAD[:2, :2]]
)
def test_a_picture_without_an_ear_gets_no_box_and_no_template(image):
    assert ear.detect(image) == []
    with pytest.raises(BadInput, match=r"no ear was found|blank|too small"):
        ear.encode(image, "learned")


def test_people_are_told_apart_by_an_ear_of_either_side():
    """Each shot has its own pose, light and hair, so some are missed. Chance would find one of the twelve."""
    assert np.sum(distances(range(12)).argmin(axis=1) == np.arange(12)) >= 7
    gaps = distances(range(6), lambda shots: again(shots[0]))
    assert np.array_equal(gaps < ear.threshold(0.01, method="learned"), np.eye(6))


def test_a_strip_is_kept_as_one_so_that_its_distances_are_raised_after_storing_too():
    method = EAR.using("learned")
    strip = method.find(Image.fromarray(EARS[0, 0]).resize((50, 180), box=(20, 8, 68, 88)))
    stored = method.describe(method.medium.from_file(method.medium.to_file(strip)))
    assert stored.handicap > method.describe(strip.repeat(2, axis=1)).handicap + 0.05


def test_a_whole_photograph_matches_its_cropped_ear_whatever_else_is_compared():
    templates = [ear.encode(image, "best") for image in (HEAD, HEAD[80:132, 172:214], EARS[0, 0], EARS[3, 0])]
    gaps = ear.distances(templates, templates)
    assert templates[0].method == "learned"
    assert gaps == pytest.approx(gaps.T, abs=1e-5)
    assert gaps[0, 1] < ear.threshold(0.01, method="best") < gaps[:2, 2:].min()
    assert ear.distances(templates[:1], templates[1:2]).item() == pytest.approx(gaps[0, 1], abs=1e-5)


@pytest.mark.parametrize("backbone", ["timm/resnet18.a1_in1k", "microsoft/resnet-50"])
def test_another_backbone_works_but_has_no_threshold_and_does_not_mix(backbone):
    gaps = distances(range(4), backbone=backbone)
    assert gaps.diagonal().mean() < gaps.mean()
    with pytest.raises(BadInput, match="no measured threshold"):
        ear.threshold(0.01, method="learned", backbone=backbone)
    with pytest.raises(BadInput, match="different options"):
        ear.distances(
            [ear.encode(EARS[0, 0], "learned")], [ear.encode(EARS[0, 0], "learned", backbone=backbone)]
        )


def test_a_vgg_19_is_loaded_from_a_folder(tmp_path):
    import timm

    timm.models.save_for_hf(timm.create_model("vgg19"), tmp_path, safe_serialization=True)
    templates = [ear.encode(EARS[person, 0], "learned", backbone=tmp_path) for person in (0, 0, 1)]
    same, other = ear.distances(templates[:1], templates[1:])[0]
    assert same < 0.01 < other


def test_a_copy_of_the_default_backbone_in_a_folder_is_the_default(tmp_path):
    from transformers import AutoModel

    AutoModel.from_pretrained(DINO).save_pretrained(tmp_path)
    copy, default = ear.encode(EARS[0, 0], "learned", backbone=tmp_path), ear.encode(EARS[0, 0], "learned")
    assert ear.distances([copy], [default]).item() < 1e-3
    assert overlap(ear.detect(HEAD, tmp_path)[0], ITS_EAR) > 0.6


def test_a_backbone_that_cannot_be_loaded_is_named(tmp_path, monkeypatch):
    for backbone in (tmp_path, tmp_path / "missing", "no-such-network"):
        with pytest.raises(BadInput, match="could not be loaded"):
            ear.encode(HEAD, "learned", backbone=backbone)
    with pytest.raises(BadInput, match="no copy of it"):
        ear.detect(HEAD, tmp_path)
    monkeypatch.setattr("iriscap.traits.ear.learned.backbone._load", lambda _: (tmp_path / "x").read_text())
    with pytest.raises(DeviceFault, match="go online"):
        ear.encode(HEAD, "learned")


def test_adapting_gives_a_file_with_its_own_threshold_that_eval_and_inspect_take(tmp_path):
    for person, shot in np.ndindex(10, 3):
        (folder := tmp_path / "ears" / str(person)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(EARS[person, shot]).save(folder / f"{shot}.png")
    file = tmp_path / "ours.npz"

    def run(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    assert run("adapt", tmp_path / "ears", "-o", file)["samples"] == 30
    gaps = distances([10, 11], lambda shots: again(shots[0]), adaptation=file)
    assert np.array_equal(gaps < ear.threshold(0.01, method="learned", adaptation=file), np.eye(2))
    chosen = ["--trait", "ear", "--method", "learned", "--option", f"adaptation={file}"]
    assert run("inspect", folder / "0.png", *chosen)
    assert run("eval", tmp_path / "ears", *chosen)
    with pytest.raises(BadInput, match="this adaptation is for"):
        ear.encode(HEAD, "learned", adaptation=file, backbone="timm/resnet18.a1_in1k")
    with pytest.raises(BadInput, match="10 people at least"):
        ear.adapt([ear.encode(EARS[0, 0], "learned")] * 3, ["a", "a", "b"], file)


def test_a_cohort_levels_the_distances_of_strangers():
    templates = [ear.encode(image, "learned", cohort=True) for image in EARS.reshape(36, 96, 72, 3)]
    assert np.ptp(np.median(ear.distances(templates, templates), axis=1)) < 0.05
    with pytest.raises(BadInput, match="30 references"):
        ear.distances(templates, templates[:5])


def test_an_ear_that_was_enrolled_by_the_learned_method_is_compared_by_it(tmp_path):
    with Register.open(tmp_path / "register") as register:
        register.enrol("visitor-1", eyes(1), ear=EARS[0, 0], method="best")
        assert register.verify("visitor-1", fresh(1), ear=again(EARS[0, 0]))
        assert not register.verify("visitor-1", fresh(1), ear=EARS[3, 1])
        assert not register.verify("visitor-1", fresh(2), ear=again(EARS[0, 0]))


def test_the_other_methods_do_not_load_pytorch():
    program = "import sys; from iriscap import ear; ear.threshold(0.01, method='best')"
    program += "; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
