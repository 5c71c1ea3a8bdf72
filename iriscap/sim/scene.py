"""A subject in front of a rig, and the frames that the camera takes of it."""

import cmath
import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from iriscap.errors import BadInput
from iriscap.optics import Rig
from iriscap.sim.arguments import check_ranges, check_seed
from iriscap.sim.canvas import Placement, paint
from iriscap.sim.lens import defocused, laid_on, sharpest_sigma_px, smear_kernel, spot
from iriscap.sim.patterns import Dirt, Room, Speckle
from iriscap.sim.reflections import GLINTS_HIDDEN_BELOW_OPENNESS, in_glasses
from iriscap.sim.sensor import Lighting, Sensor
from iriscap.sim.shading import lighting
from iriscap.sim.stroma import shimmer
from iriscap.sim.subject import SKIN, Floats, Highlight, Illumination, Look, Point, Subject, View
from iriscap.values import BURST_LIGHTS, Circle, Grey, Span

ROOM_LIGHT, SUN_LIGHT = 0.03, 0.55
"""Ambient light that passes the filter, where 1 is a typical LED's at the ideal distance. Assumed."""
SWAY_RAD_S = math.tau
LID_TRAVEL_S = 0.06
EYE_REACH_MM = (15, 10)


@dataclass(frozen=True)
class TrueEye:
    """Where an eye really is, in pixels of the frame."""

    side: str
    pupil: Circle
    iris: Circle
    distance_mm: float


