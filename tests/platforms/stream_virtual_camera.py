"""Runs inside a Debian root: streams from libcamera's virtual camera through picamera2 and our driver.

Stood in for: what picamera2 needs for previews and video files, the sensor's raw modes, and the DMA heap.
"""

import mmap
import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import MagicMock

import libcamera
import numpy as np

from iriscap.device import Settings
from iriscap.device.picamera import PiCamera
from iriscap.optics import Rig

RIG = replace(Rig.preset("gs16"), sensor="", width=640, height=480, band=(100, 380))


def stand_in():
    for name in ("kms", "pykms", "av", "pidng", "pidng.camdefs", "pidng.core"):
        sys.modules[name] = MagicMock()
    from picamera2 import picamera2
    from picamera2.allocators import Allocator

    class MemoryAllocator(Allocator):
        needs_sync = True

        def __init__(self):
            self.sync = lambda allocator, frame, write: nullcontext(mmap.mmap(frame.planes[0].fd, 0))

        def allocate(self, configuration, use_case):
            self.made = {
                each.stream: [buffer(each) for _ in range(each.buffer_count)] for each in configuration
            }

        def buffers(self, stream):
            return self.made[stream]

    picamera2.DmaAllocator = MemoryAllocator
    picamera2.Picamera2._get_raw_modes = lambda self: [{"format": "SRGGB10", "size": (RIG.width, RIG.height)}]


def buffer(stream):
    memory = os.memfd_create("frame")
    os.ftruncate(memory, stream.frame_size)
    luma = stream.stride * stream.size.height
    planes = [libcamera.FrameBuffer.Plane() for _ in "YUV"]
    for plane, start, end in zip(planes, (0, 4, 5), (4, 5, 6), strict=True):
        plane.fd, plane.offset, plane.length = memory, luma * start // 4, luma * (end - start) // 4
    return libcamera.FrameBuffer(planes)


stand_in()
camera = PiCamera(RIG)
frames = []
for _ in range(2):
    camera.open(Settings(exposure_us=5000, gain=1.0))
    # Many more frames than buffers: a request that was never released would stop the stream.
    frames += [camera.read(timeout_s=30) for _ in range(20)]
    camera.adjust(Settings(exposure_us=2500, gain=2.0, dioptres=4.0))
    frames += [camera.read(timeout_s=30) for _ in range(5)]
    camera.close()
np.savez(
    sys.argv[1],
    pixels=[frame.pixels() for frame in frames],
    timestamps_ns=[frame.timestamp_ns for frame in frames],
    periods_ns=[frame.period_ns for frame in frames],
)
