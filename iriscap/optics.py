"""The eye, the camera and the LEDs as geometry and light. Every limit in the capture stages comes from here.

The cornea is a convex mirror. Each LED has a small virtual image just behind it, which the camera sees
as a glint. Distances run from the lens to the cornea; the LEDs stand either side of the lens.
"""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TypeGuard

from iriscap.errors import BadInput
from iriscap.gamma import TONE_CURVES, ToneCurve
from iriscap.values import Span

CORNEA_RADIUS_MM = 7.8
"""Gullstrand's eye."""
CORNEA_FOCAL_MM = CORNEA_RADIUS_MM / 2
CORNEA_RADII_MM: Span = (7.0, 8.7)
CORNEA_REFLECTANCE = ((1.376 - 1) / (1.376 + 1)) ** 2
"""Fresnel's formula, at the cornea's refractive index."""
SKIN_ALBEDO = 0.5
"""In the near infrared; assumed."""
SKIN_LEVEL = 135
"""The grey level of well exposed skin."""
EYE_LEVEL = 85
"""The best mean for pupil and iris together: skin and sclera then stay clear of white."""
GLINT_FLUX_MM2 = math.pi * CORNEA_REFLECTANCE * CORNEA_FOCAL_MM**2 / SKIN_ALBEDO
"""A glint sends the camera as much light as this area of skin, however it is blurred."""

PUPIL_DIAMETERS_MM: Span = (2.0, 8.0)
IRIS_DIAMETER_MM = 11.8
IRIS_RADIUS_MM = IRIS_DIAMETER_MM / 2
IRIS_DIAMETERS_MM: Span = (10.7, 13.0)
EYE_SEPARATIONS_MM: Span = (45.0, 80.0)

HAND_SPEED_MM_S = 0.453 / 0.033
"""The fastest that a steady hand moves along one axis, as Park and others measured it."""
SHARP_BLUR_MM = 0.2
"""The widest blur circle at the eye that leaves the iris texture whole."""

SWITCHING_US = 3000
"""What the LEDs need between two exposures to change over, with room for errors in the time stamps."""

PHOTON_J_NM = 6.626e-34 * 2.998e17
"""Planck's constant times the speed of light: a photon's energy, times its wavelength."""

RIG_LIMITS: dict[str, Span] = {
    "width": (1, 30_000),
    "height": (1, 30_000),
    "focal_length_mm": (1, 1000),
    "pixel_um": (0.3, 100),
    "working_range_mm": (10, 10_000),
    "f_number": (0.5, 64),
    "focus_mm": (10, 100_000),
    "led_spacing_mm": (1, 1000),
    "led_diameter_mm": (0.1, 100),
    "led_intensity_mw_sr": (0.01, 1_000_000),
    "led_typical_share": (0.01, 1),
    "led_dimmest_share": (0.01, 1),
    "led_half_angle_deg": (1, 85),
    "wavelength_nm": (300, 3000),
    "transmission": (0.001, 1),
    "efficiency": (0.001, 1),
    "full_well_e": (100, 10_000_000),
    "read_noise_e": (0, 1000),
    "mosaic": (0, 0.5),
    "frame_period_us": (1, 1_000_000),
    "line_us": (0, 10_000),
    "bit_depth": (1, 32),
}
"""Generous bounds on what can be built. Past them a number is a mistake, which could exhaust the memory."""


