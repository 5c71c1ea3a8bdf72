import pytest

from iriscap.service.api import Api
from iriscap.service.console import password
from iriscap.service.console.server import serving
from iriscap.service.console.settings import Endpoint
from tests.service.console.clients import PASSWORD, browsing, sign_in


@pytest.fixture
def console(running_reader):
    """The endpoint of a console that has no password yet."""
    with serving(Api(running_reader), Endpoint(port=0)) as endpoint:
        yield endpoint


@pytest.fixture
def stranger(console):
    with browsing(console.url) as web:
        yield web


@pytest.fixture
def admin(console):
    password.store(PASSWORD)
    with browsing(console.url) as web:
        yield sign_in(web)
