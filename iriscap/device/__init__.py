"""The reader's hardware and the state machine that drives it."""

from iriscap.device.camera import Camera, Frame, Settings
from iriscap.device.lights import Light, Lights
from iriscap.device.signals import Signal

__all__ = ["Camera", "Frame", "Light", "Lights", "Settings", "Signal"]
