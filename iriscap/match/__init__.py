"""Templates to distances and decisions."""

import numpy as np

from iriscap.match.gallery import Gallery
from iriscap.match.odds import DEFAULT_FALSE_ACCEPT_RATE, false_accept_rate, threshold
from iriscap.match.pairs import Match, compare, distances
from iriscap.match.screening import TILE
from iriscap.match.search import Found
from iriscap.template import ROWS, SECTORS, Template

__all__ = [
    "DEFAULT_FALSE_ACCEPT_RATE",
    "Found",
    "Gallery",
    "Match",
    "compare",
    "distances",
    "false_accept_rate",
    "threshold",
    "warm",
]


def warm() -> None:
    """Compile or load every kernel now, so that no later call waits for one."""
    blank = Template(np.zeros((len(ROWS), SECTORS), np.uint64))
    gallery = Gallery()
    for _ in range(TILE):  # enough to be screened
        gallery.add("", blank)
    gallery.identify(blank)
