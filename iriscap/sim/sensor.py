"""Light to grey levels: electrons with their shot and read noise, then gain, the mosaic and the tone curve.

Light is counted as `iriscap.gamma` counts it, after the gain.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from iriscap.gamma import STEPS
from iriscap.kernel import kernel
from iriscap.optics import Rig
from iriscap.sim.lens import laid_on
from iriscap.sim.subject import SKIN, Floats
from iriscap.values import Grey

BLACK = 4
"""The grey level without any light. Assumed: a camera takes its black level off, but never exactly."""
MID_GREY = 128
_NOISE_POOL = 1 << 16


@dataclass(frozen=True)
class Lighting:
    """The light of the right and the left LED, where 1 is their light on the axis at the same distance."""

    rows: Floats
    """By LED, row and column. It has every column of the image, but only every `step`th row."""
    step: int
    corner: tuple[int, int] = (0, 0)
    """The column and the row at which the frame's top left pixel lies."""

    def at(self, pixel: complex) -> list[float]:
        """Each LED's light at a pixel of the frame, or at the nearest that is known."""
        wanted = (pixel.imag + self.corner[1]) / self.step, pixel.real + self.corner[0]
        row, column = np.clip(np.rint(wanted).astype(int), 0, np.subtract(self.rows.shape[1:], 1))
        return list(self.rows[:, row, column].tolist())


class Sensor:
    """A rig's sensor during one frame. The arguments are those of `Scene` and `Scene.frame`."""

    def __init__(
        self, rig: Rig, exposure: float, gain: float | None, noise: float | None, rng: np.random.Generator
    ) -> None:
        stretch = exposure * rig.nominal_light_us / rig.exposure_us
        gain = gain or max(stretch, 1)
        per_electron = 255 * gain / rig.full_well_e
        self.skin = rig.skin_electrons(rig.ideal_distance_mm) * stretch / gain * per_electron
        """The light of skin under one typical LED, at the rig's ideal distance."""
        self._tone, self._mosaic, self._rng = rig.tone, rig.mosaic, rng
        # The variance of the noise: electrons are counted, so it grows by one electron's light for each.
        self._shot, self._read = per_electron, (rig.read_noise_e * per_electron) ** 2
        if noise is not None:
            usual = (self._shot * rig.tone.to_light(MID_GREY) + self._read) * rig.tone.slope(MID_GREY) ** 2
            self._shot, self._read = self._shot * noise**2 / usual, self._read * noise**2 / usual

    def expose(self, frame: Grey, by_row: Floats, leds: Lighting, ambient: Floats) -> None:
        """Turn reflectance into grey levels, in place.

        `by_row` is the strength of the right LED, the left LED and ambient light in each row.
        `ambient` is how the last varies by column.
        """
        _expose(
            frame,
            np.asarray(by_row * (STEPS * self.skin / SKIN), np.float32),
            leds.rows,
            leds.step,
            *leds.corner,
            ambient,
            _sites(self._mosaic, frame.shape[1]),
            _noise(frame.shape[1]),
            self._rng.integers(_NOISE_POOL, size=len(frame)),
            np.float32(self._shot * STEPS),
            np.float32(self._read * STEPS**2),
            np.float32(self._tone.light_table[BLACK] + 0.5),
            self._tone.grey_table,
        )

    def add(self, frame: Grey, light: Floats, centre: complex) -> None:
        """Add a square of light with its shot noise, so that its middle pixel is the nearest to `centre`."""
        window, light = laid_on(frame, light, centre)
        grains = self._rng.standard_normal(light.shape, np.float32)
        self.shift(window, np.asarray(light + np.sqrt(self._shot * np.abs(light)) * grains, np.float32))

    def shift(self, frame: Grey, light: Floats) -> None:
        """Add light to each pixel, or take some away, in place. What is clipped stays white."""
        tone = self._tone
        steps = tone.light_table.take(frame) + STEPS * light * (frame < 255) + 0.5
        frame[:] = tone.grey_table.take(np.minimum(steps, len(tone.grey_table)).astype(np.int32), mode="clip")


@cache
def _noise(width: int) -> Floats:
    """Fresh noise would cost more than the rest of a frame, so each row takes a random run of this pool."""
    return np.random.default_rng(0).standard_normal(_NOISE_POOL + width, np.float32)


@cache
def _sites(mosaic: float, width: int) -> Floats:
    """The response along the even rows, which are red and green, and along the odd: green and blue."""
    return np.tile(np.array([[1 + mosaic, 1], [1, 1 - mosaic]], np.float32), math.ceil(width / 2))


@kernel
def _expose(
    frame: Grey,
    by_row: Floats,
    leds: Floats,
    step: int,
    left: int,
    top: int,
    ambient: Floats,
    sites: Floats,
    pool: Floats,
    starts: NDArray[np.int64],
    shot: np.float32,
    read: np.float32,
    black: np.float32,
    greys: Grey,
) -> None:
    light, steps = np.empty(frame.shape[1], np.float32), np.empty(frame.shape[1], np.uint32)
    white = np.float32(len(greys) - 1)
    for y in range(frame.shape[0]):
        row, grains, response = frame[y], pool[starts[y] :], sites[y % 2]
        above, past = divmod(top + y, step)
        for x in range(len(row)):
            light[x] = by_row[2, y] * ambient[x]
        for led in range(2):
            if by_row[led, y] > 0:
                upper, lower = leds[led, above, left:], leds[led, above + 1, left:]
                of_lower = np.float32(by_row[led, y] * past / step)
                of_upper = by_row[led, y] - of_lower
                for x in range(len(row)):
                    light[x] += of_upper * upper[x] + of_lower * lower[x]
        for x in range(len(row)):
            level = np.float32(row[x]) * light[x] * response[x]
            noisy = level + np.sqrt(shot * abs(level) + read) * grains[x] + black
            steps[x] = np.int32(min(max(noisy, np.float32(0)), white))
        for x in range(len(row)):  # Apart, since a look-up keeps a loop from being vectorised.
            row[x] = greys[steps[x]]
