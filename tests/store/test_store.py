import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from iriscap.errors import BadInput, DeviceFault
from iriscap.store import Line, Removal, Store, audit, creation, database, schema
from iriscap.store.records import Codes, name_digest, new_id
from tests.access.visitors import on_disk, put_made_up


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a folder? 100%" / "home"


@pytest.fixture
def store(folder):
    with closing(Store(folder)) as store:
        yield store


@pytest.fixture
def closed(folder):
    """A register of one person that nothing holds open."""
    with closing(Store(folder)) as store:
        put_made_up(store, "visitor-1")
    return folder


def line(event, name=None):
    return Line(new_id(), datetime.now(UTC), True, event, "done", name)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_file_is_private_and_shows_no_name_or_sample(store, folder):
    person = put_made_up(store, "visitor-1")
    store.audit.add(line("enrol", "visitor-1"))
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}
    assert b"visitor-1" not in on_disk(folder)
    assert store.people.samples(person.id)[0].content[:16] not in on_disk(folder)


def test_commits_are_synced_and_deleted_rows_zeroed(store):
    assert store.value("PRAGMA synchronous") == 2
    assert store.value("PRAGMA secure_delete") == 1


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("register.key", None, "key of .* is missing"),
        ("register.key", bytes(32), "wrong key"),
        ("register.key", b"", "not a register key"),
        ("register.db", None, r"register\.db is missing.*iriscap restore.*move register\.key out"),
        ("register.db", b"", "damaged"),
        ("register.db", b"not a database" * 100, "not a database"),
    ],
)
def test_a_missing_or_wrong_file_never_starts_an_empty_register(closed, file, content, message):
    if content is None:
        (closed / file).unlink()
    else:
        (closed / file).write_bytes(content)
    before = contents(closed)
    with pytest.raises(DeviceFault, match=message):
        Store(closed)
    assert contents(closed) == before


def test_the_key_can_be_a_systemd_credential(closed, tmp_path, monkeypatch):
    (closed / "register.key").rename(tmp_path / "register.key")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with closing(Store(closed)) as store, closing(Store(tmp_path / "new")):
        assert store.people.named("visitor-1")
    assert not list(tmp_path.glob("*/register.key"))


@pytest.mark.parametrize("key_moved_later", [False, True])
def test_a_lost_register_is_noticed_when_its_key_is_kept_elsewhere(
    folder, tmp_path, monkeypatch, key_moved_later
):
    if key_moved_later:
        Store(folder).close()
        (folder / "register.key").rename(tmp_path / "register.key")
    else:
        (tmp_path / "register.key").write_bytes(bytes(32))
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    Store(folder).close()
    (folder / "register.db").unlink()
    with pytest.raises(DeviceFault, match=r"move register\.key-elsewhere out"):
        Store(folder)


def test_a_lost_register_is_replaced_only_on_purpose(closed):
    for start_afresh in (lambda: Store(closed, replace_lost=True).close(), (closed / "register.key").unlink):
        (closed / "register.db").unlink()
        start_afresh()
        with closing(Store(closed)) as store:
            assert len(store.people) == 0


@pytest.mark.parametrize("files_written", [1, 2])
def test_a_first_start_that_is_cut_short_is_no_lost_register(folder, monkeypatch, files_written):
    written, write = [], creation.write_private

    def write_until_cut(path, content):
        written.append(write(path, content))
        if len(written) == files_written:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(creation, "write_private", write_until_cut)
        Store(folder)
    Store(folder).close()
    assert sorted(contents(folder)) == ["register.db", "register.key"]


def test_nothing_is_acknowledged_into_a_deleted_file(store, folder):
    (folder / "register.db").unlink()
    with pytest.raises(DeviceFault, match="deleted or replaced"):
        put_made_up(store, "visitor-1")
    with pytest.raises(DeviceFault, match=r"register\.db-wal"):
        Store(folder, replace_lost=True)


def test_a_change_of_working_folder_is_no_deletion(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(Store(Path("people"))) as store:
        monkeypatch.chdir("people")
        put_made_up(store, "visitor-1")
        assert store.folder == tmp_path / "people"


def test_a_carelessly_copied_key_is_made_private(closed):
    (closed / "register.key").chmod(0o644)
    Store(closed).close()
    assert (closed / "register.key").stat().st_mode & 0o777 == 0o600


def test_a_file_is_no_folder(closed):
    with pytest.raises(BadInput, match="needs a folder"):
        Store(closed / "register.db")


def test_a_newer_format_is_refused_untouched(closed):
    with closing(sqlite3.connect(closed / "register.db")) as connection:
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")
    before = contents(closed)
    with pytest.raises(DeviceFault, match="Upgrade iriscap"):
        Store(closed)
    assert contents(closed) == before


def test_a_migration_runs_whole_or_not_at_all(closed, monkeypatch):
    released, step = schema.MIGRATIONS, "ALTER TABLE people ADD COLUMN badge"
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, (step, "NOT SQL")])
    with pytest.raises(DeviceFault):
        Store(closed)
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, (step,)])
    with closing(Store(closed)) as store:
        assert store.rows("SELECT badge FROM people") == [(None,)]
        assert store.value("PRAGMA user_version") == len(released) + 1


def read_everything(store):
    for name in ("visitor-1", "visitor-2"):
        person = store.people.named(name)
        store.people.samples(person.id)
        store.people.codes(person.id)
    store.recall("first", bool)
    if damage := store.damage():
        raise damage[0]


