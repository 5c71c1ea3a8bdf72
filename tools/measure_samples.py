"""What storing a sample as a small JPEG costs, beside storing it without loss.

    python -m tools.measure_samples real SET...     the last 40% of each set's eyes, up to ten images each
    python -m tools.measure_samples presets         simulated bursts of every rig
    python -m tools.measure_samples patterns SET    strangers under one lens, reflection or camera's pattern

Each eye is stored both ways, and compared with the others as they were taken. The JPEG's settings were chosen
on other eyes.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iriscap import Retry, Rig, Template, distances, encode, find_eyes, sim
from iriscap.access.samples import eye_of, sample_of
from iriscap.cli.output import table
from iriscap.iris import analyse
from iriscap.match import threshold
from iriscap.optics import PRESETS
from iriscap.values import Source
from tools.measure_capture import visit
from tools.measure_patterns import PATTERNS, Spoil, read_eyes, ripple, spoilt

HELD_OUT, SHOTS = 0.4, 10
SIMULATED_PEOPLE, BURSTS = 10, 4
PATTERNED_EYES = 40
STRIPES: tuple[Spoil, tuple[float, ...]] = (
    lambda image, _, levels: image + levels * ripple(image.shape, 7, 90),
    (1, 2, 4, 8),
)
HEADER = ["", "Stored", "Eyes", "Refused", "kB", "Genuine", "Turned away", "Impostor", "Deviation", "Matched"]

Labelled = tuple[object, Source]
"""Whose eye, and a picture of it."""


def real(folder: Path) -> Iterator[Labelled]:
    eyes = sorted(folder.iterdir())
    for eye in eyes[-round(HELD_OUT * len(eyes)) :]:
        yield from ((eye.name, path) for path in sorted(eye.iterdir())[:SHOTS])


def simulated(rig: Rig) -> Iterator[Labelled]:
    for person in range(SIMULATED_PEOPLE):
        for burst in range(BURSTS):
            scene = replace(visit(sim.Person(person), rig, 100_000 + BURSTS * person + burst), glasses=False)
            with suppress(Retry):
                for eye in find_eyes(scene.burst(rig), rig):
                    nearest = min(scene.truth(rig), key=lambda true: abs(true.iris.x - eye.iris.x))
                    yield (person, nearest.side), eye


class Stored(NamedTuple):
    owner: object
    taken: Template
    ways: tuple[Template, Template]
    size: int


def rows(name: str, groups: Iterable[Iterable[Labelled]]) -> list[list[str]]:
    """Pairs are made within each group. An eye that is refused only as a JPEG is in none, either way."""
    sizes, refused = list[int](), 0
    pairs = {way: (list[float](), list[float]()) for way in ("lossless", "JPEG")}
    for group in groups:
        encoded = list(_both_ways(group))
        eyes = [each for each in encoded if each]
        sizes += [each.size for each in eyes]
        refused += len(encoded) - len(eyes)
        same = np.array([[one.owner == other.owner for other in eyes] for one in eyes], bool)
        for way, (genuine, impostor) in enumerate(pairs.values() if eyes else ()):
            found = distances([each.ways[way] for each in eyes], [each.taken for each in eyes])
            genuine += found[same & ~np.eye(len(eyes), dtype=bool)].tolist()
            impostor += found[~same].tolist()
    size = f"{np.mean(sizes) / 1000:.1f} (most {max(sizes) / 1000:.1f})"
    facts = {"lossless": ["", ""], "JPEG": [str(refused), size]}
    return [[name, way, str(len(sizes)), *facts[way], *_scores(*map(np.array, pairs[way]))] for way in pairs]


def _both_ways(group: Iterable[Labelled]) -> Iterator[Stored | None]:
    for owner, source in group:
        with suppress(Retry):
            found = analyse(source)
            lossless, sample = encode(found.eye), sample_of(found.eye, 0)
            try:
                yield Stored(owner, found.template, (lossless, encode(eye_of(sample))), len(sample.content))
            except Retry:
                yield None


def _scores(genuine: np.ndarray, impostor: np.ndarray) -> list[str]:
    return [
        f"{genuine.mean():.4f}" if len(genuine) else "",
        f"{np.sum(genuine >= threshold())} of {len(genuine):,}",
        f"{impostor.mean():.4f}",
        f"{impostor.std():.4f}",
        f"{np.sum(impostor < threshold())} of {len(impostor):,}",
    ]


def main(what: str, *names: str) -> None:
    folders, found = [Path(name) for name in names], [HEADER]
    if what == "real":
        for folder in folders:
            found += rows(folder.name, [real(folder)])
    elif what == "presets":
        for preset in PRESETS:
            found += rows(preset, [simulated(Rig.preset(preset))])
    else:
        firsts = [shots[0] for shots in read_eyes(folders[0])[-PATTERNED_EYES:]]
        for name, (spoil, strengths) in (PATTERNS | {"stripes": STRIPES}).items():
            groups = (enumerate([spoilt(shot, spoil, strength) for shot in firsts]) for strength in strengths)
            found += rows(name, groups)
    print(table(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
