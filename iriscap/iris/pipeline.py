"""From an image or an `Eye` to its template, with every stage kept for those who want to look."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import BadInput, Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.deblur import blur_diameter, deblurred, has_soft_edge
from iriscap.iris.detail import DetailMap, map_detail
from iriscap.iris.fixed import PIXEL, Disc
from iriscap.iris.gabor import phase_code
from iriscap.iris.given import Mask, Outline, circle_of, contour_of, mask_of
from iriscap.iris.locate import crop_eye, rough_eye
from iriscap.iris.patterns import check_texture, without_stripes
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries, segment
from iriscap.iris.texture import Texture, clean
from iriscap.iris.unwrap import Strip, masked, unwrap, wrapped
from iriscap.template import BRIGHT, DARK, FEWEST_BITS, Measures, Template
from iriscap.values import Circle, Eye, Source

_RADIUS_TO_DEBLUR = 40 * PIXEL  # An iris of this size holds all the detail that a blur leaves.


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every stage of encoding one eye. Boundaries are in pixels of `eye.image`."""

    eye: Eye
    boundaries: Boundaries
    strip: Strip
    texture: Texture
    detail: DetailMap
    template: Template
    image_shape: tuple[int, ...]
    """Of the image that the eye was found in. For an `Eye` that was handed in, as far as that reaches."""
    blur_px: float
    """The diameter of the blur circle that was undone, or 0."""

    @property
    def mask(self) -> NDArray[np.bool_]:
        """An array of `image_shape`, true at each pixel of the iris that was used."""
        return wrapped(self.texture.usable, self.boundaries, self.eye.origin, self.image_shape)


def analyse(
    source: Source, *, pupil: Outline | None = None, iris: Outline | None = None, mask: Mask | None = None
) -> Analysis:
    """Find the iris in a source and encode it, keeping every stage. Otherwise as `encode`."""
    eye, shape = _eye_of(source, pupil, iris)
    pyramid = Pyramid(without_stripes(eye.image, round(eye.iris.radius)))
    inner, outer = _discs(eye)
    if blur := has_soft_edge(pyramid, inner, outer) and blur_diameter(pyramid, outer):
        pyramid = Pyramid(deblurred(pyramid.level(0), blur, shrink=max(outer.radius // _RADIUS_TO_DEBLUR, 1)))
    boundaries = segment(pyramid, inner, outer)
    if pupil is not None and iris is not None:
        boundaries = Boundaries(contour_of(pupil, eye.origin), contour_of(iris, eye.origin), boundaries.lids)
    elif not isinstance(source, Eye):
        traced = (edge.disc.circle().moved(*eye.origin) for edge in (boundaries.pupil, boundaries.limbus))
        eye = Eye(eye.image, eye.origin, next(traced), next(traced))
    strip = unwrap(pyramid, boundaries)
    if mask is not None:
        strip = masked(strip, boundaries, mask_of(mask, eye, shape))
    texture = clean(strip, find_foreign=mask is None)
    detail = map_detail(pyramid, boundaries)
    code = phase_code(texture)
    code.words[[BRIGHT, DARK]] = detail.bitmaps()
    measures = Measures(
        boundaries.limbus.disc.radius, detail.pupil, code.outer_contrast, boundaries.pupil.outline()
    )
    template = Template(code.words, measures)
    if texture.spread == 0:
        raise Retry(Reason.LOW_CONTRAST, "texture", texture.spread, 1)
    if template.bits < FEWEST_BITS:
        raise Retry(Reason.EYE_COVERED, "usable bits", template.bits, FEWEST_BITS)
    check_texture(detail, code)
    return Analysis(eye, boundaries, strip, texture, detail, template, shape, float(blur))


def encode(
    source: Source, *, pupil: Outline | None = None, iris: Outline | None = None, mask: Mask | None = None
) -> Template:
    """The template of one eye in an image, a record or an `Eye`. `encode_eyes` gives every eye's.

    `pupil` and `iris`, each a `Circle` or points, are used as they are. A `mask`, true on the iris, takes
    the place of the search for lids, lashes and glints. Raises `Retry` if there is no usable iris, and
    `BadInput` if the source is not an image.
    """
    return analyse(source, pupil=pupil, iris=iris, mask=mask).template


def _eye_of(source: Source, pupil: Outline | None, iris: Outline | None) -> tuple[Eye, tuple[int, ...]]:
    """The eye with circles to start from, and the shape of the image that it lies in."""
    if (pupil is None) != (iris is None):
        raise BadInput("give both boundaries, pupil and iris, or neither")
    circles = None if pupil is None or iris is None else (circle_of(pupil), circle_of(iris))
    if isinstance(source, Eye):
        eye = _checked(replace(source, pupil=circles[0], iris=circles[1]) if circles else source)
        reach = (eye.origin[1] + eye.image.shape[0], eye.origin[0] + eye.image.shape[1])
        return eye, reach if eye.frame is None else eye.frame.shape
    image = read_image(source)
    if not circles:
        return rough_eye(image), image.shape
    _checked(Eye(image, (0, 0), *circles))
    return crop_eye(image, *circles), image.shape


def _discs(eye: Eye) -> tuple[Disc, Disc]:
    """The pupil and the iris, in the eye's own image."""
    left, top = eye.origin
    return Disc.of(eye.pupil.moved(-left, -top)), Disc.of(eye.iris.moved(-left, -top))


def _checked(eye: Eye) -> Eye:
    """An `Eye` may have been made by hand."""
    if not (isinstance(eye.pupil, Circle) and isinstance(eye.iris, Circle)):
        raise BadInput(f"an eye's pupil and iris must each be a Circle, not {eye.pupil!r} and {eye.iris!r}")
    image = read_image(eye.image)
    (left, top), (height, width), pupil, iris = eye.origin, image.shape, eye.pupil, eye.iris
    in_image = (
        0 <= pupil.x - left < width and 0 <= pupil.y - top < height and iris.radius <= 2 * (width + height)
    )
    if not (
        in_image
        and pupil.radius >= 1
        and math.hypot(pupil.x - iris.x, pupil.y - iris.y) < iris.radius > pupil.radius
    ):
        raise BadInput(f"an eye needs a pupil in its image and an iris round that, not {pupil} and {iris}")
    return replace(eye, image=image)
