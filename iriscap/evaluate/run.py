"""A whole evaluation, from a folder to its rates and files."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from iriscap.errors import BadInput
from iriscap.evaluate import exchange
from iriscap.evaluate.layouts import find_samples
from iriscap.evaluate.rates import Rates, measure
from iriscap.evaluate.scores import Progress, Scores, encode_all, score_all, write_csv
from iriscap.formats.files import replacing
from iriscap.traits.trait import trait_named

File: TypeAlias = str | PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate_folder` measured."""

    scores: Scores
    """`.samples` are the images, and `.distances` their matrix, which is infinite where a pair failed."""
    rates: Rates
    other: Rates | None
    """Of the other tool's scores, on the same pairs."""


def evaluate_folder(
    folder: File,
    *,
    trait: str = "iris",
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    masks: File | None = None,
    pairs: File | None = None,
    other: File | None = None,
    report: File | None = None,
    scores: File | None = None,
    eyes: File | None = None,
    stage: Callable[[str], AbstractContextManager[Progress]] = lambda _: nullcontext(lambda *_: None),
) -> Evaluation:
    """Do what `iriscap eval` does. Each argument is the option of its name.

    `stage` is called with the name of each long stage, and gives a function to call with (done, total).
    """
    folder, measured = Path(folder), trait_named(trait, method, options)
    if report and not find_spec("matplotlib"):
        raise BadInput("--report needs matplotlib: install iriscap with its `reports` extra")
    if trait != "iris" and (masks or eyes or pairs):
        raise BadInput("--masks, --eyes and --pairs are for the iris only")
    written = [Path(path).resolve() for path in (report, scores, eyes) if path]
    if len(set(written) - {Path(path).resolve() for path in (pairs, other) if path}) < len(written):
        raise BadInput("each file that is written needs a name of its own, and not that of one that is read")

    everything = find_samples(folder, sided=measured.sided, takes=measured.takes)
    samples, listed = exchange.read_pairs(Path(pairs), everything) if pairs else (everything, None)
    studied = exchange.StudiedIris(exchange.find_masks(Path(masks), samples) if masks else {}, bool(eyes))
    measured = studied if trait == "iris" else measured
    # What may be refused comes before the long part: the other tool's file, and the paths to write.
    theirs = exchange.read_scores(Path(other), samples, listed, everything) if other else None
    with ExitStack() as outputs:
        html, scores_csv, eyes_csv = (
            outputs.enter_context(replacing(path)) if path else None for path in (report, scores, eyes)
        )
        with stage("Encoding ") as progress:
            templates, failures = encode_all(samples, measured, progress)
        with stage("Comparing") as progress:
            ours = score_all(samples, templates, failures, measured, progress, listed)
        with stage("Measuring") as progress:
            rates = measure(
                ours, measured.default_rate and measured.threshold(measured.default_rate), progress
            )
            their_rates = measure(theirs, None, progress) if theirs else None
        if scores_csv:
            with stage("Writing  ") as progress:
                write_csv(ours, scores_csv, progress)
        if eyes_csv:
            studied.write_csv(ours, eyes_csv)
        if html:
            from iriscap.evaluate.report import html_report

            html.write(
                html_report(f"{folder.resolve().name}: {trait}", ours, rates, measured, theirs, their_rates)
            )
    return Evaluation(ours, rates, their_rates)
