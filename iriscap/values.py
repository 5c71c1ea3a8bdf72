"""The values that pass between stages."""

from dataclasses import dataclass, field
from os import PathLike
from typing import IO, TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from iriscap.errors import Retry

if TYPE_CHECKING:
    from PIL.Image import Image

Grey: TypeAlias = NDArray[np.uint8]
"""A 2-D image, rows first."""

Span: TypeAlias = tuple[float, float]
"""The least and the greatest value that a quantity may take."""

FALSE_ACCEPT_RATES: Span = (1e-15, 0.1)
"""What a caller may ask for. It is here so that a register can check it without loading the matcher."""

BURST_LIGHTS = ((True, False), (True, False), (False, False), (False, True), (False, True))
"""Whether the right and the left LED are on, in each frame of a burst."""


@dataclass(frozen=True)
class Circle:
    """In pixels, with (0, 0) at the centre of the top left pixel."""

    x: float
    y: float
    radius: float

    def moved(self, dx: float, dy: float) -> "Circle":
        """The same circle, this far to the right and down."""
        return Circle(self.x + dx, self.y + dy, self.radius)


@dataclass(frozen=True, eq=False)
class Burst:
    """Five full sensor frames, lit right, right, off, left, left."""

    frames: tuple[Grey, ...] = field(repr=False)
    timestamps_ns: tuple[int, ...]
    exposure_us: int
    gain: float


@dataclass(frozen=True, eq=False)
class Eye:
    """One eye, cut out of a burst or an image. Circles and glints are in pixels of the whole frame."""

    image: Grey = field(repr=False)
    origin: tuple[int, int]
    """Where the top left pixel of `image` lies in the frame."""
    pupil: Circle
    iris: Circle
    distance_mm: float | None = None
    glints: tuple[tuple[float, float], ...] = ()
    live: bool = False
    """Whether it passed the liveness check, which only an eye from a burst can."""
    face_id: str | None = None
    """The same for eyes that are known to be one person's, such as the two that one burst shows."""
    frame: Grey | None = field(default=None, repr=False)
    """The whole image, which only `iris.find_eye` keeps. A register never stores it."""
    flaw: Retry | None = None
    """For an eye that a burst showed blurred, what would have made it sharp. It may match all the same."""
    roll_deg: float = 0.0
    """The clockwise tilt of the head, which was taken out of `image` and `pupil` about the iris's centre."""


Encoded: TypeAlias = str | PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
"""An image file or a record: its path, its bytes, or a file object."""
ImageSource: TypeAlias = Union[Encoded, Grey, NDArray[np.uint16], "Image"]
"""An array may be grey, RGB or RGBA."""
Source: TypeAlias = ImageSource | Eye
