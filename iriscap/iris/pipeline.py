"""From an image or an `Eye` to its template, with every stage kept for those who want to look."""

import math
from dataclasses import dataclass, replace

from iriscap.errors import BadInput, Reason, Retry
from iriscap.formats.images import read_image
from iriscap.iris.circles import PUPIL_CAP, contrast, interior, lower_iris
from iriscap.iris.detail import DetailMap, map_detail
from iriscap.iris.fixed import TURN, Disc
from iriscap.iris.gabor import phase_code
from iriscap.iris.locate import rough_eye
from iriscap.iris.patterns import check_texture, without_stripes
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries, segment
from iriscap.iris.texture import Texture, clean
from iriscap.iris.tone import stretched
from iriscap.iris.unwrap import Strip, unwrap
from iriscap.template import BRIGHT, DARK, FEWEST_BITS, OUTLINE_POINTS, Measures, Template
from iriscap.values import Eye, Source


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
    eye = _checked(source) if isinstance(source, Eye) else rough_eye(source)
    pyramid = Pyramid(without_stripes(eye.image, round(eye.iris.radius)))
    pupil, iris = (Disc.of(circle.moved(-eye.origin[0], -eye.origin[1])) for circle in (eye.pupil, eye.iris))
    hazy = contrast(lower_iris(pyramid, pupil, iris), interior(pyramid, pupil)) < PUPIL_CAP
    boundaries = segment(stretched(pyramid, pupil) if hazy else pyramid, pupil, iris)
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
