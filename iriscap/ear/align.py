"""From a side view, or a cropped ear, to an upright cut-out."""

import cmath

from iriscap.appearance.photos import cut_out, grey_of, not_found, read_photo, resized
from iriscap.ear.locate import locate
from iriscap.values import Grey, ImageSource

SIZE = (45, 80)
"""The papers' normalised ear."""
FRAME, STRIP = (64, 96), (48, 96)
_LENGTH = 66
"""The ear's length in the frame. The margin lets the matcher mend a poor alignment."""
_STRIP_ASPECT = 2.3
_WORKING_HEIGHT = 204
_LEAST_FIT = 0.36


def find_ear(source: ImageSource) -> Grey:
    """The ear in a `FRAME`. An image too narrow to show an ear's outline is taken whole, as a `STRIP`."""
    photo = read_photo(source, _WORKING_HEIGHT)
    if photo.shape[0] >= _STRIP_ASPECT * photo.shape[1]:
        return resized(grey_of(photo), STRIP)
    place = locate(photo)
    if place.fit < _LEAST_FIT:
        raise not_found(source, f"no ear was found (fit: {place.fit:.2f}, limit {_LEAST_FIT})")
    step = cmath.rect(place.length / _LENGTH, place.tilt)
    return cut_out(grey_of(photo), complex(place.x, place.y), step, FRAME)


def without_margin(ear: Grey) -> Grey:
    return ear if ear.shape[::-1] == STRIP else ear[12:-12, 12:-12]


def normalised(ear: Grey) -> Grey:
    return resized(without_margin(ear), SIZE)
