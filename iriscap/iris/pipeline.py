"""From an image or an `Eye` to its template, with every stage kept for those who want to look."""

import math
from dataclasses import dataclass, replace

from iriscap.errors import BadInput, Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.deblur import blur_diameter, deblurred, has_soft_edge
from iriscap.iris.detail import DetailMap, map_detail
from iriscap.iris.fixed import TURN, Disc
from iriscap.iris.gabor import phase_code
from iriscap.iris.locate import crop_eye, rough_eye
from iriscap.iris.patterns import check_texture, without_stripes
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries, segment
from iriscap.iris.texture import Texture, clean
from iriscap.iris.unwrap import Strip, unwrap
from iriscap.template import BRIGHT, DARK, FEWEST_BITS, OUTLINE_POINTS, Measures, Template
from iriscap.values import Eye, Grey, Source

_HEAVY_BLUR = 0.15  # iris radii: 0.9 mm


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every stage of encoding one eye. Boundaries are in pixels of `eye.image`."""

    eye: Eye
    boundaries: Boundaries
    strip: Strip
    texture: Texture
    detail: DetailMap
    template: Template


def analyse(source: Source) -> Analysis:
    """Find the iris in a source and encode it, keeping every stage. Raises as `encode` does."""
    eye = _checked(source) if isinstance(source, Eye) else _located(read_image(source))
    pyramid = Pyramid(without_stripes(eye.image, round(eye.iris.radius)))
    pupil, iris = _discs(eye)
    if blur := has_soft_edge(pyramid, pupil, iris) and blur_diameter(pyramid.level(0), iris):
        pyramid = Pyramid(deblurred(pyramid.level(0), blur))
    boundaries = segment(pyramid, pupil, iris)
    if not isinstance(source, Eye):
        inner, outer = (
            edge.disc.circle().moved(*eye.origin) for edge in (boundaries.pupil, boundaries.limbus)
        )
        eye = Eye(eye.image, eye.origin, inner, outer)
    strip = unwrap(pyramid, boundaries)
    texture = clean(strip)
    detail = map_detail(pyramid, boundaries)
    code = phase_code(texture)
    code.words[[BRIGHT, DARK]] = detail.bitmaps()
    measures = Measures(
        boundaries.limbus.disc.radius, detail.pupil, code.outer_contrast, _outline(boundaries)
    )
    template = Template(code.words, measures)
    if texture.spread == 0:
        raise Retry(Reason.LOW_CONTRAST, "texture", texture.spread, 1)
    if template.bits < FEWEST_BITS:
        raise Retry(Reason.EYE_COVERED, "usable bits", template.bits, FEWEST_BITS)
    check_texture(detail, code)
    return Analysis(eye, boundaries, strip, texture, detail, template)


def encode(source: Source) -> Template:
    """The template of the eye in an image file, in a 2-D uint8 array or in an `Eye`.

    Raises `Retry` if there is no usable iris, and `BadInput` if the source is not an image.
    """
    return analyse(source).template


def _located(image: Grey) -> Eye:
    """Heavy blur hides an eye, or makes a pupil's wide edge pass for an iris. It is then undone first."""
    try:
        eye = rough_eye(image)
        if not has_soft_edge(Pyramid(eye.image), *_discs(eye)):
            return eye
        if (blur := blur_diameter(image, None)) < _HEAVY_BLUR * eye.iris.radius:
            return eye
    except Retry:
        if not (blur := blur_diameter(image, None)):
            raise
    eye = rough_eye(deblurred(image, blur))
    return crop_eye(image, eye.pupil, eye.iris)


def _discs(eye: Eye) -> tuple[Disc, Disc]:
    """The pupil and the iris, in the eye's own image."""
    left, top = eye.origin
    return Disc.of(eye.pupil.moved(-left, -top)), Disc.of(eye.iris.moved(-left, -top))


def _outline(boundaries: Boundaries) -> tuple[int, ...]:
    """Where the pupil's edge bulges, clockwise from 3 o'clock. Its finer ripples count most."""
    ripples, span = boundaries.pupil.ripples[:: TURN // OUTLINE_POINTS].tolist(), OUTLINE_POINTS // 12
    return tuple(
        2 * at - ripples[i - span] - ripples[i + span - OUTLINE_POINTS] for i, at in enumerate(ripples)
    )


def _checked(eye: Eye) -> Eye:
    """An `Eye` may have been made by hand."""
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
