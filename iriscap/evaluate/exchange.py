"""What an evaluation takes from other tools and gives to them: masks, pairs, scores and boundaries."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
from numpy.typing import NDArray

from iriscap import iris
from iriscap.errors import BadInput
from iriscap.evaluate.layouts import LabelledImage
from iriscap.evaluate.scores import Scores, as_path
from iriscap.formats.folders import files_in
from iriscap.formats.images import looks_like_image
from iriscap.formats.tables import read_table
from iriscap.traits.trait import Iris
from iriscap.values import ImageSource

_PAIR_COLUMNS = (
    ("first", "second"),
    ("probe", "reference"),
    ("probe", "gallery"),
    ("image1", "image2"),
    ("image 1", "image 2"),
    ("a", "b"),
)
_SCORE_COLUMNS = ("distance", "score", "similarity")


class StudiedIris(Iris):
    """The iris as a trait, under the caller's masks, and with the boundaries and quality of each eye kept."""

    def __init__(self, masks: dict[Path, Path], measuring: bool) -> None:
        self._masks = masks
        self._measuring = measuring
        self._rows: dict[Path, tuple[float, ...]] = {}

    def find(self, source: ImageSource) -> iris.Analysis:
        assert isinstance(source, Path)
        analysis = iris.analyse(source, mask=self._masks.get(source))
        if self._measuring:
            eye, quality = analysis.eye, iris.measure_quality(analysis)
            self._rows[source] = (*astuple(eye.pupil), *astuple(eye.iris), *astuple(quality), quality.score)
        return analysis

    def write_csv(self, scores: Scores, file: IO[bytes]) -> None:
        """A line an image. One that failed has the reason, and no figures."""
        circles = [f"{part}_{each}" for part in ("pupil", "iris") for each in ("x", "y", "radius")]
        columns = [*circles, *(each.name for each in fields(iris.Quality)), "quality_score"]
        writer = csv.writer(text := StringIO())
        writer.writerow(["image", *columns, "failure"])
        for index, sample in enumerate(scores.samples):
            figures = [f"{each:.6g}" for each in self._rows.get(sample.path, ())] or [""] * len(columns)
            failure = scores.failures.get(index, "")
            writer.writerow([as_path(sample.name), *figures, failure and f"Failed: {failure}"])
        file.write(text.getvalue().encode(errors="surrogateescape"))


class _Finder:
    """Finds an image as other tools name it: with more or fewer folders, and any extension or none."""

    def __init__(self, names: Iterable[str]) -> None:
        self._endings: dict[tuple[str, ...], set[int]] = {}
        self._exact = {name: index for index, name in enumerate(names)}
        for name, index in self._exact.items():
            for ending in _endings(PurePosixPath(name).with_suffix("")):
                self._endings.setdefault(ending, set()).add(index)

    def index(self, name: str) -> int | None:
        """None if no image has this name, or several have."""
        if name not in self._exact and (path := PurePosixPath(name.replace("\\", "/"))).name:
            tried = [*_endings(path), *_endings(path.parent / path.stem)]
            found = next(filter(None, map(self._endings.get, sorted(tried, key=len, reverse=True))), set())
            if (index := self._exact.get(str(path), min(found) if len(found) == 1 else None)) is not None:
                self._exact[name] = index
        return self._exact.get(name)


def find_masks(folder: Path, samples: Sequence[LabelledImage]) -> dict[Path, Path]:
    """Each image's mask, which has its name."""
    paths = list(filter(looks_like_image, files_in(folder)))
    finder, masks = _Finder(each.relative_to(folder).as_posix() for each in paths), {}
    for sample in samples:
        if (index := finder.index(sample.name)) is None:
            raise BadInput(f"{folder}: there is no mask, or more than one, with the name of {sample.name}")
        masks[sample.path] = paths[index]
    return masks


def read_pairs(path: Path, samples: Sequence[LabelledImage]) -> tuple[list[LabelledImage], NDArray[np.bool_]]:
    """The images that a list names, and which of them it pairs."""
    pairs = np.array([pair for _, pair, _ in _pairs_in(path, samples, scored=False)], np.intp).reshape(-1, 2)
    named, indices = np.unique(pairs, return_inverse=True)
    first, second = indices.reshape(-1, 2).T
    listed = np.zeros((len(named), len(named)), np.bool_)
    listed[first, second] = listed[second, first] = True
    kinds = {samples[a].identity == samples[b].identity for a, b in pairs if a != b}
    if len(kinds) < 2:
        raise BadInput(f"{path}: error rates need a genuine and an impostor pair at least")
    return [samples[index] for index in named], listed


def read_scores(
    path: Path,
    samples: Sequence[LabelledImage],
    listed: NDArray[np.bool_] | None,
    all_samples: Sequence[LabelledImage],
) -> Scores:
    """Another tool's scores for the same pairs. A pair that it leaves out or blank is a non-match."""
    places = {sample: index for index, sample in enumerate(samples)}
    indices = [places.get(sample) for sample in all_samples]
    distances = np.full((len(samples), len(samples)), np.inf, np.float32)
    for line, (a, b), cell in _pairs_in(path, all_samples, scored=True):
        try:
            score = float(cell.replace(",", ".") or "nan")
        except ValueError:
            raise BadInput(f"{path}, line {line}: {cell!r} is not a number") from None
        first, second = indices[a], indices[b]
        if math.isfinite(score) and first is not None and second is not None and first != second:
            distances[first, second] = distances[second, first] = score
    theirs = Scores(samples, distances, {}, listed)
    genuine, impostor = (each[each < np.inf] for each in (theirs.genuine, theirs.impostor))
    if not (len(genuine) and len(impostor)):
        raise BadInput(f"{path}: error rates need a score for a genuine and an impostor pair at least")
    if np.median(genuine) > np.median(impostor):  # Similarities.
        np.negative(distances, out=distances, where=distances < np.inf)
    unscored = np.flatnonzero(np.isinf(distances).all(axis=1)).tolist()
    return Scores(samples, distances, dict.fromkeys(unscored, "It has no score."), listed)


def _pairs_in(
    path: Path, samples: Sequence[LabelledImage], scored: bool
) -> Iterator[tuple[int, tuple[int, int], str]]:
    """Each row's line, its two images and, if it is `scored`, its score."""

    def columns(header: list[str]) -> list[int]:
        options = (
            [(*pair, score) for pair in _PAIR_COLUMNS for score in _SCORE_COLUMNS]
            if scored
            else _PAIR_COLUMNS
        )
        return [
            header.index(title) for title in next((each for each in options if set(each) <= set(header)), ())
        ]

    table = read_table(
        path, columns, "the columns first, second and distance" if scored else "the columns first and second"
    )
    wanted, finder = columns(table.header), _Finder(sample.name for sample in samples)
    for line, cells in table.rows:
        first, second = (finder.index(cells[column]) for column in wanted[:2])
        if first is None or second is None:
            name = cells[wanted[first is not None]]
            raise BadInput(f"{path}, line {line}: no image in the set, or more than one, is called {name!r}")
        yield line, (first, second), cells[wanted[-1]]


def _endings(path: PurePosixPath) -> list[tuple[str, ...]]:
    return [path.parts[start:] for start in range(len(path.parts))]
