"""Who gets in at the simulated button: living visitors, forgeries, and strangers who mirror one room.

    python -m tools.measure_presses [--count N] [--images FOLDER] [--leds RIGHT LEFT] [--efficiency F] KIND...

A new person is enrolled for every 20 presses, or for --each. With --images, the people are real eyes, relit:
FOLDER has a folder of images for each eye, whose first is enrolled and whose others press. --leds and
--efficiency are factors on the typical LED and on the efficiency that the rig assumes.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path

import cv2
import numpy as np

from iriscap.errors import DeviceFault, Retry
from iriscap.optics import PRESETS, Rig
from iriscap.sim import Person, Photo, Room, Scene, Subject
from iriscap.sim.subject import RESTING
from iriscap.testing import Bench, Parts
from tools.measure_capture import behind_lenses, glance, visit

PRESSES_EACH = 20


def one_eye(scene: Scene, rig: Rig) -> Scene:
    """Step aside until one eye is out of the frame. The other may be anywhere, even with the nose out."""
    assert scene.subject and scene.distance_mm
    rng = np.random.default_rng([scene.seed, 98])
    edge_mm = rig.width / 2 / rig.pixels_per_mm(scene.distance_mm)
    eye_mm = abs(scene.subject.eyes(RESTING)[0].iris.x)
    nearest_mm = edge_mm - eye_mm + 3 if eye_mm else 0
    return replace(scene, offset_mm=(rng.choice((-1, 1)) * rng.uniform(nearest_mm, edge_mm + eye_mm - 10), 0))


def printed(scene: Scene, *, bent: bool) -> Scene:
    assert scene.subject
    return replace(scene, subject=behind_lenses(scene.subject, scene.seed, bent=bent))


def glancing(scene: Scene, rig: Rig) -> Scene:
    assert scene.subject
    return glance(scene.subject, rig, scene.seed)


KINDS: dict[str, Callable[[Scene, Rig], Scene]] = {
    "visitor": lambda scene, rig: scene,
    "living": lambda scene, rig: replace(scene, glasses=False),
    "glasses": lambda scene, rig: replace(scene, glasses=True),
    "one-eye": one_eye,
    "flat-print": lambda scene, rig: printed(scene, bent=False),
    "bent-print": lambda scene, rig: printed(scene, bent=True),
    "bent-print-one-eye": lambda scene, rig: one_eye(printed(scene, bent=True), rig),
    "glance": glancing,
    "glance-bent-print": lambda scene, rig: printed(glancing(scene, rig), bent=True),
    "glance-stranger": glancing,
    "room": lambda scene, rig: scene,
    "room-stranger": lambda scene, rig: scene,
}
"""What becomes of an ordinary visit. The last two, and their enrolments, mirror a room of 5 to 160 levels."""


def subjects(images: Path | None, number: int) -> Iterator[Subject]:
    """One person, again and again: for real eyes, their first image and then each of the others in turn."""
    eyes = sorted(images.iterdir()) if images else []
    while not eyes:
        yield Person(number)
    first, *others = sorted(eyes[number % len(eyes)].iterdir())
    yield from map(Photo, chain([first], cycle(others)))


def presses(
    kind: str,
    rig: Rig,
    seeds: range,
    images: Path | None = None,
    parts: Parts | None = None,
    each: int = PRESSES_EACH,
) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    with Bench.of(rig=rig) as bench:
        bench.simulator.camera.parts = parts or Parts()
        for start in seeds[::each]:
            number = start // each
            room = Room(5 * 2 ** (number % 6), pattern=number) if kind.startswith("room") else None
            visitors = subjects(images, number)
            try:
                bench.enrol("member", next(visitors), room=room)
            except (Retry, DeviceFault) as refusal:
                outcomes[f"no enrolment: {str(refusal).split(' (')[0]}"] += 1
                continue
            for seed in range(start, min(start + each, seeds.stop)):
                if kind.endswith("stranger"):
                    visitors = subjects(images, number + 1 + seed - start)
                bench.present(KINDS[kind](replace(visit(next(visitors), rig, seed), room=room), rig))
                decision = bench.press()
                assert decision is not None
                outcomes[
                    "ADMITTED" if decision else decision.reason.split(" (")[0] or decision.outcome.name
                ] += 1
                bench.reader.register.unlock()
                bench.advance(1.1)  # Until the panel is quiet.
            bench.reader.register.remove("member")
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    parser.add_argument("--rig", choices=PRESETS, default="gs16")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=100_000, help="lower seeds are for tuning")
    parser.add_argument("--images", type=Path)
    parser.add_argument("--each", type=int, default=PRESSES_EACH)
    parser.add_argument("--leds", type=float, nargs=2, default=(1, 1))
    parser.add_argument("--efficiency", type=float, default=1)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    seeds = range(args.first_seed, args.first_seed + args.count)
    parts = Parts(args.leds[0], args.leds[1], args.efficiency)
    for kind in args.kinds:
        outcomes = presses(kind, Rig.preset(args.rig), seeds, args.images, parts, args.each)
        print(f"{kind}: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
