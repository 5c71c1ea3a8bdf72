from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from iriscap import BadInput, DeviceFault, Outcome, Register, Retry
from iriscap.access import codes, matcher
from iriscap.match import Match, threshold
from iriscap.match.gallery import StoredGallery
from tests.access.visitors import enrol, eyes, fresh, live, names


@pytest.fixture(autouse=True)
def two_people(register):
    enrol(register, 1, 2)


def test_verify_accepts_only_the_claimed_person(register):
    accepted, denied = register.verify("visitor-1", fresh(1)), register.verify("visitor-1", fresh(2))
    assert (bool(accepted), accepted.outcome, accepted.name) == (True, Outcome.ACCEPTED, "visitor-1")
    assert (bool(denied), denied.outcome) == (False, Outcome.DENIED)
    assert accepted.distance < denied.distance
    assert f"{denied.distance:.3f}" in denied.reason


def test_identify_names_nobody_for_a_stranger(register):
    assert register.identify(fresh(2)).name == "visitor-2"
    stranger = register.identify(fresh(3)).as_dict()
    assert (stranger["outcome"], stranger["matched"], stranger["name"]) == ("denied", False, None)


def test_an_empty_register_denies(tmp_path):
    with Register.open(tmp_path / "empty") as register:
        assert register.identify(fresh(1)).reason == "Nobody is enrolled."


def test_mistakes_of_the_caller(register, tmp_path):
    with pytest.raises(BadInput, match="visitor-9 is not enrolled"):
        register.verify("visitor-9", fresh(1))
    with pytest.raises(BadInput, match="bursts"):
        register.identify(fresh(1), bursts=0)
    for rate in (0, 1, float("nan")):
        with pytest.raises(BadInput, match="false_accept_rate"):
            Register.open(tmp_path, false_accept_rate=rate)


def test_liveness_counts_as_checked_only_for_eyes_from_a_burst(register):
    assert register.identify([live(fresh(1))]).liveness_checked
    assert not register.identify([live(fresh(1)), fresh(1)]).liveness_checked


def test_the_eyes_of_one_attempt_must_not_be_two_peoples(register):
    for decision in (
        register.identify([fresh(1), fresh(2)]),
        register.verify("visitor-1", [fresh(1), fresh(2)]),
    ):
        assert not decision
        assert "two different people" in decision.reason


def test_an_eye_that_was_never_enrolled_does_not_spoil_the_other(register):
    both = [fresh(1, "right"), fresh(1)]
    assert register.identify(both).name == "visitor-1"
    assert register.verify("visitor-1", both)


def test_the_limit_tightens_with_people_samples_eyes_and_bursts(register):
    stranger = [fresh(3), fresh(3, "right")]
    assert (
        f"limit {threshold(1e-6, 3 * 2 * 4):.3f}" in register.verify("visitor-1", stranger, bursts=4).reason
    )
    assert f"limit {threshold(1e-6, 6 * 2 * 4):.3f}" in register.identify(stranger, bursts=4).reason


def test_a_refusal_searches_once_for_each_eye_at_the_registers_rate(folder, monkeypatch):
    calls = []
    search = StoredGallery.candidates
    monkeypatch.setattr(
        StoredGallery, "candidates", lambda self, eye: calls.append(len(self)) or search(self, eye)
    )
    with Register.open(folder, false_accept_rate=1e-8) as register:
        decision = register.identify([fresh(3), fresh(3, "right")], bursts=3)
    assert calls == [6, 6] and f"limit {threshold(1e-8, 6 * 2 * 3):.3f}" in decision.reason


def test_a_distance_that_is_no_number_is_no_match(register, monkeypatch):
    monkeypatch.setattr(matcher, "compare", lambda *_: Match(False, np.nan, 0, 0, 1, np.nan))
    assert not register.verify("visitor-1", fresh(1))


@pytest.mark.parametrize("verifying", [False, True])
def test_damaged_codes_are_rebuilt(register, folder, verifying):
    register.store.rows("UPDATE codes SET sealed = (SELECT sealed FROM codes ORDER BY slot)")
    with Register.open(folder) as reopened:
        assert reopened.verify("visitor-2", fresh(2)) if verifying else reopened.identify(fresh(2))
        assert not reopened.verify("visitor-2", fresh(1))
    assert register.store.value("SELECT count(DISTINCT sealed) FROM codes WHERE trait = 'iris'") == 2


def test_a_person_past_rebuilding_is_a_fault_for_nobody_else(register, folder):
    register.store.rows("UPDATE keys SET sealed = zeroblob(60) WHERE slot = 1")
    with Register.open(folder) as reopened:
        assert reopened.identify(fresh(2)) and not reopened.identify(fresh(1))
        with pytest.raises(DeviceFault, match="of visitor-1"):
            reopened.verify("visitor-1", fresh(1))


def test_a_rate_that_is_set_later_holds(register):
    register.identify(fresh(3))
    register.false_accept_rate = 1e-8
    assert f"limit {threshold(1e-8, 6):.3f}" in register.identify(fresh(3)).reason
    with pytest.raises(BadInput, match="false_accept_rate"):
        register.false_accept_rate = 1


def test_a_resident_register_sees_another_ones_changes_at_once(register, folder):
    assert register.identify(fresh(1))
    with Register.open(folder) as command:
        command.remove("visitor-1")
        enrol(command, 3)
        assert not register.identify(fresh(1))
        assert register.identify(fresh(3))
        command.remove("visitor-3")
        command.enrol("visitor-3", eyes(1))
        assert not register.identify(fresh(3))
        assert register.identify(fresh(1)).name == "visitor-3"


def test_a_removal_during_the_comparison_wins(register, monkeypatch):
    verify = register.matcher.verify

    def verify_then_remove(*arguments):
        finding = verify(*arguments)
        register.remove("visitor-1", forget=True)
        return finding

    monkeypatch.setattr(register.matcher, "verify", verify_then_remove)
    assert not register.verify("visitor-1", fresh(1))
    assert register.log(name="visitor-1") == []


def test_threads_share_one_register(register):
    def visit(_):
        return register.identify(probe).name

    probe, newcomer = fresh(1), eyes(3)
    with ThreadPoolExecutor(4) as pool:
        visits = pool.map(visit, range(20))
        register.enrol("visitor-3", newcomer)
        register.remove("visitor-2")
        assert set(visits) == {"visitor-1"}
    assert names(register) == ["visitor-1", "visitor-3"]


def test_a_retry_is_logged_with_its_measure(register):
    blank = np.zeros((480, 640), np.uint8)
    with pytest.raises(Retry) as caught:
        register.identify(blank)
    assert (register.log()[-1].outcome, register.log()[-1].reason) == ("no_usable_eye", str(caught.value))


def test_a_new_encoder_rebuilds_the_codes_once_with_progress(folder, monkeypatch):
    monkeypatch.setattr(codes, "ENCODER", "next")
    for expected in ([(0, 2), (2, 2)], []):
        shown = []
        with Register.open(folder, progress=lambda *step, shown=shown: shown.append(step)) as register:
            assert register.identify(fresh(2)).name == "visitor-2"
        assert shown == expected
