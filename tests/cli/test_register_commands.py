import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from iriscap import BadInput, Register
from iriscap.access.site_policy import SitePolicy
from iriscap.cli.main import app
from iriscap.formats import pixels
from iriscap.formats.iso import packed_images
from iriscap.store import Sample
from tests.access.visitors import PASSPHRASE, enrol, fresh


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    with Register.open() as register:
        enrol(register, 1, 2)
    return tmp_path / "home"


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(app, [str(each) for each in arguments], input=stdin)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def listed(*options):
    return [person["name"] for person in run("people", "list", "--json", *options)["people"]]


def test_list_and_remove():
    assert "visitor-2  1     3" in run("people", "list")
    run("people", "remove", "visitor-1")
    assert listed() == ["visitor-2"]
    assert "not enrolled" in run("people", "remove", "visitor-1", status=2)
    assert "visitor-1" in run("log")
    run("people", "remove", "visitor-1", "--forget")
    assert "visitor-1" not in run("log")


def test_the_simulator_has_its_own_people():
    assert listed("--sim") == []


def test_an_exported_record_enrols_elsewhere(home, tmp_path):
    assert run("people", "export", "visitor-1", "-o", tmp_path / "record", "--json")["images"] == 3
    assert run("log", "--last", 1, "--json")["lines"][0]["event"] == "export"
    lossy = 2
    assert {each.properties >> 6 for each in packed_images((tmp_path / "record").read_bytes())} == {lossy}
    with Register.open(tmp_path / "elsewhere") as register:
        assert register.enrol("visitor-1", tmp_path / "record").samples == 3
        assert register.verify("visitor-1", fresh(1))


def test_no_export_overwrites_the_key(home):
    run("people", "export", "visitor-1", "-o", home / "register.key", status=2)
    run("log", "--csv", home / "register.db", status=2)
    assert listed() == ["visitor-1", "visitor-2"]


def test_log_as_csv(tmp_path):
    run("log", "--name", "visitor-2", "--csv", tmp_path / "log.csv")
    header, row = (tmp_path / "log.csv").read_text("utf-8-sig").splitlines()
    assert '"enrol","done","visitor-2"' in row
    assert run("log", "--csv", "-").splitlines()[::2] == [header, row]


def test_unlock():
    with Register.open() as register:
        for _ in range(5):
            register.identify(fresh(3))
        assert register.wait_s() > 0
        run("unlock")
        assert register.identify(fresh(1))


def test_backup_and_restore(home, tmp_path, monkeypatch):
    backup, secret = tmp_path / "backup", tmp_path / "passphrase"
    secret.write_bytes(f"\ufeff{PASSPHRASE}\r\n".encode())
    (home / "config.toml").write_text("# calibrated\n")
    assert "--passphrase-file" in run("backup", backup, status=2)
    assert run("backup", backup, "--passphrase-file", secret, "--json")["people"] == 2
    run("people", "remove", "visitor-1")
    assert "Left out visitor-1: removed" in run("restore", backup, stdin=PASSPHRASE)

    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "card"))
    assert "no register" in run("backup", backup, "--passphrase-file", secret, status=2)
    run("restore", backup, stdin="not the passphrase", status=2)
    run("restore", backup, "--passphrase-file", secret)
    assert listed() == ["visitor-1", "visitor-2"]
    assert (tmp_path / "card" / "config.toml").read_text() == "# calibrated\n"


def test_the_simulator_has_backups_of_its_own(home, tmp_path):
    (home / "config.toml").write_text("# old")
    run("backup", tmp_path / "backup", stdin=PASSPHRASE)
    (home / "config.toml").write_text("# new")
    run("restore", tmp_path / "backup", "--sim", stdin=PASSPHRASE)
    run("people", "remove", "visitor-1", "--sim")
    assert run("backup", tmp_path / "of-sim", "--sim", "--json", stdin=PASSPHRASE)["people"] == 1
    assert len(listed()) == 2 and (home / "config.toml").read_text() == "# new"


