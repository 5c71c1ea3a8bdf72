"""Several bursts' pictures of one eye, aligned and averaged.

Undoing blur brings out noise, and an eye that is blurred because it is far away has little light as well. The
mean of four pictures has half the noise.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_RADIUS_MM
from iriscap.values import Circle, Eye

LEAST_LIKENESS = 0.9
"""The correlation of two aligned pictures. It is less after a blink, or a turn of the gaze."""
MOST_DILATION = 0.08
"""The share by which the pupil may have changed, against the iris. More would smear the texture."""
_ALIGNED_RADII = 1.15
"""Of the iris. Lids and skin move against it, so they must not decide the alignment."""
_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)


@dataclass
class _Stack:
    first: Eye
    """The others are aligned with it."""
    last_seen: Circle
    total: NDArray[np.float32]
    count: int = 1

    @property
    def mean(self) -> Eye:
        image = np.rint(self.total / self.count).astype(np.uint8)
        return replace(self.first, image=image, face_id=None)


class Stacks:
    """The eyes of one attempt, each followed from burst to burst."""

    def __init__(self) -> None:
        self._stacks: list[_Stack] = []

    def add(self, eyes: list[Eye]) -> list[Eye]:
        """Take in a burst's eyes, and give the mean picture of each that has been seen before."""
        grown = [self._grown(eye) for eye in eyes]
        self._stacks = grown + [each for each in self._stacks if not any(_near(each, eye) for eye in eyes)]
        return [each.mean for each in grown if each.count > 1]

    def _grown(self, eye: Eye) -> _Stack:
        for stack in self._stacks:
            if _near(stack, eye) and (picture := _aligned(eye, stack.first)) is not None:
                return _Stack(stack.first, eye.iris, stack.total + picture, stack.count + 1)
        return _Stack(eye, eye.iris, eye.image.astype(np.float32))


def _near(stack: _Stack, eye: Eye) -> bool:
    """Nearer than the face's other eye could have come."""
    apart = math.dist((stack.last_seen.x, stack.last_seen.y), (eye.iris.x, eye.iris.y))
    return apart * IRIS_RADIUS_MM / eye.iris.radius < EYE_SEPARATIONS_MM[0] / 2


def _aligned(eye: Eye, onto: Eye) -> NDArray[np.float32] | None:
    """The first eye's picture where the second's lies, or None if they cannot be laid on one another."""
    zoom = eye.iris.radius / onto.iris.radius
    if abs(eye.pupil.radius / onto.pupil.radius / zoom - 1) > MOST_DILATION:
        return None
    here, there = (each.pupil.moved(-each.origin[0], -each.origin[1]) for each in (eye, onto))
    warp = cv2.getRotationMatrix2D((there.x, there.y), 0, zoom).astype(np.float32)
    warp[:, 2] += here.x - there.x, here.y - there.y
    counted = np.zeros_like(eye.image)
    cv2.circle(
        counted, (round(here.x), round(here.y)), round(_ALIGNED_RADII * eye.iris.radius), (1,), cv2.FILLED
    )
    try:
        likeness, found = cv2.findTransformECC(
            onto.image, eye.image, warp, cv2.MOTION_AFFINE, _ALIGNING, counted, 5
        )
    except cv2.error:  # It did not converge.
        return None
    if likeness < LEAST_LIKENESS:
        return None
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, onto.image.shape[::-1]
    return np.asarray(
        cv2.warpAffine(eye.image, found, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.float32
    )
