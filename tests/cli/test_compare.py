import json

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

import iriscap
from iriscap.cli.main import app
from iriscap.formats.iso import Encoding, Kind, write_record
from iriscap.formats.iso_kinds import cut
from iriscap.iris import find_eye
from iriscap.sim import Person

BLANK = np.full((240, 320), 128, np.uint8)


@pytest.fixture(scope="module")
def eyes():
    shots = {"enrolled": (1, 0), "again": (1, 1), "stranger": (2, 0)}
    return {name: Person(seed).eye_image(shot=shot) for name, (seed, shot) in shots.items()} | {
        "blank": BLANK
    }


@pytest.fixture(scope="module")
def folder(eyes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("eyes")
    for name, image in eyes.items():
        Image.fromarray(image).save(folder / name, "PNG")
    return folder


def compare(*arguments):
    result = CliRunner().invoke(app, ["compare", *map(str, arguments), "--json"])
    return result.exit_code, json.loads(result.stdout)


def test_a_match_and_a_non_match(folder, eyes):
    status, facts = compare(folder / "enrolled", folder / "again")
    expected = iriscap.compare(iriscap.encode(eyes["enrolled"]), iriscap.encode(eyes["again"]))
    assert (status, facts["matched"], facts["liveness_checked"]) == (0, True, False)
    assert facts["distance"] == expected.distance and facts["false_accept_rate"] < 1e-6
    status, facts = compare(folder / "enrolled", folder / "stranger")
    assert (status, facts["matched"]) == (1, False) and facts["false_accept_rate"] > 1e-6


def test_the_text_says_that_liveness_was_not_checked(folder):
    text = CliRunner().invoke(app, ["compare", str(folder / "enrolled"), str(folder / "again")]).stdout
    assert text.startswith("Match") and "False-accept rate" in text and "Liveness was not checked" in text


def photo(image):
    """12 megapixels, stored on its side as a phone stores it."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return image.resize((4000, 3000)).transpose(Image.ROTATE_90), {"format": "JPEG", "exif": exif}


def tight_crop(image):
    iris = find_eye(np.asarray(image)).iris
    reach = 1.15 * iris.radius
    return image.crop((iris.x - reach, iris.y - reach, iris.x + reach, iris.y + reach)), {"format": "PNG"}


@pytest.mark.parametrize(
    "saved",
    [
        photo,
        tight_crop,
        lambda image: (ImageOps.colorize(image, "black", (255, 150, 230)), {"format": "JPEG"}),
        lambda image: (Image.fromarray(np.asarray(image, np.uint16) * 4), {"format": "TIFF"}),
        lambda image: (image.convert("RGB").quantize(64), {"format": "GIF"}),
    ],
    ids=["photo", "tight crop", "tinted", "10 bits", "palette"],
)
def test_a_file_as_people_save_it_gives_the_same_decision(folder, eyes, tmp_path, saved):
    image, options = saved(Image.fromarray(eyes["again"]))
    image.save(tmp_path / "eye.dat", **options)
    assert [compare(tmp_path / "eye.dat", folder / name)[0] for name in ("enrolled", "stranger")] == [0, 1]


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_of_record(folder, eyes, tmp_path, kind):
    record = write_record([cut(find_eye(eyes["again"]), kind)], encoding=Encoding.JPEG2000)
    (tmp_path / "eye.iso").write_bytes(record)
    assert [compare(tmp_path / "eye.iso", folder / name)[0] for name in ("enrolled", "stranger")] == [0, 1]


def test_every_usable_eye_of_a_record_is_tried_under_a_tighter_limit(folder, eyes, tmp_path):
    (tmp_path / "eyes.iso").write_bytes(write_record([BLANK, eyes["stranger"], eyes["again"]]))
    status, facts = compare(folder / "enrolled", tmp_path / "eyes.iso")
    assert (status, facts["comparisons"]) == (0, 2)
    assert facts["threshold"] < compare(folder / "enrolled", folder / "again")[1]["threshold"]


def test_a_serialised_template(folder, eyes, tmp_path):
    data = iriscap.encode(eyes["again"]).to_bytes()
    (tmp_path / "whole").write_bytes(data)
    (tmp_path / "short").write_bytes(data[:-1])
    assert compare(folder / "enrolled", tmp_path / "whole") == compare(folder / "enrolled", folder / "again")
    status, facts = compare(folder / "enrolled", tmp_path / "short")
    assert status == 2 and "short: " in facts["message"]


@pytest.mark.parametrize(("name", "status"), [("blank", 3), ("missing", 2)])
def test_a_refusal_names_its_file(folder, name, status):
    found, facts = compare(folder / "enrolled", folder / name)
    assert found == status and facts["message"].startswith(f"{folder / name}: ")


@pytest.mark.parametrize("rate", ["0", "-1", "2", "nan"])
def test_a_senseless_rate_is_refused(folder, rate):
    assert compare(folder / "enrolled", folder / "stranger", "--false-accept-rate", rate)[0] == 2


def test_a_cameras_speckle_does_not_make_strangers_match(tmp_path):
    speckle = np.random.default_rng(0).normal(0, 20, (480, 640))
    paths = [tmp_path / f"{seed}.png" for seed in (1, 2)]
    for seed, path, radius in zip((1, 2), paths, (102, 108), strict=True):
        image = Image.fromarray(Person(seed).eye_image())
        iris = find_eye(np.asarray(image)).iris
        pitch = iris.radius / radius
        placing = (pitch, 0, iris.x - 320 * pitch, 0, pitch, iris.y - 240 * pitch)
        placed = image.transform(image.size, Image.Transform.AFFINE, placing, fillcolor=140)
        Image.fromarray((np.asarray(placed) + speckle).clip(0, 255).astype(np.uint8)).save(path)
    assert compare(*paths)[0] == 1
