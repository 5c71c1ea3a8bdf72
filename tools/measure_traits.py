"""Measure ears, faces and their fusion: `python -m tools.measure_traits SETS [METHOD...]`.

SETS holds ear-iitd, ear-iitd-raw, ear-ami and face-orl, each with a numbered folder for each subject.
Parameters were chosen on the odd-numbered subjects. tools/measure_learned.py measures `learned`.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap import ear
from iriscap.evaluate.layouts import find_samples
from iriscap.evaluate.rates import det_curve, identification_ranks
from iriscap.evaluate.scores import Scores, encode_all, score_all
from iriscap.formats.images import read_image
from iriscap.fusion import Cascade, LikelihoodRatio
from iriscap.traits.ear import EAR
from iriscap.traits.face import FACE
from iriscap.traits.trait import trait_named

SETS = ("ear-iitd", "face-orl", "ear-iitd-raw", "ear-ami")
GRAIN_LEVELS = 22
"""Before it is blurred, which leaves a deviation of up to about 8 grey levels."""


def score(folder: Path, trait_name: str, method: str) -> Scores:
    trait, samples = trait_named(trait_name, method), find_samples(folder, sided=False)
    return score_all(samples, *encode_all(samples, trait, lambda *_: None), trait, lambda *_: None)


def among(scores: Scores, indices: list[int]) -> Scores:
    return Scores([scores.samples[i] for i in indices], scores.distances[np.ix_(indices, indices)], {})


def half(scores: Scores, parity: int) -> Scores:
    return among(
        scores, [i for i, sample in enumerate(scores.samples) if int(sample.path.parent.name) % 2 == parity]
    )


def figures(scores: Scores) -> str:
    rank_1, eer = np.mean(identification_ranks(scores) == 1), np.maximum(*det_curve(scores)).min()
    return f"{100 * rank_1:.1f} / {100 * eer:.2f}"


def at_thresholds(scores: Scores, threshold: Callable[[float], float]) -> str:
    """For each rate: where the impostors reach it, and the rates at the method's threshold."""
    return "; ".join(
        f"{rate:g} at {scores.impostor[int(rate * len(scores.impostor))]:.3f}, "
        f"FMR {np.mean(scores.impostor < threshold(rate)):.2%}, "
        f"FNMR {np.mean(scores.genuine >= threshold(rate)):.1%}"
        for rate in (1e-1, 1e-2, 1e-3)
    )


def print_thresholds(trait: str, scores: Scores) -> None:
    for name, parity in (("odd", 1), ("even", 0)):
        print(f"  {name}: {at_thresholds(half(scores, parity), trait_named(trait).threshold)}")


def print_fusion(ears: Scores, faces: Scores) -> None:
    """Calibrated on odd subjects. Even ears and faces are paired at random, 50 times over."""
    odd = {"ear": half(ears, 1), "face": half(faces, 1)}
    fusion = LikelihoodRatio.fit(
        {k: v.genuine for k, v in odd.items()}, {k: v.impostor for k, v in odd.items()}
    )
    ears, faces = half(ears, 0), half(faces, 0)
    people, random = faces.identities.max() + 1, np.random.default_rng(0)
    kinds: list[tuple[NDArray[Any], ...]] = []
    hits: list[bool] = []
    for _ in range(50):
        picked_ears, picked_faces = [], []
        for face_id, ear_id in enumerate(random.permutation(ears.identities.max() + 1)[:people]):
            own = np.flatnonzero(ears.identities == ear_id).tolist()
            picked_ears += own
            picked_faces += random.permutation(np.flatnonzero(faces.identities == face_id))[
                : len(own)
            ].tolist()
        a, b = among(ears, picked_ears), among(faces, picked_faces)
        names = [sample.identity for sample in a.samples]
        cascade = Cascade(EAR.threshold(1e-3))
        hits += [
            cascade.identify(names, a.distances[i], b.distances[i].copy) == name
            for i, name in enumerate(names)
        ]
        pairs = np.triu_indices(len(names), 1)
        kinds.append(((a.identities[:, None] == a.identities)[pairs], a.distances[pairs], b.distances[pairs]))
    same, by_ear, by_face = map(np.concatenate, zip(*kinds, strict=True))
    for label, values in (
        ("ear", by_ear),
        ("face", by_face),
        ("fused", -fusion.log_ratio(ear=by_ear, face=by_face)),
    ):
        genuine, impostor = np.sort(values[same]), np.sort(values[~same])
        fmr = np.searchsorted(impostor, genuine, "right") / len(impostor)
        print(f"  {label} EER {np.maximum(fmr, 1 - np.arange(1, len(genuine) + 1) / len(genuine)).min():.2%}")
    print(f"  cascade rank-1 {np.mean(hits):.1%}")


def print_grainy(folder: Path) -> None:
    """The even subjects, each with grain of their own strength, as from a poorer camera or dimmer light."""
    samples = [each for each in find_samples(folder, sided=False) if int(each.subject) % 2 == 0]
    random, templates = np.random.default_rng(0), []
    for sample in samples:
        strength = np.random.default_rng(int(sample.subject)).uniform() ** 1.5 * random.uniform(0.6, 1.4)
        image = read_image(sample.path) * (1 - min(strength, 1) / 2)
        grain = np.asarray(random.normal(size=image.shape))
        image += GRAIN_LEVELS * strength * cv2.GaussianBlur(grain, (0, 0), 0.8)
        templates.append(ear.encode(image.clip(0, 255).astype(np.uint8)))
    distances = ear.distances(templates, templates)
    np.fill_diagonal(distances, np.inf)
    scores = Scores(samples, distances, {})
    print(f"  even, with grain: {figures(scores)}; {at_thresholds(scores, ear.threshold)}")


def print_times(folder: Path) -> None:
    from skimage.feature import hog

    paths = [sample.path for sample in find_samples(folder, sided=False)][::10]
    one = [ear.encode(paths[0])]
    jobs: dict[str, Callable[[Path], object]] = {
        "encode": ear.encode,
        "HOG": lambda path: hog(read_image(path)),
        "one comparison": lambda _: ear.distances(one, one),
    }
    for label, job in jobs.items():
        job(paths[0])
        start = time.process_time()
        for path in paths:
            job(path)
        print(f"  {label}: {1000 * (time.process_time() - start) / len(paths):.2f} ms")
    many = [ear.encode(sample.path) for sample in find_samples(folder, sided=False)[:480]]
    start = time.process_time()
    pairs = ear.distances(many[::2], many[1::2]).size
    print(f"  each of {pairs:,} comparisons: {1000 * (time.process_time() - start) / pairs:.3f} ms")


def main(root: Path, methods: list[str]) -> None:
    defaults = {}
    for name in SETS:
        trait = name.partition("-")[0]
        for method in (EAR if trait == "ear" else FACE).methods:
            wanted = method in methods if methods else method not in ("learned", "best")
            if not (wanted and trait_named(trait, method).takes(next((root / name).glob("*/*")))):
                continue
            scores = score(root / name, trait, method)
            halves = f"odd {figures(half(scores, 1))}, even {figures(half(scores, 0))}"
            print(f"{name} {method}: {figures(scores)}; {halves}; {len(scores.failures)} failed", flush=True)
            if method == "elastic":
                defaults[name] = scores
                print_thresholds(trait, scores)
                if name == "ear-iitd":
                    print_grainy(root / name)
    for name in sorted(defaults.keys() - {"face-orl"}):
        print(f"{name} with face-orl")
        print_fusion(defaults[name], defaults["face-orl"])
        print_times(root / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
