"""The distances of several traits, made into one answer."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriscap.errors import BadInput
from iriscap.traits.methods import require_extra

__all__ = ["Cascade", "LikelihoodRatio"]


@dataclass(frozen=True)
class LikelihoodRatio:
    """Each trait's distance becomes a log likelihood ratio, and the ratios add up.

    It takes the traits to be independent, so that any of them may be left out.
    """

    lines: Mapping[str, tuple[float, float]]
    """For each trait, the slope and the intercept from distance to log ratio."""

    @classmethod
    def fit(cls, genuine: Mapping[str, ArrayLike], impostor: Mapping[str, ArrayLike]) -> Self:
        """From distances by trait, of other people than those who will be judged."""
        require_extra("traits", "calibrating a fusion")
        return cls(
            {
                trait: _line(trait, genuine.get(trait, ()), impostor.get(trait, ()))
                for trait in {**genuine, **impostor}
            }
        )

    def log_ratio(self, **distances: ArrayLike) -> NDArray[np.float64]:
        """The natural log of how much likelier these are for one person than for two. NaN is no evidence."""
        if not distances or distances.keys() - self.lines.keys():
            raise BadInput(f"give distances of the traits that were calibrated: {', '.join(self.lines)}")
        total = np.zeros(())
        for trait, values in distances.items():
            slope, intercept = self.lines[trait]
            evidence = slope * np.asarray(values, np.float64) + intercept
            total = total + np.where(np.isnan(evidence), 0, evidence)
        return total


def _line(trait: str, *kinds: ArrayLike) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    genuine, impostor = (each[np.isfinite(each)] for each in (np.asarray(kind, np.float64) for kind in kinds))
    if min(len(genuine), len(impostor)) < 2 or genuine.mean() >= impostor.mean():
        raise BadInput(f"calibrating the {trait} needs genuine distances, and greater impostor distances")
    values = np.concatenate([genuine, impostor])
    mean, spread = values.mean(), values.std()
    # With the two kinds weighed equally, the log odds are the log likelihood ratio.
    model = LogisticRegression(class_weight="balanced")
    model.fit(((values - mean) / spread)[:, None], np.arange(len(values)) < len(genuine))
    slope = float(model.coef_.item() / spread)
    return slope, float(model.intercept_.item() - slope * mean)


@dataclass(frozen=True)
class Cascade:
    """The ear first, and the face only when the ear is in doubt: the product rule, then nearest neighbours.

    Each argument named for a trait holds one probe's distances to the references, in one order.
    """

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
