"""The figures of docs/benchmarks.md that `iriscap eval` does not give, from labelled folders of eye images.

python -m tools.measure_accuracy rates SET...     error rates of the tuning and the held-out subjects
python -m tools.measure_accuracy odds SET...      the impostor tail: its fit, and the stated odds against it
python -m tools.measure_accuracy use SET...       three samples enrolled, then one attempt
python -m tools.measure_accuracy quality SET...   how quality predicts errors
python -m tools.measure_accuracy overlap SET MASKS

Constants were chosen on the odd-numbered subjects.
"""

import contextlib
import math
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import NormalDist

import cv2
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from iriscap import Register, Retry, Template, distances
from iriscap.evaluate.layouts import LabelledImage, find_samples
from iriscap.evaluate.rates import measure
from iriscap.evaluate.scores import Scores
from iriscap.formats.images import read_image
from iriscap.iris import Analysis, Quality, analyse, measure_quality
from iriscap.iris.fixed import PIXEL
from iriscap.match import threshold
from iriscap.match.odds import SIGMAS


def each(samples: list[LabelledImage]) -> Iterable[LabelledImage]:
    return track(samples, "Reading", console=Console(stderr=True), transient=True)


@dataclass
class Set:
    folder: Path

    @cached_property
    def samples(self) -> list[LabelledImage]:
        return find_samples(self.folder)

    @cached_property
    def encoded(self) -> dict[int, tuple[Template, Quality]]:
        found = {}
        for index, sample in enumerate(each(self.samples)):
            with contextlib.suppress(Retry):
                analysis = analyse(sample.path)
                found[index] = analysis.template, measure_quality(analysis)
        return found

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        templates = [template for template, _ in self.encoded.values()]
        matrix = np.full((len(self.samples),) * 2, np.inf, np.float32)
        matrix[np.ix_(list(self.encoded), list(self.encoded))] = distances(templates, templates)
        np.fill_diagonal(matrix, np.inf)
        return matrix

    def scores(self, parities: tuple[int, ...] = (0, 1)) -> Scores:
        kept = [index for index, sample in enumerate(self.samples) if int(sample.subject) % 2 in parities]
        return Scores([self.samples[index] for index in kept], self.matrix[np.ix_(kept, kept)], {})


def rates(sets: list[Set]) -> None:
    for data in sets:
        for name, parities in (("all", (0, 1)), ("odd", (1,)), ("even", (0,))):
            found = measure(data.scores(parities), threshold())
            fnmr = found.fnmr_at_fmr.get(1e-4)
            print(
                f"{data.folder.name} {name}: EER {found.eer.value:.3%} (to {found.eer.high:.3%}), "
                f"FNMR at 1e-4 {fnmr.value if fnmr else math.nan:.3%}, {found.genuine_pairs} genuine "
                f"and {found.impostor_pairs} impostor pairs, {found.by_default}"
            )


def odds(sets: list[Set]) -> None:
    """Fit to the odd subjects of the first three sets, and count the false matches of all the rest."""
    fitted = np.concatenate([data.scores((1,)).impostor for data in sets[:3]])
    shares = np.geomspace(1e-2, 2e-5, 12)
    sigmas = (0.5 - np.quantile(fitted, shares)) * SIGMAS

    def log_draws(deviation: float) -> NDArray[np.float64]:
        return np.asarray(np.log(shares / [NormalDist(0, deviation).cdf(-sigma) for sigma in sigmas]))

    deviation = min(np.arange(0.9, 1.3, 0.01), key=lambda each: log_draws(each).std())
    print(f"deviation {deviation:.2f}, draws {np.exp(log_draws(deviation).mean()):.0f}")
    unseen = [data.scores((0,) if index < 3 else (0, 1)).impostor for index, data in enumerate(sets)]
    for data, impostor in zip(sets, unseen, strict=True):
        counts = {rate: int(np.sum(impostor < threshold(rate))) for rate in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)}
        print(data.folder.name, len(impostor), "unseen pairs; false matches by stated rate:", counts)


