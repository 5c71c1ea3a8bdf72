"""Whether two eyes that were seen together belong to one face.

A person's two irises are as unlike as two strangers', so only their places in one picture can show it.
"""

import math
from dataclasses import replace
from uuid import uuid4

from iriscap.errors import Reason, Retry
from iriscap.optics import EYE_SEPARATIONS_MM, IRIS_DIAMETER_MM
from iriscap.values import Eye

GREATEST_SIZE_RATIO = 1.15
"""A head turned by 30 degrees at 300 mm makes one iris 11% larger, and the circles add a few per cent."""
STEEPEST_TILT_DEG = 40.0
"""Of the line between the eyes. A reader takes heads that are tilted by 30 degrees, and this has room."""


def paired(eyes: list[Eye]) -> list[Eye]:
    """The eyes of one burst or frame, with a shared `face_id` if they lie as two eyes of one face do."""
    if len(eyes) != 2 or why_not_one_face(*eyes):
        return eyes
    face_id = uuid4().hex
    return [replace(eye, face_id=face_id) for eye in eyes]


def why_not_one_face(first: Eye, second: Eye) -> Retry | None:
    """Two people who stand cheek to cheek have their nearest eyes further apart than one face has."""
    small, large = sorted((first.iris.radius, second.iris.radius))
    across, down = abs(first.iris.x - second.iris.x), abs(first.iris.y - second.iris.y)
    apart_mm = math.hypot(across, down) * IRIS_DIAMETER_MM / (small + large)
    for metric, value, limit in (
        ("mm between the eyes", apart_mm, EYE_SEPARATIONS_MM[1]),
        ("ratio of the irises' sizes", large / small, GREATEST_SIZE_RATIO),
        ("degrees of tilt between the eyes", math.degrees(math.atan2(down, across)), STEEPEST_TILT_DEG),
    ):
        if value > limit:
            return Retry(Reason.TWO_PEOPLE, metric, value, limit)
    return None
