"""The one protocol through which a register and an evaluation use a trait, and the traits by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from iriscap import iris, match
from iriscap.errors import BadInput
from iriscap.formats.images import looks_like_image
from iriscap.template import Template
from iriscap.values import ImageSource

if TYPE_CHECKING:
    from iriscap.traits.methods import SecondTrait

Found = TypeVar("Found")
T = TypeVar("T")


class Trait(Protocol[Found, T]):
    """A trait as one method recognises it. Its functions are called from several threads at once."""

    @property
    def sided(self) -> bool:
        """Whether a person's left and right are two identities."""

    @property
    def fitted(self) -> bool:
        """Whether it learns from the references, so that a distance depends on all of them."""

    @property
    def default_rate(self) -> float | None:
        """The false-match rate at which `iriscap compare` decides, if it takes this trait."""

    def takes(self, path: Path) -> bool:
        """Whether a file is meant as one of its sources, such as an image, a scan or a sound."""

    def find(self, source: Any) -> Found: ...

    def describe(self, found: Found) -> T: ...

    def draw(self, found: Found) -> NDArray[np.uint8]: ...

    def distances(
        self, probes: Sequence[T], references: Sequence[T], *, names: Sequence[str] | None = None
    ) -> NDArray[np.float32]: ...

    def threshold(self, rate: float, comparisons: int = 1) -> float: ...


class Iris:
    sided, fitted = True, False
    default_rate: float | None = match.DEFAULT_FALSE_ACCEPT_RATE
    takes = staticmethod(looks_like_image)
    draw = staticmethod(iris.outline)

    def find(self, source: ImageSource) -> iris.Analysis:
        return iris.analyse(source)

    def describe(self, found: iris.Analysis) -> Template:
        return found.template

    def distances(self, probes: Sequence[Template], references: Sequence[Template], **_: object) -> Any:
        return match.distances(probes, references)

    def threshold(self, rate: float, comparisons: int = 1) -> float:
        return match.threshold(rate, comparisons)


def trait_named(
    name: str, method: str | None = None, options: Mapping[str, object] | None = None
) -> Trait[Any, Any]:
    if name != "iris":
        return second_trait(name).using(method, options)
    if method is not None or options:
        raise BadInput("the iris has one method only: --method and --option go with --trait ear or face")
    return Iris()


def second_trait(name: str) -> "SecondTrait":
    from iriscap.traits import ear, face

    for trait in (ear.EAR, face.FACE):
        if trait.name == name:
            return trait
    raise BadInput(f"{name!r} is no trait: choose iris, ear or face")
