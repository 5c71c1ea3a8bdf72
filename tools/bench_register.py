"""Time the register at several sizes: `python -m tools.bench_register [PEOPLE...]`.

The first table is of calls, and the second of whole commands. Times are processor time in a fresh process, so
they leave out the wait for the disk.
"""

import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from iriscap import Register, encode, match, sim
from iriscap.access.importing import import_people
from iriscap.cli.output import table
from iriscap.iris import find_eye
from tools.crowd import by_side, grow, peak_mb, pictures

PASSPHRASE = "a passphrase"
IMPORTS = (5, 50)
"""How many people, each with two pictures."""
CLIPS = (30, 300)
"""How many frames."""
_COMMAND = """
import atexit, sys
from iriscap.cli.main import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
main()
"""


def write_inputs(inputs: Path) -> None:
    for number, image in enumerate(pictures(1, range(4))):
        cv2.imwrite(str(inputs / f"{number}.png"), image)
    (inputs / "passphrase").write_text(PASSPHRASE)
    shots = [sim.Person(0).eye_image(shot=shot) for shot in range(3)]
    for frames in CLIPS:
        size, codec = shots[0].shape[::-1], cv2.VideoWriter.fourcc(*"MJPG")
        clip = cv2.VideoWriter(str(inputs / f"{frames}.avi"), codec, 30, size, isColor=False)
        for frame in range(frames):
            clip.write(shots[frame % len(shots)])
        clip.release()
    for people in IMPORTS:
        for seed in range(100 * people, 101 * people):
            (folder := inputs / str(people) / f"applicant-{seed}").mkdir(parents=True)
            for shot in range(2):
                cv2.imwrite(str(folder / f"{shot}.png"), sim.Person(seed).eye_image(shot=shot))


def calls(folder: Path, inputs: Path) -> dict[str, str]:
    figures = {}

    def timed(label: str, job: Callable[[], object]) -> None:
        start = time.process_time()
        job()
        figures[f"{label}, ms"] = f"{(time.process_time() - start) * 1000:.0f}"

    eyes = [find_eye(inputs / f"{number}.png") for number in range(8)]
    newcomer, probes = by_side(eyes[:3] + eyes[4:7]), eyes[3::4]
    encode(probes[0])
    match.warm()
    with Register.open(folder / "blank") as blank, Register.open(folder) as register:
        timed("Open", lambda: Register.open(folder).close())
        timed("Verify, nobody loaded", lambda: register.verify("crowd-1", probes))
        timed("Start-up: load everybody", register.warm)
        timed("Enrol six samples", lambda: register.enrol("newcomer", **newcomer))
        register.warm()
        timed("Identify two eyes", lambda: register.person(register.identify(probes).name or "no match"))
        timed("Remove, and drop from memory", lambda: [register.remove("newcomer"), register.warm()])  # type: ignore[func-returns-value]
        timed("Turn away two eyes", lambda: register.identify(probes))
        timed("List", register.people)
        figures["Peak memory, MB"] = f"{peak_mb():.0f}"
        for frames in CLIPS:
            timed(f"Identify a clip of {frames} frames", lambda: register.identify(inputs / f"{frames}.avi"))  # noqa: B023
            register.unlock()
        for people in IMPORTS:
            timed(f"Import {people} people", lambda: import_people(register, inputs / str(people)))  # noqa: B023
        _remove_applicants(register)
        timed("Back up", lambda: register.backup(folder / "backup", PASSPHRASE))
        timed("Restore", lambda: blank.restore(folder / "backup", PASSPHRASE))
        timed("Check", register.check)
        timed("Repair", register.repair)
        figures["Peak memory after all that, MB"] = f"{peak_mb():.0f}"
        size = register.store.path.stat().st_size
        figures["On the disk, kB a person"] = f"{size / len(register.store.people) / 1000:.0f}"
    shutil.rmtree(folder / "blank")
    return figures


def commands(folder: Path, inputs: Path) -> dict[str, str]:
    figures = {}

    def timed(label: str, *words: object, home: Path = folder) -> None:
        command = [sys.executable, "-c", _COMMAND, *map(str, words)]
        start = _children_s()
        done = subprocess.run(
            command, env=os.environ | {"IRISCAP_HOME": str(home)}, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{label}: {done.stdout} {done.stderr}")
        figures[label] = f"{_children_s() - start:.2f} s, {peak_mb(done.stderr):.0f} MB"

    secret = ("--passphrase-file", inputs / "passphrase")
    timed("enrol --from", "enrol", "newcomer", "--from", *(inputs / f"{number}.png" for number in range(3)))
    timed("identify --from", "identify", "--from", inputs / "3.png")
    timed("people list", "people", "list")
    timed("people remove", "people", "remove", "newcomer")
    for people in IMPORTS:
        timed(f"people import, {people} people", "people", "import", inputs / str(people))
    with Register.open(folder) as register:
        _remove_applicants(register)
    timed("backup", "backup", folder / "backup", *secret)
    timed("restore", "restore", folder / "backup", *secret, home=folder / "blank")
    timed("repair", "repair")
    shutil.rmtree(folder / "blank")
    return figures


def _remove_applicants(register: Register) -> None:
    with register.store.writing():
        for person in register.people():
            if person.name.startswith("applicant"):
                register.remove(person.name)


def _children_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(sizes: list[int]) -> None:
    tables: dict[Callable[[Path, Path], dict[str, str]], list[dict[str, str]]] = {calls: [], commands: []}
    with tempfile.TemporaryDirectory() as name:
        inputs, folder = Path(name), Path(name, "register")
        write_inputs(inputs)
        for size in sizes:
            with Register.open(folder) as register:
                grow(register, size)
            for measure, columns in tables.items():
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    columns.append(fresh.apply(measure, (folder, inputs)))
    for columns in tables.values():
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        print(table([["People", *map(str, sizes)], *rows]))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000, 10_000])
