"""A glance at the whole band, for a burst whose starkest bright point is no eye.

Sun, haste and blur all wipe glints out. Searching on for an eye would cost several good bursts' time, only to
give the same hint. Each test here is far looser than its gate, so that it cannot cost a visitor a good burst.
"""

import cv2
import numpy as np

from iriscap.capture import cascade, gates, light, liveness
from iriscap.capture.correlation import LARGEST_SIDE, correlations, inside, vertex
from iriscap.capture.focus import WIDEST_EDGE_MM, edge_width_mm
from iriscap.capture.frames import Frames
from iriscap.capture.limits import Limits
from iriscap.capture.registration import Patch, Shift
from iriscap.capture.sites import Blocks, darkest_patch
from iriscap.optics import IRIS_DIAMETER_MM, Rig
from iriscap.values import Circle, Grey

_MOST_CLIPPED = 2 / 3
_CELL_MM = 1.3
_REACH = 6  # cells each way: 230 mm/s at 30 frames a second
_BETTER_FIT = 1.5


def glance(frames: Frames, blocks: Blocks, lit: Grey, dark: Grey, rig: Rig, limits: Limits) -> None:
    """Raises `Retry` if the burst is plainly too bright, too fast or too blurred.

    `lit` and `dark` are the band's samples, under an LED and under none.
    """
    gates.check_ambient(dark, _MOST_CLIPPED)
    if light.someone_there(lit, dark):
        _check_motion(frames, rig, limits)
        # Before any other lens, blur is a matter of distance, and the search will tell which way to go.
        if rig.focus_mm is None and not rig.motorised:
            _check_focus(frames, blocks, rig, limits)


def _check_motion(frames: Frames, rig: Rig, limits: Limits) -> None:
    """Two frames under one LED differ only by movement. The face is taken to be as near as it may be."""
    cell = max(limits.pixels(_CELL_MM), rig.width // LARGEST_SIDE + 1, rig.height // LARGEST_SIDE + 1)
    before, after = (_thumbnail(frame, rig, cell) for frame in (frames.first, frames.right))
    scores = correlations(before, after, inside(before.shape, _REACH), _REACH, (0, 0), _REACH)
    down, across = (min(max(at, 1), 2 * _REACH - 1) for at in divmod(int(scores.argmax()), len(scores)))
    x, y = vertex(scores[down - 1 : down + 2, across - 1 : across + 2])
    shift = Shift((across - _REACH + x) * cell, (down - _REACH + y) * cell, float(scores.max()))
    if shift.trusted and 1 - scores[_REACH, _REACH] > _BETTER_FIT * (1 - shift.likeness):
        nearest = rig.pixels_per_mm(rig.working_range_mm[0])
        gates.check_motion(shift, gates.speed_mm_s(shift, 1, nearest, rig), gates.FAR_PAST)


def _thumbnail(frame: Grey, rig: Rig, cell: int) -> Grey:
    """The band and what may move into it. Only a few rows of each cell are read."""
    top, bottom = max(rig.band[0] - _REACH * cell, 0), rig.band[1] + _REACH * cell
    rows = frame[top:bottom]
    width, height = (max(side // cell, 2 * _REACH + 1) for side in rows.shape[::-1])
    sparse = cv2.resize(rows, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.pyrDown(sparse), np.uint8)


def _check_focus(frames: Frames, blocks: Blocks, rig: Rig, limits: Limits) -> None:
    """The darkest patch must look like an eye that the LEDs light: the background is always blurred."""
    site = darkest_patch(blocks, limits)
    if site is None:
        return
    edge_mm = edge_width_mm(Patch(frames.right, site, limits), None, limits.scale)
    iris = Circle(*site, limits.scale * IRIS_DIAMETER_MM / 2)
    if (
        edge_mm > gates.FAR_PAST * WIDEST_EDGE_MM
        and liveness.led_share(frames, iris) >= liveness.LEAST_USEFUL_LED_SHARE
        and cascade.stages_passed(frames.right, site, limits.scale, cascade.PLAUSIBLE) == cascade.PLAUSIBLE
    ):
        gates.check_focus(edge_mm, rig.ideal_distance_mm, rig)
