"""The ear and the face by name, and the distances at which their default methods match."""

from math import log10

from iriscap import ear, face
from iriscap.appearance.methods import Methods
from iriscap.errors import BadInput

_METHODS = {"ear": ear.METHODS, "face": face.METHODS}
_LIMITS = {"ear": (0.775, 0.025), "face": (0.775, 0.025)}
"""The distance that 1 impostor pair in 100 comes within, and how far it falls for each tenfold rarer."""
LEAST_RATE, GREATEST_RATE = 0.001, 0.1
"""The measured sets hold too few people to promise a rarer match."""


def methods_of(trait: str) -> Methods:
    if trait not in _METHODS:
        raise BadInput(f"{trait!r} is no second trait: choose ear or face")
    return _METHODS[trait]


def threshold(trait: str, false_match_rate: float, comparisons: int = 1) -> float:
    """The rate covers all the comparisons."""
    if not LEAST_RATE <= false_match_rate <= GREATEST_RATE:
        raise BadInput(
            f"for an ear or a face, the false-match rate must lie between {LEAST_RATE} and {GREATEST_RATE}"
        )
    limit, fall = _LIMITS[methods_of(trait).trait]
    return limit + fall * log10(100 * false_match_rate / comparisons)
