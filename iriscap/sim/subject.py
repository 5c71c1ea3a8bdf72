"""What a scene asks of whatever stands before the camera.

A subject lives in its own plane, measured in millimetres, x to the right of the image and y down.
Its pictures hold reflectance, on a scale where skin is `SKIN`.
"""

from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from iriscap.optics import CORNEA_RADIUS_MM
from iriscap.values import Circle, Grey

SKIN = 150
OUTWARD = {"right": -1, "left": 1}
"""Which way each eye's temple lies in the image: a person's right eye is on the camera's left."""

Point: TypeAlias = tuple[float, float]
Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True)
class Look:
    """What differs between two visits of one person."""

    pupil_mm: float
    openness: float
    """1 for the lids as the person usually holds them, 0 for shut."""
    gaze_mm: Point
    """How far a stray gaze moves the glints across the pupil."""
    seed: int = 0
    """Of whatever else differs, such as how the iris has stretched."""


RESTING = Look(pupil_mm=4.0, openness=1.0, gaze_mm=(0.0, 0.0))


@dataclass(frozen=True)
class Layer:
    image: Grey
    pixels_per_mm: float
    corner_mm: Point
    """Where the top left pixel lies."""


@dataclass(frozen=True)
class EyeShape:
    side: str
    pupil: Circle
    iris: Circle
    apex_mm: Point
    """Where a lamp at the lens would glint."""
    cornea_radius_mm: float = CORNEA_RADIUS_MM
    shimmers: bool = False
    """Whether the shading of the iris changes from moment to moment, as a picture's does not."""


@dataclass(frozen=True)
class Illumination:
    """The strength of each source, where 1 shows skin at the nominal grey level."""

    right: float
    left: float
    ambient: float


@dataclass(frozen=True)
class Highlight:
    """A specular reflection."""

    centre_mm: Point
    diameter_mm: float
    flux_mm2: float
    """The area of nominally lit skin that would send the camera as much light."""
    beside_mm: float = 0.0
    """A further step along the line of the LEDs, which does not turn when the subject rolls."""


@dataclass(frozen=True)
class View:
    """One moment of a scene, as far as reflections depend on it."""

    look: Look
    light: Illumination
    distance_mm: float
    led_spacing_mm: float
    led_diameter_mm: float
    time_s: float
    seed: int

    @property
    def leds(self) -> list[tuple[float, float]]:
        """The place and the strength of each LED that is on."""
        both = ((self.led_spacing_mm / 2, self.light.right), (-self.led_spacing_mm / 2, self.light.left))
        return [(place, strength) for place, strength in both if strength > 0]


class Subject(Protocol):
    """Whatever can stand in a `Scene`: a person, a photo or a forgery."""

    def __hash__(self) -> int:
        """Scenes cache their pictures by subject."""

    @property
    def glow(self) -> float:
        """The light that it gives off itself. One that glows reflects nothing but highlights."""

    def eyes(self, look: Look) -> list[EyeShape]:
        """Left to right in the image."""

    def backdrop(self) -> Layer:
        """Everything, coarsely."""

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        """The surroundings of one eye, finely. Its edge must fade into the backdrop."""

    def highlights(self, view: View) -> list[Highlight]:
        """The specular reflections at this moment: glints, glare and sparkles."""


@runtime_checkable
class Shaped(Protocol):
    """A subject that has a shape of its own. Any other is given the shape of a face."""

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        """How far it stands out towards the camera at these points, from the plane of the eyes."""
