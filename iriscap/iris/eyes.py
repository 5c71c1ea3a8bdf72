"""Every eye in one image."""

from dataclasses import replace

from iriscap.errors import Reason, Retry
from iriscap.formats.images import read_image, read_images
from iriscap.iris.locate import rough_eye
from iriscap.iris.pairing import paired
from iriscap.iris.pipeline import Analysis, analyse
from iriscap.template import Template
from iriscap.values import Circle, Eye, Grey, Source

_GAP_RADII = 4
"""From the centre of one iris to where the search for another begins. A face has 8 to 13 between the two."""
_LEAST_WIDTH_RADII = 4
"""Of what is left of the image, for the nearest eye that a face could have to lie in it."""


def analyse_eyes(source: Source) -> list[Analysis]:
    """As `analyse`, for each usable eye of an image, from left to right.

    Two eyes that lie as those of one face do share a `face_id`. Raises `Retry` if no eye is usable.
    """
    if isinstance(source, Eye):
        return [analyse(source)]
    image = read_image(source)
    try:
        first = analyse(image)
    except Retry as retry:
        if retry.reason is Reason.NO_EYE or not (found := _beside_refused(image)):
            raise
    else:
        found = sorted([first, *_beside(image, first.eye.iris)], key=lambda each: each.eye.iris.x)
    eyes = paired([each.eye for each in found])
    return [replace(each, eye=eye) for each, eye in zip(found, eyes, strict=True)]


def encode_eyes(source: Source) -> list[Template]:
    """As `encode`, for each usable eye in an image or in all the images of a record."""
    templates, refusals = [], []
    for picture in [source] if isinstance(source, Eye) else read_images(source):
        try:
            templates += [each.template for each in analyse_eyes(picture)]
        except Retry as retry:
            refusals.append(retry)
    if not templates:
        raise refusals[0]
    return templates


def _beside_refused(image: Grey) -> list[Analysis]:
    """One eye may be half shut or under glare while the other will do."""
    try:
        return _beside(image, rough_eye(image).iris)
    except Retry:
        return []


def _beside(image: Grey, iris: Circle) -> list[Analysis]:
    gap, found = _GAP_RADII * iris.radius, []
    for left, right in ((0, round(iris.x - gap)), (round(iris.x + gap), image.shape[1])):
        if right - left < _LEAST_WIDTH_RADII * iris.radius:
            continue
        try:
            analysis = analyse(image[:, left:right])
        except Retry:
            continue
        found.append(replace(analysis, eye=_moved(analysis.eye, left), image_shape=image.shape))
    return found


def _moved(eye: Eye, dx: int) -> Eye:
    origin = (eye.origin[0] + dx, eye.origin[1])
    return replace(eye, origin=origin, pupil=eye.pupil.moved(dx, 0), iris=eye.iris.moved(dx, 0))
