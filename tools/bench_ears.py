"""Time the 3-D and acoustic methods at their usual size and at ten times that: `python -m tools.bench_ears`.

The inputs are made up, and the times are processor time.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from iriscap import ear
from tests.traits import heard, sculpted


def timed(label: str, job: Callable[[], object]) -> None:
    start = time.process_time()
    job()
    print(f"{label}: {1000 * (time.process_time() - start):,.1f} ms", flush=True)


def main() -> None:
    scan, head, sound = sculpted.ear(0), sculpted.head(0, 1), heard.response(0)
    sources = {
        "ear of 10,000 triangles": scan.export(file_type="ply"),
        "ear of 160,000 triangles": scan.subdivide().subdivide().export(file_type="ply"),
        "head of 100,000 points": np.asarray(head.sample(10**5)),
        "head of 1,000,000 points": np.asarray(head.sample(10**6)),
        "depths of 240 x 240": np.kron(np.pad(sculpted.heights(0), ((18,), (30,)), "edge"), np.ones((2, 2))),
        "depths of 720 x 720": np.kron(np.pad(sculpted.heights(0), ((18,), (30,)), "edge"), np.ones((6, 6))),
    }
    for method, source in (("icp", scan), ("surface-patch", scan), ("acoustic", sound)):
        template = ear.encode(source, method)
        ear.distances([template], [template])
        timed(f"{method}, encode", partial(ear.encode, source, method))
        for count in (100, 1000):
            timed(f"{method}, 1 x {count}", partial(ear.distances, [template], [template] * count))
    for label, source in sources.items():
        timed(f"icp, {label}", partial(ear.encode, source, "icp"))
    for seconds in (2, 20):
        probe = np.pad(
            np.convolve(ear.probe_sound().samples[:, 0], sound.samples[:, 0]), (0, (seconds - 2) * 48_000)
        )
        timed(f"acoustic, a recording of {seconds} s", partial(ear.encode, ear.Sound(probe, 48_000)))


if __name__ == "__main__":
    main()