def use(sets: list[Set]) -> None:
    """Enrol each eye, and each pair of eyes, from its first three files. Every later file is an attempt."""
    for data in sets:
        files: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for sample in data.samples:
            files[sample.subject][sample.identity].append(sample.path)
        people = [[paths for paths in eyes.values() if len(paths) > 3] for eyes in files.values()]
        for name, groups in (
            ("one eye", [[eye] for eyes in people for eye in eyes]),
            ("both eyes", [eyes for eyes in people if len(eyes) == 2]),
        ):
            outcomes = [outcome for eyes in groups if (outcome := attempts(eyes)) is not None]
            tried = [accepted for outcome in outcomes for accepted in outcome]
            print(
                f"{data.folder.name}, {name}: {len(outcomes)} of {len(groups)} enrolled, "
                f"{tried.count(False)} of {len(tried)} attempts turned away"
            )


def attempts(eyes: list[list[Path]]) -> list[bool] | None:
    with tempfile.TemporaryDirectory() as folder, Register.open(folder) as register:
        try:
            register.enrol("person", left=eyes[0][:3], right=eyes[1][:3] if eyes[1:] else ())
        except Retry:
            return None
        accepted = []
        for shots in zip(*(paths[3:] for paths in eyes), strict=False):
            register.unlock()
            try:
                accepted.append(register.verify("person", shots).matched)
            except Retry:
                accepted.append(False)
        return accepted


def quality(sets: list[Set]) -> None:
    """Genuine pairs in fifths by the score of their worse image, at the threshold for 100,000 comparisons."""
    for data in sets:
        score = np.array(
            [data.encoded[i][1].score if i in data.encoded else 0 for i in range(len(data.samples))]
        )
        first, second = data.scores().pairs(genuine=True)
        ranked = data.matrix[first, second][np.argsort(np.minimum(score[first], score[second]))]
        fifths = np.array_split(ranked, 5)
        print(
            data.folder.name,
            "median distance",
            [f"{np.median(fifth):.3f}" for fifth in fifths],
            "turned away",
            [f"{np.mean(fifth >= threshold(comparisons=100_000)):.2%}" for fifth in fifths],
        )


def overlap(sets: list[Set]) -> None:
    images, masks = sets
    ratios: dict[int, list[float]] = {0: [], 1: []}
    for sample, mask in zip(each(images.samples), masks.samples, strict=True):
        truth = read_image(mask.path) > 0
        found = np.zeros_like(truth)
        with contextlib.suppress(Retry):
            found = iris_area(analyse(sample.path), truth.shape)
        ratios[int(sample.subject) % 2].append(np.sum(found & truth) / np.sum(found | truth))
    even, odd = ratios.values()
    print(f"mean IoU {np.mean(even + odd):.4f}: odd {np.mean(odd):.4f}, even {np.mean(even):.4f}")


def iris_area(analysis: Analysis, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    boundaries, origin = analysis.boundaries, np.array(analysis.eye.origin, np.int32) * PIXEL
    ring = np.zeros(shape, np.uint8)
    for contour, value in ((boundaries.limbus, 1), (boundaries.pupil, 0)):
        cv2.fillPoly(ring, [contour.points(128) + origin], (value,), shift=8)
    x, y = (
        np.arange(size, dtype=np.int32) * PIXEL - start
        for size, start in zip(shape[::-1], origin, strict=True)
    )
    return (ring > 0) & boundaries.lids.between(x, y[:, None])


if __name__ == "__main__":
    measures = {each.__name__: each for each in (rates, odds, use, quality, overlap)}
    chosen = [measures[word] for word in sys.argv[1:] if word in measures]
    folders = [Set(Path(word)) for word in sys.argv[1:] if word not in measures]
    if not chosen or not folders:
        sys.exit(__doc__)
    for run in chosen:
        run(folders)
