"""The integro-differential operator: radial edges, and the circle along which they add up most."""

import cv2
import numpy as np

from iriscap.iris.fixed import COS, SIN, TURN, UNIT, UNIT_BITS, Ints, Samples
from iriscap.kernel import kernel


def without_glints(rays: Samples, width: int) -> Samples:
    """The rays with every bright stretch of fewer than `width` samples levelled. Other edges stay put."""
    return np.asarray(cv2.morphologyEx(rays, cv2.MORPH_OPEN, np.ones((1, width), np.uint8)))


def rising_edges(rays: Samples, width: int, floor: int, cap: int) -> Samples:
    """How much brighter the `width` samples beyond each stop are than those before it, within limits."""
    edges = np.zeros_like(rays)
    _differentiate(rays, width, floor, cap, edges)
    return edges


@kernel
def _differentiate(rays: Samples, width: int, floor: int, cap: int, edges: Samples) -> None:
    for ray in range(len(rays)):
        for stop in range(width, rays.shape[1] - width):
            rise = 0
            for k in range(1, width + 1):
                rise += rays[ray, stop + k] - rays[ray, stop - k]
            edges[ray, stop] = min(max(rise // width, floor), cap)


@kernel
def best_circle(
    edges: Samples, weights: Ints, bonus: Ints, reach: int, pull_x: int, pull_y: int
) -> tuple[int, int, int, int]:
    """The score, stop and offset of the circle with the most edge.

    The stops of the rays grow by a constant ratio, so a circle that is off centre by (dx, dy) stops
    crosses each ray dx cos + dy sin stops from its radius, whatever that radius is. `weights` are per
    ray and `bonus` per stop; an offset costs its square times the pull, in sixteenths.
    """
    rays, stops = edges.shape
    margin = 2 * reach
    padded = np.zeros((rays, stops + 2 * margin), np.int32)
    for ray in range(rays):
        for stop in range(stops):
            padded[ray, stop + margin] = edges[ray, stop] * weights[ray]
    weight = weights.sum()
    total = np.empty(stops, np.int32)
    best = (-(1 << 40), 0, 0, 0)
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            if dx * dx + dy * dy > reach * reach:
                continue
            total[:] = -((pull_x * dx * dx + pull_y * dy * dy) * weight // 16)
            for ray in range(rays):
                if weights[ray]:
                    angle = ray * TURN // rays
                    crossing = padded[
                        ray, margin + (dx * COS[angle] + dy * SIN[angle] + UNIT // 2 >> UNIT_BITS) :
                    ]
                    for stop in range(stops):
                        total[stop] += crossing[stop]
            for stop in range(stops):
                if total[stop] + bonus[stop] * weight > best[0]:
                    best = (total[stop] + bonus[stop] * weight, stop, dx, dy)
    return best[0] // weight, best[1], best[2], best[3]
