"""The camera driver, on real picamera2 and real libcamera."""

import json
import platform
import time

import numpy as np
import pytest
from PIL import Image

from tests.platforms.debian import copy_source, install_wheels, make_root, needs, run_in

pytestmark = [pytest.mark.long, needs()]


def test_the_driver_streams_from_libcameras_virtual_camera(scratch):
    backports = [f"{package}/trixie-backports" for package in ("python3-libcamera", "libcamera-ipa")]
    packages = ["base-files", "python3", "python3-prctl", *backports]
    root = make_root(scratch / "root", ["trixie", "trixie-backports"], packages, "--variant=extract")
    picamera2 = ["--no-deps", "picamera2", "pillow", "videodev2", "piexif", "simplejpeg"]
    for wheels in (picamera2, ["gpiozero", "lazy-loader", "numpy", "platformdirs", "pydantic"]):
        install_wheels(root / "site", platform.machine(), "3.13", *wheels)
    copy_source(root / "src")

    rows, columns = np.indices((480, 640))
    scene = (rows / 479 * 85 + columns / 639 * 170).astype(np.uint8)
    (root / "frames").mkdir()
    Image.fromarray(scene).convert("RGB").save(root / "frames/0.jpg", quality=98)
    formats = [{"width": 640, "height": 480, "frame_rates": [30]}]
    cameras = {"Virtual0": {"supported_formats": formats, "frames": {"path": "/frames"}, "model": "virtual"}}
    (root / "usr/share/libcamera/pipeline/virtual/virtual.yaml").write_text(json.dumps(cameras))

    began = time.monotonic_ns()
    run_in(root, "python3", "/src/tests/platforms/stream_virtual_camera.py", "/seen", PYTHONPATH="/src:/site")

    seen = np.load(root / "seen.npz")
    assert seen["pixels"].shape == (50, 480, 640) and seen["pixels"].dtype == np.uint8
    assert np.abs(seen["pixels"] - scene.astype(int)).max() <= 3
    # Frames are labelled against LED switches that are logged on this clock.
    assert np.all(np.diff([began, *seen["timestamps_ns"], time.monotonic_ns()]) > 0)
    assert seen["periods_ns"] == pytest.approx(1e9 / 30, rel=0.01)
