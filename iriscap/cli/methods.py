"""The options that choose a trait's method, which several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.errors import BadInput
from iriscap.formats.suffixes import SCANS, SOUNDS

TraitName = Annotated[
    str | None,
    typer.Option("--trait", help="iris, ear or face.  [default: iris, or ear for its own methods]"),
]
MethodName = Annotated[
    str | None,
    typer.Option("--method", help="For an ear or a face: elastic, or another that docs/traits.md lists."),
]
MethodOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of that method. Repeatable."),
]


def trait_meant(trait: str | None, method: str | None, options: list[str] | None, *files: Path) -> str:
    """Without --trait it is the iris, unless a file or the method can only be the ear's."""
    if trait not in (None, "iris"):
        return str(trait)
    if trait is None and any(file.suffix.lower() in SCANS | SOUNDS for file in files):
        return "ear"
    if method is None and not options:
        return "iris"
    from iriscap.traits.trait import second_trait

    if trait or method is None or method in second_trait("face").methods:
        raise BadInput("the iris has one method only: --method and --option go with --trait ear or face")
    return "ear"


def by_name(options: list[str] | None) -> dict[str, str]:
    for option in options or ():
        if "=" not in option:
            raise BadInput(f"--option takes NAME=VALUE, not {option!r}")
    return dict(option.split("=", 1) for option in options or ())
