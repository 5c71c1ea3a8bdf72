"""Specular reflections: of the LEDs and the sun, in a cornea, in glasses and in a flat glossy sheet."""

import math

import numpy as np

from iriscap.optics import CORNEA_RADIUS_MM, GLINT_FLUX_MM2, virtual_size_mm
from iriscap.sim.subject import EyeShape, Highlight, Point, View

GLINTS_HIDDEN_BELOW_OPENNESS = 0.45
SUN_DIAMETER_MM = 0.04
RIM_HALF_SIZE_MM = (24.0, 15.0)
CLEAR_OF_GLARE_MM = 1.5
GLARE = 80
"""How many times brighter than skin an LED is in glass. It is more, but this already clips."""


def in_mirror(view: View, centre_mm: Point, radius_mm: float, flux_mm2: float) -> list[Highlight]:
    """Each lit LED, in a convex mirror."""
    diameter = virtual_size_mm(view.led_diameter_mm, view.distance_mm, radius_mm)
    return [
        Highlight(centre_mm, diameter, flux_mm2 * power, virtual_size_mm(place, view.distance_mm, radius_mm))
        for place, power in view.leds
    ]


def in_cornea(view: View, eye: EyeShape) -> list[Highlight]:
    if view.look.openness < GLINTS_HIDDEN_BELOW_OPENNESS:
        return []
    flux = GLINT_FLUX_MM2 * (eye.cornea_radius_mm / CORNEA_RADIUS_MM) ** 2
    highlights = in_mirror(view, eye.apex_mm, eye.cornea_radius_mm, flux)
    if view.light.ambient > 0:
        rng = np.random.default_rng([view.seed, 1])
        sun = (eye.apex_mm[0] + rng.uniform(-3, 3), eye.apex_mm[1] - rng.uniform(0.7, 2.6))
        highlights.append(Highlight(sun, SUN_DIAMETER_MM, flux * view.light.ambient / 2))
    return highlights


def in_glasses(view: View, eye: EyeShape, glare_mm: Point | None) -> list[Highlight]:
    """Glare from both faces of a lens, and sparkles on its rim that come in pairs as a cornea's do.

    Unless `glare_mm` puts the right LED's glare at some offset from the pupil, the lens is tilted at random,
    but never so that glare falls on the corneal glints.
    """
    rng = np.random.default_rng([view.seed, 2, eye.side == "left"])
    highlights = []
    for face, radius in enumerate(rng.uniform((70, 50), (220, 110))):
        reach = virtual_size_mm(view.led_spacing_mm / 2, view.distance_mm, radius)
        size = virtual_size_mm(view.led_diameter_mm, view.distance_mm, radius)
        x, y = rng.uniform((-14, -10), (14, 10))
        while math.hypot(abs(x) - reach, y) < size / 2 + CLEAR_OF_GLARE_MM:
            x, y = rng.uniform((-14, -10), (14, 10))
        if glare_mm is not None and face == 0:
            x, y = glare_mm[0] - reach, glare_mm[1]
        centre = (eye.apex_mm[0] + x, eye.apex_mm[1] + y)
        highlights += in_mirror(
            view, centre, radius, flux_mm2=GLARE * rng.uniform(0.5, 1.5) * (size + 0.3) ** 2
        )
    for angle, radius in rng.uniform((0, 3), (math.tau, 12), (3, 2)):
        highlights += in_mirror(view, on_rim(eye, angle), radius, GLINT_FLUX_MM2 / 2)
    return highlights


def on_rim(eye: EyeShape, angle: float) -> Point:
    """A point of the rounded rectangle that holds a spectacle lens."""
    cos, sin = math.cos(angle), math.sin(angle)
    reach = (cos**4 + sin**4) ** -0.25
    return eye.iris.x + RIM_HALF_SIZE_MM[0] * reach * cos, eye.iris.y + 1 + RIM_HALF_SIZE_MM[1] * reach * sin


def in_sheet(view: View) -> list[Highlight]:
    """Each lit LED in a flat glossy sheet, where it seems twice as far away."""
    x, y = np.random.default_rng([view.seed, 3]).uniform((-45, -15), (45, 15))
    size = view.led_diameter_mm / 2
    return [Highlight((x, y), size, GLARE * size**2 * power, place / 2) for place, power in view.leds]
