import pytest

from iriscap.access import Register
from tests.access.visitors import ManualClock


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def register(folder, clock):
    with Register.open(folder, clock=clock) as register:
        yield register
