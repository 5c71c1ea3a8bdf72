import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap import BadInput, import_people
from iriscap.access import applicants
from iriscap.cli.main import app
from tests.access.visitors import enrol, example, focusing, names, picture, write_clip


def save(path, *which):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(*which)).save(path)


@pytest.fixture
def staff(tmp_path):
    staff = tmp_path / "staff"
    save(staff / "a/left/1.bmp", 1)
    save(staff / "a/scan_R.bmp", 1, 0, "right")
    (staff / "a/notes.txt").write_text("stray")
    save(staff / "b/1.bmp", 2)
    save(staff / "c again b/1.bmp", 2, 1)
    save(staff / "d mixed/1.bmp", 3)
    save(staff / "d mixed/2.bmp", 4)
    (staff / "e empty").mkdir()
    (staff / "f").mkdir()
    write_clip(staff / "f/clip.avi", focusing(5))
    save(staff / ".hidden/1.bmp", 6)
    return staff


def test_a_dry_run_foretells_the_import_and_stores_nothing(register, staff):
    foretold = import_people(register, staff, dry_run=True)
    assert names(register) == [] and register.log() == []
    imported = import_people(register, staff)
    assert imported == foretold and not imported
    assert imported.enrolled == names(register) == ["a", "b", "f"] and register.person("a").eyes == 2
    assert imported.duplicates == {"c again b": "b"} and list(imported.refused) == ["d mixed", "e empty"]


def test_an_interrupted_import_is_finished_by_the_next(register, staff):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_people(register, staff, progress=interrupt)
    imported = import_people(register, staff)
    assert (imported.already_here, imported.enrolled) == (["a"], ["b", "f"])


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_name_that_belongs_to_other_eyes_is_not_taken_for_done(register, tmp_path, dry_run):
    enrol(register, 1)
    save(tmp_path / "new/visitor-1/1.bmp", 2)
    save(tmp_path / "new/visitor-9/1.bmp", 1, 3)
    imported = import_people(register, tmp_path / "new", dry_run=dry_run)
    assert "already enrolled" in imported.refused["visitor-1"] and not imported.already_here
    assert imported.duplicates == {"visitor-9": "visitor-1"}


def test_a_spreadsheet_from_the_command_line(staff, folder, monkeypatch):
    monkeypatch.setenv("IRISCAP_HOME", str(folder))
    sheet = staff / "list.csv"
    rows = [
        "Staff; all sites",
        "ID;First Name;Last_Name;LEFT EYE;Right eye;Eye colour;File name",
        "1;Zoë;d'Été;a\\left\\1.bmp;;blue",
        "1;Zoë;d'Été;;a\\scan_R.bmp",
        ";;;;",
        "2;Missing;File;nowhere.png",
        "3;;;b/1.bmp",
        "4;By;Folder;;;;b",
    ]
    sheet.write_bytes("\r\n".join(rows).encode("cp1252"))
    dry = CliRunner().invoke(app, ["people", "import", str(sheet), "--dry-run"])
    assert "Would enrol: 2." in dry.stdout and "cp1252, with names such as Zoë d'Été" in dry.stdout
    assert "not used, and limit nobody: id, eye colour." in dry.stdout
    assert not folder.exists()
    result = CliRunner().invoke(app, ["people", "import", str(sheet), "--json"])
    facts = json.loads(result.stdout)
    assert result.exit_code == 1 and facts["enrolled"] == ["Zoë d'Été", "By Folder"]
    assert len(facts["refused"]) == 2 and "nowhere.png: No such file" in facts["refused"]["Missing File"]


def test_too_many_people_are_refused_before_any_is_enrolled(register, staff, monkeypatch):
    monkeypatch.setattr(applicants, "MOST_PEOPLE", 3)
    with pytest.raises(BadInput, match="limit of 3 people"):
        import_people(register, staff)
    assert names(register) == []


def test_the_manuals_example(staff, folder, monkeypatch, capsys):
    monkeypatch.setenv("IRISCAP_HOME", str(folder))
    monkeypatch.chdir(staff.parent)
    exec(example("importing.md"), {})
    assert capsys.readouterr().out.startswith("['a', 'b', 'f'] {'c again b': 'b'}")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_table_gives_terms_and_nobody_is_enrolled_without_theirs(register, tmp_path, dry_run):
    for seed in range(1, 5):
        Image.fromarray(picture(seed)).save(tmp_path / f"{seed}.png")
    (tmp_path / "members.csv").write_text(
        "Name;Photo;Member no.;Expiry date;Hours;Consent\n"
        "clear;1.png;007;31.12.2099;Mo-Fr 8-18;yes\n"
        "two days;2.png;;01/02/2099;;\n"
        "unwilling;3.png;;never;;No\n"
        "twice;4.png;;2099-01-01;;\n"
        "twice;;;2098-01-01;;\n"
    )
    imported = import_people(register, tmp_path / "members.csv", dry_run=dry_run)
    assert imported.enrolled == ["clear"] and list(imported.refused) == ["two days", "unwilling", "twice"]
    stored = [(each.member_number, str(each.valid_until), each.hours) for each in register.people()]
    assert stored == [("007", "2099-12-31", "Mon-Fri 08:00-18:00")] * (not dry_run)
