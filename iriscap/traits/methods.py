"""A trait that is known from a photograph, its methods, and the templates that they make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from math import log10
from typing import Self, TypeAlias

import numpy as np

from iriscap.errors import BadInput
from iriscap.traits.photos import Floats
from iriscap.values import Grey, ImageSource

Features: TypeAlias = Sequence[Floats]

LEAST_RATE, GREATEST_RATE = 0.001, 0.1
"""Of false matches. The measured sets hold too few people to promise a rarer one."""
# For the elastic method, on the odd-numbered subjects of the ear and face sets (tools/measure_traits.py).
_DISTANCE_AT_ONE_PERCENT, _FALL_PER_DECADE = 0.775, 0.025


@dataclass(frozen=True, eq=False)
class PhotoTemplate:
    """An ear or a face, as one method describes it."""

    trait: str
    method: str
    features: Floats = field(repr=False)


@dataclass(frozen=True)
class Method:
    describe: Callable[[Grey], Floats]
    """From the aligned cut-out to its features."""
    compare: Callable[[Features, Features], Floats] | None = None
    classify: Callable[[Features, Features, Sequence[str]], Floats] | None = None
    """In place of `compare`, for a method that needs the references' names."""
    fitted: bool = False


@dataclass
class PhotoTrait:
    name: str
    find: Callable[[ImageSource], Grey]
    """From a photograph to the aligned cut-out, which is what a register stores."""
    methods: Mapping[str, Method]
    sided: bool
    method: str = "elastic"
    fitted: bool = False
    default_rate: float | None = None

    def using(self, method: str | None) -> Self:
        method = self.method if method is None else method
        if method not in self.methods:
            raise BadInput(f"{method!r} is no {self.name} method: choose from {', '.join(self.methods)}")
        if fitted := self.methods[method].fitted:
            require_scikit_learn(f"the {method} method")
        return replace(self, method=method, fitted=fitted)

    def encode(self, source: ImageSource, method: str | None = None) -> PhotoTemplate:
        """The template of a file, or of a grey or RGB array. Raises BadInput if nothing is found in it."""
        return self.using(method).describe(self.find(source))

    def describe(self, found: Grey) -> PhotoTemplate:
        return PhotoTemplate(self.name, self.method, self.methods[self.method].describe(found))

    def draw(self, found: Grey) -> Grey:
        return found

    def threshold(self, rate: float, comparisons: int = 1) -> float:
        """The distance below which the default method matches. The rate covers all the comparisons."""
        if not LEAST_RATE <= rate <= GREATEST_RATE:
            raise BadInput(
                f"the false-match rate of an ear or a face must lie between {LEAST_RATE} and {GREATEST_RATE}"
            )
        return _DISTANCE_AT_ONE_PERCENT + _FALL_PER_DECADE * log10(100 * rate / comparisons)

    def distances(
        self,
        probes: Sequence[PhotoTemplate],
        references: Sequence[PhotoTemplate],
        method: str | None = None,
        names: Sequence[str] | None = None,
    ) -> Floats:
        """A row for each probe; less is more alike. `names` says whose each reference is, for `gabor-svm`."""
        for template in (*probes, *references):
            if not isinstance(template, PhotoTemplate) or template.trait != self.name:
                raise BadInput(f"only templates from iriscap.{self.name}.encode can be compared here")
            method = method or template.method
            if template.method != method:
                raise BadInput(f"a template of the {template.method} method cannot be compared by {method}")
        chosen = self.methods[self.using(method).method]
        if not (probes and references):
            return np.empty((len(probes), len(references)), np.float32)
        first, second = ([each.features for each in side] for side in (probes, references))
        if chosen.compare:
            return chosen.compare(first, second)
        if names is None or len(names) != len(references) or chosen.classify is None:
            raise BadInput(f"the {method} method needs `names`, one for each reference")
        return chosen.classify(first, second, names)


def require_scikit_learn(purpose: str) -> None:
    if not find_spec("sklearn"):
        raise BadInput(f"{purpose} needs scikit-learn: install iriscap with its `traits` extra")


def euclidean(probes: Features | Floats, references: Features | Floats) -> Floats:
    first, second = np.asarray(probes, np.float64), np.asarray(references, np.float64)
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    distances: Floats = np.sqrt(squares.clip(min=0)).astype(np.float32)
    return distances


def unit(values: Floats) -> Floats:
    """Flat and of length 1, unless all are zero."""
    flat: Floats = (values.ravel() / max(float(np.linalg.norm(values)), 1e-9)).astype(np.float32)
    return flat
