"""Simulated people, artefacts and scenes, for testing a whole reader with no hardware."""

from iriscap.sim.artefacts import Print, Screen
from iriscap.sim.earphone import Earphone
from iriscap.sim.patterns import Dirt, PrintedLenses, Room, Speckle
from iriscap.sim.person import CLOSE_UP, Person
from iriscap.sim.photo import Photo
from iriscap.sim.scene import Scene, TrueEye
from iriscap.sim.subject import Subject

__all__ = [
    "Dirt",
    "Earphone",
    "Person",
    "Photo",
    "Print",
    "PrintedLenses",
    "Room",
    "Scene",
    "Screen",
    "Speckle",
    "Subject",
    "TrueEye",
    "warm",
]


def warm() -> None:
    """Compile or load the sensor's kernel now, so that no later frame waits for it."""
    Scene(None).frame(CLOSE_UP, 0.0)
