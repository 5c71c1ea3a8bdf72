"""The iris's own pattern: the strip with lashes and glints masked and painted over."""

from dataclasses import dataclass

import cv2
import numpy as np

from iriscap.iris.fixed import LOG, TURN, Ints, Samples
from iriscap.iris.unwrap import DEPTH, Strip
from iriscap.kernel import kernel
from iriscap.values import Grey

P = dict(bga=41, bgr=15, keep=25, lo=40, lo2=22, near=50, hi=60, da=5, dr=3, floor=0)


@dataclass(frozen=True, eq=False)
class Texture:
    values: Samples
    """Log brightness against the mean of its track."""
    usable: Grey
    """1 where the sample is iris, 0 where it is lid, lash or glint."""
    spread: int
    """The median distance of a value from its surroundings."""


def clean(strip: Strip) -> Texture:
    seen = strip.headroom >= 0
    values = _levelled(LOG.take(strip.samples), strip.headroom)
    typical = seen & (np.abs(values) <= P["keep"] * _spread(values, seen) // 7)
    shading = _local_mean(values, typical.view(np.uint8))
    detail = values - shading
    spread = _spread(detail, seen)
    darkest = np.where(
        strip.headroom < P["near"], np.int16(-P["lo2"] * spread // 7), np.int16(-P["lo"] * spread // 7)
    )
    foreign = (detail < darkest) | (detail > P["hi"] * spread // 7)
    foreign = cv2.dilate(foreign.view(np.uint8), np.ones((P["da"], P["dr"]), np.uint8))
    usable = seen & (foreign == 0)
    return Texture(np.where(usable, values, shading), usable.view(np.uint8), spread)


def _spread(values: Samples, seen) -> int:
    """The median size of the values in the lower part of the iris, which lashes seldom reach."""
    lower = np.s_[TURN // 5 : -TURN // 5 : 3, ::2]
    sizes = np.sort(np.abs(values[lower][seen[lower]]))
    return min(int(sizes[len(sizes) // 2]), 1000) if len(sizes) else 0


def _local_mean(values: Samples, counted: Grey) -> Samples:
    reach = P["bga"] // 2
    sums = []
    for plane in (values * counted, counted):
        ring = cv2.copyMakeBorder(plane, reach, reach, 0, 0, cv2.BORDER_WRAP)
        sums.append(cv2.boxFilter(ring, cv2.CV_32S, (P["bgr"], P["bga"]), normalize=False)[reach:-reach])
    return _quotient(*sums)


@kernel
def _quotient(total: Ints, count: Ints) -> Samples:
    mean = np.empty(total.shape, np.int16)
    for spoke in range(TURN):
        for i in range(DEPTH):
            mean[spoke, i] = total[spoke, i] * _RECIPROCALS[count[spoke, i]] >> 20
    return mean


_RECIPROCALS = ((1 << 20) // (np.arange(4096) + 8)).astype(np.int32)


@kernel
def _levelled(values: Samples, headroom: Samples) -> Samples:
    total, count = np.zeros(DEPTH, np.int32), np.ones(DEPTH, np.int32)
    for spoke in range(TURN // 5, TURN - TURN // 5):
        for i in range(DEPTH):
            total[i] += values[spoke, i] * (headroom[spoke, i] >= 0)
            count[i] += headroom[spoke, i] >= 0
    for i in range(DEPTH):
        total[i] //= max(count[i] - 1, 1)
    for spoke in range(TURN):
        for i in range(DEPTH):
            values[spoke, i] -= total[i]
    return values
