"""Time the register at several sizes: `python -m tools.bench_register [PEOPLE...]`.

Times are processor time in a fresh process, so they leave out the wait for the disk.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from iriscap import Eye, Register, encode, match
from iriscap.cli.output import table
from iriscap.iris import find_eye
from tools.crowd import by_side, grow, peak_mb, pictures


def measure(folder: Path, newcomer: list[Eye], probes: list[Eye]) -> dict[str, str]:
    figures = {}

    def timed(label: str, job: Callable[[], object]) -> None:
        start = time.process_time()
        job()
        figures[f"{label}, ms"] = f"{(time.process_time() - start) * 1000:.0f}"

    encode(probes[0])
    match.warm()
    Register.open(folder / "empty").close()
    with Register.open(folder) as register:
        timed("Open", lambda: Register.open(folder).close())
        timed("Verify, nobody loaded", lambda: register.verify("crowd-1", probes))
        timed("Start-up: load everybody", register.warm)
        timed("Enrol six samples", lambda: register.enrol("newcomer", **by_side(newcomer)))
        register.warm()
        timed("Identify two eyes", lambda: register.identify(probes).matched or sys.exit("no match"))
        timed("Remove, and drop from memory", lambda: [register.remove("newcomer"), register.warm()])  # type: ignore[func-returns-value]
        timed("Turn away two eyes", lambda: register.identify(probes))
        timed("List", register.people)
        figures["Peak memory, MB"] = f"{peak_mb():.0f}"
        timed("Back up", lambda: register.backup(folder / "backup", "a passphrase"))
        timed("Check", register.check)
        timed("Repair", register.repair)
    (folder / "backup").unlink()
    return figures | {"On disk, MB": f"{(folder / 'register.db').stat().st_size / 2**20:.0f}"}


def main(sizes: list[int]) -> None:
    newcomer, probes = ([find_eye(each) for each in pictures(1, shots)] for shots in (range(3), range(3, 4)))
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            with Register.open(folder) as register:
                grow(register, size)
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                columns.append(fresh.apply(measure, (Path(folder), newcomer, probes)))
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    print(table([["People", *map(str, sizes)], *rows]))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10, 1000])
