"""How much ambient light the simulated reader tolerates: `python -m hw.ambient`."""

from iriscap.sim.scene import SUN_LIGHT
from iriscap.testing import Bench, Person

VISITORS = 10
RATIOS = (0, 0.5, 1, 2, 4, 8, 16, 45)
"""Ambient light on the face, as a multiple of one LED's."""


def admitted(seed: int, ratio: float) -> bool:
    """Whether one press lets in a visitor who enrolled indoors."""
    with Bench() as bench:
        bench.enrol("visitor", Person(seed))
        bench.present(Person(seed), sunlight=ratio / SUN_LIGHT)
        return bool(bench.press())


if __name__ == "__main__":
    for ratio in RATIOS:
        count = sum(admitted(seed, ratio) for seed in range(VISITORS))
        print(f"{ratio:g} times the LED: {count} of {VISITORS} admitted", flush=True)
