import shutil
import threading
from datetime import UTC, datetime

import pytest
from PIL import Image

from iriscap import BadInput, Register
from iriscap.access import acting, timekeeping, veto
from iriscap.access.settings import Settings
from tests.access.visitors import PASSPHRASE, enrol, example, fresh, names, picture, put_made_up


@pytest.fixture
def register(register, wall):
    register.configure(time_zone="Europe/Oslo")
    enrol(register, 1, 2)
    return register


@pytest.mark.parametrize(
    ("details", "admitted", "refused"),
    [
        # Oslo is an hour ahead of UTC until 01:00 on 28 March 2027, and then two until 01:00 on 31 October.
        ({"hours": "Mon-Fri 08:00-18:00"}, ["03-26 07:00", "03-26 16:59"], ["03-26 06:59", "03-26 17:00"]),
        ({"hours": "Mon-Fri 08:00-18:00"}, ["03-29 06:00"], ["03-29 16:00", "03-27 12:00"]),
        ({"hours": "Sun 22:00-02:00"}, ["03-14 21:00", "03-15 00:59"], ["03-15 01:00", "03-14 00:30"]),
        ({"hours": "Sat 22:00-06:00"}, ["03-28 03:59", "10-31 04:59"], ["03-28 04:00", "10-31 05:00"]),
        ({"valid_from": "2027-07-01"}, ["06-30 22:00"], ["06-30 21:59"]),
        ({"valid_until": "2027-03-28"}, ["03-28 21:59"], ["03-28 22:00"]),
        ({"valid_until": "2027-03-28 00:00"}, ["03-27 22:59"], ["03-27 23:00"]),
        ({"valid_until": "2027-10-31 02:30"}, ["10-31 00:29"], ["10-31 00:30", "10-31 01:15"]),
        ({"valid_from": "2027-07-01", "valid_until": "2027-07-01"}, ["07-01 12:00"], ["07-02 12:00"]),
    ],
)
def test_terms_follow_the_sites_clock_over_midnight_and_daylight_saving(
    register, wall, details, admitted, refused
):
    register.amend("visitor-1", **details)
    for time in admitted + refused:
        wall.time = datetime.fromisoformat(f"2027-{time}Z")
        assert bool(register.verify("visitor-1", fresh(1))) == (time in admitted), time


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda register: register.suspend("visitor-1"), "suspended"),
        (lambda register: register.amend("visitor-1", valid_from="tomorrow"), "begins on 2027-03-11"),
        (lambda register: register.amend("visitor-1", valid_until="yesterday"), "ended on 2027-03-09"),
        (lambda register: register.amend("visitor-1", hours="Sun 8-9"), "hours, which are Sun 08:00-09:00"),
        (lambda register: setattr(register, "veto", lambda it: it.name == "visitor-1"), "A program refused"),
    ],
)
def test_a_refusal_gives_its_reason_and_is_no_failure(register, change, reason):
    change(register)
    for _ in range(6):
        for decision in (register.identify(fresh(1)), register.verify("visitor-1", fresh(1))):
            assert (decision.outcome.value, decision.name, decision.wait_s) == ("denied", "visitor-1", 0)
            assert reason in decision.reason
    assert reason in register.log(last=1)[0].reason
    assert reason not in register.verify("visitor-1", fresh(2)).reason
    assert register.identify(fresh(2))


def test_without_the_time_only_those_with_dates_or_hours_are_refused(register, wall, monkeypatch):
    register.amend("visitor-1", valid_until="2099-01-01")
    wall.is_set = False
    assert "does not know the time" in register.identify(fresh(1)).reason
    assert register.identify(fresh(2))
    with pytest.raises(BadInput, match="give a whole date"):
        register.amend("visitor-2", valid_until="tomorrow")
    register.confirm_time()
    assert register.identify(fresh(1))
    monkeypatch.setattr(timekeeping, "boot_id", lambda: "the next boot")
    assert not register.identify(fresh(1))


@pytest.mark.parametrize(("behind_s", "trusted"), [(1, True), (3600, False), (None, False)])
def test_a_battery_clock_is_trusted_only_if_it_agrees(tmp_path, monkeypatch, behind_s, trusted):
    now = datetime(2027, 3, 10, tzinfo=UTC) if behind_s else datetime(1970, 1, 1, 0, 1, tzinfo=UTC)
    (tmp_path / "rtc").write_text(f"{int(now.timestamp()) - (behind_s or 0)}\n")
    monkeypatch.setattr(timekeeping, "BATTERY_CLOCK", tmp_path / "rtc")
    monkeypatch.setattr(timekeeping, "wall_time", lambda: now)
    assert timekeeping._agrees_with_battery_clock() is trusted


