"""Bursts made the quick way, with none of the simulator's code: an eye image pasted on a plain frame.

They keep the capture stages from leaning on the simulator's habits. Glints are painted dots, movement is a
whole-pixel jump in each frame, and grey levels, ambient light, noise and glare are all drawn at random.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.values import Circle, Grey

SHAPE = (1536, 2048)
LED_SIDES = (1, 1, 0, -1, -1)


def pasted_burst(
    image: Grey, pupil: Circle, iris: Circle, seed: int, *, spacing_factor: float = 1.0, dazzle: bool = False
) -> tuple[list[Grey], Circle, Circle]:
    """Five frames for the rig `park2008`, and the two circles in the second of them.

    A `spacing_factor` of 0 makes a flat, moving print with one printed glint.
    `dazzle` crowds glare round the pupil.
    """
    rng = np.random.default_rng([seed, 77])
    distance = rng.uniform(250, 400)
    scale = 17.4 * 349 / distance
    zoom = scale * rng.uniform(11.2, 12.4) / (2 * iris.radius)
    eye = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC).astype(np.float32)
    eye *= rng.uniform(0.6, 1.1)
    pupil, iris = (
        Circle((c.x + 0.5) * zoom - 0.5, (c.y + 0.5) * zoom - 0.5, c.radius * zoom) for c in (pupil, iris)
    )
    corner = np.rint(rng.uniform((600, 680), (1450, 930)) - (iris.x, iris.y)).astype(int)
    pace = rng.uniform(-0.35, 0.35, 2) * scale
    jumps = np.rint(np.outer(range(-1, 4), pace) + rng.uniform(-1.5, 1.5, (5, 2))).astype(int)
    apex = rng.uniform(-0.4, 0.4, 2) * pupil.radius + (pupil.x, pupil.y)
    spacing = spacing_factor * scale * 50 * 3.9 / (distance + 3.9)
    dot = (scale * 10 * 3.9 / (distance + 3.9) + rng.uniform(0, 3)) / 2
    ground, left_gain = rng.uniform(10, 160), rng.uniform(0.85, 1.15)
    veil, daylight = ((rng.uniform(0, 12), 0), (rng.uniform(40, 80), 0), (0, rng.uniform(0.2, 0.5)))[seed % 3]
    glare = _glare(rng, apex, scale, (4, 3) if dazzle else (15, 10)) if dazzle or seed % 2 else {}
    grain = rng.standard_normal((SHAPE[0] + 50, SHAPE[1]), np.float32) * np.float32(rng.uniform(0, 4))

    frames = []
    for index, (side, (x, y)) in enumerate(zip(LED_SIDES, corner + jumps, strict=True)):
        light = daylight + {1: 1, 0: 0, -1: left_gain}[side]
        levels = grain[10 * index :][: SHAPE[0]] + np.float32(veil + light * ground)
        top, left = max(y, 0), max(x, 0)
        window = levels[top : y + eye.shape[0], left : x + eye.shape[1]]
        window += light * (eye[top - y :, left - x :][: window.shape[0], : window.shape[1]] - ground)
        frame = levels.clip(0, 255).astype(np.uint8)
        if spacing_factor:
            shade(frame, (x + iris.x, y + iris.y), scale, side)
        spots = [(apex[0] + side * spacing / 2, apex[1], dot), *glare.get(side, [])] if side else []
        for across, down, radius in spots:
            cv2.circle(frame, (round(x + across), round(y + down)), round(radius), (255,), cv2.FILLED)
        frames.append(frame)
    x, y = (corner + jumps[1]).tolist()
    return frames, pupil.moved(x, y), iris.moved(x, y)


def shade(frame: Grey, centre: tuple[float, float], scale: float, side: int) -> None:
    """Give an eye crude relief, in place: the LED on one side brightens that flank of a round bulge."""
    reach = round(25 * scale)
    left, top = (max(round(at) - reach, 0) for at in centre)
    window = frame[top : top + 2 * reach, left : left + 2 * reach]
    x, y = (
        (np.arange(size, dtype=np.float32) + start - at) / scale
        for size, start, at in zip(window.shape[::-1], (left, top), centre, strict=True)
    )
    slope = np.outer(np.exp(-(y**2) / 200), x / 12 * np.exp(-(x**2) / 200))
    window[:] = cv2.convertScaleAbs(window * (1 + side * 0.08 * slope))


def _glare(
    rng: np.random.Generator, apex: NDArray[np.float64], scale: float, reach_mm: tuple[int, int]
) -> dict[int, list[tuple[float, float, float]]]:
    """Blobs of every size for each LED, anywhere but on the glints."""
    blobs = rng.uniform((-reach_mm[0], -reach_mm[1], 0.05), (*reach_mm, 1.5), (2, 6, 3))
    return {
        side: [
            (apex[0] + x * scale, apex[1] + y * scale, r * scale)
            for x, y, r in rows
            if np.hypot(x, y) > r + 1.5
        ]
        for side, rows in zip((1, -1), blobs, strict=True)
    }
