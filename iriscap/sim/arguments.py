"""Checks of what a caller gives the simulator."""

from numbers import Integral, Real

from iriscap.errors import BadInput
from iriscap.values import Span


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise BadInput(f"a seed must be a whole number, 0 or more, not {seed!r}")


def check_ranges(owner: object, **ranges: Span) -> None:
    """Each named field must lie in its range, unless it is None."""
    for name, (least, most) in ranges.items():
        value = getattr(owner, name)
        if value is not None and not (isinstance(value, Real) and least <= float(value) <= most):
            raise BadInput(f"{name} must be from {least:g} to {most:g}, not {value!r}")
