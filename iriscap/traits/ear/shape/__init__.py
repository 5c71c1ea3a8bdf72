"""An ear known by its shape in three dimensions, after Yan and Bowyer, and Chen and Bhanu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from iriscap.errors import BadInput
from iriscap.formats.suffixes import DEPTH_IMAGES, SCANS
from iriscap.traits.methods import Limit, Medium, Method

if TYPE_CHECKING:
    from iriscap.traits.ear.shape.cutout import Ear

Length = Annotated[float, Field(ge=1e-6, le=1e6)]

_LIMIT = Limit(0.29, 0.02)
"""On the odd-numbered heads of the HUTUBS set (tools/measure_shapes.py)."""


def _method(
    by_patches: bool,
    unit_mm: Length | None = None,
    pixel_mm: Length | None = None,
    focal_px: Length | None = None,
    side: Literal["left", "right"] | None = None,
) -> Method:
    from iriscap.traits.ear.shape import matching, patches
    from iriscap.traits.ear.shape.cutout import Ear
    from iriscap.traits.ear.shape.finding import Hints, find_ear

    if pixel_mm and focal_px:
        raise BadInput("give pixel_mm for a scanner with parallel rays, or focal_px for a camera, not both")
    medium = Medium(
        "ear-scan",
        takes=_takes,
        find=partial(find_ear, hints=Hints(unit_mm, pixel_mm, focal_px, side)),
        draw=_draw,
        to_file=Ear.to_ply,
        from_file=Ear.from_ply,
        facts=Ear.facts,
    )
    way = patches if by_patches else matching
    return Method(medium, way.describe, way.compare, sided=False, limit=_LIMIT)


by_closest_points: Callable[..., Method] = partial(_method, False)
by_surface_patches: Callable[..., Method] = partial(_method, True)


def _takes(path: Path) -> bool:
    return path.suffix.lower() in SCANS | DEPTH_IMAGES


def _draw(ear: "Ear") -> NDArray[np.uint8]:
    from iriscap.traits.ear.shape.drawing import draw

    return draw(ear)
