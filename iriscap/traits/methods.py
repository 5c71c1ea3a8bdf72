"""The ear and the face: what each is read from, the methods that compare it, and their templates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from inspect import signature
from io import BytesIO
from math import log10
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.files import replacing
from iriscap.formats.images import looks_like_image
from iriscap.traits.adaptation import Arrays, adaptation_file, label
from iriscap.traits.photos import Floats, Photo

Found = TypeVar("Found")
Features: TypeAlias = Sequence[Floats]

LEAST_RATE, GREATEST_RATE = 0.001, 0.1
"""Of false matches. The measured sets hold too few people to promise a rarer one."""


@dataclass(frozen=True)
class Medium(Generic[Found]):
    """One kind of source, such as a photograph or a scan, and the part of it that shows the trait."""

    kind: str
    """What a register files it under. It is stored, so it never changes."""
    takes: Callable[[Path], bool]
    """Whether a file is meant as such a source."""
    find: Callable[[Any], Found]
    """From a source to the trait, cut out and aligned. Raises BadInput if there is none."""
    draw: Callable[[Found], NDArray[np.uint8]]
    to_file: Callable[[Found], bytes]
    """What a register stores and exports."""
    from_file: Callable[[bytes], Found]
    facts: Callable[[Found], Mapping[str, str | float]] = lambda _: {}
    """What `iriscap inspect` says of it."""


@dataclass(frozen=True)
class Limit:
    """The distance below which strangers fall at a given rate, as a line over the rate's logarithm."""

    at_one_percent: float
    fall_per_decade: float

    def __call__(self, rate: float) -> float:
        return self.at_one_percent + self.fall_per_decade * log10(100 * rate)


@dataclass(frozen=True)
class Method:
    """One way to recognise an ear or a face. It meets the `Trait` protocol, with features of any type."""

    medium: Medium[Any]
    describe: Callable[[Any], Any]
    """From what the medium found to its features."""
    compare: Callable[[Sequence[Any], Sequence[Any]], Floats] | None = None
    classify: Callable[[Sequence[Any], Sequence[Any], Sequence[str]], Floats] | None = None
    """In place of `compare`, when the references' names are given."""
    fitted: bool = False
    sided: bool = True
    limit: Callable[[float], float] | None = None
    """From a false-match rate to a distance. A register can use only a method that has one."""
    adapt: Callable[[Sequence[Any], Sequence[str]], Arrays] | None = None
    """From features and whose they are to the content of an adaptation file."""
    variant: str = ""
    """Whatever in the options makes templates unlike those of other options, such as a backbone's name."""
    name: str = ""
    """It is filled in from the trait's table."""
    default_rate: float | None = None

    def takes(self, path: Path) -> bool:
        return self.medium.takes(path)

    def find(self, source: Any) -> Any:
        return self.medium.find(source)

    def draw(self, found: Any) -> NDArray[np.uint8]:
        return self.medium.draw(found)

    def distances(
        self, probes: Sequence[Any], references: Sequence[Any], *, names: Sequence[str] | None = None
    ) -> Floats:
        if not (probes and references):
            return np.empty((len(probes), len(references)), np.float32)
        if self.classify and names is not None and len(names) == len(references):
            return self.classify(probes, references, names)
        if self.compare and (names is None or not self.classify):
            return self.compare(probes, references)
        raise BadInput(f"the {self.name} method needs `names`, one for each reference")

    def threshold(self, rate: float, comparisons: int = 1) -> float:
        if not LEAST_RATE <= rate <= GREATEST_RATE:
            raise BadInput(
                f"the false-match rate of an ear or a face must lie between {LEAST_RATE} and {GREATEST_RATE}"
            )
        if self.limit is None:
            method = label(self.name, self.variant)
            raise BadInput(f"{method} has no measured threshold, so it cannot decide a match")
        return self.limit(rate / comparisons)

    def adaptation(self, features: Sequence[Any], names: Sequence[str]) -> bytes:
        """The content of an adaptation file."""
        assert self.adapt
        if len(names) != len(features) or not 2 <= len(set(names)) < len(names):
            raise BadInput("adapting needs a name for each sample: two people at least, one with two samples")
        return adaptation_file(self.adapt(features, names), self.name, self.variant)


