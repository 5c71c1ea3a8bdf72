"""A real eye image, brought to life: given a cornea, so that a scene can light it afresh."""

import zlib

import cv2
import numpy as np

from iriscap.formats.images import read_image
from iriscap.optics import IRIS_DIAMETER_MM
from iriscap.sim.anatomy import anatomy_of
from iriscap.sim.face import as_grey, edge_fade, face_height_mm
from iriscap.sim.reflections import in_cornea
from iriscap.sim.subject import SKIN, EyeShape, Floats, Highlight, Layer, Look, View
from iriscap.values import Circle, Grey, ImageSource

SURROUNDINGS = 0.8 * SKIN


class Photo:
    """One eye of average size on plain skin, shaped as the left of a face that the image picks.

    Its pupil and lids stay as they were photographed.
    The boundaries are found in the image unless both are given. The image's own glints are painted out of
    the pupil, unless `keep_glints` leaves them as white marks that do not follow the LEDs.
    """

    glow = 0.0

    def __init__(
        self,
        source: ImageSource,
        pupil: Circle | None = None,
        iris: Circle | None = None,
        *,
        keep_glints: bool = False,
    ) -> None:
        image = read_image(source)
        if pupil is None or iris is None:
            from iriscap.iris import find_eye  # Its kernels are slow to load, and other subjects need none.

            found = find_eye(image)
            pupil, iris = found.pupil, found.iris
        if not keep_glints:
            image = without_glints(image, pupil)
        scale = 2 * iris.radius / IRIS_DIAMETER_MM
        levels = image * np.float32(SKIN / max(float(np.percentile(image[::4, ::4], 75)), 1))
        fade = edge_fade(image.shape[0], image.shape[1], margin=scale)
        faded = as_grey(SURROUNDINGS + (levels - SURROUNDINGS) * fade)
        self._layer = Layer(faded, scale, (-iris.x / scale, -iris.y / scale))
        self._anatomy = anatomy_of(zlib.crc32(image.tobytes()))
        self._pupil = Circle((pupil.x - iris.x) / scale, (pupil.y - iris.y) / scale, pupil.radius / scale)

    def eyes(self, look: Look) -> list[EyeShape]:
        apex = (self._pupil.x + look.gaze_mm[0], self._pupil.y + look.gaze_mm[1])
        return [EyeShape("left", self._pupil, Circle(0, 0, IRIS_DIAMETER_MM / 2), apex)]

    def backdrop(self) -> Layer:
        return Layer(as_grey(np.full((16, 16), SURROUNDINGS)), 0.1, (-75, -75))

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        return face_height_mm(self._anatomy, x + np.float32(self._anatomy.eye_separation / 2), y)

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        return self._layer

    def highlights(self, view: View) -> list[Highlight]:
        return in_cornea(view, self.eyes(view.look)[0])


def without_glints(image: Grey, pupil: Circle) -> Grey:
    inside = np.zeros_like(image)
    cv2.circle(inside, (round(pupil.x), round(pupil.y)), round(0.9 * pupil.radius), (1,), cv2.FILLED)
    dark = np.median(image[inside > 0])
    glints = cv2.dilate((image > dark + 60).astype(np.uint8) * inside, np.ones((7, 7), np.uint8)) * inside
    return np.where(glints, np.uint8(dark), image)
