"""Reaching the server: over TLS unless it is on this machine, and never waiting for ever."""

import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeAlias

from iriscap.errors import BadInput, DeviceFault
from iriscap.site.membership import Address, Revoked
from iriscap.store.sealing import Broken

try:
    import psycopg
    from psycopg import sql as sql
    from psycopg.conninfo import conninfo_to_dict, make_conninfo
except ImportError as error:
    raise BadInput("A site needs psycopg: install iriscap with its `site` extra.") from error

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]

_PATIENCE: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    # The second frees the head row if a station dies while it holds it.
    "options": "-c statement_timeout=60s -c idle_in_transaction_session_timeout=60s -c synchronous_commit=on",
}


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
    with faults(), NamedTemporaryFile("w") as authority:
        settings: dict[str, Any] = {"user": user, "password": password, "sslmode": tls_mode(address)}
        if address.authority:
            authority.write(address.authority)
            authority.flush()
            settings["sslrootcert"] = authority.name
        return psycopg.connect(make_conninfo(address.conninfo, **_PATIENCE, **settings), autocommit=True)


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


def next_change(connection: Connection) -> int:
    """Also wakes every reader, once the transaction commits."""
    connection.execute("NOTIFY iriscap")
    return int(one(connection, "UPDATE iriscap.head SET change = change + 1 RETURNING change"))
