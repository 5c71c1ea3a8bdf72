"""Reading an image along straight lines: rays from a centre, spokes across the iris, columns of a box."""

import cv2
import numpy as np

from iriscap.iris.fixed import COS, GREY, PIXEL, SIN, TURN, UNIT_BITS, Disc, Ints, Samples
from iriscap.kernel import kernel
from iriscap.values import Grey


class Pyramid:
    """An image and its halvings, made on demand. All of them are addressed in pixels of the image."""

    def __init__(self, image: Grey) -> None:
        self._levels = [image]

    def level(self, halvings: int) -> Grey:
        while len(self._levels) <= halvings:
            finer = self._levels[-1]
            height, width = (max(side // 2, 1) for side in finer.shape)
            even = finer[: 2 * height, : 2 * width]
            self._levels.append(np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)))
        return self._levels[halvings]

    def along(self, starts: Ints, ends: Ints, stops: Ints, spacing: int) -> Samples:
        """A row of samples for each line, at the given ratios of the way from its start to its end.

        They come from the coarsest level whose pixels are no larger than `spacing`, so as not to alias.
        """
        halvings = max(spacing // PIXEL, 1).bit_length() - 1
        samples = np.empty((len(starts), len(stops)), np.int16)
        _interpolate(self.level(halvings), halvings, starts, ends, stops, samples)
        return samples

    def rays(self, disc: Disc, count: int, stops: Ints, spacing: int) -> Samples:
        """Samples on `count` rays from a disc's centre, at the given ratios of its radius."""
        return self.along(rim(disc, count, 0), rim(disc, count, disc.radius), stops, spacing)


def rim(disc: Disc, count: int, radii: int | Ints) -> Ints:
    """The x and y of `count` points all round a disc's centre."""
    points = np.empty((count, 2), np.int32)
    _place(disc.x, disc.y, np.full(count, radii, np.int32), points)
    return points


@kernel
def _place(x: int, y: int, radii: Ints, points: Ints) -> None:
    for i in range(len(radii)):
        angle = i * TURN // len(radii)
        points[i, 0] = x + (radii[i] * COS[angle] >> UNIT_BITS)
        points[i, 1] = y + (radii[i] * SIN[angle] >> UNIT_BITS)


@kernel
def _interpolate(image: Grey, halvings: int, starts: Ints, ends: Ints, stops: Ints, samples: Samples) -> None:
    """Bilinear samples. Past its border the image repeats its last pixel, which makes no false edge."""
    height, width = image.shape
    pixels = image.ravel()
    half = PIXEL // 2
    right, down = np.uint64(min(width - 1, 1)), np.uint64(min(height - 1, 1) * width)
    last_x, last_y = max((width - 1) * PIXEL - 1, 0), max((height - 1) * PIXEL - 1, 0)
    for line in range(len(starts)):
        x0, y0 = starts[line, 0] + half, starts[line, 1] + half
        dx, dy = ends[line, 0] - starts[line, 0], ends[line, 1] - starts[line, 1]
        for i in range(len(stops)):
            x = min(max((x0 + (dx * stops[i] >> UNIT_BITS) >> halvings) - half, 0), last_x)
            y = min(max((y0 + (dy * stops[i] >> UNIT_BITS) >> halvings) - half, 0), last_y)
            at, fx, fy = np.uint64(y // PIXEL * width + x // PIXEL), x % PIXEL, y % PIXEL
            upper = pixels[at] * (PIXEL - fx) + pixels[at + right] * fx
            lower = pixels[at + down] * (PIXEL - fx) + pixels[at + down + right] * fx
            samples[line, i] = (upper * (PIXEL - fy) + lower * fy) // (PIXEL * PIXEL // GREY)
