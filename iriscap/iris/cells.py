"""Where in its image each cell of a code was read."""

from typing import TypeAlias

from iriscap.iris.fixed import UNIT_BITS, Ints, ratios
from iriscap.iris.unwrap import DEPTH
from iriscap.kernel import helper
from iriscap.template import SECTORS, TRACKS

Rims: TypeAlias = tuple[Ints, Ints]
"""A point on the pupil's outline for each sector, and one on the limbus, both clockwise from 3 o'clock."""

_DEPTHS = ratios(1.5 / DEPTH, 1 - 3.5 / DEPTH, TRACKS)  # of the tracks' centres


@helper
def place(rims: Rims, sector: int, track: int) -> tuple[int, int]:
    (inner, outer), ray = rims, (sector - SECTORS // 4) % SECTORS
    x = inner[ray, 0] + ((outer[ray, 0] - inner[ray, 0]) * _DEPTHS[track] >> UNIT_BITS)
    y = inner[ray, 1] + ((outer[ray, 1] - inner[ray, 1]) * _DEPTHS[track] >> UNIT_BITS)
    return x, y
