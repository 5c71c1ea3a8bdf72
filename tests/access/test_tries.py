"""A poor capture never locks anybody out, and never gives a stranger unlimited tries."""

import cv2
import pytest

from iriscap import BadInput, Outcome, Reason, Retry
from iriscap.access.lockout import FAILURES_BEFORE_WAIT, FIRST_WAIT_S
from iriscap.access.matcher import Matcher
from iriscap.match import threshold
from tests.access.visitors import enrol, fresh, picture


def aside(seed):
    """About 30 degrees."""
    return cv2.resize(picture(seed, 3), None, fx=0.86, fy=1, interpolation=cv2.INTER_AREA)


@pytest.fixture
def searches(register, monkeypatch):
    enrol(register, 1, 2)
    searches, identify = [], Matcher.identify
    monkeypatch.setattr(Matcher, "identify", lambda *given: searches.append(1) or identify(*given))
    return searches


def miss(register, times):
    for _ in range(times):
        with pytest.raises(Retry) as caught:
            register.identify(aside(3))
        assert caught.value.reason is Reason.OFF_AXIS


def test_a_poor_capture_that_matches_gets_in(register, searches):
    assert register.identify(aside(1)).name == "visitor-1"


def test_poor_misses_lock_nobody_out_but_soon_stop_being_compared(register, searches, clock):
    miss(register, 20)
    assert len(searches) == FAILURES_BEFORE_WAIT
    assert register.wait_s() == 0
    assert {line.outcome for line in register.log(last=20)} == {"no_usable_eye"}
    with pytest.raises(Retry):
        register.identify(aside(1))
    clock.sleep(FIRST_WAIT_S)
    miss(register, 3)
    assert len(searches) == FAILURES_BEFORE_WAIT + 1


@pytest.mark.parametrize(
    "clear", [lambda register: register.identify(fresh(1)), lambda register: register.unlock()]
)
def test_getting_in_or_an_unlock_lets_poor_captures_be_compared_again(register, searches, clear):
    miss(register, FAILURES_BEFORE_WAIT)
    clear(register)
    assert register.identify(aside(1))


def test_a_good_capture_among_poor_ones_makes_a_miss_count(register, searches):
    decisions = [register.identify([aside(3), fresh(3)]) for _ in range(FAILURES_BEFORE_WAIT)]
    assert decisions[-1].wait_s == FIRST_WAIT_S


def test_the_captures_of_an_attempt_share_its_rate_and_the_last_is_kept_for_a_good_one(register, searches):
    def look(compare):
        for _ in range(10):
            with pytest.raises(Retry):
                compare(aside(3))
        finding = compare(fresh(3))
        with pytest.raises(BadInput, match="bursts"):
            compare(fresh(1))
        return finding

    lines = len(register.log())
    decision = register.watch(None, look, bursts=4)
    assert (decision.outcome, len(searches), len(register.log())) == (Outcome.DENIED, 4, lines + 1)
    assert f"limit {threshold(1e-6, 6 * 4):.3f}" in decision.reason
