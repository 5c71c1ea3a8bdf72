"""Making an eye fit to encode: undoing the blur that its glints measure, and the tilt of the head.

A glint is the image of a point, so it is a picture of the blur: a disc of defocus, dragged along the way that
the eye moved during the exposure.
"""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from iriscap.capture.glints import Pair
from iriscap.iris.deblur import deblurred
from iriscap.iris.morphology import dilated, opened
from iriscap.values import Circle, Eye, Grey

HARMLESS_BLUR_MM = 0.45
"""Undoing less brings more noise than detail. Past it, relit CASIA-Iris-Lamp eyes begin to fail to match."""
HARMLESS_ROLL_DEG = 10
"""The encoder finds the lids as well under this, and turning a picture softens it."""

_GLINT_FRINGE_PX = 1.0
"""What a glint measures beyond its disc, because it is bright enough for its soft edge to count."""
_BRIGHT_SHARE = 0.7
"""Of a smear's length. The disc only brushes its ends, which are too faint to count."""
_GLINT_SLACK_PX, _GLINT_HALO_PX = 4, 7
"""How much larger than measured a glint may be, and the square that is spared round each of its pixels."""
_GLINT_EDGE = 4
"""A glint ends where its contrast has fallen by this factor."""


class Blur(NamedTuple):
    """In pixels."""

    disc: float
    smear: complex
    """To the right, and down as the imaginary part."""

    @property
    def width(self) -> float:
        """Of a disc that would do about as much harm. A smear spares the detail that lies along it."""
        return math.hypot(self.disc, abs(self.smear) / 2)


def blur_of(pair: Pair, smear: complex, sharp_glint_px: float) -> Blur:
    """With the disc that sweeps a glint's area along this smear."""
    length = _BRIGHT_SHARE * abs(smear)
    width = (math.sqrt(length**2 + math.pi * pair.area) - length) * 2 / math.pi
    return Blur(max(width - sharp_glint_px - _GLINT_FRINGE_PX, 0), smear)


def sharpened(image: Grey, blur: Blur, pair: Pair) -> Grey:
    """Glints sit out the deconvolution. They are clipped, so they would ring across the iris."""
    matt = opened(image, pair.diameter + math.ceil(abs(blur.smear)) + _GLINT_SLACK_PX)
    bright = cv2.subtract(image, matt) > pair.contrast // _GLINT_EDGE
    glints = dilated(bright.astype(np.uint8), _GLINT_HALO_PX) > 0
    return np.where(glints, image, deblurred(np.where(glints, matt, image), *blur))


def levelled(eyes: list[Eye]) -> list[Eye]:
    """The two eyes of one face, from the left, each turned upright about the centre of its iris."""
    if len(eyes) != 2 or not eyes[0].face_id:
        return eyes
    left, right = (eye.iris for eye in eyes)
    roll_deg = math.degrees(math.atan2(right.y - left.y, right.x - left.x))
    return [_turned(eye, roll_deg) for eye in eyes] if abs(roll_deg) > HARMLESS_ROLL_DEG else eyes


def _turned(eye: Eye, roll_deg: float) -> Eye:
    iris, pupil = eye.iris, eye.pupil
    turn = cv2.getRotationMatrix2D((iris.x - eye.origin[0], iris.y - eye.origin[1]), roll_deg, 1)
    image = cv2.warpAffine(
        eye.image, turn, eye.image.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    aside = complex(pupil.x - iris.x, pupil.y - iris.y) * cmath.rect(1, -math.radians(roll_deg))
    pupil = Circle(iris.x + aside.real, iris.y + aside.imag, pupil.radius)
    return replace(eye, image=np.asarray(image, np.uint8), pupil=pupil, roll_deg=roll_deg)
