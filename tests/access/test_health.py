"""One damaged row costs that row, and no more."""

import re
from pathlib import Path

import pytest

from iriscap import BadInput, DeviceFault, Register
from iriscap.access.site_policy import SitePolicy
from iriscap.outputs.cards import set_card
from iriscap.store import archive
from tests.access.visitors import PASSPHRASE, enrol, eye, fresh, names, put_made_up


@pytest.fixture(autouse=True)
def backup(register, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_SCRYPT_COST", 2)
    enrol(register, 1, 2, 3)
    register.remove("visitor-3")
    register.backup(tmp_path / "backup", PASSPHRASE)
    return tmp_path / "backup"


def damage(register, table):
    """The first row, which is visitor-1's if it is anybody's."""
    register.store.rows(
        f"UPDATE {table} SET sealed = zeroblob(60) WHERE rowid = (SELECT min(rowid) FROM {table})"
    )


def ruin_page_with(folder, piece):
    content = bytearray((folder / "register.db").read_bytes())
    page = content.index(piece) // 4096 * 4096
    content[page : page + 4096] = b"\xff" * 4096
    (folder / "register.db").write_bytes(content)


def people_in(backup):
    with Register.open(f"{backup}-restored") as blank:
        return blank.restore(backup, PASSPHRASE).people


def fail_to_back_up(register, backup, match=""):
    """Returns the file that holds what is whole."""
    before = backup.read_bytes()
    with pytest.raises(DeviceFault, match=f"The backup failed.*{match}") as fault:
        register.backup(backup, PASSPHRASE)
    assert backup.read_bytes() == before
    return Path(re.search(r"went to (\S+)", str(fault.value))[1])


@pytest.mark.parametrize("table", ["people", "samples", "keys"])
def test_the_last_whole_backup_is_kept_and_everybody_else_is_saved_beside_it(register, backup, table):
    damage(register, table)
    for _ in range(2):
        rescue = fail_to_back_up(register, backup, r"people: 1\).*the \w+ of visitor-1")
    assert rescue.name == "backup.incomplete"
    assert (people_in(rescue), people_in(backup)) == (("visitor-2",), ("visitor-1", "visitor-2"))
    register.remove("visitor-1")
    assert register.backup(backup, PASSPHRASE) == 1 and not rescue.exists()


@pytest.mark.parametrize("table", ["log", "names", "removals", "ledger", "head", "spare_head"])
@pytest.mark.parametrize("missing", [False, True])
def test_other_damage_costs_nobody_and_a_repair_clears_it(register, folder, backup, table, missing):
    register.remove("visitor-2")
    if missing:
        register.store.rows(f"DELETE FROM {table} WHERE rowid = (SELECT min(rowid) FROM {table})")
    else:
        damage(register, table)
    with Register.open(folder) as other:
        assert people_in(fail_to_back_up(other, backup)) == ("visitor-1",)
        assert "visitor-2" in [line.name for line in other.log()]
        assert other.restore(backup, PASSPHRASE).people == ()
        assert other.repair().still_damaged == ()
    assert register.check().problems == () and register.backup(backup, PASSPHRASE) == 1
    assert register.identify(fresh(1)) and not register.identify(fresh(2))
    assert not list(backup.parent.glob("backup.incomplete"))


@pytest.mark.parametrize("column", ["id", "tag", "change"])
def test_a_wrong_column_beside_a_whole_record_hides_nobody(register, backup, column):
    register.store.rows(f"UPDATE people SET {column} = -7 WHERE slot = 1")
    assert names(register) == ["visitor-1", "visitor-2"] and register.check().problems
    fail_to_back_up(register, backup)
    register.remove("visitor-1")
    assert not register.identify(fresh(1)) and register.check().problems == ()


def test_a_repair_reads_past_several_ruined_pages_and_an_absurd_row_number(register, folder):
    people = [put_made_up(register.store, f"made-up-{number}", 20_000) for number in range(9)]
    register.store.rows("INSERT INTO samples VALUES (?, x'00')", 2**62)
    statement = "SELECT substr(samples.sealed, 9000, 16) FROM samples JOIN people USING (slot) WHERE id = ?"
    pieces = [register.store.value(statement, people[number].id) for number in (2, 6)]
    register.close()
    for piece in pieces:
        ruin_page_with(folder, piece)
    with Register.open(folder) as reopened:
        assert reopened.repair().still_damaged == ("made-up-2", "made-up-6")


def test_an_earlier_record_cannot_pass_for_the_present_one(register):
    earlier = register.store.value("SELECT sealed FROM people WHERE slot = 1")
    set_card(register, "visitor-1", 7)
    register.store.rows("UPDATE people SET sealed = ? WHERE slot = 1", earlier)
    assert register.roll().damaged == ["visitor-1"]


def test_a_removal_that_is_lost_twice_over_is_noticed(register, folder, backup):
    register.remove("visitor-2")
    for table in ("ledger", "removals"):
        register.store.rows(f"DELETE FROM {table} WHERE change = (SELECT max(change) FROM {table})")
    with Register.open(folder) as reopened:
        with pytest.raises(DeviceFault, match="without a trace"):
            reopened.restore(backup, PASSPHRASE)
        assert not reopened.identify(fresh(2))
        assert reopened.repair().may_have_lost
        with pytest.raises(BadInput, match="lacks"):
            reopened.backup(backup, PASSPHRASE)
        assert reopened.restore(backup, PASSPHRASE).skipped == {"visitor-2": "removed from this register"}


def test_a_repair_does_without_both_heads(register, backup):
    SitePolicy(groups=("lobby",)).keep(register.store)
    register.set_groups("visitor-2", ["lab"])
    for table in ("head", "spare_head"):
        damage(register, table)
    for call in (
        register.people,
        lambda: register.identify(fresh(1)),
        lambda: register.backup(backup, PASSPHRASE),
    ):
        with pytest.raises(DeviceFault, match="iriscap repair"):
            call()
    register.repair()
    enrol(register, 4)
    assert names(register) == ["visitor-1", "visitor-2", "visitor-4"] and register.check().problems == ()
    assert register.identify(fresh(1)) and len(register.log(name="visitor-3")) == 2
    assert not register.identify(fresh(2))


def test_a_damaged_name_stays_in_sight_when_its_person_comes_again(register):
    register.store.rows("UPDATE keys SET sealed = zeroblob(60) WHERE slot = (SELECT min(slot) FROM names)")
    assert register.identify(fresh(1)) and register.log()[-1].name == "visitor-1"
    assert "a name in the log" in register.check().problems[0]


def test_a_ruined_page_of_the_file_costs_one_person(register, folder, backup):
    piece = register.store.value("SELECT substr(sealed, 20000, 16) FROM samples WHERE slot = 1")
    register.close()
    ruin_page_with(folder, piece)
    with Register.open(folder) as reopened:
        assert people_in(fail_to_back_up(reopened, backup, "the samples of visitor-1")) == ("visitor-2",)
        assert reopened.repair().still_damaged == ("visitor-1",)
        assert reopened.restore(backup, PASSPHRASE).people == ("visitor-1",)
        assert reopened.check().problems == ()


@pytest.mark.parametrize("table", ["people", "samples", "keys"])
def test_a_restore_mends(register, backup, table):
    damage(register, table)
    assert register.restore(backup, PASSPHRASE).people == ("visitor-1",)
    assert register.check().problems == () and register.identify(fresh(1)).name == "visitor-1"


def test_mending_samples_brings_back_no_wider_groups(register, backup):
    SitePolicy(groups=("lobby",)).keep(register.store)
    register.set_groups("visitor-1", ["lab"])
    damage(register, "samples")
    register.restore(backup, PASSPHRASE)
    assert register.person("visitor-1").groups == ("lab",)
    damage(register, "people")
    assert "changed after this backup" in register.restore(backup, PASSPHRASE).skipped["visitor-1"]
    assert register.roll().damaged == ["visitor-1"]


def test_mending_gives_no_eye_a_second_name(register, folder, backup):
    damage(register, "keys")
    with Register.open(folder) as reopened:
        reopened.enrol("another name", eye(1))
        assert "another name" in reopened.restore(backup, PASSPHRASE).skipped["visitor-1"]


def test_a_record_that_has_lost_its_name_is_listed_and_removed_by_its_id(register, caplog):
    id, whole = (register.person(name).id for name in ("visitor-1", "visitor-2"))
    for table in ("people", "names"):
        damage(register, table)
    assert names(register) == ["visitor-2"] and "Left out as damaged" in caplog.text
    assert register.roll().damaged == [id]
    with pytest.raises(BadInput, match="not enrolled"):
        register.remove(whole)
    register.remove(id)
    register.repair()
    assert register.check().problems == ()
    enrol(register, 1)


def test_later_damage_spares_the_last_whole_copy_of_a_later_person(register, backup):
    damage(register, "samples")
    fail_to_back_up(register, backup)
    enrol(register, 4)
    first = fail_to_back_up(register, backup)
    register.store.rows(
        "UPDATE samples SET sealed = zeroblob(60) WHERE slot = (SELECT max(slot) FROM people)"
    )
    assert {fail_to_back_up(register, backup).name for _ in range(2)} == {"backup.incomplete-2"}
    assert register.restore(first, PASSPHRASE).people == ("visitor-4",)
    assert register.restore(backup, PASSPHRASE).people == ("visitor-1",)
    assert register.backup(backup, PASSPHRASE) == 3 and not list(backup.parent.glob("backup.*"))


def test_mending_samples_does_not_say_that_a_card_is_gone(register, backup):
    set_card(register, "visitor-1", 7)
    register.backup(backup, PASSPHRASE)
    set_card(register, "visitor-1", 8)
    set_card(register, "visitor-2", 7)
    damage(register, "samples")
    assert register.restore(backup, PASSPHRASE).without_card == ()
    assert [person.card for person in register.people()] == [8, 7]
