from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from iriscap.access import Register, audit, terms, timekeeping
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


@pytest.fixture
def wall(monkeypatch):
    """The wall clock, which is set, and stands at whatever `time` a test gives it."""
    wall = SimpleNamespace(time=datetime(2027, 3, 10, 12, tzinfo=UTC), is_set=True)
    for module in (audit, terms):
        monkeypatch.setattr(module, "wall_time", lambda: wall.time)
    monkeypatch.setattr(timekeeping, "clock_is_set", lambda: wall.is_set)
    return wall
