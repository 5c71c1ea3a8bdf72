"""Calibrated fusion: each trait's distance becomes a log likelihood ratio, and the ratios add up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriscap.appearance.methods import require_scikit_learn
from iriscap.errors import BadInput


@dataclass(frozen=True)
class LikelihoodRatio:
    """It takes the traits to be independent, so that any of them may be left out."""

    lines: Mapping[str, tuple[float, float]]
    """For each trait, the slope and the intercept from distance to log ratio."""

    @classmethod
    def fit(cls, genuine: Mapping[str, ArrayLike], impostor: Mapping[str, ArrayLike]) -> Self:
        """From distances by trait, of other people than those who will be judged."""
        require_scikit_learn("calibrating a fusion")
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
