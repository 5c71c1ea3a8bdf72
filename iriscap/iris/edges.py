"""The integro-differential operator: radial edges, and the circle along which they add up most."""

import cv2
import numpy as np

from iriscap.iris.fixed import COS, GREY, SIN, TURN, UNIT, UNIT_BITS, Flags, Ints, Samples
from iriscap.kernel import kernel


def outshining(rays: Samples, iris: int, reach: int) -> Flags:
    """Where the rays pass within `reach` stops of something too bright to be iris: a glint or a lid."""
    limit = min(iris * 145 // 100, (iris + 256 * GREY) // 2)
    return np.asarray(cv2.dilate(rays, np.ones((1, 2 * reach + 1), np.uint8)) > limit)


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
    edges: Samples, weights: Ints, first: int, last: int, reach: int, pull_x: int, pull_y: int
) -> tuple[int, int, int, int]:
    """The mean edge, stop and offset of the best circle with a stop in range(first, last), or zeros.

    The stops of the rays grow by a constant ratio, so a circle that is off centre by (dx, dy) stops
    crosses each ray dx cos + dy sin stops from its radius, whatever that radius is. An offset is at most
    `reach`, and costs its square times the pull, in sixteenths.
    """
    rays, stops = edges.shape
    padded = np.zeros((rays, stops + 2 * reach), np.int32)
    weight = 0
    for ray in range(rays):
        weight += weights[ray]
        for stop in range(stops):
            padded[ray, stop + reach] = edges[ray, stop] * weights[ray]
    total = np.empty(stops, np.int32)
    best = (0, 0, 0, 0)
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            if dx * dx + dy * dy > reach * reach:
                continue
            total[:] = -((pull_x * dx * dx + pull_y * dy * dy) * weight // 16)
            for ray in range(rays):
                if weights[ray]:
                    angle = ray * TURN // rays
                    crossing = padded[
                        ray, reach + (dx * COS[angle] + dy * SIN[angle] + UNIT // 2 >> UNIT_BITS) :
                    ]
                    for stop in range(stops):
                        total[stop] += crossing[stop]
            for stop in range(first, last):
                if total[stop] > best[0]:
                    best = (total[stop] + 0, stop, dx, dy)
    return best[0] // weight, best[1], best[2], best[3]
