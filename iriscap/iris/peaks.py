"""The highest places of a map of scores, one after another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import kernel


@kernel
def take_peak(scores: NDArray[Any], rows: int, columns: int, reach: int, lowest: int) -> tuple[int, int, int]:
    """The highest score in the first rows and columns, and its x and y. All within reach becomes `lowest`."""
    best, x, y = lowest - 1, 0, 0
    for row in range(rows):
        line = scores[row]
        most = line[0]
        for column in range(columns):
            most = max(most, line[column])
        if most > best:
            best, y = int(np.int64(most)), row
    while scores[y, x] != best:
        x += 1
    scores[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = lowest
    return best, x, y
