"""The figures of docs/benchmarks.md for bursts.

    python -m tools.measure_capture simulated | artefacts | hints
    python -m tools.measure_capture relit | pasted | pasted-prints --images FOLDER

Seeds below 100,000 are for tuning, and the default seeds only for reporting.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import cv2.data
import numpy as np
from rich.progress import track

from iriscap import capture, iris
from iriscap.errors import Reason, Retry
from iriscap.formats.images import read_image
from iriscap.optics import HAND_SPEED_MM_S, PRESETS, Rig
from iriscap.sim import Person, Photo, Print, Scene, Screen, Subject
from iriscap.sim.photo import without_glints
from iriscap.values import Burst, Circle, Eye, Grey
from tools.crude_bursts import pasted_burst

PARK = Rig.preset("park2008")
NEED_IMAGES = ("relit", "pasted", "pasted-prints")
DEPTH_MM, OFFSET_MM, SPEED_MM_S, ROLL_DEG = 80, 25, 50, 30
"""How far from the best place a glance may be, how fast, and how tilted."""
FOUND_WITHIN = 0.25
"""Of the iris's radius. An eye that is further than this from every true eye is a false one."""

ARTEFACTS: dict[str, tuple[Callable[[Person], Subject], bool]] = {
    f"{finish} print, glints {glints}, {hold}": (
        partial(Print, glints=glints, glossy=finish == "glossy"),
        hold == "held",
    )
    for finish in ("matt", "glossy")
    for glints in range(3)
    for hold in ("fixed", "held")
} | {"screen, still": (partial(Screen, glints=2), True), "screen, video": (partial(Screen, video=True), True)}
"""How to make each from a person, and whether it moves."""


@dataclass
class Tally:
    bursts: int = 0
    eyes: int = 0
    false_eyes: int = 0
    refusals: Counter[str] = field(default_factory=Counter)
    errors: list[list[float]] = field(default_factory=list)
    """For each eye found: the error in the centre and radius of its pupil, then of its iris."""

    def add(self, frames: list[Grey], rig: Rig, truth: list[tuple[Circle, Circle]]) -> None:
        findings = capture.examine(frames, rig)
        self.bursts += 1
        self.eyes += len(truth)
        if findings.retry:
            self.refusals[findings.retry.reason.name] += 1
        for eye in findings.eyes:
            near = [true for true in truth if _error(eye.iris, true[1])[0] < FOUND_WITHIN * true[1].radius]
            if near:
                self.errors.append([*_error(eye.pupil, near[0][0]), *_error(eye.iris, near[0][1])])
            else:
                self.false_eyes += 1

    def __str__(self) -> str:
        rms = np.sqrt(np.mean(np.square(self.errors), axis=0))
        return (
            f"{self.bursts} bursts: {len(self.errors)} of {self.eyes} eyes found "
            f"({len(self.errors) / self.eyes:.2%}), {self.false_eyes} false; "
            f"RMS px: pupil centre {rms[0]:.2f}, radius {rms[1]:.2f}, "
            f"iris centre {rms[2]:.2f}, radius {rms[3]:.2f}; refused {dict(self.refusals)}"
        )


def visit(subject: Subject, rig: Rig, seed: int) -> Scene:
    """Anywhere in the working range, at up to a hand's speed. Half are in the sun, and half wear glasses."""
    rng = np.random.default_rng([seed, 99])
    return Scene(
        subject,
        distance_mm=rng.uniform(*rig.working_range_mm),
        offset_mm=(rng.uniform(-1, 1), rng.uniform(-2, 2)),
        roll_deg=rng.uniform(-8, 8),
        speed_mm_s=rng.uniform(0, HAND_SPEED_MM_S),
        defocus_mm=0 if rig.focus_mm else rng.uniform(0, 0.2),
        sunlight=seed % 2 * rng.uniform(0.5, 1.2),
        glasses=seed % 4 >= 2,
        seed=seed,
    )


def glance(subject: Subject, rig: Rig, seed: int) -> Scene:
    """Anywhere in the box that the working range allows: a hood keeps visitors from a short lens."""
    rng, best_mm = np.random.default_rng([seed, 96]), rig.ideal_distance_mm
    across, down = rng.uniform(-OFFSET_MM, OFFSET_MM, 2)
    return Scene(
        subject,
        distance_mm=rng.uniform(max(best_mm - DEPTH_MM, rig.working_range_mm[0]), best_mm + DEPTH_MM),
        offset_mm=(across, down),
        roll_deg=rng.uniform(-ROLL_DEG, ROLL_DEG),
        speed_mm_s=rng.uniform(0, SPEED_MM_S),
        seed=seed,
    )


def behind_lenses(subject: Subject, seed: int, *, bent: bool) -> Print:
    """A tilted print with true glints. It is bent to a radius of 15 to 300 mm, either way, about any axis."""
    rng = np.random.default_rng([seed, 97])
    right, bottom = rng.uniform(-25, 25, 2)
    return Print(
        subject,
        glints=0,
        glossy=seed % 5 == 0,
        contact_lens=True,
        bend_mm=rng.choice((-15, 15)) * 20 ** rng.random() if bent else None,
        bend_axis_deg=rng.choice((0, 90, rng.uniform(0, 180))),
        tilt_deg=(right, bottom),
    )


