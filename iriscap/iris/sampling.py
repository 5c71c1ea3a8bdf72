"""Reading an image along straight lines: rays from a centre, spokes across the iris, columns of a box."""

import numpy as np

from iriscap.iris.fixed import COS, GREY, PIXEL, SIN, TURN, UNIT, UNIT_BITS, Disc, Ints, Samples
from iriscap.kernel import helper, kernel
from iriscap.values import Grey

ROUND = np.zeros(TURN, np.int32)
_EVEN_BYTES = 0x00FF_00FF


class Pyramid:
    """An image and its halvings, made on demand. All of them are addressed in pixels of the image."""

    def __init__(self, image: Grey) -> None:
        self._levels = [image]

    def level(self, halvings: int) -> Grey:
        while len(self._levels) <= halvings:
            self._levels.append(_halved(self._levels[-1]))
        return self._levels[halvings]

    def along(self, starts: Ints, ends: Ints, stops: Ints, spacing: int) -> Samples:
        """A row of samples for each line, at the given ratios of the way from its start to its end.

        They come from the coarsest level whose pixels are no larger than `spacing`, so as not to alias.
        """
        halvings = _halvings(spacing)
        return _interpolate(self.level(halvings), halvings, starts, ends, stops)

    def across(self, inner: Disc, outer: Disc, count: int, rays: range, stops: Ints, spacing: int) -> Samples:
        """As `along`, on some of `count` spokes from one circle to another, clockwise from 3 o'clock."""
        halvings = _halvings(spacing)
        return _spokes(self.level(halvings), halvings, stops, *inner, *outer, count, rays.start, rays.stop)

    def square(self, x: int, y: int, side: int, step: int) -> Samples:
        """A picture of `side` points each way round a centre, `step` apart."""
        ends, stops = _rows(x, y, side, step)
        return self.along(ends[0], ends[1], stops, step * 4 // 3)

    def rays(self, disc: Disc, count: int, stops: Ints, spacing: int) -> Samples:
        """Samples on `count` rays from a disc's centre, at the given ratios of its radius."""
        return self.across(Disc(disc.x, disc.y, 0), disc, count, range(count), stops, spacing)


def rim(disc: Disc, count: int, radius: int, ripples: Ints = ROUND) -> Ints:
    """The x and y of `count` points round a disc's centre. `ripples` adds to the radius at each angle."""
    return _place(disc.x, disc.y, radius, ripples, count, 0, count)


def _halvings(spacing: int) -> int:
    return (spacing // PIXEL or 1).bit_length() - 1


@kernel
def _halved(image: Grey) -> Grey:
    """Each pixel is the mean of four. An odd row or column is left out, unless it is the only one."""
    height, width = image.shape
    half = np.empty((max(height // 2, 1), max(width // 2, 1)), np.uint8)
    for y, line in enumerate(half):
        upper, lower = image[2 * y], image[min(2 * y + 1, height - 1)]
        line[0] = upper[0] + lower[0] + 1 >> 1
        for x in range(width // 2):
            line[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2 >> 2
    return half


@kernel
def _place(x: int, y: int, radius: int, ripples: Ints, count: int, first: int, last: int) -> Ints:
    points = np.empty((last - first, 2), np.int32)
    stride = TURN // count
    for i in range(len(points)):
        angle = (first + i) * stride % TURN
        points[i, 0] = x + ((radius + ripples[angle]) * COS[angle] >> UNIT_BITS)
        points[i, 1] = y + ((radius + ripples[angle]) * SIN[angle] >> UNIT_BITS)
    return points


@kernel
def _rows(x: int, y: int, side: int, step: int) -> tuple[Ints, Ints]:
    """The starts and the ends of a square's rows, and the stops along each."""
    ends, stops = np.empty((2, side, 2), np.int32), np.empty(side, np.int32)
    for i in range(side):
        ends[0, i, 0], ends[1, i, 0] = x - side // 2 * step, x + (side - 1 - side // 2) * step
        ends[0, i, 1] = ends[1, i, 1] = y + (i - side // 2) * step
        stops[i] = (2 * UNIT * i + side - 1) // (2 * side - 2)
    return ends, stops


@helper
def _walk(start: int, end: int, stops: Ints, halvings: int, size: int, places: Ints) -> None:
    """One coordinate of a line's samples, in a level's pixels. Few processors have 64-bit vector minima."""
    half, last, shift = PIXEL // 2, np.int32(max((size - 1) * PIXEL - 1, 0)), halvings & 31
    way = np.int32(end - start)
    for i in range(len(stops)):
        place = np.int32(start + half + (way * stops[i] >> UNIT_BITS)) >> shift
        places[i] = min(max(np.int32(place - half), np.int32(0)), last)


@kernel
def _interpolate(image: Grey, halvings: int, starts: Ints, ends: Ints, stops: Ints) -> Samples:
    """Bilinear samples. Past its border the image repeats its last pixel, which makes no false edge.

    Fetching pixels is kept apart from the arithmetic before and after it, which can then be vectorised.
    """
    height, width = image.shape
    pixels = image.ravel()
    right, down = np.uint32(min(width - 1, 1)), np.uint32(min(height - 1, 1) * width)
    samples = np.empty((len(starts), len(stops)), np.int16)
    xs, ys = np.empty(samples.size, np.int32), np.empty(samples.size, np.int32)
    for line in range(len(starts)):
        x, y = xs[line * len(stops) :], ys[line * len(stops) :]
        _walk(starts[line, 0], ends[line, 0], stops, halvings, width, x)
        _walk(starts[line, 1], ends[line, 1], stops, halvings, height, y)
    corners = np.empty(samples.size, np.uint32)
    for i in range(samples.size):
        at = np.uint32(ys[i] // PIXEL * width + xs[i] // PIXEL)
        below = at + down
        corners[i] = pixels[at] | pixels[at + right] << 8 | pixels[below] << 16 | pixels[below + right] << 24
    flat = samples.ravel()
    for i in range(samples.size):
        four, fx, fy = np.int64(corners[i]), xs[i] % PIXEL, ys[i] % PIXEL
        # Both rows are blended at once, each in its own half of a word.
        rows = np.uint32((four & _EVEN_BYTES) * (PIXEL - fx) + (four >> 8 & _EVEN_BYTES) * fx)
        blend = np.int32((rows & 0xFFFF) * (PIXEL - fy) + (rows >> 16) * fy)
        flat[i] = blend // (PIXEL * PIXEL // GREY)
    return samples


@kernel
def _spokes(image: Grey, halvings: int, stops: Ints, *lines: int) -> Samples:
    """A kernel takes plain numbers far sooner than a `Disc`."""
    x0, y0, r0, x1, y1, r1, count, first, last = lines
    starts, ends = (
        _place(x0, y0, r0, ROUND, count, first, last),
        _place(x1, y1, r1, ROUND, count, first, last),
    )
    return _interpolate(image, halvings, starts, ends, stops)
