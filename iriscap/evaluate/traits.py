"""What an evaluation needs to know of a trait."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput
from iriscap.formats.images import read_image

T = TypeVar("T")


@dataclass(frozen=True)
class Trait(Generic[T]):
    """Both functions are called from several threads at once."""

    name: str
    encode: Callable[[Path], T]
    distances: Callable[[Sequence[T], Sequence[T]], NDArray[np.float32]]
    picture: Callable[[Path], NDArray[np.uint8]] = read_image
    """Draws an image that `encode` took, for the report."""
    threshold: float | None = None
    """By default, a distance below this is a match."""
    sided: bool = False
    """Whether "left" and "right" in a path are two identities."""
    fitted: Callable[[Sequence[T], Sequence[T], Sequence[str]], NDArray[np.float32]] | None = None
    """Takes the place of `distances` for a method that learns from the references and their names."""


def trait_named(name: str, method: str | None = None) -> Trait[Any]:
    if name == "iris":
        if method is not None:
            raise BadInput("the iris has one method only: --method goes with --trait ear or face")
        return iris_trait()

    from iriscap.fusion.second_traits import methods_of

    methods = methods_of(name)
    method = methods.choose(method)
    return Trait(
        name=name,
        encode=lambda path: methods.encode(path, method),
        distances=methods.distances,
        picture=methods.find,
        sided=name == "ear",
        fitted=(lambda probes, references, names: methods.distances(probes, references, method, names))
        if methods.by_name[method].fitted
        else None,
    )


def iris_trait() -> Trait[Any]:
    from iriscap import iris, match

    return Trait(
        name="iris",
        encode=iris.encode,
        distances=match.distances,
        picture=lambda path: iris.outline(iris.analyse(path)),
        threshold=match.threshold(match.DEFAULT_FALSE_ACCEPT_RATE),
        sided=True,
    )
