import csv
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app
from iriscap.evaluate import evaluate_folder
from iriscap.iris import analyse
from iriscap.sim import Person
from tests.traits import drawn

HOSTILE = "<script>&\udcff"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    for seed, name in enumerate(["visitor-1", "visitor-2", HOSTILE]):
        (folder / name).mkdir()
        for shot in range(2):
            Image.fromarray(Person(seed).eye_image(shot=shot)).save(folder / name / f"{shot}.png")
    Image.fromarray(np.zeros((240, 320), np.uint8)).save(folder / HOSTILE / "dark.png")
    (folder / HOSTILE / "empty.png").touch()
    (folder / "visitor-1/notes.txt").write_text("stray")
    return folder


def evaluate(*arguments):
    return CliRunner().invoke(app, ["eval", *map(str, arguments)])


def test_figures_scores_and_report(folder, tmp_path):
    result = evaluate(
        folder, "--json", "--report", tmp_path / "report.html", "--scores", tmp_path / "scores.csv"
    )
    facts = json.loads(result.stdout)
    assert (facts["images"], facts["genuine_pairs"], facts["impostor_pairs"]) == (8, 8, 20)
    assert list(facts["failures"]) == [f"{HOSTILE}/dark.png", f"{HOSTILE}/empty.png"]
    assert facts["eer"]["value"] == 5 / 8 and facts["rank_1"]["value"] == 6 / 8
    assert (facts["by_default"]["false_non_matches"], facts["by_default"]["false_matches"]) == (5, 0)
    assert "8/8" in result.stderr
    assert len((tmp_path / "scores.csv").read_bytes().splitlines()) == 1 + 28

    page = (tmp_path / "report.html").read_text("utf-8")
    assert "62.500%" in page and "&lt;script&gt;&amp;" in page and "<script" not in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/svg+xml", "data:image/jpeg"}
    assert page.count("<article>") >= 3 + 2


def test_a_set_in_which_nothing_is_usable_is_still_reported(tmp_path):
    for name in ("a_1.png", "a_2.png", "b_1.png"):
        (tmp_path / name).touch()
    result = evaluate(tmp_path, "--report", tmp_path / "report.html")
    assert result.exit_code == 0 and re.search(r"EER +100\.000%", result.stdout)
    assert "the file is empty" in (tmp_path / "report.html").read_text("utf-8")


def test_a_wrong_output_path_is_refused_before_the_work(folder, tmp_path):
    result = evaluate(
        folder, "--report", tmp_path / "report.html", "--scores", tmp_path / "missing/scores.csv"
    )
    assert result.exit_code == 2 and "scores.csv" in result.stderr and "Encoding" not in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["elastic", "pca", "gabor-svm"])
def test_ears_are_evaluated_by_any_method(method, tmp_path):
    for seed in range(3):
        (tmp_path / f"visitor-{seed}").mkdir()
        for shot in range(3):
            strip = drawn.ear(seed, shot)[35:175, 100:158]
            Image.fromarray(strip).save(tmp_path / f"visitor-{seed}/{shot}.png")
    result = evaluate(
        tmp_path, "--trait", "ear", "--method", method, "--json", "--report", tmp_path / "r.html"
    )
    facts = json.loads(result.stdout)
    assert (facts["trait"], facts["rank_1"]["value"], facts["cmc"][0]) == ("ear", 1, 1)
    assert evaluate(tmp_path, "--trait", "iris", "--method", method).exit_code == 2
    assert evaluate(tmp_path, "--method", "elastic").exit_code == 2  # The face has it too.


def test_listed_pairs_and_another_tools_similarities(folder, tmp_path):
    theirs = tmp_path / "theirs.csv"
    theirs.write_text(
        "Run 7\nProbe;Reference;Score\n"
        "C:\\set\\visitor-1\\0.bmp;visitor-1/1;0,9\n"
        "visitor-2/0.png;visitor-2/1.png;\n"
        "visitor-1/0.png;visitor-2/0.png;0,1\n"
        "visitor-2/1.png;visitor-1/1.png;0,2\n"
    )
    outputs = ("--scores", tmp_path / "ours.csv", "--report", tmp_path / "report.html")
    facts = json.loads(evaluate(folder, "--json", "--pairs", theirs, "--other", theirs, *outputs).stdout)
    assert (facts["images"], facts["genuine_pairs"], facts["impostor_pairs"]) == (4, 2, 2)
    assert (facts["eer"]["value"], facts["other"]["eer"]["value"]) == (0, 0.5)
    assert len((tmp_path / "ours.csv").read_text().splitlines()) == 5
    assert "Other tool" in (tmp_path / "report.html").read_text()

    assert "name of its own" in evaluate(folder, "--pairs", theirs, "--scores", theirs).stderr
    theirs.write_text("first,second\n0.png,visitor-1/1.png\n")
    assert "line 2: no image in the set, or more than one" in evaluate(folder, "--pairs", theirs).stderr


def test_our_own_scores_read_back_give_our_rates(folder, tmp_path):
    plain = tmp_path / "set"
    shutil.copytree(folder, plain, ignore=lambda *_: [HOSTILE])
    ours = evaluate_folder(plain, scores=tmp_path / "scores.csv")
    assert evaluate_folder(plain, other=tmp_path / "scores.csv").other.d_prime == ours.rates.d_prime


def test_masks_are_used_and_boundaries_written(folder, tmp_path):
    masks, eyes = tmp_path / "masks", tmp_path / "eyes.csv"
    assert "there is no mask" in evaluate(folder, "--masks", masks).stderr
    for path in folder.rglob("*.png"):
        (mask := masks / path.relative_to(folder).with_suffix(".bmp")).parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.new("1", (640, 480), path != folder / "visitor-1/0.png").save(mask)
    assert evaluate(folder, "--masks", masks, "--eyes", eyes).exit_code == 0
    rows = {row["image"]: row for row in csv.DictReader(eyes.read_text(errors="replace").splitlines())}
    assert rows["./visitor-1/0.png"]["failure"] and not rows["./visitor-1/0.png"]["iris_x"]
    clear, iris = rows["./visitor-1/1.png"], analyse(folder / "visitor-1/1.png").eye.iris
    assert float(clear["usable_iris_area"]) == 100
    assert float(clear["iris_x"]) == pytest.approx(iris.x, abs=0.01)