@pytest.mark.parametrize("table", ["people", "samples", "keys", "names", "log", "removals", "ledger"])
@pytest.mark.parametrize("damage", ["swap", "edit", "cut", "retype", "delete"])
def test_a_swapped_edited_or_missing_row_is_caught(store, table, damage):
    for name, key in (("visitor-1", "first"), ("visitor-2", "second")):
        store.people.put_codes(put_made_up(store, name).id, Codes("1", name.encode(), [name.encode()]))
        store.audit.add(line("enrol", name))
        store.people.remove(Removal(new_id(), name))
        store.keep(key, True)
    read_everything(store)
    (_, other), (row, sealed) = store.rows(f"SELECT rowid, sealed FROM {table} ORDER BY rowid LIMIT 2")
    edited = sealed[:20] + bytes([sealed[20] ^ 1]) + sealed[21:]
    damaged = {"swap": other, "edit": edited, "cut": sealed[:5], "retype": 7}.get(damage)
    if damaged:
        store.rows(f"UPDATE {table} SET sealed = ? WHERE rowid = ?", damaged, row)
    else:
        store.rows(f"DELETE FROM {table} WHERE rowid = ?", row)
    with pytest.raises(DeviceFault, match="tampered"):
        read_everything(store)


def test_a_name_pointed_at_another_person_is_caught(store):
    put_made_up(store, "visitor-1")
    store.rows("UPDATE people SET tag = ?", store.seal.tag(name_digest("visitor-2")))
    assert store.people.named("visitor-2") is None and store.people.named("visitor-1") and store.damage()


def test_removal_leaves_no_key_in_any_file_however_rows_have_moved(store, folder):
    chance = random.Random(5)
    with store.writing():
        people = [put_made_up(store, f"visitor-{n}", chance.randrange(100, 9000)) for n in range(300)]
    removed = chance.sample(people, 60)
    statement = "SELECT keys.sealed FROM people JOIN keys USING (slot) WHERE id = ?"
    keys = [store.value(statement, person.id) for person in removed]
    assert all(key in on_disk(folder) for key in keys[:3])
    with closing(Store(folder)):  # Another user of the file keeps the write-ahead log in being.
        for person in removed:
            store.people.remove(Removal(person.id, ""))
        files = on_disk(folder)
    assert not [key for key in keys if key[12:28] in files]
    assert len(store.people) == 240


def test_removal_zeroes_the_samples_and_codes_too(store, folder):
    person = put_made_up(store, "visitor-1", 50_000)
    store.people.put_codes(person.id, Codes("1", bytes(600), [bytes(6000)]))
    sealed = [store.value(f"SELECT sealed FROM {table}") for table in ("people", "samples", "codes")]
    store.people.remove(Removal(person.id, ""))
    files = on_disk(folder)
    assert not any(blob[at : at + 16] in files for blob in sealed for at in range(0, len(blob) - 16, 500))


def test_an_erasure_that_a_reader_holds_up_is_reported_and_finished_later(folder, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_S", 0.05)
    with closing(Store(folder)) as store, closing(Store(folder)) as other:
        person = put_made_up(store, "visitor-1")
        key = store.value("SELECT sealed FROM keys")
        with other.reading():
            len(other.people)
            with pytest.raises(DeviceFault, match="not yet erased"):
                store.people.remove(Removal(person.id, ""))
        assert len(other.people) == 0
        assert key in on_disk(folder)
        Store(folder).close()
        assert key not in on_disk(folder)


CHECKPOINTING = """
import fcntl, sys, time
with open(sys.argv[1], "r+b") as index:
    fcntl.lockf(index, fcntl.LOCK_EX, 1, 121)  # SQLite's checkpoint lock
    print(flush=True)
    time.sleep(0.5)
"""


def test_an_erasure_waits_for_another_programs_checkpoint(folder):
    with closing(Store(folder)) as store:
        person = put_made_up(store, "visitor-1")
        key = store.value("SELECT sealed FROM keys")
        program = [sys.executable, "-c", CHECKPOINTING, f"{store.path}-shm"]
        with subprocess.Popen(program, stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            store.people.remove(Removal(person.id, ""))
        assert key not in on_disk(folder)


def test_attempts_cannot_push_an_enrolment_out_of_the_bounded_log(store, monkeypatch):
    monkeypatch.setattr(audit, "KEPT_LINES", 10)
    store.audit.add(line("enrol", "visitor-1"))
    attempts = [line("identify") for _ in range(25)]
    for attempt in attempts:
        store.audit.add(attempt)
    first, *rest = store.audit.lines()
    assert (first.event, rest) == ("enrol", attempts[-10:])


def test_no_checkpoint_runs_beside_another_connections_commit(store, folder, monkeypatch):
    """Which is what SQLite's WAL-reset bug needs. Opening does not wait, and a writer does."""
    checkpoints, value = [], Store.value
    monkeypatch.setattr(database, "BUSY_TIMEOUT_S", 0.05)
    monkeypatch.setattr(
        Store, "value", lambda *asked: checkpoints.append("checkpoint" in asked[1]) or value(*asked)
    )
    with store.alone(), closing(Store(folder)) as other:
        with pytest.raises(DeviceFault, match="locked"):
            other.keep("a key", True)
        assert not any(checkpoints)
    Store(folder).close()
    assert any(checkpoints)


def test_a_change_that_is_undone_is_forgotten_in_memory_too(store, folder):
    with pytest.raises(KeyError), store.writing():
        put_made_up(store, "undone")
        raise KeyError
    with closing(Store(folder)) as other:
        put_made_up(other, "visitor-1")
    assert [person.name for person in store.people] == ["visitor-1"] and not store.people.id_of("undone")
