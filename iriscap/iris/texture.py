"""The iris's own pattern: the strip with lashes and glints masked and painted over."""

from dataclasses import dataclass

import numpy as np

from iriscap.iris.fixed import LOG, TURN, Flags, Samples, median, sizes_where
from iriscap.iris.unwrap import DEPTH, Strip
from iriscap.kernel import kernel
from iriscap.values import Grey

_BELOW_LASHES = (TURN // 5, TURN - TURN // 5)  # spokes

# Shading is the mean over this many groups of spokes, and samples, each way.
_GROUP = 8
_GROUPS, _SAMPLES = 9, 7

# A sample is foreign this many spreads from the shading. Crypts are dark too, so lashes are looked for
# keenly only in the top of the opening, down to this percentage of the iris radius.
_GLINT, _LASH, _STRAY_LASH = 7, 3, 8
_LASH_LENGTH = 50
_WILD = 10  # spreads past which a sample counts no further towards the shading


@dataclass(frozen=True, eq=False)
class Texture:
    values: Samples
    """Log brightness against the mean at the same depth. What is masked holds the shading, and so no edge."""
    usable: Grey
    """1 where the sample is iris, 0 where it is lid, lash or glint."""
    spread: int
    """The median distance of a value from the shading."""


def clean(strip: Strip, find_foreign: bool = True) -> Texture:
    """Without `find_foreign`, all that the strip shows is taken for iris."""
    shown, values = strip.headroom >= 0, _levelled(strip.samples, strip.headroom)
    shading = _shading(values, strip.headroom, _WILD * _spread(values, shown))
    detail = values - shading
    spread = _spread(detail, shown)
    usable = shown & ~_foreign(detail, strip.headroom, spread) if find_foreign else shown
    return Texture(shading + detail * usable, usable.view(np.uint8), spread)


def _spread(values: Samples, shown: Flags) -> int:
    return median(sizes_where(values, shown, *_BELOW_LASHES, 3, 2))


@kernel
def _levelled(samples: Samples, headroom: Samples) -> Samples:
    values = np.empty((TURN, DEPTH), np.int16)
    total, count = np.zeros(DEPTH, np.int32), np.zeros(DEPTH, np.int32)
    for spoke in range(TURN):
        for i in range(DEPTH):
            values[spoke, i] = LOG[np.uint16(samples[spoke, i])]
    for spoke in range(_BELOW_LASHES[0], _BELOW_LASHES[1]):
        for i in range(DEPTH):
            total[i] += values[spoke, i] * (headroom[spoke, i] >= 0)
            count[i] += headroom[spoke, i] >= 0
    for i in range(DEPTH):
        total[i] //= max(count[i], 1)
    for spoke in range(TURN):
        for i in range(DEPTH):
            values[spoke, i] -= total[i]
    return values


@kernel
def _shading(values: Samples, headroom: Samples, wild: int) -> Samples:
    groups = TURN // _GROUP
    sums = np.zeros((groups, 2, DEPTH), np.int32)
    for spoke in range(TURN):
        total, count = sums[spoke // _GROUP, 0], sums[spoke // _GROUP, 1]
        for i in range(DEPTH):
            total[i] += min(max(values[spoke, i], -wild), wild) * (headroom[spoke, i] >= 0)
            count[i] += headroom[spoke, i] >= 0
    shading = np.empty((TURN, DEPTH), np.int16)
    arc = np.empty((2, DEPTH), np.int32)
    for group in range(groups):
        arc[:] = 0
        for near in range(group - _GROUPS, group + _GROUPS + 1):
            for i in range(DEPTH):
                arc[0, i] += sums[near % groups, 0, i]
                arc[1, i] += sums[near % groups, 1, i]
        patch, seen = 0, _GROUP
        for i in range(-_SAMPLES, DEPTH):
            if i + _SAMPLES < DEPTH:
                patch, seen = patch + arc[0, i + _SAMPLES], seen + arc[1, i + _SAMPLES]
            if i > _SAMPLES:
                patch, seen = patch - arc[0, i - _SAMPLES - 1], seen - arc[1, i - _SAMPLES - 1]
            if i >= 0:
                shading[group * _GROUP : (group + 1) * _GROUP, i] = patch // seen
    return shading


@kernel
def _foreign(detail: Samples, headroom: Samples, spread: int) -> Flags:
    """Lashes and glints, with the spoke on each side of them."""
    foreign = np.zeros((TURN + 2, DEPTH), np.bool_)
    for spoke in range(TURN):
        for i in range(DEPTH):
            darkest = _LASH if headroom[spoke, i] < _LASH_LENGTH else _STRAY_LASH
            foreign[spoke + 1, i] = (detail[spoke, i] < -darkest * spread) | (
                detail[spoke, i] > _GLINT * spread
            )
    return foreign[:-2] | foreign[1:-1] | foreign[2:]
