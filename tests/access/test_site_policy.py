from datetime import UTC, datetime, timedelta

import pytest

from iriscap import BadInput, DeviceFault
from iriscap.access import site_policy, timekeeping
from iriscap.access.site_policy import HOUR_S, Contact, SitePolicy, count_time_offline


class Board:
    """A door with a limit of 72 hours, whose clocks the test moves."""

    def __init__(self, register, clock, monkeypatch):
        self.store, self.clock = register.store, clock
        self.wall, self.boot, self.clock_set = datetime(2030, 1, 1, tzinfo=UTC), 0, True
        monkeypatch.setattr(site_policy, "wall_time", lambda: self.wall)
        monkeypatch.setattr(site_policy, "clock_is_set", lambda: self.clock_set)
        for module in (site_policy, timekeeping):
            monkeypatch.setattr(module, "boot_id", lambda: str(self.boot))

    def meet_site(self):
        SitePolicy(False, (), 72 * HOUR_S, Contact.now(self.clock)).keep(self.store)

    def jump(self, hours):
        self.wall += timedelta(hours=hours)

    def run(self, hours):
        self.clock.sleep(hours * HOUR_S)
        self.jump(hours)

    def reboot(self, clock_set):
        self.boot, self.clock.seconds, self.clock_set = self.boot + 1, 0, clock_set

    def decides(self):
        count_time_offline(self.store, self.clock)
        try:
            SitePolicy.of(self.store).require_contact(self.clock)
        except DeviceFault:
            return False
        return True


@pytest.fixture
def board(register, clock, monkeypatch):
    return Board(register, clock, monkeypatch)


@pytest.mark.parametrize("hours", [96, -96])
@pytest.mark.parametrize("reboot", [None, "before", "during"])
def test_a_clock_that_jumps_and_returns_neither_shortens_nor_lengthens_the_limit(board, hours, reboot):
    board.meet_site()
    if reboot == "before":
        board.reboot(clock_set=False)
    board.jump(hours)
    board.run(1)
    assert board.decides() == (hours < 0)
    if reboot == "during":
        board.reboot(clock_set=True)
    board.jump(-hours)
    board.run(70)
    assert board.decides()
    board.run(2)
    assert not board.decides()


@pytest.mark.parametrize("set_at_contact", [True, False])
def test_time_with_the_power_off_stays_counted_when_a_reboot_loses_the_clock(board, set_at_contact):
    board.clock_set = set_at_contact
    board.meet_site()
    board.jump(80)
    board.reboot(clock_set=True)
    assert not board.decides() and not board.decides()
    board.jump(-80)
    board.reboot(clock_set=False)
    assert not board.decides()


def test_setting_the_clock_is_not_time_without_contact(board):
    board.clock_set = False
    board.meet_site()
    board.jump(1000)
    assert board.decides() and board.decides()


def test_groups_are_refused_where_nothing_would_enforce_them():
    SitePolicy().require_groups([])
    SitePolicy(groups=()).require_groups(["lab"])
    with pytest.raises(BadInput, match="belongs to no site"):
        SitePolicy().require_groups(["lab"])
