import json
import re

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app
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
    assert evaluate(tmp_path, "--method", method).exit_code == 2
