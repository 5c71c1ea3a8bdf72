"""From a burst of five frames to the living eyes in it."""

from iriscap.capture.drawing import draw
from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.pipeline import examine, find_eyes
from iriscap.capture.warming import warm

__all__ = ["Findings", "Sighting", "draw", "examine", "find_eyes", "warm"]
