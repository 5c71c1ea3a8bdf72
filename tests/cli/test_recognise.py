import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app
from iriscap.device import board
from iriscap.sim import Person
from tests.traits import drawn


@pytest.fixture(autouse=True)
def off_a_pi(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(board, "MODEL_FILE", tmp_path / "model")


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    """Four of one eye, and one of another."""
    folder = tmp_path_factory.mktemp("shots")
    images = [*(Person(1).eye_image(shot=shot) for shot in range(4)), Person(2).eye_image()]
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / f"shot {number}.png")
    return sorted(folder.iterdir())


def iriscap(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def test_enrol_verify_and_identify_from_files(shots):
    assert (
        iriscap("enrol", "visitor-1", "--from", *shots[:3]).stdout
        == "Enrolled visitor-1: one eye, 3 samples.\n"
    )
    accepted = iriscap("verify", "visitor-1", "--from", shots[3])
    assert accepted.exit_code == 0 and "Liveness was not checked" in accepted.stdout
    assert (
        json.loads(iriscap("identify", "--from", shots[4], shots[3], "--json").stdout)["name"] == "visitor-1"
    )
    assert [iriscap("verify", "visitor-1", "--from", shots[4]).exit_code for _ in range(6)] == [1] * 5 + [5]


def test_files_of_two_eyes_need_left_and_right(shots, tmp_path):
    Image.fromarray(Person(2).eye_image(shot=1)).save(again := tmp_path / "again.png")
    unsaid = iriscap("enrol", "visitor-1", "--from", shots[0], shots[4], shots[1], again)
    assert unsaid.exit_code == 3 and "--left and --right" in unsaid.stderr and shots[4].name in unsaid.stderr
    said = iriscap("enrol", "visitor-1", "--left", *shots[:2], "--right", shots[4], again).stdout.splitlines()
    assert said == [
        "Enrolled visitor-1: two eyes, 4 samples.",
        f"  Left eye: {shots[0]}, {shots[1]}",
        f"  Right eye: {shots[4]}, {again}",
    ]


def test_groups_outside_a_site_do_not_pass_for_a_limit(shots):
    refusals = [iriscap("enrol", "visitor-1", "--from", shots[0], "--group", "lab")]
    assert iriscap("enrol", "visitor-1", "--from", shots[0]).exit_code == 0
    refusals.append(iriscap("people", "groups", "visitor-1", "lab"))
    assert all(each.exit_code == 2 and "belongs to no site" in each.stderr for each in refusals)
    assert iriscap("people", "groups", "visitor-1").stderr == ""


def test_files_may_be_given_in_each_usual_way(shots):
    result = iriscap("enroll", "visitor-1", f"--from={shots[0]}", shots[1], "--json", "--from", shots[2])
    assert json.loads(result.stdout)["samples"] == 3
    assert iriscap("verify", "--from", shots[3], "--", "visitor-1").exit_code == 0


def test_files_are_judged_at_the_configured_rate(shots, tmp_path):
    def limit():
        return float(iriscap("verify", "visitor-1", "--from", shots[4]).stdout.split("limit ")[1][:5])

    iriscap("enrol", "visitor-1", "--from", shots[0])
    usual = limit()
    (tmp_path / "home/config.toml").write_text("access.false_accept_rate = 1e-10")
    assert limit() < usual


def test_a_missing_file_is_named_and_a_bare_from_lights_no_camera(tmp_path):
    result = iriscap("identify", "--from", tmp_path / "nowhere.png")
    assert result.exit_code == 2 and "nowhere.png" in result.stderr
    assert iriscap("identify", "--from").exit_code == 2


@pytest.mark.parametrize("words", [["doctor"], ["identify"], ["enrol", "visitor-1"], ["record", "visit.zip"]])
def test_off_a_pi_the_camera_commands_say_so(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = iriscap(*words)
    assert result.exit_code == 4 and "not a Raspberry Pi" in result.output
    assert not list(tmp_path.iterdir())


def test_the_simulator_keeps_a_register_of_its_own():
    assert "Sample 3 of 3" in iriscap("enrol", "visitor-1", "--sim").stderr
    assert json.loads(iriscap("people", "list", "--sim", "--json").stdout)["people"][0]["name"] == "visitor-1"
    assert iriscap("verify", "visitor-1", "--sim").stdout.endswith("(On the simulator.)\n")
    assert json.loads(iriscap("people", "list", "--json").stdout) == {"people": []}


def test_an_ear_is_enrolled_and_verified_from_files(shots, tmp_path):
    own, again, other = (tmp_path / f"{number}.png" for number in range(3))
    for path, image in ((own, drawn.ear(1)), (again, drawn.ear(1, 1)), (other, drawn.ear(2))):
        Image.fromarray(image).save(path)
    assert iriscap("enrol", "visitor-1", "--ear", own).exit_code == 2
    assert "Ear images stored: 1" in iriscap("enrol", "visitor-1", "--from", shots[0], "--ear", own).stdout
    for eye in (["--from", shots[3]], []):
        assert [iriscap("verify", "visitor-1", *eye, "--ear", ear).exit_code for ear in (again, other)] == [
            0,
            1,
        ]
    assert "nobody is admitted" in iriscap("verify", "visitor-1", "--ear", again).stdout
