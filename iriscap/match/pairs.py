"""Comparing two templates, or every probe with every reference."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from iriscap.match import odds
from iriscap.match.scores import DISTANCE, Codes, Floats, score
from iriscap.template import Template

_WORTH_THREADS = 20_000  # pairs


@dataclass(frozen=True)
class Match:
    """The result of a comparison. It is true only if the eyes matched."""

    matched: bool
    distance: float
    """0 for identical codes, and about 0.45 for different eyes."""
    bits: int
    """How many bits both templates could use."""
    rotation_deg: float
    """How far the second eye is turned clockwise from the first."""
    false_accept_rate: float
    """The chance that two different, clean eyes come as close, or the lowest rate that can be vouched for."""
    apparent_distance: float
    """The distance if all agreement counted, even that which a lens, a reflection or dirt could explain."""

    def __bool__(self) -> bool:
        return self.matched


def compare(
    a: Template,
    b: Template,
    *,
    false_accept_rate: float = odds.DEFAULT_FALSE_ACCEPT_RATE,
    comparisons: int = 1,
) -> Match:
    """Whether two templates are of one eye. `comparisons` is how many the whole attempt makes."""
    limit = odds.threshold(false_accept_rate, comparisons)
    codes = Codes.of((a, b), "compare")
    distance, apparent, bits, rotation = score(codes, 0, codes, np.array([1]))[:, 0].tolist()
    rate = max(
        odds.false_accept_rate(distance), min(odds.LOWEST_MEASURED_RATE, false_accept_rate / comparisons)
    )
    return Match(distance < limit, distance, int(bits), rotation, rate, apparent)


def distances(probes: Iterable[Template], references: Iterable[Template]) -> Floats:
    """A matrix with `compare(probes[i], references[j]).distance` at [i, j]. A large one uses every core."""
    symmetric = probes is references
    rows = Codes.of(probes, "probes")
    columns = rows if symmetric else Codes.of(references, "references")
    matrix = np.empty((len(rows.words), len(columns.words)), np.float32)

    def fill(row: int) -> None:
        first = row if symmetric else 0
        matrix[row, first:] = score(rows, row, columns, np.arange(first, matrix.shape[1]))[DISTANCE]
        if symmetric:
            matrix[row:, row] = matrix[row, row:]

    if matrix.size < _WORTH_THREADS:
        for row in range(len(matrix)):
            fill(row)
    else:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(fill, range(len(matrix))))
    return matrix
