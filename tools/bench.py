"""The times in docs/benchmarks.md: `python -m tools.bench [PART...] [--images SET]`.

Peers are timed in the same run, on one core. Images are simulated unless a labelled folder is given.
The search's peer needs faiss-cpu.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import cv2.data
import numpy as np
from PIL import Image

import iriscap
from iriscap.capture import examine
from iriscap.cli.bench import Timings, gallery_of
from iriscap.evaluate.layouts import find_samples
from iriscap.formats.images import read_image
from iriscap.iris import find_eye
from iriscap.optics import PRESETS
from iriscap.reader import warm
from iriscap.service import client
from iriscap.sim import Person, Scene
from iriscap.values import Grey
from tools import bench_register, bench_service
from tools.crowd import grow
from tools.measure_degraded import defocused

SEEDS = range(700_000, 700_030)
HAAR = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_eye.xml"))
BARE_PROCESS = """
import cv2, numba

@numba.njit(cache=True)
def kernel(x):
    return x + 1

kernel(1)
"""


def show(timings: Timings, peer: str | None = None) -> None:
    medians = timings.medians()
    for name, ms in medians.items():
        ratio = f"{medians[peer] / ms:8.2f} times as fast" if peer and name != peer else ""
        print(f"  {name:46}{ms:10.2f} ms{ratio}", flush=True)


def eyes(folder: Path | None) -> list[Grey]:
    if folder is None:
        return [Person(seed).eye_image() for seed in SEEDS]
    samples = find_samples(folder)
    return [read_image(sample.path) for sample in samples[3 :: max(len(samples) // len(SEEDS), 1)]]


def sized(image: Grey, size: tuple[int, int]) -> Grey:
    return np.asarray(Image.fromarray(image).resize(size))


def command(*words: object) -> None:
    line = [sys.executable, "-m", "iriscap", *map(str, words)]
    subprocess.run(line, check=True, capture_output=True)


@contextmanager
def cores(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def images(folder: Path | None, work: Path) -> None:
    for size in ((320, 240), (640, 480), (4000, 3000)):
        timings, name = Timings(), "{} x {}".format(*size)
        for image in eyes(folder)[: 3 if size[0] > 1000 else None]:
            image = sized(image, size).copy()
            Image.fromarray(image).save(work / "eye.jpg", quality=92)
            timings.of(f"Haar eye search, {name}", HAAR.detectMultiScale, image)
            timings.of("encode(array)", iriscap.encode, image)
            with suppress(iriscap.Retry):
                blurred = defocused(1, image, find_eye(image).iris).clip(0, 255).astype(np.uint8)
                timings.of("encode(array), blurred by 1 mm", iriscap.encode, blurred)
            timings.of("encode(JPEG file)", iriscap.encode, work / "eye.jpg")
            timings.of("Pillow reading that file", lambda: Image.open(work / "eye.jpg").load())
        show(timings, f"Haar eye search, {name}")


def bursts(folder: Path | None, work: Path) -> None:
    """A burst is timed after a Haar search, which empties the caches, and another straight after that one."""

    def to_templates(frames: list[Grey], rig: iriscap.Rig) -> object:
        return [iriscap.encode(eye) for eye in examine(frames, rig).eyes]

    cold, running, peer = Timings(), Timings(), "Haar eye search"
    for seed, image in zip(SEEDS, eyes(folder), strict=False):
        for name, rig in PRESETS.items():
            first, second = (Scene(Person(each), seed=each).burst(rig) for each in (seed, seed + 100))
            cold.of(peer, HAAR.detectMultiScale, image)
            cold.of(name, to_templates, first, rig)
            running.of(name, to_templates, second, rig)
    running[peer] = cold[peer]
    for title, timings in (("With empty caches", cold), ("In a run of bursts", running)):
        print(f" {title}")
        show(timings, peer)


def search(folder: Path | None, work: Path) -> None:
    import faiss

    faiss.omp_set_num_threads(1)
    probes = [iriscap.encode(image) for image in eyes(folder)[:9]]
    chance = np.random.default_rng(0)
    for count in (200, 20_000, 200_000):
        timings, flat = Timings(), faiss.IndexBinaryFlat(4096)
        flat.add(chance.integers(0, 256, (count, 512), np.uint8))
        gallery = gallery_of(count, probes[0])
        for probe in probes:
            timings.of(
                f"faiss, {count:,} codes", flat.search, chance.integers(0, 256, (31, 512), np.uint8), 1
            )
            timings.of("Gallery.identify", gallery.identify, probe)
        show(timings, f"faiss, {count:,} codes")


def commands(folder: Path | None, work: Path) -> None:
    (work / "bare.py").write_text(BARE_PROCESS)
    small, large = work / "small.png", work / "large.jpg"
    Image.fromarray(Person(1).eye_image()).save(small)
    Image.fromarray(sized(Person(1).eye_image(shot=1), (4000, 3000))).save(large, quality=92)
    command("enrol", "visitor", "--from", small)
    timings = Timings()
    for _ in range(7):
        timings.of("numba, cv2 and one kernel", subprocess.check_call, [sys.executable, work / "bare.py"])
        timings.of("iriscap --help", command, "--help")
        timings.of("iriscap compare", command, "compare", small, small)
        timings.of("iriscap compare, 12 megapixels", command, "compare", small, large)
        timings.of("iriscap inspect", command, "inspect", small, "-o", work / "stages.png")
        timings.of("iriscap verify --from", command, "verify", "visitor", "--from", small)
        timings.of("iriscap people list", command, "people", "list")
    show(timings, "numba, cv2 and one kernel")


def compiling(folder: Path | None, work: Path) -> None:
    timings, fresh = Timings(), os.environ | {"NUMBA_CACHE_DIR": str(work / "kernels")}
    program = [sys.executable, "-c", "from iriscap.reader import warm; warm()"]
    for name in ("Compile every kernel", "Load every kernel"):
        timings.of(name, subprocess.check_call, program, env=fresh)
    show(timings)


def service(folder: Path | None, work: Path) -> None:
    """Through the socket of `iriscap run --sim`, whose calls also wait for its simulated camera."""
    with iriscap.Register.open(work / "home" / "simulator") as register:
        grow(register, 1000)
    timings = Timings()
    with subprocess.Popen(
        [sys.executable, "-m", "iriscap", "run", "--sim"], stderr=subprocess.DEVNULL
    ) as running:
        try:
            while running.poll() is None and not client.is_running():
                time.sleep(0.02)
            for person in range(1, 6):  # The first is too quick: the simulated clock is catching up.
                client.call("present", person=person)
                timings.of("enrol", client.call, "enrol", name=f"visitor-{person}")
            for _ in range(7):
                timings.of("status", client.call, "status")
                timings.of("people, of 1,000", client.call, "people")
                timings.of("identify", client.call, "identify")
                timings.of("iriscap identify, the whole command", command, "identify", "--sim")
        finally:
            running.terminate()
    show(timings)
    bench_service.main(1000)


def register(folder: Path | None, work: Path) -> None:
    bench_register.main([10, 1000, 10_000])


def evaluation(folder: Path | None, work: Path) -> None:
    if folder is None:
        folder = work / "set"
        for seed in range(260):
            (folder / str(seed)).mkdir(parents=True)
            for shot in range(10):
                Image.fromarray(Person(seed).eye_image(shot=shot)).save(
                    folder / f"{seed}/{shot}.jpg", quality=92
                )
    timings = Timings()
    timings.of(
        f"iriscap eval, {len(find_samples(folder)):,} images, {os.cpu_count()} cores", command, "eval", folder
    )
    show(timings)


def main() -> None:
    every: list[Callable[[Path | None, Path], None]] = [
        *(images, bursts, search, commands, compiling),
        *(service, register, evaluation),
    ]
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default, all"
    )
    parser.add_argument("--images", type=Path, metavar="SET")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    cv2.setNumThreads(1)
    warm()
    for name in arguments.parts or parts:
        print(name.capitalize(), flush=True)
        with TemporaryDirectory() as work, cores(os.cpu_count() or 1 if name == "evaluation" else 1):
            os.environ["IRISCAP_HOME"] = f"{work}/home"
            parts[name](arguments.images, Path(work))


if __name__ == "__main__":
    main()
