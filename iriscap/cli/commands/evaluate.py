"""`iriscap eval`."""

from contextlib import ExitStack
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.output import AsJson, report, table
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder per identity, or a CASIA, IIT Delhi or MMU set.")
    ],
    trait_name: Annotated[str, typer.Option("--trait", help="iris, ear or face.")] = "iris",
    method: Annotated[str | None, typer.Option(help="For an ear or a face. By default, elastic.")] = None,
    report_path: Annotated[
        Path | None, typer.Option("--report", help="Write charts and the worst pairs to this HTML file.")
    ] = None,
    scores_path: Annotated[
        Path | None, typer.Option("--scores", help="Write every pair's distance to this CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure error rates on a folder of labelled images."""
    from iriscap.evaluate import summary
    from iriscap.evaluate.layouts import find_samples
    from iriscap.evaluate.rates import measure
    from iriscap.evaluate.scores import encode_all, score_all, write_csv
    from iriscap.formats.files import replacing
    from iriscap.traits.trait import trait_named

    if report_path and not find_spec("matplotlib"):
        raise BadInput("--report needs matplotlib: install iriscap with its `reports` extra")
    trait = trait_named(trait_name, method)
    samples = find_samples(folder, sided=trait.sided)
    with ExitStack() as outputs:
        # Opened first, so that a wrong path is refused before the long part.
        html, csv = (path and outputs.enter_context(replacing(path)) for path in (report_path, scores_path))
        with progress_bar("Encoding ") as progress:
            templates, failures = encode_all(samples, trait, progress)
        with progress_bar("Comparing") as progress:
            scores = score_all(samples, templates, failures, trait, progress)
        with progress_bar("Measuring") as progress:
            rates = measure(scores, trait.default_rate and trait.threshold(trait.default_rate), progress)
        if csv:
            with progress_bar("Writing  ") as progress:
                write_csv(scores, csv, progress)
        if html:
            from iriscap.evaluate.report import html_report

            html.write(html_report(folder.resolve().name, scores, rates, trait))

    lines = [summary.describe_set(rates), "", table(summary.figures(rates))]
    if trait.name != "iris":
        lines.append(
            "CMC: " + ", ".join(f"rank {rank} {rates.cmc[rank - 1]:.1%}" for rank in (1, 2, 5, 10, 20))
        )
    lines += [f"Wrote {path}" for path in (report_path, scores_path) if path]
    failed = {samples[index].name: reason for index, reason in failures.items()}
    report("\n".join(lines), {"trait": trait.name, **asdict(rates), "failures": failed}, as_json)
