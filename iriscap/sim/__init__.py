"""Simulated people, artefacts and scenes, for testing a whole reader with no hardware."""

from iriscap.sim.artefacts import Print, Screen
from iriscap.sim.person import Person
from iriscap.sim.photo import Photo
from iriscap.sim.scene import Scene, TrueEye
from iriscap.sim.subject import Subject

__all__ = ["Person", "Photo", "Print", "Scene", "Screen", "Subject", "TrueEye"]