@dataclass(frozen=True, eq=False)
class TraitTemplate:
    """An ear or a face, as one method describes it."""

    trait: str
    method: str
    features: Any = field(repr=False)
    variant: str = ""
    options: Mapping[str, object] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class SecondTrait:
    """A trait beside the iris, with its methods by name. The first is the default.

    A method that has options, or needs an extra, is listed as a function that imports and builds it. That
    function's annotated keyword arguments are the options. It is called often, so it loads nothing large.
    """

    name: str
    methods: Mapping[str, Method | Callable[..., Method]]
    extras: Mapping[str, str] = field(default_factory=dict)
    """The extra that a method needs, by the method's name."""
    by_suffix: Mapping[str, str] = field(default_factory=dict)
    """The default method for files that are no pictures."""

    def installed(self) -> list[str]:
        return [name for name in self.methods if name not in self.extras or has_extra(self.extras[name])]

    def method_for(self, source: object) -> str | None:
        """The method that a file's name calls for, if any."""
        named = Path(source) if isinstance(source, str | PathLike) else source
        return self.by_suffix.get(str(getattr(named, "suffix", "")).lower())

    def using(self, method: str | None = None, options: Mapping[str, object] | None = None) -> Method:
        name = next(iter(self.methods)) if method is None else method
        if name not in self.methods:
            raise BadInput(f"{name!r} is no {self.name} method: choose from {', '.join(self.methods)}")
        if name in self.extras:
            require_extra(self.extras[name], f"the {name} method")
        listed = self.methods[name]
        build: Callable[..., Method] = (lambda: listed) if isinstance(listed, Method) else listed
        built = build(**_checked(options or {}, build, name))
        return built if built.name else replace(built, name=name)

    def adaptable(self, method: str, options: Mapping[str, object]) -> Method:
        if "adaptation" in options:
            raise BadInput("adapting starts afresh: leave out the option `adaptation`")
        if not (chosen := self.using(method, options)).adapt:
            raise BadInput(f"the {chosen.name} method has nothing to adapt")
        return chosen

    def encode(self, source: Any, method: str | None = None, **options: object) -> TraitTemplate:
        """The template of a file or an array, by the method and its options.

        Raises BadInput if nothing is found in it.
        """
        chosen = self.using(method or self.method_for(source), options)
        features = chosen.describe(chosen.find(source))
        return TraitTemplate(self.name, chosen.name, features, chosen.variant, options)

    def distances(
        self,
        probes: Sequence[TraitTemplate],
        references: Sequence[TraitTemplate],
        method: str | None = None,
        names: Sequence[str] | None = None,
    ) -> Floats:
        """A row for each probe; less is more alike.

        `names` says whose each reference is, for a method that is fitted on the references.
        """
        chosen = self._method_of([*probes, *references], method)
        ours, theirs = ([each.features for each in side] for side in (probes, references))
        return chosen.distances(ours, theirs, names=names)

    def adapt(
        self, templates: Sequence[TraitTemplate], names: Sequence[str], path: str | PathLike[str]
    ) -> None:
        """Fit the templates' method to them, and write a file for its option `adaptation`.

        `names` says whose each template is. The file serves for other people who are recorded alike.
        """
        if not templates:
            raise BadInput("adapting needs templates")
        chosen = self.adaptable(self._method_of(templates).name, templates[0].options)
        with replacing(path) as file:
            file.write(chosen.adaptation([each.features for each in templates], names))

    def threshold(
        self, rate: float, comparisons: int = 1, method: str | None = None, **options: object
    ) -> float:
        """The distance below which two templates match, if strangers may do so at this rate.

        The rate is from 0.001 to 0.1, and covers all the comparisons together.
        """
        return self.using(method, options).threshold(rate, comparisons)

    def _method_of(self, templates: Sequence[TraitTemplate], method: str | None = None) -> Method:
        if not all(isinstance(each, TraitTemplate) and each.trait == self.name for each in templates):
            raise BadInput(f"only templates from iriscap.{self.name}.encode can be compared here")
        first = templates[0] if templates else None
        chosen = self.using(method or first.method, first.options) if first else self.using(method)
        for template in templates:
            if template.method != chosen.name:
                raise BadInput(
                    f"a template of the {template.method} method cannot be compared by {chosen.name}"
                )
            if template.variant != chosen.variant:
                raise BadInput(
                    "templates that were made with different options cannot be compared: "
                    f"{template.variant or 'none'}, and {chosen.variant or 'none'}"
                )
        return chosen


def _checked(options: Mapping[str, object], build: Callable[..., Method], method: str) -> dict[str, object]:
    """The options in the types that the method declares. On the command line they all are text."""
    declared, checked = signature(build).parameters, {}
    for name, value in options.items():
        if name not in declared:
            raise BadInput(
                f"the {method} method has no option {name!r}: it has {', '.join(declared) or 'none'}"
            )
        try:
            checked[name] = TypeAdapter(declared[name].annotation).validate_python(value)
        except ValidationError as error:
            raise BadInput(f"{name}={value!r}: {error.errors()[0]['msg']}") from error
    return checked


_MODULES = {
    "acoustic": ("h5py", "matplotlib", "scipy", "sounddevice"),
    "learned": ("timm", "torch", "transformers"),
    "shapes": ("matplotlib", "scipy", "trimesh"),
    "traits": ("sklearn",),
}
"""What each extra installs."""


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise BadInput(f"{purpose} needs more packages: install iriscap with its `{extra}` extra")


def euclidean(probes: Features | Floats, references: Features | Floats) -> Floats:
    first, second = np.asarray(probes, np.float64), np.asarray(references, np.float64)
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    distances: Floats = np.sqrt(squares.clip(min=0)).astype(np.float32)
    return distances


def unit(values: Floats) -> Floats:
    """Flat and of length 1, unless all are zero."""
    flat: Floats = (values.ravel() / max(float(np.linalg.norm(values)), 1e-9)).astype(np.float32)
    return flat


def photo_medium(kind: str, find: Callable[[Any], Photo]) -> Medium[Photo]:
    """A photograph, of which `find` gives a grey or an RGB cut-out."""
    return Medium(
        kind,
        looks_like_image,
        find,
        draw=lambda cut_out: cut_out,
        to_file=lambda cut_out: pixels.encode(cut_out, "PNG"),
        from_file=lambda png: pixels.decode(BytesIO(png), colour=True),
    )