def test_details_are_stored_together_or_not_at_all(register):
    with acting("maria"):
        person = register.amend("visitor-1", member_number=" 007", note="Two\r\nlines", consent="Signed form")
    assert (person.member_number, person.note, person.consent.by) == ("007", "Two\nlines", "maria")
    for details, cause in (
        ({"member_number": "007"}, "belongs to visitor-1"),
        ({"hours": "9-5"}, "same day"),
        ({"valid_from": "2027-05-02", "valid_until": "2027-05-01"}, "before it begins"),
        ({"valid_untill": "2027-05-01"}, "choose from"),
        ({"member_number": "\x1b[2J"}, "control character"),
    ):
        with pytest.raises(BadInput, match=cause):
            register.amend("visitor-2", note="Never stored", **details)
    assert register.person("visitor-2").note == ""
    assert "007" not in register.log(name="visitor-1", last=1)[0].reason
    assert register.amend("visitor-1", member_number=None, consent="").as_dict()["consent"] is None


def test_the_time_zone_is_fixed_with_the_first_hours(tmp_path, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Asia/Tokyo")
    with Register.open(tmp_path / "other") as register:
        register.enrol("visitor-1", fresh(1), hours="8-18")
        monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Europe/London")
        assert register.now().zone == "Asia/Tokyo"
        assert register.configure(time_zone="new york").time_zone == "America/New_York"
        for zone in ("EST", "GMT+1", "../etc/passwd", ""):
            with pytest.raises(BadInput, match="no time zone"):
                register.configure(time_zone=zone)


def test_a_veto_hears_only_of_grants_and_may_use_the_register(register):
    asked = []
    register.veto = lambda person: asked.append(register.person(person.name).name)
    register.suspend("visitor-2")
    assert [bool(register.identify(fresh(seed))) for seed in (1, 2, 3)] == [True, False, False]
    assert asked == ["visitor-1"]
    register.veto = lambda person: f"Unpaid fees of {person.name}."
    assert register.identify(fresh(1)).reason == "Unpaid fees of this person."


def test_a_muddled_system_zone_or_a_vetos_odd_text_stops_no_decision(tmp_path, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Nowhere/Known")
    with Register.open(tmp_path / "other") as register:
        enrol(register, 1)
        assert register.identify(fresh(1)) and register.now().zone == "UTC"
        register.veto = lambda _: "\udcff" * 100_000
        assert not register.identify(fresh(1))
        assert register.log(last=1)[0].reason == "?" * 2000


def test_a_veto_that_fails_or_hangs_keeps_the_door_shut(register, monkeypatch):
    register.veto = lambda _: 1 / 0
    assert "has failed" in register.identify(fresh(1)).reason
    monkeypatch.setattr(veto, "PATIENCE_S", 0.01)
    released = threading.Event()
    register.veto = lambda _: released.wait()
    assert "did not answer" in register.identify(fresh(1)).reason
    released.set()


def test_a_renamed_person_keeps_their_record_their_wait_and_only_their_own_lines(register):
    register.remove("visitor-1")
    register.enrol("visitor-1", fresh(3), note="The second of this name")
    for _ in range(5):
        register.verify("visitor-1", fresh(2))
    with pytest.raises(BadInput, match="already enrolled"):
        register.rename("visitor-1", "visitor-2")
    person = register.rename("visitor-1", " Søren ")
    assert (person.name, person.former_names) == ("Søren", ("visitor-1",))
    assert register.waits() == {person.id: 30} and "visitor-1" not in register
    assert [line.event for line in register.log(name="visitor-1")] == ["enrol", "remove"]
    assert [line.event for line in register.log(search="soren")] == ["enrol", *["verify"] * 5, "rename"]
    assert register.identify(fresh(3)).name == "Søren"
    assert register.check().problems == ()


NARROWINGS = [
    lambda register: register.suspend("visitor-1"),
    lambda register: register.amend("visitor-1", hours="Sun 8-9"),
    lambda register: register.enrol("visitor-1", fresh(3), replace=True),
]


@pytest.mark.parametrize("narrow", NARROWINGS)
@pytest.mark.parametrize("mishap", ["none", "lost database", "older database", "removed"])
def test_an_older_backup_or_database_lets_nobody_back_in(register, folder, tmp_path, narrow, mishap):
    register.backup(backup := tmp_path / "backup", PASSPHRASE)
    register.close()
    shutil.copy(folder / "register.db", tmp_path / "older.db")
    with Register.open(folder) as later:
        narrow(later)
        later.amend("visitor-2", note="This bears on no door")
        if mishap == "removed":
            later.remove("visitor-1")
    if mishap == "lost database":
        (folder / "register.db").unlink()
    elif mishap == "older database":
        shutil.copy(tmp_path / "older.db", folder / "register.db")
    with Register.open(folder, replace_lost=True) as restored:
        done = restored.restore(backup, PASSPHRASE, bring_back=["visitor-1"])
        assert list(done.suspended) == ["visitor-1"] * (mishap in ("lost database", "removed"))
        assert not restored.identify(fresh(1)) and restored.identify(fresh(2))
        restored.resume("visitor-1")
    with Register.open(folder) as again:
        assert not again.person("visitor-1").suspended


def test_a_restore_takes_a_suspension_once_and_never_a_resume(register, tmp_path):
    register.suspend("visitor-2")
    register.backup(tmp_path / "first", PASSPHRASE)
    with Register.open(tmp_path / "spare") as spare:
        assert "log ends on 2027-03-10" in spare.restore(tmp_path / "first", PASSPHRASE).notices[0]
        register.suspend("visitor-1")
        register.resume("visitor-2")
        register.backup(tmp_path / "second", PASSPHRASE)
        done = spare.restore(tmp_path / "second", PASSPHRASE)
        assert list(done.suspended) == ["visitor-1"] and "visitor-2, which were not taken" in done.notices[0]
        assert all(person.suspended for person in spare.people())
        spare.resume("visitor-1")
        assert spare.restore(tmp_path / "second", PASSPHRASE).suspended == {}


@pytest.mark.parametrize("narrow", NARROWINGS)
@pytest.mark.parametrize("damaged", [False, True])
def test_a_later_backup_keeps_out_whoever_an_older_card_would_let_in(register, tmp_path, narrow, damaged):
    register.backup(tmp_path / "first", PASSPHRASE)
    narrow(register)
    register.amend("visitor-2", note="This bears on no door")
    register.backup(tmp_path / "second", PASSPHRASE)
    with Register.open(tmp_path / "spare") as spare:
        spare.restore(tmp_path / "first", PASSPHRASE)
        for note in ("More edits here", "than there"):
            spare.amend("visitor-1", note=note)
        if damaged:
            spare.store.rows("UPDATE samples SET sealed = zeroblob(60) WHERE slot = 1")
        assert list(spare.restore(tmp_path / "second", PASSPHRASE).suspended) == ["visitor-1"]
        assert not spare.identify(fresh(1)) and spare.identify(fresh(2))
        spare.resume("visitor-1")
        assert spare.restore(tmp_path / "second", PASSPHRASE).suspended == {}


@pytest.mark.parametrize("zone", ["", "Nowhere/Known"], ids=["lost in a repair", "newer than this system"])
def test_hours_are_never_judged_in_a_stand_in_for_their_time_zone(register, zone):
    register.amend("visitor-1", hours="Mon-Sat")
    Settings(zone).keep(register.store)
    assert "time zone" in register.identify(fresh(1)).reason
    assert register.identify(fresh(2)) and register.log(last=1)
    register.configure(time_zone="Oslo")
    assert register.identify(fresh(1))


def test_hours_that_were_meant_for_another_time_zone_are_not_simply_taken(register, tmp_path):
    register.amend("visitor-1", hours="8-18")
    register.backup(tmp_path / "backup", PASSPHRASE)
    with Register.open(tmp_path / "far") as far:
        far.configure(time_zone="Asia/Tokyo")
        done = far.restore(tmp_path / "backup", PASSPHRASE)
        assert list(done.suspended) == ["visitor-1"] and "Europe/Oslo" in done.suspended["visitor-1"]
        assert len(names(far)) == 2 and far.now().zone == "Asia/Tokyo"


def test_the_manuals_example(tmp_path, monkeypatch, capsys, wall):
    monkeypatch.chdir(tmp_path)
    for shot, name in enumerate(("first", "second", "fourth")):
        Image.fromarray(picture(1, shot)).save(f"{name}.png")
    exec(example("people.md"), {})
    assert capsys.readouterr().out == "Unpaid fees.\n"


@pytest.mark.parametrize("words", ["No", "withdrawn.", "not yet"])
def test_a_refusal_is_not_recorded_as_consent(register, words):
    put_made_up(register.store, "someone")
    with pytest.raises(BadInput, match="have not given consent"):
        register.amend("someone", consent=words)
    assert register.person("someone").consent is None