@dataclass(frozen=True, kw_only=True)
class Rig:
    """A camera with an LED on each side. Take a preset, `dataclasses.replace` one, or build your own."""

    width: int
    height: int
    band: tuple[int, int]
    """The rows at which visitors aim, where light is metered: the first, and one past the last."""
    focal_length_mm: float
    pixel_um: float
    """The pitch of the frame's pixels on the sensor, after any binning."""
    working_range_mm: Span
    f_number: float = 4.0
    focus_mm: float | None = None
    """Where the lens is focused. None for a camera that focuses itself and has a calibrated focal length."""
    motorised: bool = False
    """Whether the device can move the focus away from `focus_mm`."""
    led_spacing_mm: float = 50.0
    led_diameter_mm: float = 2.0
    """How wide an LED looks through its own lens. Assumed, for a chip of 1 mm."""
    led_intensity_mw_sr: float = 500.0
    """Of one LED on its axis, at the most: the top bin of an OSRAM SFH 4715AS at 0.4 A unless stated."""
    led_typical_share: float = 0.72
    """The intensity of a typical LED of that part, over the brightest's."""
    led_dimmest_share: float = 0.5
    """The same for its dimmest bin."""
    led_half_angle_deg: float = 40.0
    """How far off its axis an LED falls to half its intensity."""
    wavelength_nm: float = 850.0
    transmission: float = 0.8
    """The share of the LEDs' light that passes mirror, filter and lens. Assumed."""
    efficiency: float = 0.2
    """Electrons for each photon at the LEDs' wavelength. Assumed; `iriscap doctor` measures it."""
    full_well_e: float = 10_000.0
    """The electrons that turn one pixel of the frame white at gain 1. Assumed, except for `hq16`."""
    read_noise_e: float = 3.0
    """Of one pixel of the frame. Assumed, except for `hq16`."""
    mosaic: float = 0.03
    """By what share a colour sensor's red and blue sites differ from its green. Assumed; 0 for monochrome."""
    tone_curve: str = "linear"
    """How grey levels follow the light: "linear", or "libcamera" for a Raspberry Pi's usual gamma curve."""
    frame_period_us: int = 33_333
    exposure_us: int = 10_000
    line_us: float = 0.0
    """How much later each row is exposed than the row above; 0 for a global shutter."""
    sensor: str = ""
    """The model as libcamera names it. The sensor mode is `width` x `height` at `bit_depth`."""
    bit_depth: int = 10
    name: str = "custom"

    def __post_init__(self) -> None:
        for name in ("band", "working_range_mm"):
            pair = getattr(self, name)
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(map(_is_number, pair))):
                raise BadInput(f"rig: {name} must be two numbers, not {pair!r}")
            # Configuration files and recordings hold lists, and a rig must stay hashable.
            object.__setattr__(self, name, tuple(pair))
        for field in fields(self):
            _check_type(field.name, getattr(self, field.name), field.type)
        top, bottom = self.band
        near, far = self.working_range_mm
        focal = self.focal_length_mm
        rules = {
            "band must be two whole rows of the frame, top first": (
                isinstance(top, Integral)
                and isinstance(bottom, Integral)
                and 0 <= top < bottom <= self.height
            ),
            "working_range_mm must be two distances beyond the focal length, near first": focal < near < far,
            "focus_mm must lie beyond the focal length": self.focus_mm is None or self.focus_mm > focal,
            "a motorised lens needs a focus_mm to rest at": not self.motorised or self.focus_mm is not None,
            "exposure_us must not be longer than frame_period_us": self.exposure_us <= self.frame_period_us,
            f"tone_curve must be one of {', '.join(TONE_CURVES)}": self.tone_curve in TONE_CURVES,
        }
        for rule, holds in rules.items():
            if not holds:
                raise BadInput(f"rig: {rule}")
        for name, (least, most) in RIG_LIMITS.items():
            value = getattr(self, name)
            if not all(
                each is None or least <= each <= most
                for each in (value if name == "working_range_mm" else [value])
            ):
                raise BadInput(f"rig: {name} must be from {least} to {most}, not {value!r}")

    @staticmethod
    def preset(name: str) -> "Rig":
        """A rig by its name, such as `hq16`."""
        if name not in PRESETS:
            raise BadInput(f"no rig is called {name!r}: choose from {', '.join(PRESETS)}")
        return PRESETS[name]

    @property
    def ideal_distance_mm(self) -> float:
        """Where a visitor should stand: at a fixed lens's focus, or else midway through the working range."""
        return self.focus_mm or 2 / sum(1 / distance for distance in self.working_range_mm)

    @property
    def mark(self) -> tuple[float, float]:
        """The pixel at which a visitor aims: the middle of the band."""
        return (self.width - 1) / 2, (sum(self.band) - 1) / 2

    @property
    def lit_rows(self) -> tuple[int, int]:
        """The rows that one LED state covers: all that cost no frame, and at least the band's irises."""
        spare_us = self.frame_period_us - self.exposure_us - SWITCHING_US
        rows = min(int(spare_us / self.line_us), self.height) if self.line_us else self.height
        top = min(max((sum(self.band) - rows) // 2, 0), self.height - rows)
        reach = math.ceil(self.iris_radii_px(self.working_range_mm[0])[1])
        return max(min(top, self.band[0] - reach), 0), min(max(top + rows, self.band[1] + reach), self.height)

    @property
    def aperture_mm(self) -> float:
        """The diameter of the lens's opening."""
        return self.focal_length_mm / self.f_number

    @property
    def tone(self) -> ToneCurve:
        """The curve that `tone_curve` names."""
        return TONE_CURVES[self.tone_curve]

    @property
    def nominal_light_us(self) -> float:
        """The exposure time, times the gain, that should show skin well at the ideal distance."""
        wanted_e = self.full_well_e * float(self.tone.to_light(SKIN_LEVEL)) / 255
        return self.exposure_us * wanted_e / self.skin_electrons(self.ideal_distance_mm)

    def pixels_per_mm(self, distance_mm: float) -> float:
        """The scale at the eye."""
        return 1000 * self.focal_length_mm * self._extension / (self.pixel_um * distance_mm)

    def pupil_radii_px(self, distance_mm: float) -> Span:
        """The radii of the smallest and the largest human pupil, seen from this distance."""
        return self._radii_px(PUPIL_DIAMETERS_MM, distance_mm)

    def iris_radii_px(self, distance_mm: float) -> Span:
        """The radii of the smallest and the largest human iris, seen from this distance."""
        return self._radii_px(IRIS_DIAMETERS_MM, distance_mm)

    def depth_of_field_mm(self) -> float:
        """How deep the zone of sharp irises is, with the lens held at the ideal distance."""
        return 2 * SHARP_BLUR_MM * self.ideal_distance_mm / self.aperture_mm

    def defocus_mm(self, distance_mm: float, focus_mm: float | None = None) -> float:
        """The diameter of the blur circle at the eye, with the lens at `focus_mm` or else at rest."""
        focus_mm = focus_mm or self.focus_mm or distance_mm
        return self.aperture_mm * abs(distance_mm - focus_mm) / focus_mm

    def smear_mm(self, speed_mm_s: float = HAND_SPEED_MM_S) -> float:
        """How far an eye moves during one exposure."""
        return speed_mm_s * self.exposure_us / 1e6

    def glint_diameter_px(self, distance_mm: float, blur_mm: float = 0.0) -> float:
        """A still glint's size; sharp, unless a blur circle is given."""
        image_mm = virtual_size_mm(self.led_diameter_mm, distance_mm)
        return (image_mm + blur_mm) * self.pixels_per_mm(distance_mm)

    def glint_axes_px(
        self, distance_mm: float, blur_mm: float = 0.0, speed_mm_s: float = HAND_SPEED_MM_S
    ) -> Span:
        """A moving glint's shape: its width, and its length along the movement."""
        width = self.glint_diameter_px(distance_mm, blur_mm)
        return width, width + self.smear_mm(speed_mm_s) * self.pixels_per_mm(distance_mm)

    def glint_brightness(self, distance_mm: float, blur_mm: float = 0.0, speed_mm_s: float = 0.0) -> float:
        """How many times brighter a glint is than skin under the same LED."""
        width, length = self.glint_axes_px(distance_mm, blur_mm, speed_mm_s)
        area_px = math.pi * width**2 / 4 + width * (length - width)
        return GLINT_FLUX_MM2 * self.pixels_per_mm(distance_mm) ** 2 / area_px

    def glint_spacing_px(self, distance_mm: float, cornea_radius_mm: float = CORNEA_RADIUS_MM) -> float:
        """How far the glint jumps when one LED takes over from the other."""
        spacing_mm = virtual_size_mm(self.led_spacing_mm, distance_mm, cornea_radius_mm)
        return spacing_mm * self.pixels_per_mm(distance_mm)

    def distance_mm(self, glint_spacing_px: float) -> float:
        """The distance at which an average cornea gives this spacing."""
        product = self.led_spacing_mm * CORNEA_FOCAL_MM * self.pixels_per_mm(1) / glint_spacing_px
        return math.sqrt(product + CORNEA_FOCAL_MM**2 / 4) - CORNEA_FOCAL_MM / 2

    def skin_electrons(self, distance_mm: float) -> float:
        """What one pixel collects in one exposure, from skin under one typical LED."""
        irradiance_w_m2 = 1000 * self.led_intensity_mw_sr * self.led_typical_share / distance_mm**2
        # The camera equation: the lens's solid angle, as the sensor sees it, gathers the skin's radiance.
        working_f_number = self.f_number * self._extension
        on_sensor_w_m2 = irradiance_w_m2 * SKIN_ALBEDO * self.transmission / (4 * working_f_number**2)
        joules = on_sensor_w_m2 * (self.pixel_um / 1e6) ** 2 * self.exposure_us / 1e6
        return self.efficiency * joules * self.wavelength_nm / PHOTON_J_NM

    @property
    def _extension(self) -> float:
        """How far the sensor lies behind the lens, in focal lengths."""
        return 1 / (1 - self.focal_length_mm / self.focus_mm) if self.focus_mm else 1

    def _radii_px(self, diameters_mm: Span, distance_mm: float) -> Span:
        scale = self.pixels_per_mm(distance_mm) / 2
        return diameters_mm[0] * scale, diameters_mm[1] * scale


def virtual_size_mm(size_mm: float, distance_mm: float, mirror_radius_mm: float = CORNEA_RADIUS_MM) -> float:
    """The size of an object's image in a convex mirror."""
    focal_mm = mirror_radius_mm / 2
    return size_mm * focal_mm / (distance_mm + focal_mm)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _check_type(name: str, value: object, kind: object) -> None:
    if kind is str or kind is bool:
        holds, wanted = isinstance(value, kind), f"a {kind.__name__}"
    elif kind is int:
        holds, wanted = (
            _is_number(value) and value > 0 and isinstance(value, Integral),
            "a whole number above 0",
        )
    elif name in ("line_us", "read_noise_e", "mosaic"):
        holds, wanted = _is_number(value) and value >= 0, "a number, 0 or more"
    elif kind is float or (name == "focus_mm" and value is not None):
        holds, wanted = _is_number(value) and value > 0, "a number above 0"
    else:
        return
    if not holds:
        raise BadInput(f"rig: {name} must be {wanted}, not {value!r}")


PRESETS = {
    rig.name: rig
    for rig in (
        # The phone of Park and others (2008), with the LED strength that their 0.44 mW/cm2 implies.
        Rig(
            name="park2008",
            width=2048,
            height=1536,
            band=(566, 1046),
            focal_length_mm=17.4,
            pixel_um=1000 / 349,
            f_number=17.4 / 3.63,
            working_range_mm=(250.0, 400.0),
            led_diameter_mm=10.0,
            led_intensity_mw_sr=275.0,
            led_half_angle_deg=20.0,
            exposure_us=33_000,
            bit_depth=8,
        ),
        # Camera Module 3 NoIR at full size. Its short lens shows an iris 160 px across only within 250 mm.
        Rig(
            name="module3",
            sensor="imx708",
            tone_curve="libcamera",
            width=4608,
            height=2592,
            band=(1016, 1576),
            focal_length_mm=4.74,
            pixel_um=1.4,
            f_number=1.8,
            working_range_mm=(160.0, 280.0),
            focus_mm=195.0,
            motorised=True,
            frame_period_us=70_000,
            exposure_us=5_000,
            line_us=26.29,
            full_well_e=6_000.0,
        ),
        # The High Quality camera, binned, and the Global Shutter camera, each without its infrared-cut
        # filter. A 16 mm lens has a fixed focus, so the working range is as deep as its blur can be undone.
        Rig(
            name="hq16",
            sensor="imx477",
            tone_curve="libcamera",
            width=2028,
            height=1520,
            band=(500, 1020),
            focal_length_mm=16.0,
            pixel_um=3.1,
            f_number=5.6,
            working_range_mm=(220.0, 380.0),
            focus_mm=300.0,
            line_us=15.17,
            bit_depth=12,
            # Four photosites make a pixel. Each clips at 8,180 electrons and has up to 3 of read noise, as
            # strollswithmydog.com measured them.
            full_well_e=4 * 8_180.0,
            read_noise_e=2 * 3.0,
        ),
        Rig(
            name="gs16",
            sensor="imx296",
            tone_curve="libcamera",
            width=1456,
            height=1088,
            band=(294, 794),
            focal_length_mm=16.0,
            pixel_um=3.45,
            f_number=5.6,
            working_range_mm=(220.0, 380.0),
            focus_mm=300.0,
        ),
    )
}
