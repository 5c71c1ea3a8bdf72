import json
from dataclasses import fields

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app
from iriscap.formats.iso import write_record
from iriscap.formats.recording import write_recording
from iriscap.iris import Quality
from iriscap.optics import Rig
from iriscap.sim import Person, Scene
from iriscap.values import Burst

RIG = Rig.preset("hq16")
VISIT = Scene(Person(1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    eye, blank = Person(1).eye_image(), np.full((240, 320), 128, np.uint8)
    Image.fromarray(eye).save(folder / "eye.png")
    Image.fromarray(blank).save(folder / "blank.png")
    (folder / "eyes.iso").write_bytes(write_record([blank, eye]))
    bursts = [Burst(tuple(scene.burst(RIG)), (0, 1, 2, 3, 4), 10_000, 1) for scene in (VISIT, Scene(None))]
    write_recording(folder / "bursts", bursts, RIG)
    return folder


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)])


def has_colour(path):
    return np.ptp(np.asarray(Image.open(path)), axis=2).max() > 100


def test_an_image_gives_every_quality_measure_and_a_picture(folder, tmp_path):
    (eye,) = json.loads(inspect(folder / "eye.png", "-o", tmp_path / "out.png", "--json").stdout)["eyes"]
    assert list(eye["quality"]) == [measure.name for measure in fields(Quality)]
    assert eye["enrolable"] and not eye["liveness_checked"] and has_colour(tmp_path / "out.png")
    text = inspect(folder / "eye.png").stdout
    assert "Usable iris area" in text and "not checked" in text


def test_a_record_shows_its_usable_eye_and_its_refused_one(folder, tmp_path):
    result = inspect(folder / "eyes.iso", "-o", tmp_path / "out.jpg")
    assert result.exit_code == 0 and "Eye 1" in result.stdout and "refused" in result.stdout
    assert Image.open(tmp_path / "out.jpg").width == 2 * 512


def test_a_recorded_burst_gives_its_living_eyes(folder, tmp_path):
    eyes = json.loads(inspect(folder / "bursts", "-o", tmp_path / "out.png", "--json").stdout)["eyes"]
    expected = sorted(eye.iris.x for eye in VISIT.truth(RIG, RIG.frame_period_us / 1e6))
    assert [eye["iris"]["x"] for eye in eyes] == pytest.approx(expected, abs=5)
    assert all(eye["liveness_checked"] for eye in eyes) and has_colour(tmp_path / "out.png")


@pytest.mark.parametrize("arguments", [["blank.png"], ["bursts", "--burst", 2]])
def test_a_refusal_is_explained_and_still_drawn(folder, tmp_path, arguments):
    result = inspect(folder / arguments[0], *arguments[1:], "-o", tmp_path / "out.png")
    assert (
        result.exit_code == 3 and "limit" in result.stderr and Image.open(tmp_path / "out.png").width >= 512
    )


def test_bad_arguments_lose_nothing(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert inspect(folder / "eye.png", "-o", folder / "eye.png").exit_code == 2
    assert inspect(folder / "eye.png", "-o", folder / "out.txt").exit_code == 2
    assert inspect(folder / "bursts", "--burst", 3).exit_code == 2
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_burst_gives_the_relief_around_each_eye(folder, tmp_path):
    reliefs = json.loads(inspect(folder / "bursts", "-o", tmp_path / "out.png", "--json").stdout)["relief"]
    assert len(reliefs) == 2 and all(0.1 < relief < 0.3 for relief in reliefs)
