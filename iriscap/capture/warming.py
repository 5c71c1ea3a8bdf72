"""Compiling or loading every kernel that a burst needs, so that no button press waits for one."""

import numpy as np

from iriscap import iris
from iriscap.capture.anatomy import pupil_seen, weighed
from iriscap.capture.candidates import glint_candidates
from iriscap.capture.composite import composite
from iriscap.capture.focus import edge_width_mm
from iriscap.capture.frames import Frames
from iriscap.capture.glints import find_pair
from iriscap.capture.haar import stages_passed
from iriscap.capture.limits import limits_of
from iriscap.capture.registration import STILL, Patch
from iriscap.capture.relief import measure_relief
from iriscap.optics import Rig
from iriscap.values import Circle


def warm() -> None:
    """Compile or load every kernel now, so that no later burst waits for one."""
    iris.warm()
    frames = Frames(*np.zeros((5, 64, 64), np.uint8))
    frames.right[30:34, 36:40] = frames.left[30:34, 24:28] = 200
    rig, candidate = Rig.preset("park2008"), (32, 32)
    limits = limits_of(rig)
    glint_candidates(frames.right, limits)
    patch = Patch(frames.right, candidate, limits)
    patch.shift_to(patch)
    find_pair(frames, candidate, STILL, limits)
    edge_width_mm(patch, limits.scale)
    stages_passed(frames.right, candidate, limits.scale)
    composite(frames, [STILL] * len(frames), candidate, 8, rig.tone, less_ambient=False)
    measure_relief(frames, [STILL] * len(frames), Circle(*candidate, 8), 1.0, rig.tone)
    pupil_seen(frames.right, Circle(*candidate, 8))
    weighed(frames.right, Circle(*candidate, 8), Circle(*candidate, 16))
