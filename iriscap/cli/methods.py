"""The options that choose a trait's method, which several commands share."""

from typing import Annotated

import typer

from iriscap.errors import BadInput

TraitName = Annotated[str, typer.Option("--trait", help="iris, ear or face.")]
MethodName = Annotated[
    str | None,
    typer.Option("--method", help="For an ear or a face: elastic, or another that docs/traits.md lists."),
]
MethodOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of that method. Repeatable."),
]


def by_name(options: list[str] | None) -> dict[str, str]:
    for option in options or ():
        if "=" not in option:
            raise BadInput(f"--option takes NAME=VALUE, not {option!r}")
    return dict(option.split("=", 1) for option in options or ())
