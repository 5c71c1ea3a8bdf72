"""`iriscap adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.methods import MethodOptions, by_name
from iriscap.cli.output import AsJson, report
from iriscap.cli.progress import progress_bar

commands = typer.Typer()


@commands.command()
def adapt(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder per person, as for `eval`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The adaptation file to write.")],
    method: Annotated[str, typer.Option(help="learned or acoustic.")] = "learned",
    options: MethodOptions = None,
    as_json: AsJson = False,
) -> None:
    """Fit an ear method to your own labelled pictures or sounds."""
    from iriscap.evaluate.layouts import find_samples
    from iriscap.evaluate.scores import encode_all
    from iriscap.formats.files import replacing
    from iriscap.traits.ear import EAR

    chosen = EAR.adaptable(method, by_name(options))
    samples = find_samples(folder, sided=chosen.sided, takes=chosen.takes)
    with replacing(output) as file:
        with progress_bar("Encoding") as progress:
            features, failures = encode_all(samples, chosen, progress)
        names = [samples[index].identity for index in features]
        file.write(chosen.adaptation(list(features.values()), names))
    failed = {samples[index].name: reason for index, reason in failures.items()}
    lines = [
        *(f"Left out {name}: {reason}" for name, reason in failed.items()),
        f"Fitted on {len(names):,} files of {len(set(names)):,} identities.",
        f"To use it, give --method {chosen.name} --option adaptation={output}",
    ]
    facts = {"file": str(output), "samples": len(names), "identities": len(set(names)), "failures": failed}
    report("\n".join(lines), facts, as_json)
