"""Keeps a large sensor's burst small. Its first and its dark frame are only ever read near the band."""

import mmap
from dataclasses import replace

import numpy as np

from iriscap.capture.frames import DARK, FIRST
from iriscap.device.camera import Frame
from iriscap.optics import Rig


def rows_kept(rig: Rig) -> slice:
    """The band, with room for an eye at its edge and that eye's surroundings. All, unless it saves half."""
    margin = 2 * max(rig.band[0] - rig.lit_rows[0], rig.lit_rows[1] - rig.band[1])
    top, bottom = max(rig.band[0] - margin, 0), min(rig.band[1] + margin, rig.height)
    return slice(top, bottom) if 2 * (bottom - top) < rig.height else slice(None)


def thinned(rig: Rig, index: int, frame: Frame) -> Frame:
    """A burst's frame with the rows that nothing reads left black: never written, they take no memory.

    The last frame could go too, but it arrives whole, and that moment is the peak.
    """
    if index not in (FIRST, DARK) or (rows := rows_kept(rig)) == slice(None):
        return frame
    whole = frame.pixels()
    kept = np.frombuffer(mmap.mmap(-1, whole.size, mmap.MAP_PRIVATE), np.uint8).reshape(whole.shape)
    kept[rows] = whole[rows]
    return replace(frame, pixels=lambda: kept)
