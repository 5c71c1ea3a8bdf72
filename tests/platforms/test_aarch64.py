"""A template made on a Pi must be the one made on a PC."""

import json
import platform
import re
import sys
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image

from iriscap.formats.compact import compact_jpeg
from iriscap.iris import find_eye
from iriscap.optics import Rig
from iriscap.sim import Person, Scene
from tests.iris.test_deblur import out_of_focus
from tests.platforms.debian import REPOSITORY, install_wheels, make_root, needs, run

pytestmark = [pytest.mark.long, needs("qemu-aarch64-static")]

PROGRAM = REPOSITORY / "tests/platforms/compute_bits.py"


def simulated_inputs():
    """Made once and given to both machines, since the simulator works in floating point."""
    inputs = {
        f"image {seed} {shot}": Person(seed).eye_image(shot=shot) for seed in range(4) for shot in range(2)
    }
    for size in ((320, 240), (1600, 1200)):
        inputs[f"image {size}"] = np.asarray(Image.fromarray(inputs["image 0 0"]).resize(size))
    inputs["image out of focus"] = out_of_focus(inputs["image 0 0"], 18)
    inputs["stored sample"] = np.frombuffer(compact_jpeg(find_eye(inputs["image 0 0"])), np.uint8)
    scenes = {"park2008": {}, "park2008 glasses": {"glasses": True}, "gs16 rolled": {"roll_deg": 8}}
    for seed, (name, scene) in enumerate(scenes.items()):
        rig = Rig.preset(name.split()[0])
        inputs[name] = np.array(Scene(Person(seed), distance_mm=300, **scene).burst(rig))
    return inputs


def test_aarch64_finds_the_same_eyes_and_bits(scratch):
    packages = ["python3", "libstdc++6", "zlib1g", "libgomp1"]
    root = make_root(scratch / "root", ["bookworm"], packages, "--variant=extract", "--architectures=arm64")
    # What the installer puts on a Bookworm Pi.
    wheels = [
        "numpy==1.24.2",
        f"numba=={version('numba')}",
        "opencv-python-headless<4.12",
        "pillow",
        "lazy-loader",
        "platformdirs",
    ]
    install_wheels(scratch / "site", "aarch64", "3.11", *wheels)
    np.savez(scratch / "inputs.npz", **simulated_inputs())

    here = json.loads(
        run(sys.executable, "-m", "tests.platforms.compute_bits", scratch / "inputs.npz", cwd=REPOSITORY)
    )
    emulator = ["/usr/bin/qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root, root / "usr/bin/python3.11"]
    environment = {"PYTHONPATH": f"{REPOSITORY}:{scratch / 'site'}", "NUMBA_CACHE_DIR": scratch / "kernels"}
    environment |= {"NUMBA_CPU_NAME": "cortex-a72", "NUMBA_CPU_FEATURES": ""}
    there = json.loads(run(*emulator, PROGRAM, scratch / "inputs.npz", env=environment))

    assert (here.pop("machine"), there.pop("machine")) == (platform.machine(), "aarch64")
    assert len(here["eyes"]) >= 3 and len(set(here["templates"])) >= 13 and here["identified"] != "None"
    for name in here:
        assert there[name] == here[name], name

    # The inner loops must use NEON: these are its population count, multiplications, minima and maxima.
    for kernel, instruction in (
        ("_tally", "cnt"),
        ("_screen", "cnt"),
        ("_respond", r"\w*m(ul|la)\w*"),
        ("_score_rims", "smin"),
        ("_best_parabola", "smax"),
        ("_extremes", "umin"),
        ("_reduce", "umax"),
        ("_blend", "umax"),
        ("block_means", "(cmh[is]|uaddw2?)"),
        ("_correlate", r"\w*m(ul|la)\w*"),
    ):
        assert re.search(rf"\t{instruction}\tv\d+\.(16b|8h|4s|2d)", there["assembly"][kernel]), kernel
