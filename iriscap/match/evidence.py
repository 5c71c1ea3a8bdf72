"""How much of the agreement between two codes rests on the irises themselves.

Two strangers agree too if the same thing lies over both their eyes: a printed lens, a mirrored room, dirt on
the camera. An iris and such an overlay agree in different places, and the evidence is weighed accordingly.

For the iris speak the inner ring, which a lens leaves clear and where the iris's own texture drowns a faint
pattern; the quiet cells, which lie between a pattern's marks; coarse agreement further out; and the outline
of the pupil. For an overlay speak detail shared in the pupil, detail that lines up without being
unwrapped, an alignment that slips along the radius because the pattern did not stretch with the pupil, fine
agreement in the outer ring, and a texture that is harsher than an iris's.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriscap.kernel import helper, kernel
from iriscap.match.hamming import Alignment, agreement
from iriscap.match.odds import SIGMAS, threshold
from iriscap.match.overlay import hidden_by_glints, shared_detail
from iriscap.template import (
    COARSE,
    CONTRAST,
    MAP_RADIUS,
    MASK,
    OUTLINE,
    OUTLINE_POINTS,
    PUPIL,
    QUIET,
    RADIUS,
    SECTORS,
    SHORT,
    TRACKS,
    Words,
)

# The weights, in standard deviations of the inner ring's agreement. They were fitted to turn away the most
# strangers under overlays and the fewest clean or degraded genuine pairs (docs/benchmarks.md).
_BENEFIT_OF_DOUBT = 0.45
_QUIET, _QUIET_FINE, _MIDDLE_COARSE, _OUTER_COARSE = 0.67, 1.5, 1.38, 0.8  # for each deviation of agreement
_QUIET_BITS = 0.0228  # for the root of their number: the more are in view, the more they should show
_SAME_OUTLINE = 3.44  # for the cube of a correlation, since only a close likeness is rare among strangers
_IN_PUPIL, _RIGID, _OUTER_FINE = 22.0, 34.1, 42.6  # for a correlation of 1
_CONTRAST = 0.0111
_SLIPPED = 4.1  # if every block is
# Where glints hide much of the pupil, it cannot show a mirrored room, so a pair must do more to be believed.
_USUAL_GLINTS, _HIDDEN_POINT, _MOST_FOR_HIDDEN = 105, 0.09, 7.2
# Encoder 1 kept no coarse code to speak for the iris, and no map or contrast to speak for an overlay. So it
# is given this much, and its inner ring must reach this share of the outer's agreement.
_WITHOUT_COARSE, _LEAST_INNER = 4.0, 0.48
_USUAL_BITS = 2400  # independent ones: with fewer, the evidence on both sides is weaker

_CLEAR_MIDDLE = 0.55 * MAP_RADIUS  # A printed lens is clear for about 6.5 mm of the iris's 12.
_FEWEST_INNER_TRACKS = 3
_MIDDLE_TRACKS, _OUTER_TRACKS = (TRACKS // 4, TRACKS // 2), (TRACKS // 2, TRACKS)
# How far the maps are slid, in points: two irises further out of line cannot agree by one pattern.
_REACH_ON_CAMERA, _REACH_ON_EYE = 7, 4

_BALANCED = (0.5 - threshold()) * SIGMAS
"""Evidence that is evenly balanced puts a pair on the default threshold."""
_DOUBT = 0.15
"""The slope below it. Such a pair may well be genuine, so it keeps its place ahead of plain strangers."""


class Coded(NamedTuple):
    """A template as the kernels hold it."""

    words: Words
    measures: NDArray[np.int32]


@kernel
def own_evidence(a: Coded, b: Coded, alignment: Alignment, codes: int, redundancy: float) -> float:
    """The most standard deviations by which a pair may be said to beat chance."""
    pupil = min(a.measures[PUPIL], b.measures[PUPIL])
    clear = round(TRACKS * (_CLEAR_MIDDLE - pupil) / max(MAP_RADIUS - pupil, 1))
    inner_tracks = (0, min(max(clear, _FEWEST_INNER_TRACKS), TRACKS))
    inner = agreement(a.words, b.words, alignment, (0, codes), MASK, inner_tracks)
    quiet = agreement(a.words, b.words, alignment, (0, codes), QUIET, (0, TRACKS))
    quiet_fine = agreement(a.words, b.words, alignment, (SHORT, SHORT + 1), QUIET, (0, TRACKS))
    middle_coarse = agreement(a.words, b.words, alignment, (COARSE, codes), MASK, _MIDDLE_TRACKS)
    outer_coarse = agreement(a.words, b.words, alignment, (COARSE, codes), MASK, _OUTER_TRACKS)
    roll = round(alignment.shifts.mean())
    for_iris = (
        _sigmas(inner, redundancy)
        + _QUIET * _sigmas(quiet, redundancy)
        - _QUIET_BITS * math.sqrt(quiet[1])
        + _QUIET_FINE * _sigmas(quiet_fine, redundancy)
        + _MIDDLE_COARSE * _sigmas(middle_coarse, redundancy)
        + _OUTER_COARSE * _sigmas(outer_coarse, redundancy)
        + _SAME_OUTLINE * max(_outline_likeness(a, b, roll), 0) ** 3
    )

    lead, bits = agreement(a.words, b.words, alignment, (SHORT, SHORT + 1), MASK, _OUTER_TRACKS)
    outer_fine = lead / max(bits, 1)
    in_pupil, rigid = _shared_detail(a, b, roll)
    contrast = (a.measures[CONTRAST] + b.measures[CONTRAST]) / 2
    for_overlay = _IN_PUPIL * in_pupil + _RIGID * rigid + _OUTER_FINE * outer_fine + _CONTRAST * contrast
    for_overlay *= math.sqrt(min(alignment.bits / redundancy / _USUAL_BITS, 1))
    for_overlay += _SLIPPED * np.mean(alignment.slips != 1) + _for_hidden_pupil(a, b)

    balance = _BENEFIT_OF_DOUBT + for_iris - for_overlay
    if codes <= COARSE:
        surplus = inner[0] - round(_LEAST_INNER * outer_fine * inner[1]), inner[1]
        balance = min(balance + _WITHOUT_COARSE, _sigmas(surplus, redundancy))
    return float(_BALANCED + max(balance, _DOUBT * balance))


@helper
def _sigmas(count: tuple[int, int], redundancy: float) -> float:
    lead, bits = count
    return lead / math.sqrt(max(bits, 1) * redundancy)


@helper
def _both_mapped(a: Coded, b: Coded) -> bool:
    return bool(min(a.measures[RADIUS], b.measures[RADIUS]) > 0)


@helper
def _shared_detail(a: Coded, b: Coded, roll: int) -> tuple[float, float]:
    """In the pupil and on the iris, for a pattern that is fixed to the camera or to the eye."""
    sizes = int(a.measures[RADIUS]), int(b.measures[RADIUS])
    if not _both_mapped(a, b):
        return 0.0, 0.0
    on_camera = shared_detail(a.words, b.words, a.measures[PUPIL], sizes, 0, _REACH_ON_CAMERA)
    on_eye = shared_detail(a.words, b.words, a.measures[PUPIL], (1, 1), roll, _REACH_ON_EYE)
    return max(on_camera[0], on_eye[0]), max(on_camera[1], on_eye[1])


@helper
def _for_hidden_pupil(a: Coded, b: Coded) -> float:
    if not _both_mapped(a, b):
        return 0.0
    hidden = min(hidden_by_glints(a.words, a.measures[PUPIL]), hidden_by_glints(b.words, b.measures[PUPIL]))
    return min(max(hidden - _USUAL_GLINTS, 0) * _HIDDEN_POINT, _MOST_FOR_HIDDEN)


@helper
def _outline_likeness(a: Coded, b: Coded, roll: int) -> float:
    turn = round(roll * OUTLINE_POINTS / SECTORS)
    product = own = other = 0.0
    for point in range(OUTLINE_POINTS):
        x, y = (
            float(a.measures[OUTLINE + point]),
            float(b.measures[OUTLINE + (point + turn) % OUTLINE_POINTS]),
        )
        product, own, other = product + x * y, own + x * x, other + y * y
    return product / math.sqrt(own * other + 1)
