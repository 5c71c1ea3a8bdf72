"""The quality measures of ISO/IEC 29794-6, and the limits that an enrolment sample must meet."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from iriscap.errors import Reason, Retry
from iriscap.iris.fixed import GREY, PIXEL, TURN, ratios
from iriscap.iris.pipeline import Analysis
from iriscap.iris.sampling import Pyramid, rim
from iriscap.values import Grey

_Limit = tuple[str, float, float, Reason]
"""A measure, its least and its greatest value, and the hint for one outside them."""

_RAYS = 64
_HALF_SHARP = 1_800_000  # the power at which sharpness is 50
_LAPLACIAN_CORNER = (
    (0, 1, 1, 2, 2),
    (1, 2, 4, 5, 5),
    (1, 4, 5, 3, 0),
    (2, 5, 3, -12, -24),
    (2, 5, 0, -24, -40),
)
"""A quarter of the standard's 9 x 9 Laplacian of Gaussian, by MITRE's BIQT. Its formula gives less power."""
_LAPLACIAN = np.pad(np.array(_LAPLACIAN_CORNER, np.float32), (0, 4), "reflect")


@dataclass(frozen=True)
class Quality:
    """Each measure runs from 0 to 100, unless its name gives a unit."""

    usable_iris_area: float
    iris_sclera_contrast: float
    iris_pupil_contrast: float
    pupil_boundary_circularity: float
    grey_scale_utilisation_bits: float
    iris_radius_px: float
    pupil_dilation: float
    concentricity: float
    margin_adequacy: float
    sharpness: float
    focus: float
    """Not in the standard: sharpness at a fixed size and contrast, so that one limit suits any camera."""
    pupil_ovality: float
    """Not in the standard: how far an oval pupil's edge departs from round, in per cent of its radius."""
    blur_undone: float
    """Not in the standard: the width of the blur that was undone, in per cent of the iris radius."""

    @property
    def score(self) -> float:
        """One figure for choosing among samples. Higher is better."""
        return self.usable_iris_area * math.pow(self.focus / 100, 0.25)

    def require_enrolable(self) -> None:
        """Raise `Retry` for the first measure that is too poor for an enrolment sample."""
        if flaw := self.flaw_for_enrolment():
            raise flaw

    def flaw_for_enrolment(self) -> Retry | None:
        """What `require_enrolable` would raise."""
        return self._first_flaw(_ENROLMENT_LIMITS)

    def flaw_for_comparison(self) -> Retry | None:
        """Why even the right person would often fail with this picture, which a register then refuses."""
        restored = 0 < self.blur_undone <= _MOST_BLUR_UNDONE
        return self._first_flaw([_LEAST_AREA, _LEAST_FOCUS_RESTORED if restored else _LEAST_FOCUS])

    def _first_flaw(self, limits: Iterable[_Limit]) -> Retry | None:
        for measure, least, greatest, reason in limits:
            value = getattr(self, measure)
            if not least <= value <= greatest:
                return Retry(reason, measure.replace("_", " "), value, least if value < least else greatest)
        return None


# Past these, real eyes begin to fail against their own enrolment (docs/benchmarks.md).
_LEAST_AREA = ("usable_iris_area", 35, math.inf, Reason.EYE_COVERED)
_LEAST_FOCUS = ("focus", 15, math.inf, Reason.OUT_OF_FOCUS)
_LEAST_FOCUS_RESTORED = ("focus", 3, math.inf, Reason.OUT_OF_FOCUS)  # Below it, the blur was misjudged.
_MOST_BLUR_UNDONE = 14

_ENROLMENT_LIMITS = (
    ("iris_radius_px", 38, math.inf, Reason.CLOSER),
    ("usable_iris_area", 45, math.inf, Reason.EYE_COVERED),
    ("iris_pupil_contrast", 30, math.inf, Reason.LOW_CONTRAST),
    _LEAST_FOCUS,
    ("pupil_dilation", 18, 70, Reason.PUPIL_SIZE),
    ("concentricity", 85, math.inf, Reason.OFF_AXIS),
)


