"""Asking questions of the log, letting it expire, and a person's export."""

import io
import re
from base64 import b64decode
from datetime import timedelta

import pytest
from PIL import Image

from iriscap import BadInput, Register, Stream
from iriscap.access import Origin, acting
from iriscap.access.audit import note, to_csv
from iriscap.store import audit as stored
from tests.access.visitors import PASSPHRASE, enrol, eyes, fresh, on_disk, picture, put_made_up

NAMES = ["Alice Johnson", "Søren", "O\u2019Brien", None]


@pytest.fixture
def register(register, wall, monkeypatch):
    """Forty lines, one every six hours from noon UTC on 10 March, on pages of four."""
    monkeypatch.setattr(stored, "_PAGE", 4)
    register.configure(time_zone="Asia/Tokyo")
    for number in range(40):
        outcome = "denied" if number % 13 == 0 else "accepted"
        note(register.store, "identify", NAMES[number % 4], str(number), outcome=outcome)
        wall.time += timedelta(hours=6)
    return register


def numbers(register, **filters):
    return [int(line.reason) for line in register.log(event="identify", **filters)]


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"since": "today"}, [37, 38, 39]),
        ({"since": "12h"}, [38, 39]),
        ({"since": "11 March 2027", "until": "2027-03-11"}, [1, 2, 3, 4]),
        ({"until": "2027-03-11 09:00"}, [0, 1]),
        ({"outcome": "Denied"}, [0, 13, 26, 39]),
        ({"outcome": ["locked out", "denied"], "last": 2}, [26, 39]),
        ({"search": "soren", "outcome": "denied,fault"}, [13]),
        ({"search": "o'brien", "last": 2}, [34, 38]),
        ({"name": "Alice Johnson", "since": "2d"}, [32, 36]),
        ({"name": "Alice"}, []),
        ({"source": "button"}, []),
    ],
)
def test_filters_count_days_in_the_sites_zone(register, filters, found):
    assert numbers(register, **filters) == found
    register.store.rows("UPDATE log SET summary = x'00'")
    assert numbers(register, **filters) == found


def test_a_search_opens_only_the_pages_that_may_hold_a_match(register, caplog):
    register.store.rows("UPDATE log SET sealed = x'00' WHERE number = 7")
    assert numbers(register, since="today") and numbers(register, outcome="denied")
    assert "damaged" not in caplog.text
    assert len(numbers(register, outcome="accepted")) == 35 and "damaged" in caplog.text


@pytest.mark.parametrize(
    "filters", [{"outcome": "ok"}, {"since": "soon"}, {"since": "today", "until": "7d"}, {"who": "x"}]
)
def test_a_filter_that_can_match_nothing_is_refused(register, filters):
    with pytest.raises(BadInput):
        register.log(**filters)


def test_a_line_says_where_it_came_from_and_who_did_it(register, tmp_path):
    Image.fromarray(picture(1, 3)).save(file := tmp_path / "eye.png")
    with acting("=maria", Origin.CONSOLE):
        enrol(register, 1)
        register.identify(file)
        register.identify(Stream([picture(1, 3)]))
    register.identify(fresh(1))
    lines = register.log(last=4)
    assert [line.source for line in lines] == ["console", "file", "stream", "program"]
    assert [line.by == "=maria" for line in lines] == [True, True, True, False]
    assert '"console","\'=maria"' in to_csv(lines)


def test_old_lines_and_their_names_are_erased_and_are_not_missed(register, wall, folder, monkeypatch):
    sealed = register.store.value("SELECT sealed FROM log WHERE number = 2")
    register.configure(log_days=1)
    assert sealed not in on_disk(folder)
    assert numbers(register) == [36, 37, 38, 39]
    wall.time += timedelta(hours=7)
    assert numbers(register) == [38, 39]
    assert list(register.store.audit.names.every().values()) == [NAMES[2]]
    assert register.check().problems == ()
    monkeypatch.setattr(stored, "KEPT_LINES", 40)
    for _ in range(20):
        note(register.store, "identify")
    assert register.check().problems == ()
    register.store.rows("DELETE FROM log WHERE number = 50")
    assert "1 line of the log" in register.check().problems[0]


def test_a_doubtful_clock_erases_nothing(register, wall):
    register.configure(log_days=30)
    wall.is_set, now = False, wall.time
    wall.time = now + timedelta(days=999)
    assert len(numbers(register)) == 40
    wall.time = now - timedelta(days=999)
    note(register.store, "identify", reason="40")
    wall.is_set, wall.time = True, now + timedelta(days=20)
    note(register.store, "identify", reason="41")
    wall.time += timedelta(days=29)
    assert numbers(register) == [40, 41]
    wall.time += timedelta(days=2)
    assert numbers(register) == []


@pytest.mark.parametrize("set_first", [{}, {"time_zone": "Europe/Oslo"}])
def test_a_backup_holds_no_expired_line_and_brings_the_limit_along(register, wall, tmp_path, set_first):
    register.configure(log_days=30)
    wall.time += timedelta(days=29)
    register.backup(tmp_path / "backup", PASSPHRASE)
    wall.time -= timedelta(days=29)
    with Register.open(tmp_path / "blank") as blank:
        blank.configure(**set_first)
        blank.restore(tmp_path / "backup", PASSPHRASE)
        assert numbers(blank) == [36, 37, 38, 39] and blank.settings().log_days == 30


def test_an_export_holds_everything_about_one_person_and_nothing_of_a_namesake(register):
    register.enrol("<b>", eyes(2))
    register.verify("<b>", fresh(1))
    register.remove("<b>")
    register.enrol(
        "first", eyes(1), consent="Signed <form>", member_number="M-7", hours="Sun 8-9", note="Key 4"
    )
    register.rename("first", "<b>")
    register.identify(fresh(1))
    page = register.dossier("<b>").decode()
    for fact in (
        "&lt;b&gt;",
        "first",
        "Signed &lt;form&gt;",
        "M-7",
        "Key 4",
        "outside their hours",
        "rename",
    ):
        assert fact in page
    assert not any(other in page for other in ("<b>", "No match", "remove", "Alice"))
    pictures = re.findall('src="data:image/jpeg;base64,(.*?)"', page)
    assert [Image.open(io.BytesIO(b64decode(each))).mode for each in pictures] == ["L"] * 3
    assert register.log(last=1)[0].event == "export"


def test_after_a_restore_a_new_name_goes_on_no_line_of_an_earlier_namesake(register, tmp_path):
    put_made_up(register.store, "Kim")
    register.remove("Kim")
    put_made_up(register.store, "Kim")
    register.suspend("Kim")
    register.backup(tmp_path / "backup", PASSPHRASE)
    with Register.open(tmp_path / "blank") as blank:
        blank.restore(tmp_path / "backup", PASSPHRASE)
        blank.rename("Kim", "Kim Lee")
        assert [line.event for line in blank.log(name="Kim")] == ["remove"]
        assert [line.event for line in blank.log(name="Kim Lee")] == ["suspend", "restore", "rename"]
