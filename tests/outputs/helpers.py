"""A reader that takes itself for real, and the peers of its outputs."""

import queue
import time
from contextlib import contextmanager
from unittest.mock import patch

from iriscap import Decision, Outcome, Reader
from iriscap.config import Config
from iriscap.sim.device import Simulator
from iriscap.testing import Bench
from tests.hil.conftest import SMALL

KEY = "3f9c1e7a5b2d48c6a0e4f81b7d235c96"
PATIENCE_S = 60
DENIAL = Decision(Outcome.DENIED, "visitor-1", 0.45)


def grant(name="visitor-1"):
    return Decision(Outcome.ACCEPTED, name, 0.1, liveness_checked=True)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def take(messages: queue.Queue):
    return messages.get(timeout=PATIENCE_S)


@contextmanager
def as_the_board(simulator):
    """Makes `Reader.open` find the simulator's camera, pins and clock in place of a Pi's."""
    with (
        patch("iriscap.reader.PiCamera", return_value=simulator.camera),
        patch("iriscap.reader.SystemTimers", return_value=simulator.clock),
        patch("iriscap.device.board.pin_factory", return_value=simulator.factory),
        patch("iriscap.device.board.unwind_on_sigterm"),
    ):
        yield


def bench_around(reader, simulator):
    reader.simulator = simulator
    return Bench(reader)


def real_bench(folder, **tables):
    """A bench around a reader from `Reader.open`, which has started the configured outputs."""
    config = Config(rig=SMALL, **tables)
    with as_the_board(simulator := Simulator(config)):
        return bench_around(Reader.open(config, folder=folder), simulator)
