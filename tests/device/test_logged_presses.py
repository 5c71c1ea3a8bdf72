"""What the log and the outputs hear of presses, of tests and of faults."""

import pytest

from iriscap import DeviceFault
from iriscap.testing import Person, Signal, bench  # noqa: F401


def last(reader):
    (line,) = reader.register.log(last=1)
    return line.event, line.outcome, line.source, bool(line.by)


def test_a_test_is_told_apart_from_a_press_and_keeps_no_visitor_out(bench):  # noqa: F811
    reader = bench.reader
    bench.enrol("visitor-1", Person(1))
    bench.present(Person(2))
    for _ in range(5):
        assert not reader.identify(test=True)
    assert last(reader) == ("identify", "denied", "test", True)
    assert reader.register.wait_s(test=True) and not reader.register.wait_s()
    assert reader.identify(test=True).outcome.value == "locked_out"
    bench.present(Person(1))
    assert bench.press()
    assert last(reader) == ("identify", "accepted", "button", False)


def test_a_press_that_a_fault_refuses_gets_one_line_with_the_reason(bench):  # noqa: F811
    bench.inject("camera_unplugged")
    for _ in range(2):  # The first meets the fault, and the second a reader that knows of it.
        with pytest.raises(DeviceFault):
            bench.press()
    bench.advance(5)
    lines = bench.reader.register.log()
    assert [(line.outcome, line.source) for line in lines] == [("fault", "button")] * 2
    assert all("camera" in line.reason for line in lines) and not bench.reader.register.wait_s()


def test_no_output_hears_of_a_grant_that_is_vetoed(bench):  # noqa: F811
    reader, heard = bench.reader, []
    bench.enrol("visitor-1", Person(1))
    reader.listeners.append(heard.append)
    reader.veto = lambda person: "The workshop is full."
    assert not bench.press()
    assert [(bool(each), each.reason) for each in heard] == [(False, "The workshop is full.")]
    assert Signal.ACCEPTED not in bench.signals()
    assert last(reader)[1] == "denied"
