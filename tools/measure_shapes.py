"""Measure the 3-D methods: `python -m tools.measure_shapes FOLDER [CONDITION...]`.

FOLDER has a numbered folder for each person, with left.ply and right.ply in millimetres. The constants were
chosen on the odd-numbered people.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from iriscap.errors import BadInput
from iriscap.evaluate.layouts import LabelledImage
from iriscap.evaluate.scores import score_all
from iriscap.formats.scans import Mesh, Points, read_scan
from iriscap.traits.ear import EAR
from iriscap.traits.ear.shape.locate import locate
from iriscap.traits.ear.shape.surface import sampled
from tools.measure_traits import at_thresholds, figures, half
from tools.rescans import Scanner

TURNS_DEG = (0, 15, 30)


def left_ear(person: Path) -> tuple[Mesh, Points]:
    """With the rigid pose that puts it upright."""
    mesh = read_scan(person / "left.ply")
    assert isinstance(mesh, Mesh)
    pose = locate(sampled(mesh, 1.5))[0].pose[:3]
    left, stretches, _ = np.linalg.svd(pose[:, :3])
    return mesh, left / stretches @ left.T @ pose


def rescans(scanner: Scanner) -> Callable[[Path, Generator], list[Any]]:
    def scan(person: Path, random: Generator) -> list[Any]:
        mesh, pose = left_ear(person)
        return [scanner.cloud(mesh, pose, turn, random) for turn in TURNS_DEG]

    return scan


def unscaled_depths(person: Path, random: Generator) -> list[Any]:
    """As 16-bit pictures that say nothing of their scale, with no hair."""
    mesh, pose = left_ear(person)
    pictures = (
        Scanner(random.uniform(0.6, 0.8), hair=0).depths(mesh, pose, turn, random) for turn in TURNS_DEG
    )
    return [np.nan_to_num(10 * (500 - each[::-1])).astype(np.uint16) for each in pictures]


CONDITIONS: dict[str, Callable[[Path, Generator], list[Any]]] = {
    "sides": lambda person, _: [person / "left.ply", person / "right.ply"],
    "rescans": rescans(Scanner()),
    "coarse": rescans(Scanner(pixel_mm=1.2, noise_mm=0.7, hair=0)),
    "unscaled": unscaled_depths,
}


def main(people: list[Path], conditions: list[str]) -> None:
    for condition in conditions or CONDITIONS:
        samples: list[LabelledImage] = []
        ears = {}
        for person in people:
            for source in CONDITIONS[condition](person, np.random.default_rng(3000 + int(person.name))):
                with suppress(BadInput):
                    ears[len(samples)] = EAR.using("icp").find(source)
                samples.append(LabelledImage(person / "scan", *[person.name] * 3))
        print(f"{condition}: {len(samples) - len(ears)} of {len(samples)} refused")
        for method in map(EAR.using, ("icp", "surface-patch")):
            templates = {index: method.describe(ear) for index, ear in ears.items()}
            scores = score_all(samples, templates, {}, method, lambda *_: None)
            for name, part in (("odd", half(scores, 1)), ("even", half(scores, 0)), ("all", scores)):
                if part.samples:
                    print(
                        f"  {method.name}, {name}: {figures(part)}; {at_thresholds(part, method.threshold)}"
                    )


if __name__ == "__main__":
    main(sorted(Path(sys.argv[1]).iterdir()), sys.argv[2:])
