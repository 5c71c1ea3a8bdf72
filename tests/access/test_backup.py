import io
import math
import random
from contextlib import suppress

import pytest

from iriscap import BadInput, DeviceFault, Register, Retry
from iriscap.access.restore import Restoration
from iriscap.access.site_policy import MEMBERSHIP_FILE, SitePolicy
from iriscap.iris import patterns
from iriscap.outputs.cards import set_card
from iriscap.store import archive
from iriscap.store.archive import Archive, Part, write_archive
from tests.access.visitors import PASSPHRASE, enrol, eye, eyes, fresh, names, picture
from tools.measure_patterns import PATTERNS, spoilt


@pytest.fixture(autouse=True)
def quick_passphrases(monkeypatch):
    monkeypatch.setattr(archive, "_SCRYPT_COST", 2)


@pytest.fixture
def backup(register, tmp_path):
    enrol(register, 1, 2)
    assert register.backup(tmp_path / "backup", PASSPHRASE) == 2
    return tmp_path / "backup"


@pytest.fixture
def blank(tmp_path):
    with Register.open(tmp_path / "blank") as register:
        yield register


def test_everything_moves_to_a_blank_card(register, blank, backup, tmp_path):
    old, new = tmp_path / "old.toml", tmp_path / "new.toml"
    old.write_text("calibrated")
    new.write_text("default")
    log = register.log()
    register.backup(backup, PASSPHRASE, files={"config": old, "absent": tmp_path / "absent"})
    assert b"visitor" not in backup.read_bytes()
    assert backup.stat().st_mode & 0o077 == 0

    assert blank.restore(backup, PASSPHRASE, files={"config": new}).files == ("config",)
    assert blank.people() == register.people()
    assert blank.log()[: len(log)] == log
    assert blank.identify(fresh(2)).name == "visitor-2"
    assert (new.read_text(), (tmp_path / "new.toml.before-restore").read_text()) == ("calibrated", "default")

    log = blank.log()
    assert blank.restore(backup, PASSPHRASE).already_here == ("visitor-1", "visitor-2")
    assert blank.log() == log


def test_someone_who_only_looks_like_another_is_restored(register, blank, tmp_path, monkeypatch):
    monkeypatch.setattr(patterns, "_MOST_OUTER_CONTRAST", math.inf)  # No one picture gives the lens away.
    lens, _ = PATTERNS["mottled lens"]
    first, second = (spoilt((picture(seed), eye(seed).iris), lens, 0.3) for seed in (1, 2))
    register.enrol("visitor-1", first)
    with pytest.raises(Retry, match="other people"):
        register.enrol("visitor-2", second)
    blank.enrol("visitor-2", second)
    blank.backup(tmp_path / "backup", PASSPHRASE)

    assert register.restore(tmp_path / "backup", PASSPHRASE).people == ("visitor-2",)
    assert register.identify(second).name == "visitor-2"
    assert not register.verify("visitor-2", first)


@pytest.mark.parametrize("forget", [False, True])
def test_a_removed_person_comes_back_only_by_name(register, backup, forget):
    register.remove("visitor-1", forget)
    enrol(register, 3)
    assert register.restore(backup, PASSPHRASE).skipped == {"visitor-1": "removed from this register"}
    assert names(register) == ["visitor-2", "visitor-3"]
    assert bool(register.log(name="visitor-1")) is not forget
    with pytest.raises(BadInput, match="nobody named visitor-9"):
        register.restore(backup, PASSPHRASE, bring_back=["visitor-9"])
    assert register.restore(backup, PASSPHRASE, bring_back=["visitor-1"]).people == ("visitor-1",)
    assert register.identify(fresh(1))


def test_a_removed_name_stays_out_whichever_register_enrolled_it(blank, backup):
    enrol(blank, 1)
    blank.remove("visitor-1")
    assert blank.restore(backup, PASSPHRASE).people == ("visitor-2",)


@pytest.mark.parametrize("order", [1, -1])
def test_removals_travel_with_a_backup(register, blank, backup, tmp_path, order):
    register.remove("visitor-1")
    register.remove("visitor-2")
    enrol(register, 2)
    register.backup(tmp_path / "later", PASSPHRASE)
    for file in [backup, tmp_path / "later"][::order]:
        blank.restore(file, PASSPHRASE)
    assert [person.id for person in blank.people()] == [register.person("visitor-2").id]


def test_a_restore_overwrites_no_name_and_gives_no_eye_two(blank, backup):
    blank.enrol("visitor-1", eyes(3))
    blank.enrol("another name", eyes(2))
    assert blank.restore(backup, PASSPHRASE).skipped == {
        "visitor-1": "another enrolment has this name",
        "visitor-2": "the eye is enrolled under another name",
    }
    assert blank.verify("visitor-1", fresh(3))


