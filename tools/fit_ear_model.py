"""Fit the numbers that the `learned` ear method ships with: `python -m tools.fit_ear_model ICT-FACEKIT`.

ICT-FACEKIT is your own clone of https://github.com/ICT-VGL/ICT-FaceKit (commit da5f95a). Only renders of it
are used, and no photograph. It takes about three minutes, and rewrites iriscap/traits/ear/learned/model.npz.
"""

import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import track
from sklearn.linear_model import LogisticRegression, Ridge

from iriscap.traits.ear.learned import MODEL, grid_of
from iriscap.traits.ear.learned.backbone import DINO, Backbone, load
from iriscap.traits.ear.learned.detector import CLOSE_PATCHES, CUT_OUT, Detector, Head, features
from iriscap.traits.ear.learned.patches import Discriminant
from iriscap.traits.photos import warped
from tools.heads import EAR_CENTRE, Array, Heads, Person, Render, View, backdrop, developed, rotation

ROUNDS = 100
"""Each gives a whole head, two close-ups, one cropped ear and two pictures of no ear."""
PEOPLE, SHOTS = 150, 4
SCENE_PATCHES = 324
FACE_PARTS = ((3.2, 3.6, 9), (-3.2, 3.6, 9), (0, 0, 12), (0, -3.5, 11), (0, -11, 4))
"""The eyes, the nose, the mouth and the throat."""
EAR_PENALTY, SIDE_PENALTY = 0.06, 2
"""On the squared weights. Heads that are held this firmly carry over from renders to photographs."""


def shot(heads: Heads, person: Person, random: Generator, size: int, span_cm: float, side: int = 1) -> Render:
    """An ear from some angle, near the middle of a picture that is `span_cm` high."""
    turn = rotation(-side * random.uniform(15, 115), random.normal(0, 10), random.normal(0, 8))
    target = EAR_CENTRE * [side, 1, 1] + random.normal(0, span_cm / 20, 3)
    return heads.render(person, View((size, size), turn, np.full(2, size / span_cm), target), random)


def cropped(render: Render, random: Generator) -> Render:
    x, y, width, height = cv2.boundingRect(np.abs(render.ear).astype(np.uint8))
    if min(width, height) < 12:
        return render
    left, top, right, bottom = (random.uniform(-0.03, 0.12, 4) * [width, height, width, height]).astype(int)
    part = np.s_[max(y - top, 0) : y + height + bottom, max(x - left, 0) : x + width + right]
    return Render(render.photo[part], render.ear[part])


def lessons(heads: Heads, random: Generator) -> Iterator[tuple[Render, int]]:
    """Pictures for the detector, each with the number of patches in which it is seen."""
    for _ in track(range(ROUNDS), "Rendering for the detector"):
        turn = rotation(random.uniform(-115, 115), random.normal(0, 12), random.normal(0, 12))
        scale = np.exp([random.normal(0, 0.2), 0]) * np.exp(random.uniform(np.log(4), np.log(20)))
        view = View((252, 252), turn, scale, random.normal(0, 3, 3))
        yield heads.render(heads.person(random), view, random), SCENE_PATCHES
        for side in (1, -1):
            size, span_cm = int(random.integers(50, 200)), random.uniform(7, 15)
            yield shot(heads, heads.person(random), random, size, span_cm, side), CLOSE_PATCHES
        close = shot(
            heads, heads.person(random), random, int(random.integers(80, 220)), 9, random.choice([1, -1])
        )
        yield cropped(close, random), CLOSE_PATCHES
        # An eye, a mouth or a collar from close by is the likeliest thing to be taken for an ear.
        turn = rotation(random.normal(0, 30), random.normal(0, 12), random.normal(0, 25))
        part = np.array(FACE_PARTS[random.integers(len(FACE_PARTS))]) + random.normal(0, 0.7, 3)
        view = View((140, 140), turn, np.full(2, random.uniform(12, 35)), part)
        yield heads.render(heads.person(random), view, random), 81
        yield Render(developed(backdrop((112, 112), random), random), np.zeros((112, 112), np.int8)), 49


def fit_head(backbone: Backbone, heads: Heads, random: Generator) -> Head:
    grids, marks, scenic = [], [], []
    for render, count in lessons(heads, random):
        grid = features(backbone, render.photo, count)
        grids.append(grid.reshape(-1, grid.shape[-1]))
        marks.append(
            cv2.resize(render.ear.astype(np.float32), grid.shape[1::-1], interpolation=cv2.INTER_AREA).ravel()
        )
        scenic.append(np.full(len(grids[-1]), count == SCENE_PATCHES))
    x, side, in_scene = np.concatenate(grids), np.concatenate(marks), np.concatenate(scenic)
    share = abs(side)
    # A small ear has few patches, so each of them counts for more.
    weights = np.where(in_scene, np.where(share > 0, 10, 4), 1.0)
    # A patch that is partly ear counts partly as each class.
    both = np.r_[weights * share, weights * (1 - share)] / weights.sum()
    rows = np.flatnonzero(both)
    ear = LogisticRegression(C=1 / EAR_PENALTY, tol=1e-5).fit(x[rows % len(x)], rows < len(x), both[rows])
    inside = (share > 0.6) & ~in_scene
    sides = Ridge(SIDE_PENALTY * inside.sum()).fit(x[inside], side[inside])
    return Head(np.r_[ear.coef_[0], ear.intercept_], np.r_[sides.coef_, sides.intercept_])


def fit_discriminant(detector: Detector, heads: Heads, random: Generator) -> Discriminant:
    grids: list[Array] = []
    for _ in track(range(PEOPLE), "Rendering for the discriminant"):
        person = replace(heads.person(random), hair_length=random.uniform(0.3, 1))
        for number in range(SHOTS):
            render = shot(heads, person, random, int(random.integers(100, 280)), 9)
            photo = (cropped(render, random) if number % 2 else render).photo
            frame = detector.sight(detector.look(photo, CLOSE_PATCHES)).frame
            grids.append(grid_of(detector.backbone, warped(photo, frame, CUT_OUT)))
    return Discriminant.fit(np.array(grids), np.arange(len(grids)) // SHOTS)


def main(kit: Path) -> None:
    backbone, heads = load(DINO), Heads(kit)
    head = fit_head(backbone, heads, np.random.default_rng(0))
    discriminant = fit_discriminant(Detector(backbone, head), heads, np.random.default_rng(1))
    arrays = asdict(head) | asdict(discriminant)
    arrays = {name: np.asarray(values, np.float16) for name, values in arrays.items()}
    np.savez(MODEL, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
