"""Registers and backups of simulated people, in every format there has been. They must always open."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import pytest

from iriscap import DeviceFault, Register
from iriscap.store.schema import MIGRATIONS


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def folder(request, tmp_path):
    return shutil.copytree(
        Path(__file__).parent / "fixtures" / f"format-{request.param}", tmp_path / "fixture"
    )


@pytest.mark.parametrize("from_backup", [False, True])
def test_it_opens_and_knows_its_people(folder, tmp_path, from_backup):
    with Register.open(tmp_path / "blank" if from_backup else folder) as register:
        if from_backup:
            register.restore(folder / "backup", "the fixture's passphrase")
        assert [(each.name, each.groups) for each in register.people() if not each.suspended] == [
            ("visitor-1", ()),
            ("訪問者-2", ("lab",)),
        ]
        assert [line.outcome for line in register.log(name="visitor-1")][:3] == ["done", "accepted", "denied"]
        assert len(register.store.people.removals_of("removed")) == 2
        assert register.verify("visitor-1", folder / "probe-1.png")
        assert not register.verify("visitor-1", folder / "probe-2.png")
        assert register.identify(folder / "probe-2.png").name == "訪問者-2"
        assert register.check().problems == ()


@pytest.mark.parametrize("from_backup", [False, True])
def test_format_3_keeps_terms_and_settings(tmp_path, from_backup):
    folder = shutil.copytree(Path(__file__).parent / "fixtures" / "format-3", tmp_path / "fixture")
    with Register.open(tmp_path / "blank" if from_backup else folder) as register:
        if from_backup:
            register.restore(folder / "backup", "the fixture's passphrase")
        person = register.person("with terms")
        assert (person.valid_from, person.valid_until) == (date(2020, 1, 1), datetime(2099, 12, 31, 18))
        assert (person.hours, person.member_number, person.note) == ("Fri 22:00-02:00", "007", "A note")
        assert person.suspended and person.former_names == ("renamed",)
        assert person.consent.how == "Signed form"
        assert register.settings().time_zone == "Europe/Oslo"
        assert {(line.source, line.by) for line in register.log(event="suspend")} == {("program", "keeper")}


def test_a_program_of_format_2_that_has_the_file_open_can_log_no_decision(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures" / "format-2", tmp_path / "fixture")
    with closing(sqlite3.connect(folder / "register.db")) as older:
        Register.open(folder).close()
        with pytest.raises(sqlite3.OperationalError):
            older.execute("REPLACE INTO log VALUES (1000, 1, 1000, NULL, x'00')")


@pytest.fixture
def first(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path / "first")


def test_format_1_keeps_its_state_and_is_read_on_a_read_only_card(first, tmp_path, monkeypatch):
    before = (first / "register.db").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        with Register.open(first) as register:
            assert register.check().last_backup
            assert register.backup(tmp_path / "backup", "a passphrase") == 2
            with pytest.raises(DeviceFault, match="readonly"):
                register.remove("visitor-1")
    assert (first / "register.db").read_bytes() == before


@pytest.mark.parametrize("table", ["people", "removals", "log", "state"])
def test_damage_in_format_1_is_still_reported_after_the_migration(first, table):
    with closing(sqlite3.connect(first / "register.db")) as connection, connection:
        last = "min" if table == "log" else "max"
        connection.execute(
            f"UPDATE {table} SET sealed = zeroblob(60) WHERE rowid = (SELECT {last}(rowid) FROM {table})"
        )
    with Register.open(first) as register:
        assert len(register.store.people) == 2 and len(register.store.people.removals_of("removed")) == 2
        assert register.check().problems
        register.repair()
        register.restore(first / "backup", "the fixture's passphrase")
        assert len(register.people()) == 2 and register.check().problems == ()


def test_stored_samples_keep_every_bit(folder, tmp_path):
    def samples(register):
        return [register.store.people.samples(each.id) for each in register.people()]

    with Register.open(folder) as register, Register.open(tmp_path / "blank") as blank:
        before = samples(register)
        register.warm()
        register.repair()
        register.backup(tmp_path / "again", "a passphrase")
        blank.restore(tmp_path / "again", "a passphrase")
        assert samples(register) == samples(blank) == before
    with Register.open(tmp_path / "from the old backup") as old:
        old.restore(folder / "backup", "the fixture's passphrase")
        assert samples(old) == before
