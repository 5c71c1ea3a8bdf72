"""Time from press to decision of a reader with a full register: `python -m tools.bench_service [PEOPLE]`.

Each rig runs in a process of its own. Its frames are drawn beforehand and read from files as they are
delivered, so the figures hold a driver's copy of each frame, and none of the simulator's drawing.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from iriscap import Reader, Register, Rig
from iriscap.config import Config
from iriscap.service.api import Api
from iriscap.sim.camera import Shot
from iriscap.testing import Bench, Delivery, Person, Scene
from iriscap.values import Grey
from tools.crowd import grow

PRESSES = 20


def filmed_rigs(folder: Path, people: int) -> Iterator[str]:
    """Fill a register, and give each rig's name once a burst of it lies in the folder."""
    with Register.open(folder) as register:
        grow(register, people)
    for name in ("hq16", "gs16", "park2008", "module3"):
        for number, frame in enumerate(Scene(Person(1), speed_mm_s=0).burst(Rig.preset(name))):
            np.save(folder / f"{number}.npy", frame)
        yield name


def play_film(reader: Reader, folder: Path) -> Reader:
    """Have a simulated reader's camera deliver the frames that `filmed_rigs` drew."""
    row = round(reader.config.rig.mark[1])

    def film(shot: Shot) -> Callable[[], Grey]:
        lit = 1 if shot.right[row] > 0.5 else 3 if shot.left[row] > 0.5 else 2
        frame: Grey = np.load(folder / f"{lit}.npy")
        return lambda: frame

    assert reader.simulator
    reader.simulator.camera.film = film
    return reader


def measure(rig_name: str, folder: Path) -> None:
    config = Config(rig=rig_name)
    period_s = config.rig.frame_period_us / 1e6
    reader = Reader.simulated(config, folder=folder, delivery=Delivery(delay_s=0.02))
    with Bench(play_film(reader, folder)) as bench:
        api, answers_s, work_s = Api(bench.reader), [], 0.0
        api.enrol("visitor-1")
        for _ in range(PRESSES):
            bench.clock.sleep(1 + period_s / PRESSES)  # Each press falls at another moment of a frame.
            start = time.process_time()
            assert bench.press()
            work_s += time.process_time() - start
            answers_s.append(bench.answered_in_s or 0)
        api.remove("visitor-1")
    print(f"{rig_name:10}{max(answers_s):10.2f} s{work_s / PRESSES * 1000:12.0f} ms")


def main(people: int) -> None:
    with TemporaryDirectory() as folder:
        print(f"{'Rig':10}{'Slowest':>12}{'Processor':>15}", flush=True)
        for name in filmed_rigs(Path(folder), people):
            subprocess.run([sys.executable, "-m", "tools.bench_service", name, folder], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure(sys.argv[1], Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) == 2 else 1000)
