"""Every name that the manual shows works after a bare `import iriscap`."""

import operator
import re
import subprocess
import sys

import iriscap
from tests.test_docs import PAGES

RELEASED = """
    BadInput Burst Circle Decision DeviceFault Error Eye Gallery Match Outcome Reader Reason Register Retry
    Rig Template compare distances encode find_eyes capture.examine config.Config device.Camera device.Frame
    device.Lights ear eye_safety.stuck_on_dose face formats.iso.Encoding formats.iso.Kind formats.iso.Side
    formats.iso.read_record formats.iso.write_record formats.iso_kinds.cut formats.recording fusion.Cascade
    fusion.LikelihoodRatio iris.analyse iris.check_speckle iris.find_eye match.threshold optics outputs.Output
    outputs.is_grant service.api.Api service.client.call sim.Person sim.Scene sim.warm site.SiteSync
    testing.Bench testing.Delivery testing.Fault testing.Person testing.Print testing.Signal
""".split()  # noqa: SIM905

NOT_PYTHON = {"boards", "cameras", "lights", "git", "snapshot"}

# Each name is looked up in a fresh package, so that no earlier import can have put it there.
LOOK_UP = """
import operator, os, sys
import cv2, numba, pydantic, iriscap
for name in sys.argv[1:]:
    if os.fork() == 0:
        try:
            operator.attrgetter(name)(iriscap)
        except AttributeError:
            print(name, flush=True)
        os._exit(0)
    os.wait()
"""


def test_the_names_of_the_first_release_and_of_todays_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    names = {*RELEASED, *re.findall(r"(?<![\w/.-])iriscap\.(\w+(?:\.\w+)*)", manual)} - NOT_PYTHON
    # Within a module that has loaded, one name is as good as another.
    modules = {name.rpartition(".")[0]: name for name in sorted(names)}.values()
    assert subprocess.check_output([sys.executable, "-c", LOOK_UP, *modules], text=True).split() == []
    for name in names:
        operator.attrgetter(name)(iriscap)


def test_a_bare_import_loads_no_image_code():
    program = "import sys, iriscap; iriscap.BadInput, iriscap.service.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"cv2", "numba", "numpy"} & set(loaded)
