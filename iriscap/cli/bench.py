"""The time that each stage of a press takes on this machine, on simulated bursts."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import ParamSpec, TypeVar

import numpy as np

from iriscap import capture
from iriscap.iris import analyse, find_eye
from iriscap.iris.gabor import phase_code
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import segment
from iriscap.iris.texture import clean
from iriscap.iris.unwrap import unwrap
from iriscap.match import Gallery, compare
from iriscap.optics import Rig
from iriscap.reader import warm
from iriscap.sim import Person, Scene
from iriscap.template import MASK, Template

P = ParamSpec("P")
R = TypeVar("R")

SAMPLES_EACH = 6


class Timings(defaultdict[str, list[float]]):
    """Milliseconds, by what was timed."""

    def __init__(self) -> None:
        super().__init__(list)

    def of(self, name: str, work: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        start = perf_counter()
        result = work(*args, **kwargs)
        self[name].append(1000 * (perf_counter() - start))
        return result

    def medians(self) -> dict[str, float]:
        return {name: median(times) for name, times in self.items()}


def stranger(model: Template, seed: int) -> Template:
    """Random bits under a real mask, which cost as much to search as anybody's."""
    words = np.random.default_rng(seed).integers(2**64, size=model.words.shape, dtype=np.uint64)
    words[MASK] = model.words[MASK]
    return Template(words)


def gallery_of(count: int, model: Template) -> Gallery:
    gallery = Gallery()
    for seed in range(count):
        gallery.add(str(seed), stranger(model, seed))
    return gallery


def time_stages(rig: Rig, people: int, rounds: int, progress: Callable[[int, int], None]) -> dict[str, float]:
    warm()
    model = analyse(Person(0).eye_image()).template
    gallery = gallery_of(people * SAMPLES_EACH, model)
    timings = Timings()
    for seed in range(rounds):
        frames = Scene(Person(seed), distance_mm=rig.ideal_distance_mm, seed=seed).burst(rig)
        findings = timings.of("Burst to eyes", capture.examine, frames, rig)
        for stage, milliseconds in findings.timings.items():
            timings[f"  {stage}"].append(milliseconds)
        for eye in findings.eyes:
            analysis = timings.of("Eye to template", analyse, eye)
            pyramid, found = Pyramid(eye.image), analysis.boundaries
            timings.of("  lids and outlines", segment, pyramid, found.pupil.disc, found.limbus.disc)
            timings.of("  unwrapping", unwrap, pyramid, found)
            timings.of("  lashes and glints", clean, analysis.strip)
            timings.of("  Gabor codes", phase_code, analysis.texture)
            timings.of("Compare two templates", compare, analysis.template, model)
            timings.of(f"Search {people:,} people", gallery.identify, analysis.template)
        timings.of("Find the eye in a 640 x 480 image", find_eye, Person(seed).eye_image())
        progress(seed + 1, rounds)
    return timings.medians()
