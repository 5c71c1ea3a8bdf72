"""The reader's hardware, and the state machine that drives it.

controller:                  from a press to a decision; `enrolment` and `selftest` are its other jobs
acquisition, bursts:         bursts until one is good, and the frames of one burst
exposure, faults:            what a burst says of the camera's settings, and of broken hardware
camera, illuminator, panel:  the camera, the infrared LEDs, and the button with its signals
picamera, board:             the drivers for a Raspberry Pi
"""

from iriscap.device.bursts import SEQUENCE, BurstSource
from iriscap.device.camera import Camera, Frame, Settings
from iriscap.device.illuminator import Illuminator, Light, Lights
from iriscap.device.panel import Signal

__all__ = [
    "SEQUENCE",
    "BurstSource",
    "Camera",
    "Frame",
    "Illuminator",
    "Light",
    "Lights",
    "Settings",
    "Signal",
]
