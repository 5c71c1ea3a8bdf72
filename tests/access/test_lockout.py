from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from PIL import Image

from iriscap import Outcome, Reason, Register, Retry
from iriscap.access import audit, timekeeping
from tests.access.visitors import ManualClock, enrol, fresh, picture

NOT_LIVE = Retry(Reason.NOT_LIVE, "glint spacing", 0, 4)


@pytest.fixture(autouse=True)
def two_people(register):
    enrol(register, 1, 2)


def fail(register, name, times=1):
    """Returns the wait after each failure."""
    attempt = register.identify if name is None else lambda probe: register.verify(name, probe)
    decisions = [attempt(fresh(3)) for _ in range(times)]
    assert {decision.outcome for decision in decisions} == {Outcome.DENIED}
    return [decision.wait_s for decision in decisions]


def test_five_failures_bring_a_wait_even_for_the_right_eye(register, clock):
    assert fail(register, "visitor-1", 5) == [0, 0, 0, 0, 30]
    clock.sleep(29)
    locked = register.verify("visitor-1", fresh(1))
    assert (bool(locked), locked.outcome, locked.wait_s, locked.distance) == (
        False,
        Outcome.LOCKED_OUT,
        1,
        None,
    )
    assert register.verify("visitor-1", []).outcome is Outcome.LOCKED_OUT
    clock.sleep(1)
    assert register.verify("visitor-1", fresh(1))
    assert fail(register, "visitor-1", 4) == [0] * 4


def test_each_name_and_the_reader_count_apart(register):
    fail(register, "visitor-1", 5)
    assert register.verify("visitor-2", fresh(2))
    assert register.identify(fresh(2))
    assert register.wait_s("visitor-1") == 30


@pytest.mark.parametrize(
    ("name", "waits"), [("visitor-1", [60, 120, 240, 480, 960, 1920, 3600, 3600]), (None, [60] * 8)]
)
def test_how_the_wait_grows(register, clock, name, waits):
    fail(register, name, 5)
    for wait in waits:
        clock.sleep(register.wait_s(name))
        assert fail(register, name) == [wait]


def test_files_are_throttled_without_shutting_the_door_or_clearing_its_count(register, tmp_path):
    own, stranger = tmp_path / "own.png", tmp_path / "stranger.png"
    Image.fromarray(picture(1, 3)).save(own)
    Image.fromarray(picture(3)).save(stranger)
    assert [register.identify(stranger).wait_s for _ in range(5)] == [0, 0, 0, 0, 30]
    assert register.wait_s() == 0 and register.identify(fresh(1))
    assert register.identify([str(own), fresh(1)]).outcome is Outcome.LOCKED_OUT
    register.unlock()
    fail(register, None, 4)
    assert register.identify(own)
    assert fail(register, None) == [30]


def test_only_the_readers_count_decays(register, clock):
    fail(register, None, 5)
    fail(register, "visitor-1", 5)
    clock.sleep(30 + 2 * 60)
    assert fail(register, None, 2) == [0, 30]
    clock.sleep(86_400)
    assert fail(register, None, 4) == [0] * 4
    assert fail(register, "visitor-1") == [60]


def test_the_wait_survives_a_restart_and_ignores_the_wall_clock(register, folder, clock, monkeypatch):
    fail(register, None, 5)
    clock.sleep(10)
    for module in (timekeeping, audit):
        monkeypatch.setattr(module, "wall_time", lambda: datetime(2099, 1, 1, tzinfo=UTC))
    with Register.open(folder, clock=clock) as restarted:
        assert restarted.identify(fresh(1)).wait_s == 20


def test_after_a_reboot_only_the_time_since_the_boot_counts(register, folder, clock, monkeypatch):
    clock.seconds = 5
    fail(register, None, 5)
    monkeypatch.setattr(timekeeping, "boot_id", lambda: "another boot")
    with Register.open(folder, clock=ManualClock(12)) as rebooted:
        assert rebooted.wait_s() == 18


def test_unlock(register):
    for name in ("visitor-1", "visitor-2", None):
        fail(register, name, 5)
    register.unlock("visitor-1")
    assert [register.wait_s(name) for name in ("visitor-1", "visitor-2", None)] == [0, 30, 30]
    register.unlock()
    assert [register.wait_s(name) for name in ("visitor-2", None)] == [0, 0]


def test_a_failed_liveness_check_is_a_failure_and_no_usable_eye_is_not(register):
    for _ in range(4):
        assert register.refuse(None, NOT_LIVE).wait_s == 0
        assert register.refuse(None, Retry(Reason.CLOSER, "distance", 450, 400)).wait_s == 0
    assert register.refuse(None, NOT_LIVE).wait_s == 30
    assert register.refuse(None, NOT_LIVE).outcome is Outcome.LOCKED_OUT


def test_attempts_in_parallel_get_no_more_than_five_answers(folder, clock):
    def guess(probe):
        with Register.open(folder, clock=clock) as register:
            return register.verify("visitor-1", probe).outcome

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(guess, [fresh(3)] * 12)).count(Outcome.DENIED) == 5
