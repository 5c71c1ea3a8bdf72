"""One HTML page that needs nothing else: the figures, the charts and the worst pairs."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from iriscap.errors import BadInput
from iriscap.evaluate import charts, summary
from iriscap.evaluate.rates import RESAMPLES, Rates
from iriscap.evaluate.scores import Scores
from iriscap.formats import pixels
from iriscap.formats.images import read_image
from iriscap.traits.trait import Trait

_PAIRS_SHOWN = 8
_FAILURES_DRAWN = 12
_THUMBNAIL = (360, 360)


def html_report(
    title: str,
    scores: Scores,
    rates: Rates,
    trait: Trait[Any, Any],
    other: Scores | None = None,
    other_rates: Rates | None = None,
) -> bytes:
    drawn = {
        "DET curve": charts.det_chart(scores, rates, other),
        "Histograms of genuine and impostor distances": charts.histogram_chart(scores, rates),
    }
    if rates.cmc:
        drawn["CMC curve"] = charts.cmc_chart(rates)
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        title=escape(f"{title} error rates"),
        description=summary.describe_set(rates),
        figures="".join(
            f"<tr><th scope=row>{name}" + "".join(f"<td>{escape(cell)}" for cell in cells)
            for name, *cells in summary.beside(rates, other_rates)
        ),
        resamples=RESAMPLES,
        charts="".join(_img(svg.encode(), "svg+xml", name) for name, svg in drawn.items()),
        genuine=_pairs(scores, trait, _worst_pairs(scores, genuine=True)),
        impostor=_pairs(scores, trait, _worst_pairs(scores, genuine=False)),
        failures=_failures(scores),
    )
    return page.encode(errors="backslashreplace")


def _worst_pairs(scores: Scores, *, genuine: bool) -> list[tuple[int, int]]:
    """Worst first. One bad image spoils all its pairs, so each image is shown only once."""
    limit = np.inf if genuine else scores.impostor[: 1000 * _PAIRS_SHOWN][-1]
    first, second = scores.pairs(genuine=genuine, up_to=min(float(limit), float(np.finfo(np.float32).max)))
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    worst = []
    shown: set[int] = set()
    for pair in reversed(pairs) if genuine else pairs:
        if shown.isdisjoint(pair):
            worst.append(pair)
            shown.update(pair)
    return worst[:_PAIRS_SHOWN]


def _pairs(scores: Scores, trait: Trait[Any, Any], pairs: list[tuple[int, int]]) -> str:
    cards = []
    for pair in pairs:
        samples = [scores.samples[index] for index in pair]
        pictures = "".join(_figure(trait.draw(trait.find(sample.path)), sample.name) for sample in samples)
        cards.append(f"<article><h3>Distance {scores.distances[pair]:.3f}</h3>{pictures}</article>")
    return "".join(cards) or "<p>None were compared."


def _failures(scores: Scores) -> str:
    figures: list[str] = []
    lines = []
    for index, reason in scores.failures.items():
        sample = scores.samples[index]
        lines.append(f"<li><b>{escape(sample.name)}</b> {escape(reason)}")
        if len(figures) < _FAILURES_DRAWN:
            try:
                figures.append(_figure(read_image(sample.path), sample.name))
            except BadInput:
                continue
    return f"<div class=failed>{''.join(figures)}</div><ul>{''.join(lines)}</ul>" if lines else "<p>None."


def _figure(picture: Any, name: str) -> str:
    image = Image.fromarray(picture)
    image.thumbnail(_THUMBNAIL)
    jpeg = pixels.encode(np.asarray(image), "JPEG", quality=88, subsampling=0)
    return f"<figure>{_img(jpeg, 'jpeg', name)}<figcaption>{escape(name)}</figcaption></figure>"


def _img(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(data).decode()}">'
