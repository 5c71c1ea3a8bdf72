"""The rates in words, for the terminal and the report alike."""

import math

from iriscap.evaluate.rates import Estimate, Rates

_LABEL_ERRORS_SHOWN = 10


def describe_set(rates: Rates) -> str:
    return (
        f"{rates.images:,} images of {rates.identities:,} identities and {rates.subjects:,} subjects: "
        f"{rates.genuine_pairs:,} genuine and {rates.impostor_pairs:,} impostor pairs"
    )


def beside(rates: Rates, other: Rates | None) -> list[tuple[str, ...]]:
    """`figures`, with two more columns for another tool's if there are any."""
    if other is None:
        return list(figures(rates))
    theirs = {name: rest for name, *rest in figures(other)}
    rows = [(*row, *theirs.get(row[0], ("", ""))) for row in figures(rates)]
    return [("", "iriscap", "", "Other tool", ""), *rows]


def figures(rates: Rates) -> list[tuple[str, str, str]]:
    """Each figure's name, its value, and its interval or its count."""
    rows = [
        _counted("Failures to acquire", rates.failures_to_acquire, rates.images),
        _estimated("EER", rates.eer),
        *(_estimated(f"FNMR at FMR 1 in {1 / fmr:,.0f}", fnmr) for fmr, fnmr in rates.fnmr_at_fmr.items()),
        *([_estimated("Rank-1", rates.rank_1)] if rates.cmc else []),
        _estimated("d-prime", rates.d_prime, ".2f"),
    ]
    if default := rates.by_default:
        rows.append(_counted("FNMR at the default threshold", default.false_non_matches, rates.genuine_pairs))
        rows.append(
            _counted("FMR at the default threshold", default.false_matches, rates.impostor_pairs, ".5%")
        )
        rows += [
            ("Likely label error", f"{count:,} matches", f"{first} and {second} seem to share an eye")
            for first, second, count in default.likely_label_errors[:_LABEL_ERRORS_SHOWN]
        ]
    return rows


def _estimated(name: str, estimate: Estimate, style: str = ".3%") -> tuple[str, str, str]:
    if not math.isfinite(estimate.value):
        return name, "none", "too few pairs were compared"
    return (
        name,
        f"{estimate.value:{style}}",
        f"95% interval {estimate.low:{style}} to {estimate.high:{style}}",
    )


def _counted(name: str, count: int, total: int, style: str = ".3%") -> tuple[str, str, str]:
    return name, f"{count / total:{style}}", f"{count:,} of {total:,}"