def test_a_deleted_database_is_an_error_until_it_is_restored(home, tmp_path):
    run("backup", tmp_path / "backup", stdin=PASSPHRASE)
    (home / "register.db").unlink()
    run("restore", tmp_path / "backup", stdin="not the passphrase", status=2)
    for command in (("people", "list"), ("backup", tmp_path / "backup")):
        assert "iriscap restore" in run(*command, stdin=PASSPHRASE, status=4)
    run("restore", tmp_path / "backup", stdin=PASSPHRASE)
    assert listed() == ["visitor-1", "visitor-2"]


def test_a_damaged_person_is_named_and_keeps_nobody_out_of_the_list_or_a_backup(tmp_path):
    with Register.open() as register:
        register.store.rows("UPDATE people SET sealed = zeroblob(99) WHERE slot = 1")
    assert "Damaged, and so never admitted: visitor-1" in run("people", "list")
    assert listed() == ["visitor-2"] and run("people", "list", "--json")["damaged"] == ["visitor-1"]
    said = run("backup", tmp_path / "backup", stdin=PASSPHRASE, status=4)
    assert "(people: 1)" in said and "the record of visitor-1" in said and not (tmp_path / "backup").exists()
    assert run("repair", "--json", status=4)["still_damaged"] == ["visitor-1"]
    run("people", "remove", "visitor-1")
    run("backup", tmp_path / "backup", stdin=PASSPHRASE)


def test_listing_loads_no_image_code():
    script = (
        "import sys, iriscap; iriscap.Register.open().people(); print({'numba', 'cv2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_passphrase_that_nobody_could_type_again_is_refused(tmp_path):
    (file := tmp_path / "passphrase").write_text(PASSPHRASE, "utf-16")
    assert "UTF-8" in run("backup", tmp_path / "backup", "--passphrase-file", file, status=2)


def test_unlocking_in_the_wrong_folder_does_not_pass_for_done(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "mistyped"))
    assert "no register" in run("unlock", status=2)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("people list", 0),
        ("log", 0),
        ("cards list", 0),
        ("identify --from {probe}", 1),
        ("verify visitor-1 --from {probe}", 2),
        ("people remove visitor-1", 2),
        ("people groups visitor-1", 2),
        ("people export visitor-1 -o {probe}.iso", 2),
        ("repair", 2),
    ],
)
def test_only_an_enrolment_or_a_restore_starts_a_register(tmp_path, monkeypatch, command, status):
    (probe := tmp_path / "probe.png").write_bytes(pixels.encode(fresh(1).image, "PNG"))
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "mistyped"))
    assert "no register in" in run(*command.format(probe=probe).split(), status=status)
    assert not (tmp_path / "mistyped").exists()


def test_asking_for_someones_groups_changes_nothing():
    with Register.open() as register:
        SitePolicy(groups=("lobby",)).keep(register.store)
    run("people", "groups", "visitor-1", "lab")
    assert [run("people", "groups", "visitor-1", "--json")["groups"] for _ in range(2)] == [["lab"]] * 2
    run("people", "groups", "visitor-1", "lab", "--every-door", status=2)
    assert run("people", "groups", "visitor-1", "--every-door", "--json")["groups"] == []


def test_an_export_has_the_ear_and_the_face_too(tmp_path):
    with Register.open() as register:
        person, people = register.person("visitor-1"), register.store.people
        people.put(person, [*people.samples(person.id), Sample("ear", b"an ear"), Sample("face", b"a face")])
    assert "record.face-1.png" in run("people", "export", "visitor-1", "-o", tmp_path / "record")
    assert [path.read_bytes() for path in sorted(tmp_path.glob("record.*"))] == [b"an ear", b"a face"]


def test_any_number_of_last_lines_is_an_answer_or_bad_input():
    run("log", "--last", 10**30, status=2)
    with Register.open() as register:
        assert register.log(last=10**30) == register.log() and register.log(last=0) == []
        with pytest.raises(BadInput, match="last"):
            register.log(last=-1)


def test_a_removal_says_that_backups_still_hold_the_person(tmp_path):
    assert "backup" not in run("people", "remove", "visitor-1")
    run("backup", tmp_path / "backup", stdin=PASSPHRASE)
    assert "back up again" in run("people", "remove", "visitor-2")
