"""The report's charts, as SVG."""

from io import StringIO
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from iriscap.evaluate.rates import Floats, Rates, det_curve
from iriscap.evaluate.scores import Scores

_GENUINE = "#1769aa"
_IMPOSTOR = "#c8551b"
_OTHER = "#7a7f85"
_DET_TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.9])


def det_chart(scores: Scores, rates: Rates, other: Scores | None = None) -> str:
    axes = _axes("Detection error trade-off", "False match rate (%)", "False non-match rate (%)")
    # An axis ends at half an error, which is where a rate of zero is drawn.
    least_fmr, least_fnmr = (min(0.5 / pairs, 0.01) for pairs in (rates.impostor_pairs, rates.genuine_pairs))
    for curve, colour, label in ((scores, _GENUINE, other and "iriscap"), (other, _OTHER, "Other tool")):
        if curve:
            fmr, fnmr = det_curve(curve)
            fmr, fnmr = np.append(fmr, 1).clip(min=least_fmr), np.append(fnmr, fnmr[-1]).clip(min=least_fnmr)
            axes.step(_deviate(fmr), _deviate(fnmr), where="post", color=colour, label=label)
    eer = rates.eer.value
    x, y = _deviate([max(eer, least_fmr), max(eer, least_fnmr)])
    axes.plot(x, y, "o", color=_IMPOSTOR, label=f"EER {eer:.2%}")
    labels = [f"{100 * tick:g}" for tick in _DET_TICKS]
    axes.set_xticks(_deviate(_DET_TICKS), labels)
    axes.set_yticks(_deviate(_DET_TICKS), labels)
    greatest = 0.5 if eer < 0.2 else 0.99
    axes.set_xlim(_deviate([least_fmr])[0] - 0.1, _deviate([greatest])[0])
    axes.set_ylim(_deviate([least_fnmr])[0] - 0.1, _deviate([greatest])[0])
    axes.legend()
    return _svg(axes)


def histogram_chart(scores: Scores, rates: Rates) -> str:
    axes = _axes("Distances", "Distance", "Pairs")
    genuine, impostor = (each[: np.searchsorted(each, np.inf)] for each in (scores.genuine, scores.impostor))
    edges = np.histogram_bin_edges(np.concatenate([genuine, impostor[:1], impostor[-1:]]), 80)
    for label, distances, colour in (("Impostor", impostor, _IMPOSTOR), ("Genuine", genuine, _GENUINE)):
        axes.stairs(
            np.histogram(distances, edges)[0], edges, fill=True, alpha=0.65, color=colour, label=label
        )
    if rates.by_default:
        axes.axvline(rates.by_default.threshold, color="black", linestyle="--", label="Default threshold")
    axes.set_ylim(0.5, max(len(impostor), len(genuine), 10))
    axes.set_yscale("log")
    axes.legend(loc="upper left")
    return _svg(axes)


def cmc_chart(rates: Rates) -> str:
    axes = _axes("Cumulative match characteristic", "Rank", "Identified")
    axes.plot(range(1, len(rates.cmc) + 1), rates.cmc, "o-", color=_GENUINE, markersize=4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(min(rates.cmc[0], 0.99) - 0.002, 1.001)
    return _svg(axes)


def _deviate(rates: ArrayLike) -> Floats:
    """The scale of a DET chart, on which two normal distributions give a straight line."""
    return np.array([NormalDist().inv_cdf(rate) for rate in np.minimum(rates, 0.999)])


def _axes(title: str, x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(4.8, 3.8), layout="constrained").add_subplot()
    axes.set(title=title, xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    text = StringIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(text, format="svg")
    return text.getvalue()
