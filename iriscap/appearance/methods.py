"""A trait's methods, and the templates that they make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TypeAlias

import numpy as np

from iriscap.appearance.photos import Floats
from iriscap.errors import BadInput
from iriscap.values import Grey, ImageSource

Features: TypeAlias = Sequence[Floats]


@dataclass(frozen=True, eq=False)
class Template:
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
    """Whether it learns from the references, so that a distance depends on all of them."""


@dataclass(frozen=True)
class Methods:
    trait: str
    find: Callable[[ImageSource], Grey]
    """From a photograph to the aligned cut-out, which is what a register stores."""
    by_name: Mapping[str, Method]
    """The first is the default."""

    def choose(self, name: str | None) -> str:
        name = next(iter(self.by_name)) if name is None else name
        if name not in self.by_name:
            raise BadInput(f"{name!r} is no {self.trait} method: choose from {', '.join(self.by_name)}")
        if self.by_name[name].fitted:
            require_scikit_learn(f"the {name} method")
        return name

    def encode(self, source: ImageSource, method: str | None = None) -> Template:
        """A file, or a grey or RGB array, to a template."""
        return self.describe(self.find(source), method)

    def describe(self, cut_out: Grey, method: str | None = None) -> Template:
        method = self.choose(method)
        return Template(self.trait, method, self.by_name[method].describe(cut_out))

    def distances(
        self,
        probes: Sequence[Template],
        references: Sequence[Template],
        method: str | None = None,
        names: Sequence[str] | None = None,
    ) -> Floats:
        """A row for each probe. `names` says whose each reference is, for a method that needs it."""
        for template in (*probes, *references):
            if not isinstance(template, Template) or template.trait != self.trait:
                raise BadInput(f"only templates from iriscap.{self.trait}.encode can be compared here")
            method = method or template.method
            if template.method != method:
                raise BadInput(f"a template of the {template.method} method cannot be compared by {method}")
        chosen = self.by_name[self.choose(method)]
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
