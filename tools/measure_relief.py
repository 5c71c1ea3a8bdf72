"""Relief on real faces, on prints of the same pictures, and on simulated faces.

    python -m tools.measure_relief FOLDER

FOLDER has a folder for each person of the Extended Yale B database, with the cropped pictures lit from 5
degrees to each side: A+005E+10.pgm, A-005E+10.pgm, A+005E-10.pgm and A-005E-10.pgm. The limits were chosen on
every other person, from the first; the rest are held out.
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from iriscap.capture.frames import Frames
from iriscap.capture.registration import STILL, Shift
from iriscap.capture.relief import Relief, check_relief, measure_relief
from iriscap.errors import Retry
from iriscap.formats.images import read_image
from iriscap.gamma import TONE_CURVES
from iriscap.optics import IRIS_DIAMETER_MM, Rig
from iriscap.sim import Person, Scene
from iriscap.sim.subject import SKIN, EyeShape, Highlight, Layer, Look, View
from iriscap.values import Circle, Grey
from tools.measure_capture import behind_lenses, visit

RIG = Rig.preset("gs16")
LED_ANGLE = math.radians(10)
# The database aligns its pictures. These are the eyes of its mean picture, taken to be 63 mm apart.
EYE_COLUMNS, EYE_ROW, PIXELS_PER_MM = (33, 134), 47, 1.6
ZOOM = 5


@dataclass(frozen=True, eq=False)
class Portrait:
    """One of the pictures, as a subject that can be printed."""

    image: Grey
    glow = 0.0

    def eyes(self, look: Look) -> list[EyeShape]:
        return [
            EyeShape(side, Circle(x, 0, 2), Circle(x, 0, IRIS_DIAMETER_MM / 2), (x, 0))
            for side, x in (("right", -31.5), ("left", 31.5))
        ]

    def backdrop(self) -> Layer:
        image = np.asarray(
            cv2.convertScaleAbs(self.image, alpha=SKIN / np.percentile(self.image, 75)), np.uint8
        )
        return Layer(image, PIXELS_PER_MM, (-sum(EYE_COLUMNS) / 2 / PIXELS_PER_MM, -EYE_ROW / PIXELS_PER_MM))

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        return self.backdrop()

    def highlights(self, view: View) -> list[Highlight]:
        return []


def of_pair(right: Grey, left: Grey, led_angle: float = LED_ANGLE, twist_deg: float = 0) -> Iterator[Relief]:
    """The database has no dark frame, and no second frame under one light: each picture serves twice."""
    right, left = (np.asarray(cv2.resize(each, None, fx=ZOOM, fy=ZOOM), np.uint8) for each in (right, left))
    for column in EYE_COLUMNS:
        iris = Circle(
            (column + 0.5) * ZOOM, (EYE_ROW + 0.5) * ZOOM, IRIS_DIAMETER_MM / 2 * PIXELS_PER_MM * ZOOM
        )
        twist = cv2.getRotationMatrix2D((iris.x, iris.y), twist_deg, 1)
        moved = np.asarray(
            cv2.warpAffine(left, twist, left.shape[::-1], borderMode=cv2.BORDER_REPLICATE), np.uint8
        )
        yield measure_relief(
            Frames(right, right, 0 * right, moved, moved), [STILL] * 5, iris, led_angle, TONE_CURVES["linear"]
        )


def of_scene(scene: Scene) -> Iterator[Relief]:
    """The pictures are too coarse to find an iris in, so the scene's truth stands in for registration."""
    frames = Frames(*scene.burst(RIG))
    for moments in zip(
        *(scene.truth(RIG, index * RIG.frame_period_us / 1e6) for index in range(5)), strict=True
    ):
        iris = moments[1].iris
        shifts = [Shift(each.iris.x - iris.x, each.iris.y - iris.y, 1) for each in moments]
        yield measure_relief(frames, shifts, iris, RIG.led_spacing_mm / moments[1].distance_mm, RIG.tone)


def trials(people: list[Path]) -> dict[str, list[Relief]]:
    pairs = [
        [read_image(person / f"A{side}005E{height}10.pgm") for side in "-+"]
        for person in people
        for height in "+-"
    ]
    found = {
        "real faces": [each for right, left in pairs for each in of_pair(right, left)],
        "real faces, with half their shading": [
            each for right, left in pairs for each in of_pair(right, left, 2 * LED_ANGLE)
        ],
        "simulated faces": [
            each for seed in range(len(pairs)) for each in of_scene(visit(Person(seed), RIG, seed))
        ],
    }
    for name, bent in (("flat prints", False), ("bent prints", True)):
        pictures = enumerate(Portrait(image) for pair in pairs for image in pair)
        scenes = (visit(behind_lenses(picture, seed, bent=bent), RIG, seed) for seed, picture in pictures)
        found[name] = [each for scene in scenes for each in of_scene(replace(scene, glasses=False))]
    found["prints twisted by 1 to 10 degrees"] = [
        each
        for image, _ in pairs
        for angle in (1, 2, 3, 5, 10)
        for each in of_pair(image, image, twist_deg=angle)
    ]
    return found


def verdict(relief: Relief) -> str:
    try:
        check_relief(relief)
    except Retry as retry:
        return retry.reason.name
    return "PASSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    people = sorted(parser.parse_args().folder.iterdir())
    for half, chosen in (("tuning", people[::2]), ("held out", people[1::2])):
        for name, reliefs in trials(chosen).items():
            least, median, most = np.percentile([each.strength for each in reliefs], (0, 50, 100))
            verdicts = dict(Counter(map(verdict, reliefs)))
            print(
                f"{half}, {name}: relief {least:.3f} to {most:.3f}, median {median:.3f}; {verdicts}",
                flush=True,
            )


if __name__ == "__main__":
    main()
