import unicodedata

import pytest

from iriscap.service.console import password
from iriscap.service.console.replies import Refusal
from iriscap.service.console.sessions import IDLE_S, LONGEST_S, MOST_SESSIONS, Sessions
from tests.service.console.clients import PASSWORD

LOCAL = "127.0.0.1"


class Stopwatch:
    seconds = 0.0


@pytest.fixture
def clock():
    return Stopwatch()


@pytest.fixture
def sessions(service_home, clock):
    password.store(PASSWORD)
    return Sessions(lambda: clock.seconds)


def refusal(sessions, attempt, client=LOCAL, name=""):
    with pytest.raises(Refusal) as caught:
        sessions.sign_in(attempt, client, name)
    return caught.value


def test_after_five_wrong_passwords_even_the_right_one_waits_and_the_wait_doubles(sessions, clock):
    assert {refusal(sessions, wrong).status_code for wrong in ("", "a", "\ud800", PASSWORD * 2, "b")} == {401}
    waits = []
    for _ in range(7):
        waits.append(int(refusal(sessions, PASSWORD).headers["Retry-After"]))
        clock.seconds += waits[-1]
        assert refusal(sessions, "wrong").status_code == 401
    assert waits == [30, 60, 120, 240, 480, 900, 900]
    password.store(PASSWORD)
    assert sessions.admits(sessions.sign_in(PASSWORD, LOCAL))


def test_the_network_shares_one_count_and_cannot_shut_out_loopback(sessions):
    statuses = [refusal(sessions, "wrong", f"192.0.2.{host}").status_code for host in range(6)]
    assert statuses == [401] * 5 + [429]
    assert sessions.sign_in(PASSWORD, LOCAL)


def test_a_session_ends_when_idle_old_signed_out_or_its_password_is_changed(sessions, clock):
    idle, busy = (sessions.sign_in(PASSWORD, LOCAL) for _ in range(2))
    for clock.seconds in (IDLE_S, 2 * IDLE_S):
        assert sessions.admits(busy)
    assert not sessions.admits(idle)
    while sessions.admits(busy) and clock.seconds < 2 * LONGEST_S:
        clock.seconds += IDLE_S
    assert clock.seconds == LONGEST_S + IDLE_S

    left, stayed = (sessions.sign_in(PASSWORD, LOCAL) for _ in range(2))
    sessions.sign_out(left)
    assert sessions.admits(stayed) and not sessions.admits(left)
    password.store("another password")
    assert not sessions.admits(stayed)


def test_sessions_are_limited_in_number(sessions, clock, monkeypatch):
    monkeypatch.setattr(password, "matches", lambda *_: True)
    tokens = [sessions.sign_in(PASSWORD, LOCAL) for clock.seconds in range(MOST_SESSIONS + 1)]
    assert [sessions.admits(token) for token in tokens] == [False] + [True] * MOST_SESSIONS


def test_an_accent_may_be_typed_either_way(sessions):
    assert sessions.sign_in(unicodedata.normalize("NFD", PASSWORD), LOCAL)


@pytest.mark.parametrize("kept", [0, 16, 47])
def test_a_cut_off_password_file_admits_nobody(sessions, service_home, kept):
    (service_home / "console/password").write_bytes(password.everyone()[password.SHARED][:kept])
    assert {refusal(sessions, attempt).status_code for attempt in ("", PASSWORD)} == {401}


def test_administrators_have_their_own_passwords_beside_the_shared_one(sessions):
    password.store("a password of her own", "Keeper Ö")
    assert sessions.holder(sessions.sign_in(PASSWORD, LOCAL)) == "administrator"
    assert sessions.holder(sessions.sign_in("a password of her own", LOCAL, " keeper ö")) == "Keeper Ö"
    for name, attempt in (("Keeper Ö", PASSWORD), ("", "a password of her own"), ("\0", PASSWORD), ("x", "")):
        assert refusal(sessions, attempt, name=name).status_code == 401


def test_signing_in_buys_no_more_guesses_at_anothers_password(sessions):
    password.store("a password of her own", "keeper-1")
    for _ in range(4):
        refusal(sessions, "a guess", name="keeper-1")
        sessions.sign_in(PASSWORD, LOCAL)
    assert [refusal(sessions, "a guess", name="keeper-1").status_code for _ in range(2)] == [401, 429]


def test_each_end_of_a_session_has_its_reason(sessions, clock):
    def why(token, asked=sessions):
        with pytest.raises(Refusal) as caught:
            asked.holder(token)
        return caught.value.detail

    password.store(PASSWORD, "keeper-1")
    shared, own = (sessions.sign_in(PASSWORD, LOCAL, name) for name in ("", "keeper-1"))
    assert "restarted" in why(shared, Sessions()) and why("") == "Sign in first."
    password.store("another password", "keeper-1")
    assert "changed" in why(own) and sessions.admits(shared)
    password.remove("keeper-1")
    assert "removed" in why(own)
    clock.seconds += IDLE_S + 1
    assert "30 minutes without use" in why(shared)


@pytest.mark.parametrize("content", [b"", b"[]", b'{"keeper-1": 1}', b'{"keeper-1": "zz"}', b"\xff"])
def test_a_damaged_list_of_administrators_shuts_out_only_them(sessions, service_home, content):
    (service_home / "console/administrators.json").write_bytes(content)
    assert refusal(sessions, PASSWORD, name="keeper-1").status_code == 401
    assert sessions.sign_in(PASSWORD, LOCAL)
