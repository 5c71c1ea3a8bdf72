"""Ear first, and the face only when the ear is in doubt: the product rule, then the nearest neighbours."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriscap.errors import BadInput


@dataclass(frozen=True)
class Cascade:
    """Each argument named for a trait holds one probe's distances to the references, in one order."""

    ear_limit: float
    """An ear nearer than this settles the matter."""
    neighbours: int = 1

    def identify(self, names: Sequence[str], ear: ArrayLike, face: Callable[[], ArrayLike]) -> str:
        """The likeliest of `names`; there is always one. `face` is called only if it is needed."""
        ears = np.asarray(ear, np.float64)
        if ears.shape != (len(names),) or not len(names) or self.neighbours < 1:
            raise BadInput("the cascade needs one ear distance for each name, and one neighbour or more")
        if ears.min() < self.ear_limit:
            return names[int(ears.argmin())]
        nearest = np.argsort(product_rule(ears, face()), kind="stable")[: self.neighbours]
        return Counter(names[index] for index in map(int, nearest)).most_common(1)[0][0]


def product_rule(ear: ArrayLike, face: ArrayLike) -> NDArray[np.float64]:
    if np.shape(ear) != np.shape(face):
        raise BadInput("the product rule needs as many face distances as ear distances")
    return _normalised(ear) * _normalised(face)


def _normalised(distances: ArrayLike) -> NDArray[np.float64]:
    """Min-max, but from just above 0, or either trait's nearest would win whatever the other said."""
    values = np.asarray(distances, np.float64)
    compared = values[np.isfinite(values)]
    if not len(compared) or not np.ptp(compared):
        return np.ones_like(values)
    scaled: NDArray[np.float64] = 0.1 + 0.9 * np.fmin((values - compared.min()) / np.ptp(compared), 1)
    return scaled