def test_an_enrolment_during_a_restore_is_respected(blank, backup, monkeypatch):
    plan = Restoration._plan

    def plan_then_enrol(*arguments):
        planned = plan(*arguments)
        if not blank.people():
            blank.enrol("another name", eyes(2))
        return planned

    monkeypatch.setattr(Restoration, "_plan", plan_then_enrol)
    assert blank.restore(backup, PASSPHRASE).people == ("visitor-1",)


def test_health_knows_the_last_backup(register, blank, backup):
    assert blank.check().backup_age_s is None
    health = register.check()
    assert (health.people, health.problems, health.changed_since_backup) == (2, (), False)
    assert health.backup_age_s >= 0
    register.remove("visitor-1")
    assert register.check().changed_since_backup


def test_a_backup_needs_a_passphrase_and_replaces_only_a_backup(register, folder, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(BadInput, match="8 characters"):
        register.backup(tmp_path / "backup", "short")
    for path in (tmp_path / "notes", folder / "register.key", folder / "register.db-wal", tmp_path):
        with pytest.raises(BadInput, match="will not be overwritten"):
            register.backup(path, PASSPHRASE)
    with pytest.raises(BadInput, match="cannot write"):
        register.backup(tmp_path / "absent" / "backup", PASSPHRASE)


def test_each_refusal_names_the_file_and_the_cause(blank, backup):
    whole, header = backup.read_bytes(), len(archive.MAGIC)
    with pytest.raises(BadInput, match="backup: the passphrase is wrong"):
        blank.restore(backup, "another passphrase")
    for content, cause in {
        b"": "empty",
        b"a letter": "not an iriscap backup",
        whole[:-33]: "cut off",
        whole[:header] + b"\x09" + whole[header + 1 :]: "upgrade iriscap",
        whole[:500] + bytes(8) + whole[508:]: "damaged",
    }.items():
        backup.write_bytes(content)
        with pytest.raises(BadInput, match=f"backup: .*{cause}"):
            blank.restore(backup, PASSPHRASE)


def mutate(data, chance):
    at = chance.randrange(min(len(data), chance.choice([60, 600, len(data)])))
    return chance.choice(
        [
            data[:at],
            data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            data[:at] + chance.randbytes(chance.randint(1, 9)) + data[at:],
            data[:at] + data[at + chance.randint(1, 99) :],
        ]
    )


def test_no_damaged_backup_restores_anything(blank, backup):
    whole, chance = backup.read_bytes(), random.Random(1)
    for _ in range(400):
        backup.write_bytes(mutate(whole, chance))
        with pytest.raises(BadInput):
            blank.restore(backup, PASSPHRASE)
    assert (blank.people(), blank.log()) == ([], [])


def test_malformed_records_under_the_right_passphrase_give_only_bad_input(register, tmp_path):
    backup, chance = tmp_path / "backup", random.Random(2)
    enrol(register, 2)
    register.remove("visitor-2")
    register.enrol("visitor-1", eye(1))
    register.backup(backup, PASSPHRASE, files={"key": register.store.folder / "register.key"})
    parts = [each for each in Archive(io.BytesIO(backup.read_bytes()), PASSPHRASE) if each[1]]
    for number in range(120):
        index = chance.randrange(len(parts))
        part, content = parts[index]
        changed = (chance.choice(list(Part)), content) if number % 5 == 0 else (part, mutate(content, chance))
        with backup.open("wb") as file:
            write_archive(file, PASSPHRASE, [*parts[:index], changed, *parts[index + 1 :]])
        with Register.open(tmp_path / str(number)) as target:
            with suppress(BadInput):
                target.restore(backup, PASSPHRASE)
            assert len(target.people()) <= 1
            assert not any("tampered" in problem for problem in target.check().problems)


def test_a_reader_outside_a_site_does_not_take_people_limited_to_its_doors(register, tmp_path):
    enrol(register, 1, 2)
    limited, free = names(register)
    SitePolicy(groups=()).keep(register.store)
    register.set_groups(limited, ["lab"])
    (tmp_path / "membership").write_text("{}")
    register.backup(tmp_path / "backup", PASSPHRASE, files={MEMBERSHIP_FILE: tmp_path / "membership"})
    with Register.open(tmp_path / "alone") as alone:
        assert "limited to some doors" in alone.restore(tmp_path / "backup", PASSPHRASE).skipped[limited]
        assert names(alone) == [free]


@pytest.mark.parametrize("name", ["config.toml", "site/membership.json", "console/password"])
def test_no_output_replaces_a_readers_settings(register, folder, name):
    with pytest.raises(BadInput, match="will not be overwritten"):
        register.backup(folder / name, PASSPHRASE)


@pytest.mark.parametrize("passphrase", [PASSPHRASE, "another passphrase"])
@pytest.mark.parametrize("seeds", [(), (1, 2, 3)])
def test_an_empty_or_different_register_replaces_no_backup(blank, backup, passphrase, seeds):
    enrol(blank, *seeds)
    before = backup.read_bytes()
    with pytest.raises(BadInput, match="will not be overwritten"):
        blank.backup(backup, passphrase)
    assert backup.read_bytes() == before


def test_an_older_copy_of_the_register_does_not_replace_the_record_of_a_removal(register, blank, backup):
    blank.restore(backup, PASSPHRASE)
    register.remove("visitor-1")
    register.backup(backup, PASSPHRASE)
    with pytest.raises(BadInput, match="lacks 1 of its people and removals"):
        blank.backup(backup, PASSPHRASE)


@pytest.mark.parametrize("forget", [False, True])
@pytest.mark.parametrize("way", ["an older copy", "a backup"])
def test_a_removal_outlives_the_database(register, folder, backup, way, forget):
    register.close()
    older = (folder / "register.db").read_bytes()
    with Register.open(folder) as register:
        register.remove("visitor-1", forget)
    (folder / "register.db").unlink()
    if way == "an older copy":
        (folder / "register.db").write_bytes(older)
    with Register.open(folder, replace_lost=True) as register:
        if way == "a backup":
            assert register.restore(backup, PASSPHRASE).skipped == {"visitor-1": "removed from this register"}
        assert names(register) == ["visitor-2"] and not register.identify(fresh(1))
        assert bool(register.log(name="visitor-1")) is not forget and register.log(name="visitor-2")
        assert register.restore(backup, PASSPHRASE, bring_back=["visitor-1"]).people == ("visitor-1",)
    with Register.open(folder) as register:
        assert register.identify(fresh(1)) and register.backup(backup, PASSPHRASE) == 2


def test_a_backup_is_replaced_by_its_own_register_or_by_its_heir(register, blank, backup):
    register.backup(backup, "a new passphrase")
    blank.restore(backup, "a new passphrase")
    for name in names(blank):
        blank.remove(name)
    assert blank.backup(backup, "a new passphrase") == 0


def test_a_station_whose_restore_met_a_full_disk_can_try_again(register, blank, backup, tmp_path):
    (tmp_path / "membership").write_text("{}")
    register.backup(backup, PASSPHRASE, files={MEMBERSHIP_FILE: tmp_path / "membership"})
    files = {MEMBERSHIP_FILE: blank.store.folder / MEMBERSHIP_FILE}
    blank.store.rows("PRAGMA max_page_count = 30")
    with pytest.raises(DeviceFault, match="full"):
        blank.restore(backup, PASSPHRASE, files=files)
    blank.store.rows("PRAGMA max_page_count = 1000000")
    assert blank.restore(backup, PASSPHRASE, files=files).people == ("visitor-1", "visitor-2")


def test_a_door_that_left_its_site_admits_nobody_new_after_a_restore(tmp_path):
    with Register.open(tmp_path / "door") as door:
        SitePolicy(groups=("lobby",)).keep(door.store)  # As leaving does.
        for seed, group in ((1, "lab"), (2, "lobby")):
            door.enrol(f"visitor-{seed}", eyes(seed), groups=[group])
        door.backup(tmp_path / "of-door", PASSPHRASE)
    with Register.open(tmp_path / "card") as card, Register.open(tmp_path / "other") as other:
        card.restore(tmp_path / "of-door", PASSPHRASE)
        assert card.identify(fresh(2)) and not card.identify(fresh(1))
        enrol(other, 3)
        assert "limited to some doors" in other.restore(tmp_path / "of-door", PASSPHRASE).skipped["visitor-1"]


def test_a_restore_gives_nobody_a_card_that_is_now_someone_elses(tmp_path):
    with Register.open(tmp_path / "door") as door:
        enrol(door, 1, 2)
        set_card(door, "visitor-1", 7)
        door.backup(tmp_path / "of-door", PASSPHRASE)
        door.remove("visitor-1")
        set_card(door, "visitor-2", 7)
        done = door.restore(tmp_path / "of-door", PASSPHRASE, bring_back=["visitor-1"])
        assert [person.card for person in door.people()] == [None, 7]
        assert done.without_card == ("visitor-1",)
