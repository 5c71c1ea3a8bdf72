"""`iriscap compare`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from iriscap.cli.methods import MethodName, MethodOptions, TraitName, by_name, trait_meant
from iriscap.cli.output import AsJson, Status, report
from iriscap.errors import Reason, Retry

if TYPE_CHECKING:
    from iriscap.match import Match
    from iriscap.template import Template

commands = typer.Typer()

_HELP = "An image, an iris record, a serialised template, or an ear's scan or sound."


@commands.command()
def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help=_HELP)],
    second: Annotated[Path, typer.Argument(metavar="B", help=_HELP)],
    false_accept_rate: Annotated[
        float | None,
        typer.Option(
            help="How often two different eyes may match.  [default: 1e-6; for ears and faces, 0.01]"
        ),
    ] = None,
    trait: TraitName = None,
    method: MethodName = None,
    options: MethodOptions = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two files show the same eye, ear or face."""
    from iriscap import match

    if (trait := trait_meant(trait, method, options, first, second)) != "iris":
        _compare_second_trait((first, second), trait, method, by_name(options), false_accept_rate, as_json)
    allowed = match.DEFAULT_FALSE_ACCEPT_RATE if false_accept_rate is None else false_accept_rate
    pairs = list(product(_read(first), _read(second)))
    results = [match.compare(a, b, false_accept_rate=allowed, comparisons=len(pairs)) for a, b in pairs]
    best = min(results, key=lambda result: result.distance)
    threshold = match.threshold(allowed, len(pairs))

    verdict = "Match" if best.matched else "No match"
    lines = [
        f"{verdict}: distance {best.distance:.3f}, limit {threshold:.3f}, "
        f"over {best.bits:,} bits at a roll of {best.rotation_deg:.1f} degrees.",
        _odds(best, threshold, allowed),
        "Liveness was not checked: a file cannot show it.",
    ]
    facts = {**vars(best), "threshold": threshold, "comparisons": len(pairs), "liveness_checked": False}
    report("\n".join(lines), facts, as_json, Status.DONE if best.matched else Status.NO_MATCH)


def _compare_second_trait(
    files: tuple[Path, Path],
    name: str,
    method: str | None,
    options: dict[str, str],
    rate: float | None,
    as_json: bool,
) -> NoReturn:
    from iriscap.access.register import SECOND_TRAIT_RATE
    from iriscap.traits.trait import second_trait

    trait, rate = second_trait(name), SECOND_TRAIT_RATE if rate is None else rate
    chosen = trait.using(method or trait.method_for(files[0]) or trait.method_for(files[1]), options)
    threshold = chosen.threshold(rate)
    first, second = (chosen.describe(chosen.find(file)) for file in files)
    distance = float(chosen.distances([first], [second]).item())
    matched = distance < threshold
    text = (
        f"{'Match' if matched else 'No match'}: distance {distance:.3f}, limit {threshold:.3f}, "
        f"by the {chosen.name} method at a false-match rate of {rate:g}."
    )
    facts = {
        "trait": name,
        "method": chosen.name,
        "matched": matched,
        "distance": distance,
        "threshold": threshold,
        "liveness_checked": False,
    }
    report(text, facts, as_json, Status.DONE if matched else Status.NO_MATCH)


def _odds(match: "Match", threshold: float, allowed: float) -> str:
    if match.distance > match.apparent_distance < threshold:
        doubt = "A lens, a reflection or dirt could explain some of the likeness, so no rate is given."
        return doubt if match else f"{doubt} {Reason.OVERLAID.value}."
    rate = match.false_accept_rate
    return f"False-accept rate at this distance: {rate:.2g} at most, where {allowed:g} is allowed."


def _read(path: Path) -> list["Template"]:
    """A template for each usable eye in the file."""
    from iriscap.formats.files import opened
    from iriscap.template import Template

    with opened(path) as file:
        if Template.is_serialised(file.peek()):
            return [Template.from_bytes(file.read(2**20))]

        from iriscap.iris import encode_eyes

        try:
            return encode_eyes(file)
        except Retry as retry:
            retry.add_note(f"{path}:")
            raise
