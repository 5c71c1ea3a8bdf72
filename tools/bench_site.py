"""Time a site on a throwaway PostgreSQL: `python -m tools.bench_site [PEOPLE...]`.

First, how soon an enrolment and a removal are in force at 20 doors. Then a new door's catching up.
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from iriscap import Register
from iriscap.cli.output import table
from iriscap.iris import find_eye
from iriscap.reader import warm
from iriscap.site import SiteSync, admin
from iriscap.site.joining import join
from iriscap.site.link import Link
from iriscap.site.server import one
from iriscap.site.sync import sync
from tools.crowd import by_side, grow, peak_mb, pictures
from tools.postgres import Postgres

DOORS = 20
ROUNDS = 10


def invite(station: Register, folder: Path) -> Path:
    with Link(station.store) as link:
        admin.invite(link, folder.name, invitation := folder.with_suffix(".invitation"))
    return invitation


def spread(station: Register, folder: Path) -> None:
    """Each door has its own copy, role, connection and thread. They share one process and its cores."""
    delays: dict[str, list[float]] = {"An enrolment": [], "A removal": []}
    with ExitStack() as running:
        doors = [running.enter_context(Register.open(folder / f"door-{n}")) for n in range(DOORS)]
        for door in doors:
            join(door, invite(station, door.store.folder))
        for register in (station, *doors):
            running.enter_context(SiteSync(register))
        for seed in range(1, ROUNDS + 1):
            samples, probe = pictures(seed), find_eye(pictures(seed, range(3, 4))[0])
            for label, enrolled in (("An enrolment", True), ("A removal", False)):
                if enrolled:
                    station.enrol(f"visitor-{seed}", **by_side(samples))
                else:
                    station.remove(f"visitor-{seed}")
                start = time.monotonic()
                for door in doors:
                    while (f"visitor-{seed}" in door) != enrolled:
                        time.sleep(0.005)
                delays[label].append(time.monotonic() - start)
                if any(door.identify(probe).matched != enrolled for door in doors):
                    sys.exit("A door decided wrongly.")
    for label, times in delays.items():
        print(f"{label} at {DOORS} doors: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


def catch_up(folder: Path, invitation: Path) -> list[str]:
    warm()  # As the service does, before it syncs.
    with Register.open(folder) as door:
        start, start_cpu = time.monotonic(), time.process_time()
        people = join(door, invitation).people
        figures = [people, time.monotonic() - start, time.process_time() - start_cpu, peak_mb()]
        door.warm()
    return [f"{figure:.5g}" if figure >= 1000 else f"{figure:.3g}" for figure in (*figures, peak_mb())]


def main(sizes: list[int]) -> None:
    rows = [["People", "Catching up, s", "Processor, s", "Peak MB", "With everybody loaded, MB", "Sent, MB"]]
    with (
        Postgres() as server,
        tempfile.TemporaryDirectory() as name,
        Register.open(f"{name}/station") as station,
    ):
        admin.init(station.store, server.new_database(), "station")
        spread(station, Path(name))
        for size in sizes:
            grow(station, size)
            with Link(station.store) as link:
                sync(station, link)
                sent = one(link.connection, "SELECT sum(length(body)) FROM iriscap.records")
            folder = Path(name, f"new-{size}")
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                rows.append(
                    [*fresh.apply(catch_up, (folder, invite(station, folder))), f"{sent / 2**20:.0f}"]
                )
    print(table(rows))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000, 10_000])
