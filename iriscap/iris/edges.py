"""The integro-differential operator: radial edges, and the circle along which they add up most."""

import numpy as np

from iriscap.iris.fixed import COS, GREY, SIN, TURN, UNIT, UNIT_BITS, Ints, Samples
from iriscap.iris.hough import strongest
from iriscap.kernel import kernel


@kernel
def ignore_outshining(edges: Samples, rays: Samples, iris: int, reach: int) -> None:
    """Wipe the edges within `reach` stops of something too bright to be iris: a glint or a lid."""
    limit = min(iris * 145 // 100, (iris + 256 * GREY) // 2)
    for ray in range(len(rays)):
        for stop in range(rays.shape[1]):
            if rays[ray, stop] > limit:
                edges[ray, max(stop - reach, 0) : stop + reach + 1] = 0


@kernel
def rising_edges(rays: Samples, width: int, floor: int, cap: int) -> Samples:
    """How much brighter the `width` samples beyond each stop are than those before it, within limits."""
    flat = rays.ravel()
    rise = np.zeros(rays.size - 2 * width, np.int32)
    for k in range(1, width + 1):
        beyond, before = flat[width + k :], flat[width - k :]
        for i in range(len(rise)):
            rise[i] += beyond[i] - before[i]
    edges = np.empty_like(rays)
    inner, share = edges.ravel()[width:], UNIT // width
    for i in range(len(rise)):
        inner[i] = min(max(rise[i] * share >> UNIT_BITS, floor), cap)
    # All the rays were read as one, so the stops at their ends saw a neighbour's samples.
    edges[:, :width] = 0
    edges[:, -width:] = 0
    return edges


@kernel
def best_circle(
    edges: Samples, weights: Ints, first: int, last: int, reach: int, pull_x: int, pull_y: int
) -> tuple[int, int, int, int]:
    """The mean edge, stop and offset of the best circle with a stop in range(first, last), or zeros.

    The stops of the rays grow by a constant ratio, so a circle that is off centre by (dx, dy) stops
    crosses each ray dx cos + dy sin stops from its radius, whatever that radius is. An offset is at most
    `reach`, and costs its square times the pull, in sixteenths.
    """
    rays, stops = edges.shape
    padded = np.zeros((rays, stops + 2 * reach), np.int32)
    counted, count, weight = np.empty(rays, np.int32), 0, 0
    for ray in range(rays):
        counted[count] = ray
        count, weight = count + (weights[ray] > 0), weight + weights[ray]
        for stop in range(stops):
            padded[ray, stop + reach] = edges[ray, stop] * weights[ray]
    starts, total = np.empty(count, np.int32), np.empty(max(last - first, 0), np.int32)
    most = at = x = y = 0
    # Every other offset first, then the neighbours of the best.
    for stride, span in ((2, reach // 2 * 2), (1, 1)):
        across, down = range(x - span, x + span + 1, stride), range(y - span, y + span + 1, stride)
        for dy in down:
            for dx in across:
                if dx * dx + dy * dy > reach * reach:
                    continue
                for k in range(count):
                    angle = counted[k] * (TURN // rays)
                    starts[k] = first + reach + (dx * COS[angle] + dy * SIN[angle] + UNIT // 2 >> UNIT_BITS)
                score, place = strongest(padded, counted[:count], starts, total)
                score -= (pull_x * dx * dx + pull_y * dy * dy) * weight // 16
                if score > most:
                    most, at, x, y = score, first + place, dx, dy
    return most // weight, at, x, y
