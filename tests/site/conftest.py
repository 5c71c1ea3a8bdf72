from contextlib import ExitStack

import pytest

from iriscap import Register
from tests.access.visitors import ManualClock


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="a site needs the `site` extra")
    from tools.postgres import Postgres, programs

    if programs() is None:
        pytest.skip("PostgreSQL's server is not installed")
    with Postgres() as server:
        yield server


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

    def sync(self, *registers):
        from iriscap.site.link import Link
        from iriscap.site.sync import sync

        for register in registers:
            with Link(register.store) as link:
                sync(register, link)

    def sql(self, statement, *values):
        """As the database's owner, who may write anything but holds no key."""
        import psycopg

        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture
def site(postgres, tmp_path):
    with ExitStack() as stack:
        yield Site(postgres, tmp_path, stack)