def measure_quality(analysis: Analysis) -> Quality:
    """How good a picture of the iris this is, and whether it is good enough to enrol."""
    image, boundaries = analysis.eye.image, analysis.boundaries
    pupil, iris = boundaries.pupil.disc.circle(), boundaries.limbus.disc.circle()
    middle = (pupil.radius + iris.radius) / 2
    black = _median_grey(analysis, True, 0.1 * pupil.radius, 0.8 * pupil.radius)
    inner = _median_grey(analysis, True, 1.1 * pupil.radius, middle)
    outer = _median_grey(analysis, False, middle, 0.9 * iris.radius)
    white = _median_grey(analysis, False, 1.1 * iris.radius, 1.2 * iris.radius)
    weber = max(inner - black, 0) / (20 + black)
    ripples = np.abs(np.fft.rfft(boundaries.pupil.ripples[:: TURN // _RAYS] / PIXEL)[1:17])
    height, width = image.shape
    margins = (
        (min(iris.x, width - 1 - iris.x) - iris.radius) / (0.6 * iris.radius),
        (min(iris.y, height - 1 - iris.y) - iris.radius) / (0.2 * iris.radius),
    )
    # A sample stands for an area that grows with its distance from the centre.
    areas = np.linspace(pupil.radius, iris.radius, analysis.texture.usable.shape[1])
    standard = _standardised(image, iris.radius, max(inner - black, 1))
    return Quality(
        usable_iris_area=100 * float(np.average(analysis.texture.usable.mean(0), weights=areas)),
        iris_sclera_contrast=100 * (white - outer) / (white + outer - 2 * black)
        if white > outer > black
        else 0,
        iris_pupil_contrast=100 * weber / (0.75 + weber),
        pupil_boundary_circularity=max(0, 100 - float(np.sum(ripples**2)) / _RAYS),
        grey_scale_utilisation_bits=_entropy(image),
        iris_radius_px=iris.radius,
        pupil_dilation=100 * pupil.radius / iris.radius,
        concentricity=100 * (1 - math.dist((pupil.x, pupil.y), (iris.x, iris.y)) / iris.radius),
        margin_adequacy=100 * max(0, min(1, *margins)),
        sharpness=_sharpness(image),
        focus=_sharpness(standard),
        pupil_ovality=100 * float(ripples[1]) * 2 / _RAYS / pupil.radius,
        blur_undone=100 * analysis.blur_px / iris.radius,
    )


def _median_grey(analysis: Analysis, round_pupil: bool, inner: float, outer: float) -> float:
    """The median of a ring, leaving out the rays that a lid cuts. 0 if they all are."""
    boundaries = analysis.boundaries
    disc = boundaries.pupil.disc if round_pupil else boundaries.limbus.disc
    starts, ends = (rim(disc, _RAYS, round(radius * PIXEL)) for radius in (inner, outer))
    samples = Pyramid(analysis.eye.image).along(starts, ends, ratios(0, 1, 8), PIXEL)
    clear = samples[boundaries.lids.between(*ends.T)]
    return float(np.median(clear)) / GREY if clear.size else 0


def _entropy(image: Grey) -> float:
    counts = np.bincount(image.ravel())
    shares = counts[counts > 0] / image.size
    return float(-np.sum(shares * np.log2(shares)))


def _standardised(image: Grey, radius: float, contrast: float) -> np.ndarray:
    """With an iris 100 px across, and 100 grey levels above its pupil."""
    scale = 50 / radius
    if scale > 2:  # Far too small to enrol, and in a large image it would take gigabytes.
        scale = min(scale, 1000 / math.sqrt(image.size))
    small = cv2.resize(image.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return small * np.float32(100 / contrast)


def _sharpness(image: np.ndarray) -> float:
    power = float(np.mean(np.square(cv2.filter2D(image, cv2.CV_32F, _LAPLACIAN)[::4, ::4])))
    return 100 * power**2 / (power**2 + _HALF_SHARP**2)
