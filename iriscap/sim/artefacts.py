"""Pictures of a person, held up to the reader. Each is life-size, sharp and clear in the near infrared."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from iriscap.errors import BadInput
from iriscap.optics import GLINT_FLUX_MM2, virtual_size_mm
from iriscap.sim.arguments import check_ranges
from iriscap.sim.reflections import in_cornea, in_mirror, in_sheet
from iriscap.sim.subject import (
    RESTING,
    EyeShape,
    Floats,
    Highlight,
    Illumination,
    Layer,
    Look,
    Point,
    Subject,
    View,
)

PAINTED_SPACING_MM = virtual_size_mm(50, 300)
"""Painted glints stand where a cornea would put them at 300 mm."""
PAINTED_RADIUS_MM = 0.12
INK = 10
CONTACT_LENS_RADIUS_MM = 7.0
TIGHTEST_BEND_MM = 10
WIDEST_ARC = math.radians(55)
"""A bent print runs on straight from where it has turned this far."""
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
        return [replace(eye, shimmers=False) for eye in self.person.eyes(look)]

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
    """On paper. The scene's `speed_mm_s` says whether it is fixed or held in a hand.

    A bent or tilted print is drawn so that it looks undistorted to the camera, as a careful forger's would.
    """

    glossy: bool = False
    _: KW_ONLY
    contact_lens: bool = False
    """Whether a clear contact lens lies on each eye, and mirrors the LEDs as the cornea would."""
    bend_mm: float | None = None
    """The radius to which it is bent: positive if it bulges towards the camera, negative if hollow."""
    bend_axis_deg: float = 0.0
    """The direction in which it stays straight: 0 is upright, and 90 is level."""
    tilt_deg: Point = (0.0, 0.0)
    """How far its right side, and its bottom, are turned towards the camera."""
    glow: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, bend_mm=(-1e6, 1e6), bend_axis_deg=(-360, 360))
        if self.bend_mm is not None and abs(self.bend_mm) < TIGHTEST_BEND_MM:
            raise BadInput(f"bend_mm must be {TIGHTEST_BEND_MM} or more either way, not {self.bend_mm!r}")
        if not (
            isinstance(self.tilt_deg, tuple) and [abs(angle) <= 60 for angle in self.tilt_deg] == [True] * 2
        ):
            raise BadInput(f"tilt_deg must be a tuple of two angles from -60 to 60, not {self.tilt_deg!r}")

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        right, bottom = np.tan(np.radians(self.tilt_deg)).tolist()
        height = right * x + bottom * y
        if self.bend_mm:
            turn, radius = math.radians(self.bend_axis_deg), abs(self.bend_mm)
            across = np.abs(x * math.cos(turn) + y * math.sin(turn))
            arc = np.minimum(across, radius * math.sin(WIDEST_ARC))
            sag = radius - np.sqrt(radius**2 - arc**2) + (across - arc) * math.tan(WIDEST_ARC)
            height = height - math.copysign(1, self.bend_mm) * sag
        for eye in self.eyes(RESTING) if self.contact_lens else []:
            # A lens bends the light on the paper under it. At worst, that looks like a dome.
            inside = CONTACT_LENS_RADIUS_MM**2 - (x - eye.iris.x) ** 2 - (y - eye.iris.y) ** 2
            height = height + np.maximum(inside, 0) / (2 * eye.cornea_radius_mm)
        return np.asarray(height, np.float32)

    def highlights(self, view: View) -> list[Highlight]:
        lenses = self.eyes(view.look) if self.contact_lens else []
        glints = [highlight for eye in lenses for highlight in in_cornea(view, eye)]
        if not self.glossy:
            return glints
        # Flaws all over the gloss sparkle under one LED or the other: about one on each iris.
        flaws = np.random.default_rng([view.seed, 4]).uniform((-45, -15), (45, 15), (2, 12, 2))
        return (
            glints
            + in_sheet(view)
            + [
                Highlight((x, y), 0.1, 0.3 * power)
                for power, places in zip((view.light.right, view.light.left), flaws, strict=True)
                for x, y in places
                if power > 0
            ]
        )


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

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        return np.zeros_like(x)

    def highlights(self, view: View) -> list[Highlight]:
        highlights = in_sheet(view)
        if self.video:
            right, left = _VIDEO_LIGHTS[(math.floor(view.time_s / VIDEO_FRAME_S + 0.5) + view.seed) % 5]
            filmed = replace(view, light=Illumination(right, left, 0))
            for eye in self.eyes(view.look):
                highlights += in_mirror(filmed, eye.apex_mm, eye.cornea_radius_mm, GLINT_FLUX_MM2 / 10)
        return highlights


def _reproduced(layer: Layer) -> Layer:
    """No ink or pixel is as black as a pupil."""
    return replace(layer, image=np.asarray(cv2.convertScaleAbs(layer.image, alpha=0.96, beta=INK), np.uint8))
