"""Kills, a full disk and a read-only folder: nothing acknowledged is lost, and nothing is half written."""

import os
import random
import resource
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from iriscap import DeviceFault, Register
from iriscap.access import codes
from iriscap.store import archive
from tests.access.forking import FORK, forks, no_worker_threads  # noqa: F401
from tests.access.visitors import PASSPHRASE, enrol, eyes, fresh, names

pytestmark = forks
NOBODY = 65534
KILLS_OF_EACH = 50


def in_child(job):
    child = FORK.Process(target=job)
    child.start()
    child.join()
    assert child.exitcode == 0


def progress_until_killed(job, delay_s):
    """Run a job that yields after each acknowledged step, kill it, and return how many steps it made."""
    steps, started = FORK.RawValue("i", 0), FORK.Event()

    def run():
        started.set()
        for _ in job():
            steps.value += 1

    child = FORK.Process(target=run)
    child.start()
    started.wait()
    time.sleep(delay_s)
    child.kill()
    child.join()
    assert child.exitcode in (0, -9)
    return steps.value


def enrolling(register, backup):
    for seed in (3, 4):
        yield enrol(register, seed)


def removing(register, backup):
    for seed in (1, 2):
        yield register.remove(f"visitor-{seed}", forget=seed == 1)


def restoring(register, backup):
    yield register.restore(backup, PASSPHRASE)


def rebuilding(register, backup):
    yield register.warm()


@pytest.mark.long
@pytest.mark.parametrize(
    ("job", "states"),
    [
        (enrolling, [(1, 2), (1, 2, 3), (1, 2, 3, 4)]),
        (removing, [(1, 2), (2,), ()]),
        (restoring, [(1, 2), (1, 2, 3, 4)]),
        (rebuilding, [(1, 2), (1, 2)]),
    ],
    ids=["enrolment", "removal", "restore", "rebuild"],
)
def test_kills_at_random_moments(tmp_path, monkeypatch, job, states):
    monkeypatch.setattr(archive, "_SCRYPT_COST", 2)
    monkeypatch.setattr(codes, "_REBUILD_BATCH", 1)
    with Register.open(tmp_path / "start") as start, Register.open(tmp_path / "other") as other:
        enrol(start, 1, 2)
        enrol(other, 3, 4)
        other.backup(tmp_path / "backup", PASSPHRASE)
    if job is rebuilding:
        monkeypatch.setattr(codes, "ENCODER", "next")
    folder, chance = tmp_path / "home", random.Random(job.__name__)

    def work():
        with Register.open(folder) as register:
            yield from job(register, tmp_path / "backup")

    span_s, kills = 0.05, 0
    while kills < KILLS_OF_EACH:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(tmp_path / "start", folder)
        steps = progress_until_killed(work, chance.uniform(0, span_s))
        # Keep the span a little longer than the job, whatever the machine's speed.
        finished = steps == len(states) - 1
        span_s *= 0.8 if finished else 1.06
        kills += not finished
        with Register.open(folder) as register:
            assert register.check().problems == ()
            present = tuple(int(name[-1]) for name in names(register))
            assert present in states[steps : steps + 2]
            assert all(register.identify(fresh(seed)).name == f"visitor-{seed}" for seed in present)
            assert register.store.value("SELECT count(*) FROM samples") == len(present)
            changes = [line for line in register.log() if line.event in ("enrol", "restore", "remove")]
            assert len(changes) == 2 + abs(len(present) - 2)


def test_a_kill_while_the_register_is_first_made(tmp_path):
    def make():
        for folder in folders:
            yield Register.open(folder).close()

    chance = random.Random(3)
    for number in range(20):
        folders = [tmp_path / str(number) / str(each) for each in range(4)]
        progress_until_killed(make, chance.uniform(0, 0.02))
        for folder in folders:
            with Register.open(folder) as register:
                assert register.people() == []


def test_a_full_database_stores_nothing_and_recovers(register):
    enrol(register, 1)
    pages = register.store.value("PRAGMA page_count")
    register.store.rows(f"PRAGMA max_page_count = {pages + 2}")
    with pytest.raises(DeviceFault, match="full"):
        enrol(register, 2)
    assert not register.identify(fresh(2))
    register.store.rows("PRAGMA max_page_count = 1000000")
    enrol(register, 2)
    assert register.identify(fresh(2))


@contextmanager
def no_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def refuses_every_change(register):
    for change in (
        lambda: enrol(register, 2),
        lambda: register.remove("visitor-1"),
        lambda: register.verify("visitor-1", fresh(1)),
        lambda: register.identify(fresh(1)),
    ):
        with pytest.raises(DeviceFault, match=r"register\.db"):
            change()
    assert names(register) == ["visitor-1"]
    assert register.check().problems


def prepare(folder):
    with Register.open(folder) as register:
        enrol(register, 1, 2)
        register.remove("visitor-2")
        assert register.identify(fresh(1)) and register.verify("visitor-1", fresh(1))
        assert register.check().problems == ()
        register.backup(folder / "backup", PASSPHRASE)


def test_a_full_disk_is_a_fault_and_never_a_match(folder):
    def job():
        with Register.open(folder) as register:
            with no_room():
                refuses_every_change(register)
                with pytest.raises(ValueError, match="cannot write"):
                    register.backup(folder / "backup", PASSPHRASE)
            assert register.identify(fresh(1))

    prepare(folder)
    backup = (folder / "backup").read_bytes()
    in_child(job)
    assert (folder / "backup").read_bytes() == backup
    assert sorted(path.name for path in folder.iterdir()) == [
        "backup",
        "register.db",
        "register.key",
        "removed-ids",
    ]


def test_a_read_only_folder_still_gives_its_backup():
    def job():
        if os.geteuid() == 0:  # Permissions do not bind root.
            for path in (top, *top.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            os.setuid(NOBODY)
        (top / "home").chmod(0o500)
        with Register.open(top / "home") as register:
            refuses_every_change(register)
            assert register.backup(top / "rescued", PASSPHRASE) == 1
        with pytest.raises(DeviceFault, match="denied"):
            Register.open(top / "home" / "new")

    with tempfile.TemporaryDirectory() as name:  # Only its owner can reach pytest's own.
        top = Path(name)
        prepare(top / "home")
        in_child(job)
        with Register.open(top / "new") as register:
            assert register.restore(top / "rescued", PASSPHRASE).people == ("visitor-1",)


def test_commands_in_another_process_beside_a_resident_register(folder):
    def commands():
        go.wait()
        for _ in range(5):
            with Register.open(folder) as register:
                enrol(register, 2)
                register.remove("visitor-2", forget=True)
        with Register.open(folder) as register:
            register.backup(folder / "backup", PASSPHRASE)
            register.enrol("visitor-3", eyes(2))

    prepare(folder)
    go, child = FORK.Event(), FORK.Process(target=commands)
    child.start()
    with Register.open(folder) as service:
        before = len(service.log(name="visitor-1"))
        go.set()
        presses = 0
        while child.is_alive():
            assert service.identify(fresh(1)).name == "visitor-1"
            presses += 1
        assert child.exitcode == 0
        assert len(service.log(name="visitor-1")) == before + presses
        assert service.identify(fresh(2)).name == "visitor-3"
