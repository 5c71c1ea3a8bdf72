"""A throwaway PostgreSQL on loopback, for the site's tests and its benchmark."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg


def programs() -> Path | None:
    """Debian keeps the server's programs off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, *settings: str) -> None:
        self._settings = settings

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="iriscap-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        self._password = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        if self._user:
            shutil.chown(self.folder, self._user)
        password_file = self.write("password", self._password.encode())
        self._run("initdb", "--no-sync", "-U", "postgres", "-A", "scram-sha-256", f"--pwfile={password_file}")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def write(self, name: str, content: bytes) -> Path:
        """A file that only the server may read."""
        path = self.folder / name
        path.write_bytes(content)
        path.chmod(0o600)
        if self._user:
            shutil.chown(path, self._user)
        return path

    def start(self, *settings: str) -> None:
        fixed = (f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=")
        options = " ".join(f"-c {setting}" for setting in (*fixed, *self._settings, *settings))
        log = str(self.folder / "log")
        self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log", log, "-o", options)

    def stop(self) -> None:
        """As a crash would."""
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self) -> str:
        """The URL of an empty database, whose owner may make roles but is no superuser."""
        name = f"site_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE ROLE {name} LOGIN CREATEROLE PASSWORD '{self._password}'")
            connection.execute(f"CREATE DATABASE {name} OWNER {name}")
        return self._url(name)

    def _url(self, name: str) -> str:
        return f"postgresql://{name}:{self._password}@127.0.0.1:{self.port}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [f"{programs()}/{program}", "-D", str(self.folder / "data"), *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
