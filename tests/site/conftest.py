from contextlib import ExitStack

import pytest

from tests.site.sites import Site


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="a site needs the `site` extra")
    from tools.postgres import Postgres, programs

    if programs() is None:
        pytest.skip("PostgreSQL's server is not installed")
    # Tests kill processes, which loses no write. Syncing every test's database would take minutes.
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def site(postgres, tmp_path):
    with ExitStack() as stack:
        yield Site(postgres, tmp_path, stack)
