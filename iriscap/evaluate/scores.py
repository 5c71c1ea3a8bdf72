"""Encode every image and compare every pair, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput, Error, Retry
from iriscap.evaluate.layouts import LabelledImage
from iriscap.threads import in_threads
from iriscap.traits.trait import T, Trait

Progress: TypeAlias = Callable[[int, int], None]

_TILE = 256


@dataclass(frozen=True, eq=False)
class Scores:
    samples: Sequence[LabelledImage]
    distances: NDArray[np.float32]
    """A row a probe. Infinite where a pair cannot match: on the diagonal, and for an image that failed."""
    failures: dict[int, str]
    """Why each image that gave no template failed, by its index."""
    listed: NDArray[np.bool_] | None = None
    """Which pairs count, if not all do."""

    @cached_property
    def identities(self) -> NDArray[np.intp]:
        return np.unique([sample.identity for sample in self.samples], return_inverse=True)[1]

    @cached_property
    def subjects(self) -> NDArray[np.intp]:
        return np.unique([sample.subject for sample in self.samples], return_inverse=True)[1]

    def rows(self) -> Iterator[tuple[int, NDArray[np.intp], NDArray[np.float32], NDArray[np.bool_]]]:
        """Each pair once: an image, its later partners, their distances, and which are genuine."""
        for row in range(len(self.samples) - 1):
            later = np.arange(row + 1, len(self.samples))
            if self.listed is not None:
                later = later[self.listed[row, row + 1 :]]
            yield row, later, self.distances[row, later], self.identities[later] == self.identities[row]

    @cached_property
    def genuine(self) -> NDArray[np.float32]:
        """Sorted, as `impostor` is."""
        return np.sort(np.concatenate([distances[same] for *_, distances, same in self.rows()]))

    @cached_property
    def impostor(self) -> NDArray[np.float32]:
        return np.sort(np.concatenate([distances[~same] for *_, distances, same in self.rows()]))

    def pairs(self, *, genuine: bool, up_to: float = np.inf) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The two indices of each genuine, or each impostor, pair up to a distance, closest first."""
        later = [
            columns[(same == genuine) & (distances <= up_to)] for _, columns, distances, same in self.rows()
        ]
        first = np.repeat(np.arange(len(later)), [len(each) for each in later])
        second = np.concatenate(later)
        order = np.argsort(self.distances[first, second], kind="stable")
        return first[order], second[order]


def encode_all(
    samples: Sequence[LabelledImage], trait: Trait[Any, T], progress: Progress
) -> tuple[dict[int, T], dict[int, str]]:
    """The templates, and the reasons for the failures to acquire, by index."""

    def attempt(sample: LabelledImage) -> T | Error:
        try:
            return trait.describe(trait.find(sample.path))
        except (Retry, BadInput) as error:
            return error.with_traceback(None)  # The traceback would keep the image alive.

    templates, failures = {}, {}
    for index, result in enumerate(in_threads(attempt, samples, progress)):
        if isinstance(result, Error):
            failures[index] = str(result).removeprefix(f"{samples[index].path}: ")
        else:
            templates[index] = result
    return templates, failures


def compare_all(
    templates: dict[int, T], count: int, trait: Trait[Any, T], progress: Progress
) -> NDArray[np.float32]:
    """The `distances` of `Scores`, for `count` images."""
    indices = list(templates)
    groups = [indices[start : start + _TILE] for start in range(0, len(indices), _TILE)]
    tiles = list(combinations_with_replacement(groups, 2))

    def compare(tile: tuple[list[int], list[int]]) -> NDArray[np.float32]:
        rows, columns = tile
        return trait.distances([templates[row] for row in rows], [templates[column] for column in columns])

    distances = np.full((count, count), np.inf, np.float32)
    for tile, block in zip(tiles, in_threads(compare, tiles, progress), strict=True):
        distances[np.ix_(*tile)] = block
    for row in range(count):
        distances[row, row] = np.inf
        distances[row + 1 :, row] = distances[row, row + 1 :]
    return distances


def _compare_listed(
    templates: dict[int, T], listed: NDArray[np.bool_], trait: Trait[Any, T], progress: Progress
) -> NDArray[np.float32]:
    def compare(row: int) -> None:
        if columns := [
            each for each in np.flatnonzero(listed[row]).tolist() if each > row and each in templates
        ]:
            found = trait.distances([templates[row]], [templates[each] for each in columns])[0]
            distances[row, columns] = distances[columns, row] = found

    distances = np.full(listed.shape, np.inf, np.float32)
    list(in_threads(compare, list(templates), progress))
    return distances


def score_all(
    samples: Sequence[LabelledImage],
    templates: dict[int, T],
    failures: dict[int, str],
    trait: Trait[Any, T],
    progress: Progress,
    listed: NDArray[np.bool_] | None = None,
) -> Scores:
    if listed is not None:
        return Scores(samples, _compare_listed(templates, listed, trait, progress), failures, listed)
    if not trait.fitted:
        return Scores(samples, compare_all(templates, len(samples), trait, progress), failures)

    # Nothing may be fitted on its own probes, so each round holds out one image of every identity.
    shots: dict[str, list[int]] = {}
    for index in templates:
        shots.setdefault(samples[index].identity, []).append(index)
    distances = np.full((len(samples), len(samples)), np.inf, np.float32)
    rounds = max(map(len, shots.values()), default=0)
    for shot in range(rounds):
        held = [own for own in shots.values() if shot < len(own)]
        probes = [own[shot] for own in held]
        kept = sorted(templates.keys() - set(probes))
        first, second = ([templates[index] for index in side] for side in (probes, kept))
        names = [samples[index].identity for index in kept]
        distances[np.ix_(probes, kept)] = trait.distances(first, second, names=names)
        # Two held-out images are never compared: the identity's previous image stands in as the reference.
        distances[np.ix_(probes, probes)] = distances[np.ix_(probes, [own[shot - 1] for own in held])]
        progress(shot + 1, rounds)
    np.fill_diagonal(distances, np.inf)
    return Scores(samples, distances, failures)


def write_csv(scores: Scores, file: IO[bytes], progress: Progress) -> None:
    """A line a pair. The distance is empty where either image failed."""
    names = ['"' + as_path(sample.name).replace('"', '""') + '"' for sample in scores.samples]
    file.write(b"first,second,genuine,distance\r\n")
    for row, later, distances, same in scores.rows():
        lines = "".join(
            f"{names[row]},{names[column]},{genuine:d},{f'{distance:.9g}' if distance < np.inf else ''}\r\n"
            for column, genuine, distance in zip(
                later.tolist(), same.tolist(), distances.tolist(), strict=True
            )
        )
        file.write(lines.encode(errors="surrogateescape"))
        progress(row + 2, len(names))


def as_path(name: str) -> str:
    """Keep a spreadsheet from running a name that begins with "=", and leave it a valid path."""
    return f"./{name}"
