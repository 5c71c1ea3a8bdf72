"""Refusing a code that owes too much to the camera, whose own pattern is alike in everybody.

Each limit lies between the worst clean image and the strength at which strangers begin to match
(docs/accuracy.md).
"""

from iriscap.errors import Reason, Retry
from iriscap.iris.ripple import ripple_in_code, ripple_in_image
from iriscap.iris.sampling import Pyramid
from iriscap.iris.segment import Boundaries
from iriscap.template import SECTORS, Template

_HIGHEST_PEAK = 105
_HIGHEST_RIDGE = 335
# An iris reaches this peak by chance now and then, so the rest of the image must confirm it.
_DOUBTFUL_PEAK = 60
_MOST_IN_IMAGE = 20


def check_interference(pyramid: Pyramid, boundaries: Boundaries, template: Template) -> None:
    rims = boundaries.pupil.points(SECTORS), boundaries.limbus.points(SECTORS)
    peak, ridge = ripple_in_code(template.words, rims, boundaries.limbus.disc.radius)
    _limit("interference from a ripple", peak, _HIGHEST_PEAK)
    _limit("interference from stripes", ridge, _HIGHEST_RIDGE)
    if peak > _DOUBTFUL_PEAK:
        _limit("interference in the image", ripple_in_image(pyramid, boundaries.limbus.disc), _MOST_IN_IMAGE)


def _limit(metric: str, value: int, most: int) -> None:
    if value > most:
        raise Retry(Reason.INTERFERENCE, metric, value, most)
