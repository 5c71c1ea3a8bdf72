"""A door in a process of its own, on pins that keep their level after it, as a Pi's do.

Arguments: a folder, which has a file for each pin's level, and how to end once the relay is pulled.
"""

import sys
import time
from pathlib import Path

from iriscap import Reader
from iriscap.config import Config
from iriscap.device import board
from iriscap.sim.device import Simulator
from iriscap.testing import Person
from tests.hil.conftest import SMALL
from tests.outputs.helpers import as_the_board, bench_around


def latch(pin, file):
    change = pin._change_state

    def latched(high):
        if pin.function == "output":
            file.write_text("dh" if high else "dl")
        return change(high)

    pin._change_state = latched


def main(folder, ending):
    config = Config.load().model_copy(update={"rig": SMALL})
    simulator = Simulator(config)
    latch(simulator.pin(config.relay.pin), folder / str(config.relay.pin))
    if ending == "no camera":
        simulator.inject("camera_unplugged")
    board.unwind_on_sigterm()
    with as_the_board(simulator):
        bench = bench_around(Reader.open(config), simulator)
    bench.enrol("visitor-1", Person(1))
    assert bench.press()
    print((folder / str(config.relay.pin)).read_text(), flush=True)
    if ending == "exception":
        raise RuntimeError
    while ending == "signal":
        time.sleep(0.1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
