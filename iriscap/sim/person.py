"""A synthetic person. The seed fixes their face and both irises."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from iriscap.errors import BadInput
from iriscap.optics import Rig
from iriscap.sim.anatomy import anatomy_of
from iriscap.sim.arguments import check_seed
from iriscap.sim.eye import draw_eye
from iriscap.sim.face import DETAIL_CORNER_MM, DETAIL_PX_PER_MM, face, face_height_mm
from iriscap.sim.reflections import in_cornea
from iriscap.sim.scene import Scene
from iriscap.sim.subject import OUTWARD, EyeShape, Floats, Highlight, Layer, Look, View
from iriscap.values import Circle, Grey

CLOSE_UP = Rig(
    name="close-up",
    width=640,
    height=480,
    band=(0, 480),
    focal_length_mm=16.5,
    pixel_um=3.0,
    mosaic=0,
    working_range_mm=(280.0, 320.0),
)


@dataclass(frozen=True)
class Person:
    """A synthetic face with two independent irises. The seed fixes everything about it."""

    seed: int
    glow: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        check_seed(self.seed)

    def eye_image(self, side: str = "left", shot: int = 0) -> Grey:
        """A 640 x 480 picture of one eye under both LEDs. Shots differ in dilation, lids, roll and noise."""
        return self.close_up(side, shot).frame(CLOSE_UP, 0.0, right=0.55, left=0.55)

    def close_up(self, side: str = "left", shot: int = 0) -> Scene:
        """The scene in which the rig `CLOSE_UP` takes `eye_image`."""
        if side not in OUTWARD:
            raise BadInput(f"side must be 'left' or 'right', not {side!r}")
        check_seed(shot)
        rng = np.random.default_rng([self.seed, 15, OUTWARD[side] + 1, shot])
        roll = rng.uniform(-5, 5)
        eye = OUTWARD[side] * anatomy_of(self.seed).eye_separation / 2 * np.exp(1j * np.radians(roll))
        return Scene(
            self,
            distance_mm=rng.uniform(*CLOSE_UP.working_range_mm),
            offset_mm=(rng.uniform(-1.5, 1.5) - eye.real, rng.uniform(-0.5, 2) - eye.imag),
            roll_deg=roll,
            seed=int(rng.integers(2**31)),
        )

    def eyes(self, look: Look) -> list[EyeShape]:
        anatomy = anatomy_of(self.seed)
        shapes = []
        for side, outward in OUTWARD.items():
            iris = Circle(outward * anatomy.eye_separation / 2, 0, anatomy.iris_radius)
            pupil = Circle(
                iris.x - outward * anatomy.pupil_offset[0], anatomy.pupil_offset[1], look.pupil_mm / 2
            )
            apex_x = iris.x - outward * anatomy.apex_offset[0] + look.gaze_mm[0]
            apex = (apex_x, anatomy.apex_offset[1] + look.gaze_mm[1])
            shapes.append(EyeShape(side, pupil, iris, apex, anatomy.cornea_radius, shimmers=True))
        return shapes

    def backdrop(self) -> Layer:
        return face(anatomy_of(self.seed))

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        return face_height_mm(anatomy_of(self.seed), x, y)

    def detail(self, eye: EyeShape, look: Look) -> Layer:
        pupil = eye.pupil.moved(-eye.iris.x, -eye.iris.y)
        image = draw_eye(anatomy_of(self.seed), OUTWARD[eye.side], pupil, look)
        return Layer(image, DETAIL_PX_PER_MM, (eye.iris.x + DETAIL_CORNER_MM[0], DETAIL_CORNER_MM[1]))

    def highlights(self, view: View) -> list[Highlight]:
        return [highlight for eye in self.eyes(view.look) for highlight in in_cornea(view, eye)]
