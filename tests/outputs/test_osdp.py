import logging
import queue
from contextlib import ExitStack, closing
from unittest.mock import patch

import pytest

from iriscap import DeviceFault
from iriscap.config import Config
from iriscap.outputs.cards import card_data
from iriscap.outputs.output import FRESH_S
from tests.access.visitors import ManualClock
from tests.outputs.helpers import DENIAL, KEY, PATIENCE_S, grant, take, until
from tests.outputs.panels import MemoryWire, Terminal, control_panel, next_card, next_number, osdp

CARDS = {"visitor-1": 324, "visitor-2": 2, "too-wide": 70_000}


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def start(clock, tmp_path, caplog, capfd):
    from iriscap.outputs.osdp import Osdp

    caplog.set_level(logging.DEBUG)
    with ExitStack() as outputs:

        def start(channel=None, **changes):
            options = Config(osdp={"port": str(tmp_path / "port"), "key": KEY} | changes).osdp
            return outputs.enter_context(closing(Osdp(options, CARDS.get, clock, channel)))

        yield start
    said = " ".join(record.getMessage() for record in caplog.get_records("call")) + "".join(
        capfd.readouterr()
    )
    assert KEY not in said and "visitor-1" not in said


def test_the_panel_gets_the_card_and_the_wire_does_not_show_it(start):
    output = start(wire := MemoryWire(), facility=90, address=5)
    with control_panel(wire.other, address=5) as panel:
        until(lambda: output.problem is None)
        output.tell(grant())
        assert next_card(panel, 5) == "0" + "01011010" + "0000000101000100" + "0"
    assert card_data(90, 324, 26) not in wire.sent


def test_nothing_but_a_grant_with_a_card_is_sent(start, caplog):
    output = start(wire := MemoryWire())
    with control_panel(wire.other) as panel:
        for event in (DENIAL, DeviceFault("camera"), grant("cardless"), grant("too-wide")):
            output.tell(event)
            assert panel.get_event(0, 0.2) is None
        output.tell(grant("visitor-2"))
        assert next_number(panel) == 2
    assert "has no card number" in caplog.text and "from 0 to 65535" in caplog.text


@pytest.mark.parametrize(
    "key", [None, KEY[::-1], bytes(range(0x30, 0x40)).hex()], ids=["none", "wrong", "default"]
)
def test_a_panel_without_the_key_gets_no_card(start, key):
    output = start(wire := MemoryWire())
    with control_panel(wire.other, key, secure=False) as panel:
        output.tell(grant())
        until(lambda: "has not opened a secure channel" in output.problem)
        assert panel.get_event(0, 1) is None
    with control_panel(wire.other) as panel:  # The card was there to be had.
        assert next_number(panel) == 324


def test_a_card_does_not_wait_for_a_panel_that_is_away(start, clock, caplog):
    output = start(wire := MemoryWire())
    output.tell(grant())
    clock.sleep(FRESH_S)
    with control_panel(wire.other) as panel:
        assert panel.get_event(0, 0.3) is None
        with panel.lock:  # It stops polling, and its secure channel stays open.
            output.tell(grant())
            clock.sleep(FRESH_S)
            until(lambda: caplog.text.count("was dropped") == 2)
        output.tell(grant("visitor-2"))
        assert next_number(panel) == 2


def test_the_panel_may_ask_for_the_status_but_not_change_the_key_or_the_address(start):
    output = start(wire := MemoryWire())
    for command in (osdp.commands.Keyset(data=bytes(range(16))), osdp.commands.Comset(address=9)):
        with control_panel(wire.other) as panel:
            ends = queue.Queue()
            panel.set_command_completion_handler(lambda *facts, ends=ends: ends.put(facts[-1]))
            assert panel.submit_command(0, command)
            assert take(ends) is osdp.CompletionStatus.Failed
    with control_panel(wire.other) as panel:
        assert panel.submit_command(0, osdp.commands.Status(type=osdp.StatusReportType.Local))
        assert panel.get_event(0, PATIENCE_S).report == bytes(2)
        output.tell(grant())
        assert next_number(panel) == 324
    until(output._device.command_queue.empty)


def test_commands_for_parts_that_it_lacks_leave_the_link_up(start):
    output = start(wire := MemoryWire())
    commands = osdp.commands
    with control_panel(wire.other) as panel:
        ends = queue.Queue()
        panel.set_command_completion_handler(lambda *facts: ends.put(facts[-1]))
        for command in (
            commands.LED(permanent=commands.PermanentLEDParams(on_count=1)),
            commands.Buzzer(),
            commands.Output(),
            commands.Manufacturer(data=b"1"),
        ):
            assert panel.submit_command(0, command)
            assert take(ends) is osdp.CompletionStatus.Failed
        output.tell(grant())
        assert next_number(panel) == 324


def test_a_failure_within_the_library_does_not_end_the_link(start):
    output = start(wire := MemoryWire())
    with patch.object(output._device, "flush_events", side_effect=ValueError(KEY)):
        until(lambda: "ValueError" in output.problem)
    with control_panel(wire.other):
        until(lambda: output.problem is None)


def test_a_serial_adapter_may_come_late_and_be_pulled_out(start, clock, tmp_path):
    output = start()
    until(lambda: "No such file" in output.problem)
    for _ in range(2):
        with closing(Terminal(tmp_path / "port")) as terminal:
            clock.sleep(3)
            until(lambda: "serial port" not in (output.problem or ""))
            terminal.write(bytes(range(84, 250)))  # Noise, as the wires are joined.
            with control_panel(terminal) as panel:
                output.tell(grant())
                assert next_number(panel) == 324
        until(lambda: "serial port" in (output.problem or ""))
