"""Reaching the server: over TLS unless it is on this machine, and never waiting for ever."""

import ipaddress
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar, cast

from iriscap.errors import BadInput, DeviceFault
from iriscap.site.membership import Address, Membership, Revoked
from iriscap.store.sealing import Broken

try:
    import psycopg
    from psycopg import sql as sql
    from psycopg.abc import PQGen
    from psycopg.conninfo import conninfo_to_dict, make_conninfo
except ImportError as error:
    raise BadInput("A site needs psycopg: install iriscap with its `site` extra.") from error

SILENCE_S = 15.0
"""How long the server may say nothing while it owes an answer. Longer than it waits for a lock."""
_TCP_SETTINGS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
# Set after connecting, since PgBouncer refuses start-up options. The idle limit frees the stations' lock
# when one of them dies while it holds it.
_SESSION_SETTINGS = """SET lock_timeout = '10s'; SET statement_timeout = '60s';
                       SET idle_in_transaction_session_timeout = '60s'; SET synchronous_commit = on"""

_UNKNOWN_LOGIN = re.compile(r'(password|SASL) authentication failed|role "\w+" does not exist')

T = TypeVar("T")


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a silent server. TCP cannot, since the kernel of a stalled server still answers."""

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._unless_silent(gen), *args, **kwargs)

    def _unless_silent(self, operation: PQGen[T]) -> PQGen[T]:
        """psycopg resumes an operation ten times a second, and says whether the socket was ready."""
        heard = time.monotonic()
        try:
            wanted = next(operation)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > SILENCE_S:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"timed out, with no answer for {SILENCE_S:g} s.")
                wanted = operation.send(ready)
        except StopIteration as finished:
            return cast(T, finished.value)


def parse_url(url: str) -> tuple[Address, str | None, str | None]:
    """The address, the user and the password."""
    try:
        settings = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except psycopg.Error:
        raise BadInput("The URL is not of the form postgresql://user@host/database.") from None
    user, password, authority = settings.pop("user", None), settings.pop("password", None), None
    if settings.get("sslrootcert", "system") != "system":
        authority = Path(settings.pop("sslrootcert")).read_text()
    if user:
        settings.setdefault("dbname", user)
    address = Address(make_conninfo(**settings), authority)
    tls_mode(address)
    return address, user, password


def tls_mode(address: Address) -> str:
    settings = conninfo_to_dict(address.conninfo)
    if settings.get("sslrootcert") == "system":
        if settings.get("sslmode", "verify-full") != "verify-full":
            raise BadInput("A public authority vouches for anyone, so sslrootcert=system needs verify-full.")
        return "verify-full"
    hosts = str(settings.get("hostaddr") or settings.get("host") or "").split(",")
    if all(map(_on_this_machine, hosts)):
        return str(settings.get("sslmode", "prefer"))
    mode = str(settings.get("sslmode", "verify-full"))
    if mode not in ("require", "verify-ca", "verify-full"):
        raise BadInput(
            f"TLS is required for a server that is not on loopback, and sslmode={mode} allows none."
        )
    return mode


def _on_this_machine(host: str) -> bool:
    try:
        return host == "localhost" or host.startswith("/") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def connect(address: Address, user: str | None, password: str | None) -> Connection:
    """Raises psycopg's errors."""
    with NamedTemporaryFile("w") as authority:
        settings: dict[str, Any] = {"user": user, "password": password, "sslmode": tls_mode(address)}
        if address.authority:
            authority.write(address.authority)
            authority.flush()
            settings["sslrootcert"] = authority.name
        elif conninfo_to_dict(address.conninfo).get("sslrootcert") == "system":
            # The OpenSSL inside psycopg's wheel would look in a folder of the machine that built it.
            settings["sslrootcert"] = ssl.get_default_verify_paths().cafile
        conninfo = make_conninfo(address.conninfo, **_TCP_SETTINGS, **settings)
        connection = Connection.connect(conninfo, autocommit=True)
    connection.execute(_SESSION_SETTINGS)
    return connection


def log_in(member: Membership) -> Connection:
    """Raises Revoked if the server is there, and no longer knows this member."""
    with faults():
        try:
            return connect(member.address, member.role, member.password)
        except psycopg.OperationalError as error:
            if _is_unknown_login(member, error):
                raise Revoked from error
            raise


def _is_unknown_login(member: Membership, error: psycopg.OperationalError) -> bool:
    """libpq gives no error code at login, so this goes by the server's words.

    If they name the role in another language, it asks whether a wrong password brings the very same words.
    """
    if _UNKNOWN_LOGIN.search(str(error)):
        return True
    if not (error.pgconn and error.pgconn.used_password and member.role in str(error)):
        return False
    try:
        connect(member.address, member.role, "wrong on purpose").close()
    except psycopg.OperationalError as refusal:
        return str(refusal) == str(error)
    return False


@contextmanager
def faults() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise DeviceFault(f"The site's server: {' '.join(str(error).split())}") from error


@contextmanager
def as_member() -> Iterator[None]:
    """A member asks for nothing that its role lacks, so a refusal means that the role is gone."""
    with faults():
        try:
            yield
        except psycopg.errors.InsufficientPrivilege as error:
            raise Revoked from error
        except Broken as error:
            raise DeviceFault(f"A record on the site's server was refused: {error}.") from error


def one(connection: Connection, statement: str, *values: object) -> Any:
    """The first column of the first row, or None."""
    row = connection.execute(statement, values, binary=True).fetchone()
    return row[0] if row else None


def listen(connection: Connection) -> None:
    with faults():
        connection.execute("LISTEN iriscap")


def notified(connection: Connection, within_s: float) -> bool:
    with faults():
        return bool(list(connection.notifies(timeout=within_s, stop_after=1)))


def wake_readers(connection: Connection) -> None:
    """Once the transaction commits."""
    connection.execute("NOTIFY iriscap")


def next_change(connection: Connection) -> int:
    wake_readers(connection)
    return int(one(connection, "UPDATE iriscap.head SET change = change + 1 RETURNING change"))
