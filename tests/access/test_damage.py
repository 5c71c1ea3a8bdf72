"""One damaged row costs that row, and no more."""

import pytest

from iriscap import BadInput, DeviceFault, Register
from iriscap.outputs.cards import set_card
from iriscap.store import archive
from tests.access.visitors import PASSPHRASE, enrol, fresh, names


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


def people_in(backup):
    with Register.open(f"{backup}-restored") as blank:
        return blank.restore(backup, PASSPHRASE).people


@pytest.mark.parametrize("table", ["people", "samples", "keys"])
def test_everybody_else_is_backed_up_and_the_last_whole_backup_is_spared(register, backup, table):
    damage(register, table)
    for _ in range(2):
        with pytest.raises(DeviceFault, match=r"People: 1\. Left out as damaged: the \w+ of visitor-1\."):
            register.backup(backup, PASSPHRASE)
    spared = backup.with_name("backup.before-damage")
    assert (people_in(backup), people_in(spared)) == (("visitor-2",), ("visitor-1", "visitor-2"))
    register.remove("visitor-1")
    assert register.backup(backup, PASSPHRASE) == 1 and not spared.exists()


@pytest.mark.parametrize("table", ["log", "names", "removals"])
def test_other_damage_keeps_nobody_out_of_a_backup(register, backup, table):
    damage(register, table)
    with pytest.raises(DeviceFault, match="Left out as damaged"):
        register.backup(backup, PASSPHRASE)
    assert people_in(backup) == ("visitor-1", "visitor-2")
    assert not list(backup.parent.glob("backup.*"))
    assert "visitor-2" in [line.name for line in register.log()]


def test_a_ruined_page_of_the_file_costs_one_person(register, folder, backup):
    piece = register.store.value("SELECT substr(sealed, 20000, 16) FROM samples WHERE slot = 1")
    register.close()
    content = bytearray((folder / "register.db").read_bytes())
    page = content.index(piece) // 4096 * 4096
    content[page : page + 4096] = b"\xff" * 4096
    (folder / "register.db").write_bytes(content)
    with Register.open(folder) as reopened, pytest.raises(DeviceFault, match="the samples of visitor-1"):
        reopened.backup(backup, PASSPHRASE)
    assert people_in(backup) == ("visitor-2",)


@pytest.mark.parametrize("table", ["people", "samples", "keys"])
def test_a_restore_mends(register, backup, table):
    damage(register, table)
    assert register.restore(backup, PASSPHRASE).people == ("visitor-1",)
    assert register.check().problems == () and register.identify(fresh(1)).name == "visitor-1"


def test_mending_samples_brings_back_no_wider_groups(register, backup):
    register.set_groups("visitor-1", ["lab"])
    damage(register, "samples")
    register.restore(backup, PASSPHRASE)
    assert register.person("visitor-1").groups == ("lab",)


def test_a_record_that_has_lost_its_name_is_listed_and_removed_by_its_id(register, caplog):
    id, whole = (register.person(name).id for name in ("visitor-1", "visitor-2"))
    register.store.rows("UPDATE people SET tag = 'ruined' WHERE id = ?", id)
    assert names(register) == ["visitor-2"] and "Left out as damaged" in caplog.text
    assert register.roll().damaged == [id]
    with pytest.raises(BadInput, match="not enrolled"):
        register.remove(whole)
    register.remove(id)
    assert register.check().problems == ()
    enrol(register, 1)


def test_later_damage_spares_the_last_whole_copy_of_a_later_person(register, backup):
    def back_up():
        with pytest.raises(DeviceFault, match="Left out as damaged") as fault:
            register.backup(backup, PASSPHRASE)
        return str(fault.value)

    damage(register, "samples")
    back_up()
    enrol(register, 4)
    back_up()
    register.store.rows(
        "UPDATE samples SET sealed = zeroblob(60) WHERE slot = (SELECT max(slot) FROM people)"
    )
    assert "backup.before-damage-2" in back_up() == back_up()
    first, second = sorted(backup.parent.glob("backup.*"))
    assert register.restore(second, PASSPHRASE).people == ("visitor-4",)
    assert register.restore(first, PASSPHRASE).people == ("visitor-1",)
    assert register.backup(backup, PASSPHRASE) == 3 and not list(backup.parent.glob("backup.*"))


def test_mending_samples_does_not_say_that_a_card_is_gone(register, backup):
    set_card(register, "visitor-1", 7)
    register.backup(backup, PASSPHRASE)
    set_card(register, "visitor-1", 8)
    set_card(register, "visitor-2", 7)
    damage(register, "samples")
    assert register.restore(backup, PASSPHRASE).without_card == ()
    assert [person.card for person in register.people()] == [8, 7]
