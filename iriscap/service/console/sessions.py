"""Who is signed in, and the wait after wrong passwords."""

import hashlib
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address

from iriscap.access.lockout import Rule
from iriscap.service.console import password
from iriscap.service.console.replies import Refusal

log = logging.getLogger("iriscap")

IDLE_S = 30 * 60
LONGEST_S = 12 * 3600
MOST_SESSIONS = 32
WAITS = Rule(longest_wait_s=15 * 60, most_failures=10)
LOCKED = "The console is locked until it has a password: run `iriscap setup` on the reader."


@dataclass
class _Session:
    record: bytes
    """Of the password that opened it: setting another ends the session."""
    began_s: float
    used_s: float


@dataclass
class _WrongPasswords:
    record: bytes
    count: int = 0
    last_s: float = 0.0


class Sessions:
    """A session is a bearer token. A cookie would also go to every other port of the same host."""

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s = now_s
        self._sessions: dict[bytes, _Session] = {}
        self._failures: dict[bool, _WrongPasswords] = {}
        self._one_at_a_time = threading.Lock()

    def sign_in(self, attempt: str, client: str) -> str:
        with self._one_at_a_time:
            if (record := password.stored()) is None:
                raise Refusal(HTTPStatus.UNAUTHORIZED, LOCKED)
            failures = self._failures_of(client, record)
            if (wait_s := math.ceil(failures.last_s + WAITS.wait_s(failures.count) - self._now_s())) > 0:
                message = f"Too many wrong passwords: try again in {wait_s} s."
                raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait_s)})
            if not password.matches(attempt, record):
                failures.count, failures.last_s = min(failures.count + 1, WAITS.most_failures), self._now_s()
                log.warning("Console: a wrong password from %s", client)
                raise Refusal(HTTPStatus.UNAUTHORIZED, "That is not the password.")
            failures.count = 0
            log.info("Console: signed in from %s", client)
            return self._open(record)

    def admits(self, token: str) -> bool:
        """Asking counts as using the session."""
        session, now_s = self._sessions.get(_key(token)), self._now_s()
        if session is None or session.record != password.stored():
            return False
        if now_s - session.used_s > IDLE_S or now_s - session.began_s > LONGEST_S:
            return False
        session.used_s = now_s
        return True

    def sign_out(self, token: str) -> None:
        with self._one_at_a_time:
            self._sessions.pop(_key(token), None)

    def _failures_of(self, client: str, record: bytes) -> _WrongPasswords:
        """The whole network shares one count, as addresses are cheap. It cannot shut out an SSH tunnel."""
        is_local = ip_address(client).is_loopback
        if is_local not in self._failures or self._failures[is_local].record != record:
            self._failures[is_local] = _WrongPasswords(record)
        return self._failures[is_local]

    def _open(self, record: bytes) -> str:
        if len(self._sessions) >= MOST_SESSIONS:
            del self._sessions[min(self._sessions, key=lambda key: self._sessions[key].used_s)]
        token = secrets.token_urlsafe()
        self._sessions[_key(token)] = _Session(record, self._now_s(), self._now_s())
        return token


def _key(token: str) -> bytes:
    """Hashed, so that the time of a look-up tells nothing of a token."""
    return hashlib.sha256(token.encode()).digest()
