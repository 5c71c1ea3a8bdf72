"""A site on the tests' own PostgreSQL, and the mishaps that can befall it."""

import os
import secrets
import signal
import time
from contextlib import contextmanager
from functools import partial

from iriscap import Register
from tests.access.visitors import ManualClock


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


class Site:
    """A new site with one station, and the means to add readers to it."""

    def __init__(self, postgres, folder, stack):
        from iriscap.site import admin

        self.url, self.folder, self.clock, self._stack = postgres.new_database(), folder, ManualClock(), stack
        self.station = self.open("station")
        admin.init(self.station.store, self.url, "station")
        self.sync(self.station)

    def open(self, name):
        return self._stack.enter_context(Register.open(self.folder / name, clock=self.clock))

    def link(self, register=None):
        from iriscap.site.link import Link

        return self._stack.enter_context(Link((register or self.station).store))

    def invite(self, name, **options):
        from iriscap.site import admin
        from iriscap.site.link import Link

        with Link(self.station.store) as link:
            admin.invite(link, name, self.folder / f"{name}.invitation", **options)
        return self.folder / f"{name}.invitation"

    def add(self, name, **options):
        from iriscap.site.joining import join

        join(register := self.open(name), self.invite(name, **options))
        return register

    def sync(self, *registers, thorough=False):
        """How the last one's round ended."""
        from iriscap.site.link import Link
        from iriscap.site.sync import sync

        for register in registers:
            with Link(register.store) as link:
                standing = sync(register, link, thorough=thorough)
        return standing

    def dump(self):
        """Returns a function that puts the server back as it is now, as loading a dump would."""
        copy, tables = f"dump_{secrets.token_hex(4)}", ("head", "records", "rosters")
        self.sql(";".join(f"CREATE TABLE {copy}_{name} AS TABLE iriscap.{name}" for name in tables))
        loads = (
            f"DELETE FROM iriscap.{name}; INSERT INTO iriscap.{name} TABLE {copy}_{name}" for name in tables
        )
        return partial(self.sql, ";".join(loads))

    @contextmanager
    def stalled(self, link):
        """Stop the process of the test's own server that answers this link."""
        os.kill(backend := link.connection.info.backend_pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(backend, signal.SIGCONT)

    def sql(self, statement, *values):
        """As the database's owner, who may write anything but holds no key."""
        import psycopg

        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None
