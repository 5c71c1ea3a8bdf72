"""`iriscap eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.methods import MethodName, MethodOptions, TraitName, by_name, trait_meant
from iriscap.cli.output import AsJson, report, table
from iriscap.cli.progress import progress_bar

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder per identity, or a CASIA, IIT Delhi or MMU set.")
    ],
    trait_name: TraitName = None,
    method: MethodName = None,
    options: MethodOptions = None,
    report_path: Annotated[
        Path | None, typer.Option("--report", help="Write charts and the worst pairs to this HTML file.")
    ] = None,
    scores_path: Annotated[
        Path | None, typer.Option("--scores", help="Write every pair's distance to this CSV file.")
    ] = None,
    eyes: Annotated[
        Path | None, typer.Option(help="Write every image's boundaries and quality to this CSV file.")
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Use these masks, named as the images are.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="Compare only the pairs in this CSV file.")] = None,
    other: Annotated[
        Path | None, typer.Option(help="Measure another tool's scores, from this CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure error rates on a folder of labelled images."""
    from iriscap.evaluate import evaluate_folder, summary

    trait_name = trait_meant(trait_name, method, options)
    found = evaluate_folder(
        folder,
        trait=trait_name,
        method=method,
        options=by_name(options),
        masks=masks,
        pairs=pairs,
        other=other,
        report=report_path,
        scores=scores_path,
        eyes=eyes,
        stage=progress_bar,
    )
    rates = found.rates
    lines = [summary.describe_set(rates), "", table(summary.beside(rates, found.other))]
    if trait_name != "iris":
        lines.append(
            "CMC: " + ", ".join(f"rank {rank} {rates.cmc[rank - 1]:.1%}" for rank in (1, 2, 5, 10, 20))
        )
    lines += [f"Wrote {path}" for path in (report_path, scores_path, eyes) if path]
    failed = {found.scores.samples[index].name: reason for index, reason in found.scores.failures.items()}
    facts = {"trait": trait_name, **asdict(rates), "failures": failed}
    report("\n".join(lines), facts | ({"other": asdict(found.other)} if found.other else {}), as_json)
