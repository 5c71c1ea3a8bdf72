"""`iriscap compare`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iriscap.cli.output import AsJson, Status, report
from iriscap.errors import Retry

if TYPE_CHECKING:
    from iriscap.template import Template
    from iriscap.values import Eye

commands = typer.Typer()

_HELP = "An image, an ISO/IEC 19794-6 record or a serialised template."
_BEYOND_SPECKLE = 0.2  # Copies of one picture come closer than this, and share their noise.
_REMOTE = 1e-12  # The rate comes from a fit, whose far tail is not worth quoting.


@commands.command()
def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help=_HELP)],
    second: Annotated[Path, typer.Argument(metavar="B", help=_HELP)],
    false_accept_rate: Annotated[
        float | None, typer.Option(help="How often two different eyes may match.  [default: 1e-6]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two files show the same eye."""
    from iriscap import match

    allowed = match.DEFAULT_FALSE_ACCEPT_RATE if false_accept_rate is None else false_accept_rate
    pairs = list(product(_read(first), _read(second)))
    results = [
        (match.compare(a, b, false_accept_rate=allowed, comparisons=len(pairs)), eyes + others)
        for (a, eyes), (b, others) in pairs
    ]
    best, eyes = min(results, key=lambda result: result[0].distance)
    if best.matched and best.distance > _BEYOND_SPECKLE and len(eyes) == 2:
        from iriscap.iris.speckle import check_speckle

        check_speckle(eyes)
    threshold = match.threshold(allowed, len(pairs))

    verdict = "Match" if best.matched else "No match"
    rate = f"{best.false_accept_rate:.2g}" if best.false_accept_rate >= _REMOTE else f"under {_REMOTE:g}"
    lines = [
        f"{verdict}: distance {best.distance:.3f}, limit {threshold:.3f}, "
        f"over {best.bits:,} bits at a roll of {best.rotation_deg:.1f} degrees.",
        f"False-accept rate at this distance: {rate}, where {allowed:g} is allowed.",
        "Liveness was not checked: a file cannot show it.",
    ]
    facts = {**vars(best), "threshold": threshold, "comparisons": len(pairs), "liveness_checked": False}
    report("\n".join(lines), facts, as_json, Status.DONE if best.matched else Status.NO_MATCH)


def _read(path: Path) -> list[tuple["Template", list["Eye"]]]:
    """A template for each usable eye in the file, with that eye unless the file holds only its template."""
    from iriscap.formats.files import opened
    from iriscap.formats.images import images_in
    from iriscap.template import Template

    with opened(path) as file:
        if Template.is_serialised(file.peek()):
            return [(Template.from_bytes(file.read(2**20)), [])]
        images = images_in(file)

    from iriscap.iris import analyse

    templates, refusals = [], []
    for image in images:
        try:
            analysis = analyse(image)
            templates.append((analysis.template, [analysis.eye]))
        except Retry as retry:
            retry.add_note(f"{path}:")
            refusals.append(retry)
    if not templates:
        raise refusals[0]
    return templates