@dataclass(frozen=True)
class Scene:
    """One visit. The seed settles whatever is not given: dilation, lids, gaze, sway, glare and noise."""

    subject: Subject | None
    _: KW_ONLY
    distance_mm: float | None = None
    """The rig's ideal distance unless given."""
    offset_mm: Point = (0.0, 0.0)
    """From the rig's mark to the point between the eyes: to the right of the image, and down."""
    roll_deg: float = 0.0
    """Clockwise in the image."""
    speed_mm_s: float = 3.0
    """The subject sways in a small circle at this speed, once a second."""
    defocus_mm: float = 0.0
    """A blur circle at the eye, on top of what the lens's focus causes."""
    blink_s: Span | None = None
    """From when until when the eyes are shut."""
    pupil_mm: float | None = None
    openness: float | None = None
    glasses: bool = False
    glare_mm: Point | None = None
    """Where the glasses put the right LED's glare, from the corneal glints."""
    sunlight: float = 0.0
    """0 indoors. At 1 the sun alone brings skin to a grey level of about 80."""
    noise: float | None = None
    """The spread of the sensor's noise at mid grey. Unless given, it is what the rig's electrons have."""
    room: Room | None = None
    """What the corneas mirror by ambient light."""
    dirt: Dirt | None = None
    """On the camera's window."""
    speckle: Speckle | None = None
    """Of the camera's sensor."""
    seed: int = 0

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.distance_mm is not None and not 30 <= self.distance_mm < math.inf:
            raise BadInput(f"distance_mm must be 30 or more, not {self.distance_mm!r}")
        check_ranges(
            self,
            speed_mm_s=(0, 200),
            defocus_mm=(0, 10),
            sunlight=(0, 100),
            noise=(0, 100),
            pupil_mm=(0, 9),
            openness=(0, 1.5),
        )
        for name, kind in (("room", Room), ("dirt", Dirt), ("speckle", Speckle)):
            if not isinstance(getattr(self, name), kind | None):
                raise BadInput(f"{name} must be a {kind.__name__} or None, not {getattr(self, name)!r}")

    def burst(
        self, rig: Rig, start_s: float = 0.0, *, exposure: float = 1.0, focus_mm: float | None = None
    ) -> list[Grey]:
        """Five frames: right, right, off, left, left. A motorised lens is on the eye unless told where."""
        if focus_mm is None and rig.motorised:
            focus_mm = self._distance(rig)
        return [
            self.frame(rig, start_s + index * rig.frame_period_us / 1e6, right, left, exposure, focus_mm)
            for index, (right, left) in enumerate(BURST_LIGHTS)
        ]

    def frame(
        self,
        rig: Rig,
        time_s: float,
        right: ArrayLike = 1.0,
        left: ArrayLike = 0.0,
        exposure: float = 1.0,
        focus_mm: float | None = None,
        gain: float | None = None,
    ) -> Grey:
        """One full frame.

        `right` and `left` say for how much of the exposure each LED was on: a number, or one for each row.
        `exposure` scales the brightness, and at 1 skin is well exposed. `gain` is the part of it that the
        sensor's gain makes up, which brings noise: unless given, the least that the rig allows.
        """
        distance = self._distance(rig)
        led = (rig.ideal_distance_mm / distance) ** 2
        by_row = np.empty((3, rig.height), np.float32)
        try:
            by_row[0], by_row[1], by_row[2] = np.multiply(right, led), np.multiply(left, led), self._ambient
        except ValueError as error:
            raise BadInput(f"right and left must each be one number or {rig.height}, one a row") from error
        rng = np.random.default_rng([self.seed, 20, round(time_s * 1e6) % 2**63])
        sensor = Sensor(rig, exposure, gain, self.noise, rng)
        if self.subject is None:
            frame = np.full((rig.height, rig.width), SKIN // 2, np.uint8)
            by_row[:2] /= 50  # The far wall.
            self._expose(frame, by_row, rig, time_s, sensor)
            return frame

        scale = rig.pixels_per_mm(distance)
        blur_mm = rig.defocus_mm(distance, focus_mm) + self.defocus_mm
        smear = 1j * self._heading(time_s) * rig.smear_mm(self.speed_mm_s) * scale
        frame = self._reflectance(self.subject, rig, time_s, blur_mm, smear)
        glowing = np.outer((0, 0, self.subject.glow), np.ones(rig.height)).astype(np.float32)
        diffuse = glowing if self.subject.glow else by_row
        self._expose(frame, diffuse, rig, time_s, sensor)

        place, look, sigma = self._placement(rig, time_s), self._look(time_s), sharpest_sigma_px(rig)
        if self.room and look.openness >= GLINTS_HIDDEN_BELOW_OPENNESS:
            for eye in self.subject.eyes(look):
                centre = place(eye.apex_mm)
                room = defocused(
                    self.room.light(rig.tone, 2 * eye.iris.radius * scale), blur_mm * scale, sigma
                )
                moved = cv2.filter2D(room, -1, smear_kernel(_past_pixel(centre), smear))
                sensor.add(frame, np.asarray(moved * exposure, np.float32), centre)
        leds = self._lighting(rig, time_s)
        for highlight in self._highlights(self.subject, rig, time_s, by_row):
            centre = place(highlight.centre_mm) + highlight.beside_mm * scale
            flux = highlight.flux_mm2 * scale**2 * sensor.skin
            if highlight.beside_mm:  # It mirrors an LED, whose beam is weaker off its axis.
                flux *= leds.at(centre)[0 if highlight.beside_mm > 0 else 1]
            diameter = (highlight.diameter_mm + blur_mm) * scale
            sensor.add(frame, spot(diameter, sigma, _past_pixel(centre), smear) * np.float32(flux), centre)
        return frame

    def truth(self, rig: Rig, time_s: float | None = None) -> list[TrueEye]:
        """The eyes whose centres are in the frame, left to right; by default in a burst's second frame."""
        if self.subject is None:
            return []
        place = self._placement(rig, rig.frame_period_us / 1e6 if time_s is None else time_s)

        def in_pixels(circle: Circle) -> Circle:
            centre = place((circle.x, circle.y))
            return Circle(centre.real, centre.imag, circle.radius * abs(place.scale))

        eyes = [
            TrueEye(eye.side, in_pixels(eye.pupil), in_pixels(eye.iris), self._distance(rig))
            for eye in self.subject.eyes(self._usual_look)
        ]
        return [eye for eye in eyes if 0 <= eye.iris.x < rig.width and 0 <= eye.iris.y < rig.height]

    def _expose(self, frame: Grey, by_row: Floats, rig: Rig, time_s: float, sensor: Sensor) -> None:
        if self.dirt:
            self.dirt.soil(frame)
        across = np.linspace(-1, 1, rig.width, dtype=np.float32)
        ambient = 1 + 0.25 * math.cos(self._phase) * across - 0.08 * across**2
        sensor.expose(frame, by_row, self._lighting(rig, time_s), ambient)
        if self.speckle:
            sensor.shift(frame, self.speckle.light(rig.tone, frame.shape))

    def _lighting(self, rig: Rig, time_s: float) -> Lighting:
        place, shape, corner = self._canvas(rig, time_s)
        axis = place.origin - complex(*self.offset_mm) * abs(place.scale)
        return replace(lighting(self.subject, rig, self._distance(rig), place, axis, shape), corner=corner)

    def _reflectance(self, subject: Subject, rig: Rig, time_s: float, blur_mm: float, smear: complex) -> Grey:
        """Cut this moment's frame from the canvas. Only the eyes move by fractions of a pixel, and smear."""
        place, shape, (left, top) = self._canvas(rig, time_s)
        now, look = self._placement(rig, time_s), self._look(time_s)
        blur_px = round(blur_mm * abs(place.scale) * 4) / 4
        canvas = paint(subject, look, place, shape, blur_px, sharpest_sigma_px(rig), self.glasses)
        frame = canvas[top : top + rig.height, left : left + rig.width].copy()
        taps = smear_kernel(now.origin + complex(left, top) - place.origin, smear)
        for eye in subject.eyes(look):
            window = frame[now.window(eye, EYE_REACH_MM, frame.shape)]
            if window.size:
                window[:] = cv2.filter2D(window, -1, taps)
            if eye.shimmers and look.openness >= GLINTS_HIDDEN_BELOW_OPENNESS:
                factor = shimmer(eye, now.scale, blur_px, self.seed, time_s)
                iris, factor = laid_on(frame, factor, now((eye.iris.x, eye.iris.y)))
                iris[:] = np.minimum(iris * factor + 0.5, 255)
        return frame

    def _highlights(self, subject: Subject, rig: Rig, time_s: float, by_row: Floats) -> list[Highlight]:
        look = self._look(time_s)
        row = int(np.clip(self._placement(rig, time_s).origin.imag, 0, rig.height - 1))
        light = Illumination(float(by_row[0, row]), float(by_row[1, row]), self._ambient - ROOM_LIGHT)
        view = View(
            look, light, self._distance(rig), rig.led_spacing_mm, rig.led_diameter_mm, time_s, self.seed
        )
        lenses = subject.eyes(look) if self.glasses else []
        return subject.highlights(view) + [
            each for eye in lenses for each in in_glasses(view, eye, self.glare_mm)
        ]

    def _canvas(self, rig: Rig, time_s: float) -> tuple[Placement, tuple[int, int], tuple[int, int]]:
        """A picture with room for the whole sway: its placement, its shape, and this frame's corner in it."""
        rest = self._placement(rig, None)
        margin = math.ceil(self.speed_mm_s / SWAY_RAD_S * abs(rest.scale)) + 1
        sway = self._placement(rig, time_s).origin - rest.origin
        return (
            Placement(rest.origin + complex(margin, margin), rest.scale),
            (rig.height + 2 * margin, rig.width + 2 * margin),
            (margin - round(sway.real), margin - round(sway.imag)),
        )

    def _placement(self, rig: Rig, time_s: float | None) -> Placement:
        """Where the subject is at some moment, or else the middle of its sway."""
        scale = rig.pixels_per_mm(self._distance(rig))
        sway = 0 if time_s is None else self._heading(time_s) * self.speed_mm_s / SWAY_RAD_S
        origin = complex(*rig.mark) + (complex(*self.offset_mm) + sway) * scale
        return Placement(origin, cmath.rect(scale, math.radians(self.roll_deg)))

    def _look(self, time_s: float) -> Look:
        usual = self._usual_look
        if self.blink_s is None:
            return usual
        away_s = max(self.blink_s[0] - time_s, time_s - self.blink_s[1], 0)
        # The lids move in thirds, so that a blink needs few canvases.
        return replace(usual, openness=usual.openness * round(3 * min(away_s / LID_TRAVEL_S, 1)) / 3)

    @cached_property
    def _usual_look(self) -> Look:
        rng = np.random.default_rng([self.seed, 21])
        pupil_mm = 2.3 + rng.uniform(0.7, 3.2) / (1 + 1.5 * self.sunlight)
        openness = rng.uniform(0.92, 1.08)
        gaze = (rng.normal(0, 0.15), rng.normal(0, 0.15))
        return Look(
            self.pupil_mm or pupil_mm, openness if self.openness is None else self.openness, gaze, self.seed
        )

    @cached_property
    def _phase(self) -> float:
        return float(np.random.default_rng([self.seed, 22]).uniform(0, math.tau))

    @property
    def _ambient(self) -> float:
        return ROOM_LIGHT + SUN_LIGHT * self.sunlight

    def _heading(self, time_s: float) -> complex:
        return cmath.rect(1, self._phase + SWAY_RAD_S * time_s)

    def _distance(self, rig: Rig) -> float:
        return self.distance_mm or rig.ideal_distance_mm


def _past_pixel(point: complex) -> complex:
    """From the nearest pixel's centre."""
    return point - complex(round(point.real), round(point.imag))
