"""Who is signed in, and the wait after wrong passwords."""

import hashlib
import logging
import math
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address

from iriscap.access.lockout import Rule
from iriscap.errors import BadInput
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
    name: str
    record: bytes
    """Of the password that opened it: setting another ends the session."""
    began_s: float
    used_s: float


@dataclass
class _WrongPasswords:
    records: dict[str, bytes]
    by_name: Counter[str | None] = field(default_factory=Counter)
    """None stands for every name that is nobody's."""
    last_s: float = 0.0

    @property
    def free_at_s(self) -> float:
        return self.last_s + WAITS.wait_s(min(self.by_name.total(), WAITS.most_failures))


class Sessions:
    """A session is a bearer token. A cookie would also go to every other port of the same host."""

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s = now_s
        self._run = f"{secrets.token_hex(4)}."  # Each token starts with it, so that a restart can be told.
        self._sessions: dict[bytes, _Session] = {}
        self._failures: dict[bool, _WrongPasswords] = {}
        self._one_at_a_time = threading.Lock()

    def sign_in(self, attempt: str, client: str, name: str = "") -> str:
        with self._one_at_a_time:
            if not (records := password.everyone()):
                raise _unauthorised(LOCKED)
            failures = self._failures_of(client, records)
            if (wait_s := math.ceil(failures.free_at_s - self._now_s())) > 0:
                message = f"Too many wrong passwords: try again in {wait_s} s."
                raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait_s)})
            with suppress(BadInput):
                name = password.spelling_of(name.strip() or password.SHARED)
            # An unknown name costs a hash too, so that the time taken does not tell who is known.
            if not password.matches(attempt, records.get(name, b"")):
                failures.by_name[name if name in records else None] += 1
                failures.last_s = self._now_s()
                log.warning("Console: a wrong password from %s", client)
                raise _unauthorised(
                    f"That is not the password{' for that name' * (name != password.SHARED)}."
                )
            # Guesses at another's password stay counted, or signing in would buy more of them.
            del failures.by_name[name], failures.by_name[None]
            log.info("Console: %s signed in from %s", name, client)
            return self._open(name, records[name])

    def holder(self, token: str) -> str:
        """The administrator's name. Asking counts as using the session. A Refusal says why it is over."""
        session, now_s = self._sessions.get(_key(token)), self._now_s()
        if session is None:
            restarted = "." in token and not token.startswith(self._run)
            raise _unauthorised("The reader has restarted. Sign in again." if restarted else "Sign in first.")
        if (record := password.everyone().get(session.name)) != session.record:
            why = "was removed" if record is None else "has been changed"
            raise _unauthorised(f"You were signed out, because your password {why}.")
        if now_s - session.used_s > IDLE_S:
            raise _unauthorised(f"You were signed out after {IDLE_S // 60} minutes without use.")
        if now_s - session.began_s > LONGEST_S:
            raise _unauthorised(f"You were signed out, because a session lasts {LONGEST_S // 3600} hours.")
        session.used_s = now_s
        return session.name

    def admits(self, token: str) -> bool:
        with suppress(Refusal):
            return bool(self.holder(token))
        return False

    def sign_out(self, token: str) -> None:
        with self._one_at_a_time:
            self._sessions.pop(_key(token), None)

    def _failures_of(self, client: str, records: dict[str, bytes]) -> _WrongPasswords:
        """The whole network shares one count, as addresses are cheap. It cannot shut out an SSH tunnel."""
        is_local = ip_address(client).is_loopback
        if is_local not in self._failures or self._failures[is_local].records != records:
            self._failures[is_local] = _WrongPasswords(records)
        return self._failures[is_local]

    def _open(self, name: str, record: bytes) -> str:
        if len(self._sessions) >= MOST_SESSIONS:
            del self._sessions[min(self._sessions, key=lambda key: self._sessions[key].used_s)]
        token = self._run + secrets.token_urlsafe()
        self._sessions[_key(token)] = _Session(name, record, self._now_s(), self._now_s())
        return token


def _unauthorised(why: str) -> Refusal:
    return Refusal(HTTPStatus.UNAUTHORIZED, why)


def _key(token: str) -> bytes:
    """Hashed, so that the time of a look-up tells nothing of a token."""
    return hashlib.sha256(token.encode()).digest()