def artefact_burst(kind: str, rig: Rig, seed: int) -> list[Grey]:
    if kind == "frozen camera":
        return [visit(Person(seed // 8), rig, seed).burst(rig)[seed % 2 * 2 + 1]] * 5
    make, moves = ARTEFACTS[kind]
    scene = replace(visit(make(Person(seed // 8)), rig, seed), glasses=False)
    return (scene if moves else replace(scene, speed_mm_s=0)).burst(rig)


def detection(scenes: Iterable[Scene], rig: Rig) -> dict[str, Tally]:
    tallies = {"no glasses": Tally(), "glasses": Tally()}
    for scene in scenes:
        truth = [(eye.pupil, eye.iris) for eye in scene.truth(rig)]
        frames = scene.burst(rig)
        findings = capture.examine(frames, rig)
        if any(each.reason is Reason.TOO_BRIGHT for each in findings.sightings):  # A reader exposes anew.
            frames = scene.burst(rig, exposure=findings.exposure_factor)
        tallies["glasses" if scene.glasses else "no glasses"].add(frames, rig, truth)
    return tallies


def refusals(bursts: Iterable[Burst | list[Grey]], rig: Rig) -> Counter[str]:
    retries = (capture.examine(frames, rig).retry for frames in bursts)
    return Counter(retry.reason.name if retry else "ACCEPTED" for retry in retries)


def real_eyes(folder: Path, seeds: Iterable[int]) -> Iterator[tuple[int, Grey, Eye]]:
    """Images of a folder, each with the circles that `find_eye` gives it, which stand in for the truth."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    np.random.default_rng(0).shuffle(files)
    for seed in seeds:
        # Reporting seeds count from the front of the folder, and tuning seeds from the back.
        image = read_image(files[(seed - 100_000 if seed >= 100_000 else -1 - seed) % len(files)])
        try:
            yield seed, image, iris.find_eye(image)
        except Retry as retry:
            print(f"seed {seed} has no truth: {retry}")


def second_burst(scene: Scene, rig: Rig) -> Burst:
    """As a reader takes it: exposed as the first burst advises, with the lens still at rest."""
    exposure = capture.examine(scene.burst(rig, focus_mm=rig.focus_mm), rig).exposure_factor
    frames = scene.burst(rig, 0.3, exposure=exposure, focus_mm=rig.focus_mm)
    return Burst(tuple(frames), (0,) * 5, rig.exposure_us, exposure * rig.nominal_light_us / rig.exposure_us)


def hints(rig: Rig, seeds: range) -> Iterator[tuple[str, object]]:
    near, far = rig.working_range_mm
    edge_mm = rig.height / 2 / rig.pixels_per_mm(rig.ideal_distance_mm)
    for name, distance, offset in (
        ("a quarter too near", 0.75 * near, (0, 0)),
        ("a quarter too far", 1.25 * far, (0, 0)),
        ("cut by the top of the frame", None, (0, 4 - edge_mm)),
    ):
        scenes = (
            replace(visit(Person(seed), rig, seed), distance_mm=distance, offset_mm=offset, roll_deg=0)
            for seed in seeds
        )
        yield name, dict(refusals((second_burst(scene, rig) for scene in scenes), rig))


def measure(what: str, rig: Rig, seeds: range, images: Path) -> Iterator[tuple[str, object]]:
    shown = track(seeds, what, transient=True)
    if what == "simulated":
        yield from detection((visit(Person(seed), rig, seed) for seed in shown), rig).items()
    elif what == "relit":
        eyes = real_eyes(images, shown)
        scenes = (visit(Photo(image, eye.pupil, eye.iris), rig, seed) for seed, image, eye in eyes)
        yield from detection(scenes, rig).items()
    elif what == "pasted":
        tallies = {"own glints painted out": Tally(), "own glints left in": Tally()}
        for seed, image, eye in real_eyes(images, shown):
            for tally, source in zip(
                tallies.values(), (without_glints(image, eye.pupil), image), strict=True
            ):
                frames, *circles = pasted_burst(source, eye.pupil, eye.iris, seed)
                tally.add(frames, PARK, [(circles[0], circles[1])])
        yield from tallies.items()
    elif what == "pasted-prints":
        for dazzle in (False, True):
            forged = (
                pasted_burst(image, eye.pupil, eye.iris, seed, spacing_factor=0, dazzle=dazzle)[0]
                for seed, image, eye in real_eyes(images, seeds)
            )
            yield "glare round the pupil" if dazzle else "plain", dict(refusals(forged, PARK))
    elif what == "artefacts":
        for kind in (*ARTEFACTS, "frozen camera"):
            bursts = (artefact_burst(kind, rig, seed) for seed in track(seeds, kind, transient=True))
            yield kind, dict(refusals(bursts, rig))
    else:
        yield from hints(rig, seeds)


def _error(found: Circle, true: Circle) -> tuple[float, float]:
    return math.hypot(found.x - true.x, found.y - true.y), found.radius - true.radius


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("simulated", "artefacts", "hints", *NEED_IMAGES))
    parser.add_argument("--rig", choices=PRESETS, default="park2008")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--images", type=Path, help="real eye images, in any folders below this one")
    args = parser.parse_args()
    if args.what in NEED_IMAGES and not (args.images and args.images.is_dir()):
        parser.error(f"{args.what} needs --images FOLDER")
    cv2.setNumThreads(1)
    capture.warm()
    seeds = range(args.first_seed, args.first_seed + args.count)
    for name, result in measure(args.what, Rig.preset(args.rig), seeds, args.images):
        print(f"{name}: {result}", flush=True)


if __name__ == "__main__":
    main()
