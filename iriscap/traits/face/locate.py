"""Find the face and level its eyes, with OpenCV's cascades."""

import cmath
from pathlib import Path
from threading import local

import cv2
import cv2.data
import numpy as np

from iriscap.traits.photos import cut_out, grey_of, not_found, read_photo, resized
from iriscap.values import Grey, ImageSource

SIZE = (64, 80)
_WORKING_HEIGHT = 480
_HEAD = 1.3
"""The cut-out's height, in sides of the cascade's square."""
_TIGHT = 0.7
"""A face that fills this much of the image's width leaves no room to cut: it is cropped already."""
_LARGEST_CROP = 160
_TURNS = (0.0, 0.35, -0.35)
"""Radians. The cascade knows only upright faces."""
_GREATEST_ROLL = np.radians(25)
_RAISE = 0.08
"""The share of its height by which the cut-out is moved up, to take in the hair."""
_FACE_PX, _EYE_PX, _EYE_ROWS, _NOSE_COLUMNS = 160, 24, slice(24, 96), (72, 88)
"""Where eyes are looked for, in a face that is brought to this size."""

_thread = local()  # A cascade keeps state as it searches.


def find_face(source: ImageSource) -> Grey:
    """The largest face, upright and with its hair, at `SIZE`."""
    grey = grey_of(read_photo(source, _WORKING_HEIGHT))
    height, width = grey.shape
    is_portrait = 1 <= height / width <= 1.5
    margin = min(height, width) // 8  # A cascade needs some room around the face.
    for turn in _TURNS:
        size = (width + 2 * margin, height + 2 * margin)
        view = (
            cut_out(grey, complex(width - 1, height - 1) / 2, cmath.rect(1, turn), size)
            if turn
            else np.pad(grey, margin, "edge")
        )
        x, y, side = max(_detect("frontalface_alt2", view, margin), key=lambda box: box[2], default=(0, 0, 0))
        # The cascade misses turned heads, so a thumbnail is taken on trust.
        if is_portrait and (side >= _TIGHT * width or (not side and height <= _LARGEST_CROP)):
            return resized(grey, SIZE)
        if side:
            step = cmath.rect(_HEAD * side / SIZE[1], _roll(view[y : y + side, x : x + side]))
            return cut_out(
                view, complex(x, y) + side * (0.5 + 0.5j) - 1j * _RAISE * SIZE[1] * step, step, SIZE
            )
    raise not_found(source, "no face was found: give a photograph from the front")


def _roll(face: Grey) -> float:
    """The slope from one eye to the other, or none unless both are seen."""
    upper, (first, last) = resized(face, (_FACE_PX, _FACE_PX))[_EYE_ROWS], _NOSE_COLUMNS
    eyes = [complex(x + side / 2, y + side / 2) for x, y, side in _detect("eye", upper, _EYE_PX)]
    left, right = [eye for eye in eyes if eye.real < first], [eye for eye in eyes if eye.real > last]
    if len(left) != 1 or len(right) != 1:
        return 0.0
    roll = cmath.phase(right[0] - left[0])
    return roll if abs(roll) <= _GREATEST_ROLL else 0.0


def _detect(name: str, grey: Grey, least_side: int) -> list[tuple[int, int, int]]:
    if not hasattr(_thread, name):
        path = Path(cv2.data.haarcascades) / f"haarcascade_{name}.xml"
        setattr(_thread, name, cv2.CascadeClassifier(str(path)))
    boxes = getattr(_thread, name).detectMultiScale(grey, 1.1, 3, minSize=(least_side, least_side))
    return [(int(x), int(y), int(side)) for x, y, side, _ in boxes]
