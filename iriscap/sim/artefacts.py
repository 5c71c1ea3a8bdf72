"""Pictures of a person, held up to the reader. Each is life-size, sharp and clear in the near infrared."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.optics import GLINT_FLUX_MM2, virtual_size_mm
from iriscap.sim.reflections import in_mirror, in_sheet
from iriscap.sim.subject import EyeShape, Highlight, Layer, Light, Look, Subject, View

PAINTED_SPACING_MM = virtual_size_mm(50, 300)
"""Painted glints stand where a cornea would put them at 300 mm."""
PAINTED_RADIUS_MM = 0.12
INK = 10
VIDEO_FRAME_S = 1 / 30
_VIDEO_LIGHTS = ((1, 0), (1, 0), (0, 0), (0, 1), (0, 1))


@dataclass(frozen=True)
class _Picture:
    person: Subject
    glints: int = 1
    """How many glints the picture shows in each eye: 0, 1 or 2."""

    def __post_init__(self) -> None:
        if self.glints not in (0, 1, 2):
            raise BadInput(f"glints must be 0, 1 or 2, not {self.glints!r}")

    def eyes(self, look: Look) -> list[EyeShape]:
        return self.person.eyes(look)

    def backdrop(self) -> Layer:
        return _reproduced(self.person.backdrop())

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        layer = _reproduced(self.person.detail(eye, look))
        for side in (1, -1)[: self.glints]:
            place = np.subtract(
                (eye.apex_mm[0] + side * PAINTED_SPACING_MM / 2, eye.apex_mm[1]), layer.corner_mm
            )
            x, y, radius = (round(16 * layer.pixels_per_mm * mm) for mm in (*place, PAINTED_RADIUS_MM))
            cv2.circle(layer.image, (x, y), radius, (255,), cv2.FILLED, cv2.LINE_AA, shift=4)
        return layer


@dataclass(frozen=True)
class Print(_Picture):
    """On paper. The scene's `speed_mm_s` says whether it is fixed or held in a hand."""

    glossy: bool = False
    glow: ClassVar[float] = 0.0

    def highlights(self, view: View) -> list[Highlight]:
        if not self.glossy:
            return []
        # Flaws all over the gloss sparkle under one LED or the other: about one on each iris.
        flaws = np.random.default_rng([view.seed, 4]).uniform((-45, -15), (45, 15), (2, 12, 2))
        return in_sheet(view) + [
            Highlight((x, y), 0.1, 0.3 * power)
            for power, places in zip((view.light.right, view.light.left), flaws, strict=True)
            for x, y in places
            if power > 0
        ]


@dataclass(frozen=True)
class Screen(_Picture):
    """On a display that shines in the near infrared, as few real ones do.

    In a video the face is steadily lit, and its glints go right, right, off, left, left, in step with the
    LEDs one time in five. The scene's movement and blinks stand for those of the person filmed.
    """

    video: bool = False
    glow: ClassVar[float] = 0.9

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        return _reproduced(self.person.detail(eye, look)) if self.video else super().detail(eye, look)

    def highlights(self, view: View) -> list[Highlight]:
        highlights = in_sheet(view)
        if self.video:
            right, left = _VIDEO_LIGHTS[(math.floor(view.time_s / VIDEO_FRAME_S + 0.5) + view.seed) % 5]
            filmed = replace(view, light=Light(right, left, 0))
            for eye in self.eyes(view.look):
                highlights += in_mirror(filmed, eye.apex_mm, eye.cornea_radius_mm, GLINT_FLUX_MM2 / 10)
        return highlights


def _reproduced(layer: Layer) -> Layer:
    """No ink or pixel is as black as a pupil."""
    return replace(layer, image=np.asarray(cv2.convertScaleAbs(layer.image, alpha=0.96, beta=INK), np.uint8))
